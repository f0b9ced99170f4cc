//! Counters of work.

use std::cell::Cell;

/// What a design has done so far, in two units: steps of a scan, and lookups of a remembered fact.
#[derive(Debug, Default)]
pub struct Work {
    steps: Cell<u64>,
    lookups: Cell<u64>,
    is_ignored: bool,
}

impl Work {
    /// Counters that nobody will read, as in a timed run.
    pub fn ignored() -> Self {
        Self { is_ignored: true, ..Self::default() }
    }

    /// Whether a design may skip counting that would disturb its time.
    pub fn is_ignored(&self) -> bool {
        self.is_ignored
    }

    /// Counts items that a scan visited.
    #[inline]
    pub fn step(&self, count: usize) {
        self.steps.update(|steps| steps + count as u64);
    }

    /// Counts reads or writes of a remembered fact.
    #[inline]
    pub fn look_up(&self, count: usize) {
        self.lookups.update(|lookups| lookups + count as u64);
    }

    /// The steps so far.
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    /// The lookups so far.
    pub fn lookups(&self) -> u64 {
        self.lookups.get()
    }
}
