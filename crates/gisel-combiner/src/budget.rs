//! Stops a rule set that does not settle.

use std::collections::BTreeSet;
use std::fmt;

use crate::{Firing, RuleSet, Unanswerable};

/// A run stops after this many combines, plus [`COMBINES_PER_INST`] for each input instruction.
/// Real code needs about one for every eight. Both figures are the oracle's.
const BASE_COMBINES: usize = 10_000;
const COMBINES_PER_INST: usize = 20;
/// The last combines of such a run are taken to be its cycle.
const CYCLE_WINDOW: usize = 100;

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
        if let Some(question) = self.question {
            return question.fmt(f);
        }
        let rules = self.cycle.iter().map(|(firing, name)| format!("{name} ({firing})"));
        write!(f, "these rules undo each other: {}", rules.collect::<Vec<_>>().join(", "))
    }
}

impl std::error::Error for Unsettled {}

/// The combines that are left to one run.
pub(crate) struct Budget {
    left: usize,
    cycle: BTreeSet<Firing>,
}

impl Budget {
    pub fn new(insts: usize) -> Self {
        Self { left: BASE_COMBINES + COMBINES_PER_INST * insts, cycle: BTreeSet::new() }
    }

    #[inline]
    pub fn spend(&mut self, firing: Firing, rules: &RuleSet) -> Result<(), Unsettled> {
        self.left -= 1;
        if self.left < CYCLE_WINDOW { self.note_cycle(firing, rules) } else { Ok(()) }
    }

    #[cold]
    fn note_cycle(&mut self, firing: Firing, rules: &RuleSet) -> Result<(), Unsettled> {
        self.cycle.insert(firing);
        if self.left > 0 {
            return Ok(());
        }
        let named = |firing: &Firing| (*firing, rules.rule(firing.rule).name());
        Err(Unsettled { cycle: self.cycle.iter().map(named).collect(), question: None })
    }
}
