//! The work that LLVM would do, counted.

use std::collections::BTreeMap;
use std::fmt;

use gisel_mir::Opcode;
use serde::{Deserialize, Serialize};

use crate::{Effort, RuleId};

/// Counts of a pass's work. They depend on the input alone, and equal LLVM's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counters {
    /// Times that the driver went over a function.
    pub rounds: u64,
    /// Instructions that were taken off the worklist, and entered the match table.
    pub visits: u64,
    /// Those of the visits whose opcode is no rule's root.
    pub visits_without_rules: u64,
    /// Instructions that were taken off the worklist, and dropped by [`Screening`](crate::Screening).
    pub screened_out: u64,
    /// Tests that screening made, of an opcode or of a rule's needs.
    pub screen_tests: u64,
    /// Those of the tests that were of an instruction's own opcode.
    pub opcode_tests: u64,
    /// The work that the pass's [`Requeue`](crate::Requeue) policy reports.
    pub requeue_work: u64,
    /// Blocks that the driver went over to fill the worklist.
    pub walked_blocks: u64,
    /// Instructions that it went over in them.
    pub walked: u64,
    /// Those of them that it tested for being dead.
    pub sweep_tests: u64,
    /// Instructions that it tested for being dead after a combine.
    pub clean_up_tests: u64,
    /// Instructions that it offered to the worklist after a combine, which may have held them.
    pub clean_up_pushes: u64,
    /// Dead instructions that were erased as a round began.
    pub swept: u64,
    /// Dead instructions that were erased after a combine.
    pub erased_after_combine: u64,
    /// Functions in which a rule applied after the first round.
    pub late_functions: u64,
    /// How often each rule of the table was tried, by id.
    pub attempts: Vec<u64>,
    /// How far those attempts got, by id.
    pub progress: Vec<Progress>,
    /// What the rules did within their attempts and firings. One that did nothing is left out.
    pub efforts: BTreeMap<RuleId, Effort>,
    /// The visits of each opcode that has rules, by [`Opcode::index`].
    pub visits_by_opcode: Vec<u64>,
    /// How often each rule applied.
    pub firings: BTreeMap<Firing, u64>,
    /// The same, after the first round.
    pub late_firings: BTreeMap<Firing, u64>,
    /// How many rules applied in each round, up to the last in which one did.
    pub combines_by_round: Vec<u64>,
    /// If this is `Some`, each visit adds a line `ROUND OPCODE ID`.
    pub trace: Option<String>,
}

/// How many of a rule's attempts got past each of its parts. The others stopped there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// Past the tests of the root, and of what its own inputs come from.
    pub past_inputs: u64,
    /// Past the whole pattern and its guards, to the result or the rule's function.
    pub past_pattern: u64,
}

/// A rule, and the opcode to which it applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Firing {
    /// The rule.
    pub rule: RuleId,
    /// The opcode of its root.
    pub root: Opcode,
}

impl Firing {
    /// `rule` on an instruction with the opcode `root`.
    pub fn new(rule: RuleId, root: Opcode) -> Self {
        Self { rule, root }
    }
}

/// Shows `ID OPCODE`, as the oracle does.
impl fmt::Display for Firing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.rule, self.root)
    }
}

impl Counters {
    /// All attempts of all rules.
    pub fn rule_attempts(&self) -> u64 {
        self.attempts.iter().sum()
    }

    /// All firings of all rules.
    pub fn combines(&self) -> u64 {
        self.firings.values().sum()
    }

    /// All efforts of all rules.
    pub fn effort(&self) -> Effort {
        let mut total = Effort::default();
        self.efforts.values().for_each(|effort| total.add(effort));
        total
    }

    /// Adds the counts of `other`, which is of the same pass. The trace stays as it is.
    pub fn add(&mut self, other: &Self) {
        self.rounds += other.rounds;
        self.visits += other.visits;
        self.visits_without_rules += other.visits_without_rules;
        self.screened_out += other.screened_out;
        self.screen_tests += other.screen_tests;
        self.requeue_work += other.requeue_work;
        self.opcode_tests += other.opcode_tests;
        self.walked_blocks += other.walked_blocks;
        self.walked += other.walked;
        self.sweep_tests += other.sweep_tests;
        self.clean_up_tests += other.clean_up_tests;
        self.clean_up_pushes += other.clean_up_pushes;
        self.swept += other.swept;
        self.erased_after_combine += other.erased_after_combine;
        self.late_functions += other.late_functions;
        for (sums, counts) in [
            (&mut self.attempts, &other.attempts),
            (&mut self.visits_by_opcode, &other.visits_by_opcode),
            (&mut self.combines_by_round, &other.combines_by_round),
        ] {
            sums.resize(sums.len().max(counts.len()), 0);
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
        other.efforts.iter().for_each(|(id, it)| self.efforts.entry(*id).or_default().add(it));
        self.progress.resize(self.progress.len().max(other.progress.len()), Progress::default());
        for (sum, progress) in self.progress.iter_mut().zip(&other.progress) {
            sum.past_inputs += progress.past_inputs;
            sum.past_pattern += progress.past_pattern;
        }
        for (sums, counts) in
            [(&mut self.firings, &other.firings), (&mut self.late_firings, &other.late_firings)]
        {
            counts.iter().for_each(|(firing, count)| *sums.entry(*firing).or_default() += count);
        }
    }
}
