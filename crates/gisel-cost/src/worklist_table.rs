//! The state of the hash table in LLVM's worklist, on which the price of a push depends.
//!
//! The table starts with room for 512 instructions, and a longer function sizes it to fit. Clearing
//! it for another round shrinks it to the smallest size, from which a shorter function doubles it
//! again and again. So only the first round of a short function finds it sparse.

use gisel_combiner::Counters;
use serde::{Deserialize, Serialize};

const FIRST_ROOM: u64 = 512;

/// The table doubles when it is three quarters full, and has at least 64 buckets.
const DOUBLES_AT: [u64; 4] = [48, 96, 192, 384];

/// What the table does beyond a push and a pop when it is sparse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WorklistTable {
    /// Instructions that went through it when it had no room to spare.
    pub crowded: u64,
    /// Entries that were moved as it grew.
    pub rehashed: u64,
}

impl WorklistTable {
    /// For one function of `instrs` instructions, whose rounds are taken to be alike.
    pub fn of(instrs: u64, counters: &Counters) -> Self {
        let queued = counters.visits + counters.screened_out;
        if instrs > FIRST_ROOM {
            return Self { crowded: queued, rehashed: 0 };
        }
        let later_rounds = counters.rounds.saturating_sub(1);
        let moved: u64 = DOUBLES_AT.into_iter().filter(|entries| *entries <= instrs).sum();
        Self { crowded: queued * later_rounds / (later_rounds + 1), rehashed: moved * later_rounds }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_round_of_a_short_function_is_sparse() {
        let table = |instrs, rounds| {
            let mut counters = Counters::default();
            (counters.rounds, counters.visits) = (rounds, instrs * rounds);
            let WorklistTable { crowded, rehashed } = WorklistTable::of(instrs, &counters);
            (crowded, rehashed)
        };
        assert_eq!(table(100, 1), (0, 0));
        assert_eq!(table(100, 3), (200, 2 * (48 + 96)));
        assert_eq!(table(600, 2), (1200, 0));
    }
}
