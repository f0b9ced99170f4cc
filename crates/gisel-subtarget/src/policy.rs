//! The trait of cache policies, and the cache that runs one.

use gisel_ir::AttrSet;

use crate::{Builder, KeyFormat, Machine, Subtarget, SubtargetId, Work};

/// One call of LLVM's `getSubtargetImpl`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Query<'a> {
    /// The function's number. Like an address, it can return in another context.
    pub function: u32,
    /// The function's attributes now. They can change between queries.
    pub attrs: &'a AttrSet,
}

impl<'a> Query<'a> {
    /// A query about `function`, which has `attrs`.
    #[inline]
    pub fn new(function: u32, attrs: &'a AttrSet) -> Self {
        Self { function, attrs }
    }
}

/// A way to cache subtargets. Every translation unit gets a new value, and so starts cold.
///
/// ```
/// use std::collections::HashMap;
///
/// use gisel_ir::AttrSetId;
/// use gisel_subtarget::policies::Keyed;
/// use gisel_subtarget::{Builder, Policies, Policy, Query, SubtargetId};
///
/// /// Builds each attribute set's key only once.
/// #[derive(Default)]
/// struct KeyOnce {
///     answers: HashMap<AttrSetId, SubtargetId>,
///     keyed: Keyed,
/// }
///
/// impl Policy for KeyOnce {
///     fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
///         builder.work().set_lookups += 1;
///         let answer = self.answers.entry(query.attrs.id());
///         *answer.or_insert_with(|| self.keyed.lookup(query, builder))
///     }
/// }
///
/// let policies = Policies::builtin().with("key-once", KeyOnce::default);
/// assert!(policies.get("key-once").is_some());
/// ```
pub trait Policy {
    /// Finds the subtarget for `query`, or has `builder` construct it.
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId;
}

impl<P: Policy + ?Sized> Policy for Box<P> {
    #[inline]
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        (**self).lookup(query, builder)
    }
}

/// The subtarget cache of one translation unit.
#[derive(Debug)]
pub struct Cache<'m, P = Box<dyn Policy>> {
    policy: P,
    builder: Builder<'m>,
}

impl<'m, P: Policy> Cache<'m, P> {
    /// An empty cache. `policy` must not have served another.
    pub fn new(machine: &'m Machine, policy: P, key_format: KeyFormat) -> Self {
        Self { policy, builder: Builder::new(machine, key_format) }
    }

    /// Answers a query.
    #[inline]
    pub fn lookup(&mut self, query: Query<'_>) -> SubtargetId {
        self.builder.work.queries += 1;
        self.policy.lookup(query, &mut self.builder)
    }

    /// The subtarget of the latest answer, or of an earlier one that the policy has kept.
    #[inline]
    pub fn subtarget(&self, id: SubtargetId) -> &Subtarget {
        self.builder.subtarget(id)
    }

    /// What the cache has done so far.
    pub fn work(&self) -> Work {
        self.builder.work
    }
}
