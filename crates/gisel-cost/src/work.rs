//! The counts that have a price.

use gisel_combiner::Counters;
use serde::{Deserialize, Serialize};

use crate::worklist_table::WorklistTable;

/// What one pass did to some functions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PassWork {
    /// The functions that it ran on.
    pub functions: u64,
    /// Their instructions before it, debug instructions included.
    pub instrs_in: u64,
    /// The same after it.
    pub instrs_out: u64,
    /// Those before it that have a source location, as under `-g`.
    pub located: u64,
    /// The driver's counts.
    pub counters: Counters,
    pub(crate) table: WorklistTable,
}

impl PassWork {
    /// The work on one function.
    pub fn of_function(instrs_in: u64, instrs_out: u64, counters: Counters) -> Self {
        let table = WorklistTable::of(instrs_in, &counters);
        Self { functions: 1, instrs_in, instrs_out, located: 0, counters, table }
    }

    /// Adds the work on further functions.
    pub fn add(&mut self, next: &Self) {
        self.functions += next.functions;
        self.instrs_in += next.instrs_in;
        self.instrs_out += next.instrs_out;
        self.located += next.located;
        self.counters.add(&next.counters);
        self.table.crowded += next.table.crowded;
        self.table.rehashed += next.table.rehashed;
    }
}
