//! Counts that add up over functions and files.

use std::collections::BTreeMap;

use gisel_cost::PassWork;

/// The work of each pass that ran, by [`Stage::key`](gisel_combiner::Stage::key).
pub(crate) type WorkByPass = BTreeMap<&'static str, PassWork>;

/// A result that threads gather in parts.
pub(crate) trait Merge: Default + Send {
    /// Adds the part that follows this one.
    fn absorb(&mut self, next: Self);
}

impl Merge for PassWork {
    fn absorb(&mut self, next: Self) {
        self.add(&next);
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
