//! Subtargets for passes, with everything that LLVM would say about them.

use std::sync::Arc;

use gisel_ir::{AttrSet, AttrSetId, Attrs, Quoted};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Feature, Key, KeyFormat, Machine, Request, Subtarget, Warning};

/// The error for a streaming function on a processor that has no streaming mode.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("streaming SVE functions require SME")]
#[non_exhaustive]
pub struct StreamingWithoutSme;

/// Gives the answers of LLVM's keyed cache for one translation unit, and collects warnings.
///
/// It counts nothing, and its subtargets can go to other threads. Ask in LLVM's order: when keys
/// collide, the first function wins.
#[derive(Debug)]
pub struct Resolver {
    machine: Machine,
    edits_attrs: bool,
    key_format: KeyFormat,
    by_set: FxHashMap<AttrSetId, Arc<Subtarget>>,
    by_key: FxHashMap<Key, Built>,
    warnings: Warnings,
}

#[derive(Debug)]
struct Built {
    subtarget: Arc<Subtarget>,
    names: String,
}

#[derive(Debug, Default)]
struct Warnings {
    in_order: Vec<Warning>,
    seen: FxHashSet<Warning>,
}

impl Warnings {
    fn add(&mut self, warning: Warning) {
        if self.seen.insert(warning.clone()) {
            self.in_order.push(warning);
        }
    }
}

impl Resolver {
    /// A resolver that takes attributes as they are.
    pub fn new(machine: Machine) -> Self {
        let mut warnings = Warnings::default();
        // LLVM checks the machine's own names, even if every function overrides them.
        let no_attrs = Attrs::default();
        let request = machine.request(&no_attrs);
        Subtarget::with_warnings(&machine.triple, &request, |warning| warnings.add(warning));
        Self {
            machine,
            edits_attrs: false,
            key_format: KeyFormat::Llvm,
            by_set: FxHashMap::default(),
            by_key: FxHashMap::default(),
            warnings,
        }
    }

    /// A resolver that first edits attributes as `llc` does: see [`Machine::attrs_under_llc`].
    pub fn for_llc(machine: Machine) -> Self {
        Self { edits_attrs: true, ..Self::new(machine) }
    }

    /// Uses another key than LLVM's. Call this before any query.
    #[must_use]
    pub fn with_key_format(self, key_format: KeyFormat) -> Self {
        Self { key_format, ..self }
    }

    /// The subtarget of a function with these attributes.
    pub fn get(&mut self, attrs: &AttrSet) -> Result<Arc<Subtarget>, StreamingWithoutSme> {
        if let Some(subtarget) = self.by_set.get(&attrs.id()) {
            return Ok(Arc::clone(subtarget));
        }
        let edited = self.edits_attrs.then(|| self.machine.attrs_under_llc(attrs));
        let subtarget = self.get_by_key(edited.as_ref().unwrap_or(attrs));
        if subtarget.modes().streaming && !subtarget.has(Feature::SME) {
            return Err(StreamingWithoutSme);
        }
        self.by_set.insert(attrs.id(), Arc::clone(&subtarget));
        Ok(subtarget)
    }

    /// Each distinct warning so far, oldest first.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings.in_order
    }

    fn get_by_key(&mut self, attrs: &Attrs) -> Arc<Subtarget> {
        let request = self.machine.request(attrs);
        let names = names(&request);
        let built = self.by_key.entry(Key::new(&request, self.key_format)).or_insert_with(|| {
            let warn = |warning| self.warnings.add(warning);
            let subtarget = Subtarget::with_warnings(&self.machine.triple, &request, warn);
            Built { subtarget: Arc::new(subtarget), names: names.clone() }
        });
        if built.names != names {
            self.warnings.add(Warning::KeyCollision { first: built.names.clone(), second: names });
        }
        Arc::clone(&built.subtarget)
    }
}

/// The parts of a request that LLVM's key runs together.
fn names(request: &Request<'_>) -> String {
    let [cpu, tune_cpu, features] = [request.cpu, request.tune_cpu, request.features].map(Quoted);
    format!("(CPU {cpu}, tune CPU {tune_cpu}, features {features})")
}
