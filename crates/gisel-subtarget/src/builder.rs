//! A policy's only way to keys and subtargets, so that neither goes uncounted.

use gisel_ir::Attrs;

use crate::{FeatureSet, Key, KeyFormat, Machine, Request, Subtarget, Work};

/// Names a subtarget within the [`Builder`] that built it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubtargetId(usize);

impl SubtargetId {
    /// Names no subtarget.
    pub(crate) const NONE: Self = Self(usize::MAX);
}

/// Builds keys and subtargets for a [`Policy`](crate::Policy), owns the subtargets, and counts.
#[derive(Debug)]
pub struct Builder<'m> {
    machine: &'m Machine,
    key_format: KeyFormat,
    subtargets: Vec<Subtarget>,
    pub(crate) work: Work,
}

impl<'m> Builder<'m> {
    pub(crate) fn new(machine: &'m Machine, key_format: KeyFormat) -> Self {
        Self { machine, key_format, subtargets: Vec::new(), work: Work::default() }
    }

    /// The machine, which stays the same for all of a policy's life.
    pub fn machine(&self) -> &'m Machine {
        self.machine
    }

    /// Writes the key of `attrs` over `key`, in the format that the experiment chose.
    pub fn write_key(&mut self, attrs: &Attrs, key: &mut Key) {
        self.work.key_builds += 1;
        key.overwrite(&self.machine.request(attrs), self.key_format);
    }

    /// What `attrs` ask for, as fields to compare. That costs LLVM less than a key.
    pub fn read_request<'a>(&mut self, attrs: &'a Attrs) -> Request<'a>
    where
        'm: 'a,
    {
        self.work.request_reads += 1;
        self.machine.request(attrs)
    }

    /// The features that a subtarget for `request` would have, without building one.
    pub fn parse_features(&mut self, request: &Request<'_>) -> FeatureSet {
        self.work.feature_parses += 1;
        *Subtarget::new(&self.machine.triple, request).features()
    }

    /// Builds a new subtarget for `attrs`.
    pub fn construct(&mut self, attrs: &Attrs) -> SubtargetId {
        self.work.constructions += 1;
        self.subtargets.push(Subtarget::new(&self.machine.triple, &self.machine.request(attrs)));
        SubtargetId(self.subtargets.len() - 1)
    }

    /// Frees every subtarget. Their ids must not be used again.
    pub fn destroy_all(&mut self) {
        self.subtargets.clear();
    }

    /// The subtarget that `id` names.
    #[inline]
    pub fn subtarget(&self, id: SubtargetId) -> &Subtarget {
        &self.subtargets[id.0]
    }

    /// The counters. Queries and the methods above count themselves; a policy adds the rest.
    #[inline]
    pub fn work(&mut self) -> &mut Work {
        &mut self.work
    }
}
