//! Counts that add up over functions and files.

use std::collections::BTreeMap;

use gisel_combiner::Counters;

use crate::cost_model::WorklistTable;

/// What one pass did to some functions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassWork {
    /// The functions that it ran on.
    pub functions: u64,
    /// Their instructions before it, debug instructions included.
    pub instrs_in: u64,
    /// The same after it.
    pub instrs_out: u64,
    /// The driver's counts.
    pub counters: Counters,
    pub(crate) table: WorklistTable,
}

impl PassWork {
    pub(super) fn of_function(instrs_in: u64, instrs_out: u64, counters: Counters) -> Self {
        let table = WorklistTable::of(instrs_in, &counters);
        Self { functions: 1, instrs_in, instrs_out, counters, table }
    }
}

/// The work of each pass that ran, by [`Stage::key`](gisel_combiner::Stage::key).
pub(crate) type WorkByPass = BTreeMap<&'static str, PassWork>;

/// A result that threads gather in parts.
pub(crate) trait Merge: Default + Send {
    /// Adds the part that follows this one.
    fn absorb(&mut self, next: Self);
}

impl Merge for PassWork {
    fn absorb(&mut self, next: Self) {
        self.functions += next.functions;
        self.instrs_in += next.instrs_in;
        self.instrs_out += next.instrs_out;
        self.counters.add(&next.counters);
        self.table.crowded += next.table.crowded;
        self.table.rehashed += next.table.rehashed;
    }
}

impl<T: Send> Merge for Vec<T> {
    fn absorb(&mut self, mut next: Self) {
        self.append(&mut next);
    }
}

impl<K: Ord + Send, V: Merge> Merge for BTreeMap<K, V> {
    fn absorb(&mut self, next: Self) {
        next.into_iter().for_each(|(key, value)| self.entry(key).or_default().absorb(value));
    }
}
