//! Stops a rule set that does not settle.

use std::collections::BTreeSet;
use std::fmt;
use std::mem::take;

use crate::snapshot::Snapshot;
use crate::{Firing, Unanswerable};

/// A run whose state never repeats stops after this many combines, plus [`COMBINES_PER_INST`] for
/// each input instruction. Real code needs about one for every eight.
/// Both figures are the oracle's.
const BASE_COMBINES: usize = 10_000;
const COMBINES_PER_INST: usize = 20;
/// The last combines of such a run are taken to be its cycle.
const CYCLE_WINDOW: usize = 100;
/// The first snapshot is taken after this many combines, plus one for every two instructions.
const FREE_COMBINES: usize = 48;
/// Each snapshot is compared with at most this many later states, which keeps the time linear.
const MAX_COMPARISONS: usize = 8;

/// The pass has no result: rules kept undoing each other, or one asked what has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unsettled {
    /// The rules that were still firing, with their names.
    pub cycle: Vec<(Firing, &'static str)>,
    /// The question, in which case there is no cycle.
    pub question: Option<Unanswerable>,
}

impl fmt::Display for Unsettled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(question) = &self.question {
            return question.fmt(f);
        }
        let rules = self.cycle.iter().map(|(firing, name)| format!("{name} ({firing})"));
        write!(f, "these rules undo each other: {}", rules.collect::<Vec<_>>().join(", "))
    }
}

impl std::error::Error for Unsettled {}

/// Counts one run's combines, and past a point compares states, at intervals that double (Brent).
pub(crate) struct Budget {
    spent: usize,
    free: usize,
    limit: usize,
    /// Since the last snapshot, and within the window at the end.
    firings: [BTreeSet<Firing>; 2],
    interval: usize,
    next_snapshot: usize,
    last: Option<Earlier>,
}

struct Earlier {
    /// The combine that led to it, and the count of instructions. Most states differ in these.
    sign: (Firing, usize),
    snapshot: Snapshot,
    comparisons: usize,
}

impl Budget {
    pub fn new(insts: usize) -> Self {
        let (free, limit) = (FREE_COMBINES + insts / 2, BASE_COMBINES + COMBINES_PER_INST * insts);
        let (firings, interval) = (Default::default(), FREE_COMBINES);
        Self { spent: 0, free, limit, firings, interval, next_snapshot: free, last: None }
    }

    /// Counts a combine. If this returns false, [`Self::spend`] must follow.
    #[inline(always)]
    pub fn spend_freely(&mut self) -> bool {
        self.spent += 1;
        self.spent < self.free
    }

    /// Fails with the rules of the cycle if the state after `firing` has been seen, or the budget is
    /// gone. `snapshot` gives the state, where all of it is known.
    pub fn spend(
        &mut self,
        firing: Firing,
        insts: usize,
        snapshot: impl Fn() -> Option<Snapshot>,
    ) -> Result<(), BTreeSet<Firing>> {
        let [since_snapshot, at_the_end] = &mut self.firings;
        since_snapshot.insert(firing);
        at_the_end.extend((self.spent + CYCLE_WINDOW > self.limit).then_some(firing));
        if self.spent == self.limit {
            return Err(take(at_the_end));
        }
        let sign = (firing, insts);
        if let Some(last) = &mut self.last
            && last.sign == sign
            && last.comparisons < MAX_COMPARISONS
        {
            last.comparisons += 1;
            if snapshot().as_ref() == Some(&last.snapshot) {
                return Err(take(since_snapshot));
            }
        }
        if self.spent == self.next_snapshot {
            self.last = snapshot().map(|snapshot| Earlier { sign, snapshot, comparisons: 0 });
            since_snapshot.clear();
            self.next_snapshot += self.interval;
            self.interval *= 2;
        }
        Ok(())
    }
}
