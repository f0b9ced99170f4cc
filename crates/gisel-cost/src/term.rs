//! The kinds of work that have a price, apart from the rules' own.

use gisel_combiner::{Pass, RuleId};
use serde::{Deserialize, Serialize};

use crate::work::PassWork;

/// A kind of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Term {
    Round,
    /// Putting a block in post-order, which each round does anew.
    Block,
    /// Passing an instruction while the worklist is filled.
    Walk,
    SweepTest,
    Sweep,
    /// An instruction's way on to the worklist and off it.
    Queue,
    /// What that costs more when the worklist's hash table is crowded.
    CrowdedQueue,
    /// Moving an entry as that table grows.
    Rehash,
    VisitWithoutRules,
    VisitWithRules,
    /// The match table's part of an attempt of a rule that is on.
    Attempt,
    AttemptOfRuleOff,
    /// Once any rule is off, every attempt searches the set of those that are.
    SwitchLookup,
    /// What a firing costs outside the rule's C++.
    Combine,
    HandWrittenCombine,
    CleanUpTest,
    CleanUpErasure,
    /// Offering the worklist an instruction after a combine.
    CleanUpPush,
    OpcodeTest,
    /// Finding an operand's definition, and testing its opcode.
    OperandTest,
    /// An insertion into a `DenseMap`.
    RequeueWork,
}

impl Term {
    pub const ALL: [Self; 21] = [
        Self::Round,
        Self::Block,
        Self::Walk,
        Self::SweepTest,
        Self::Sweep,
        Self::Queue,
        Self::CrowdedQueue,
        Self::Rehash,
        Self::VisitWithoutRules,
        Self::VisitWithRules,
        Self::Attempt,
        Self::AttemptOfRuleOff,
        Self::SwitchLookup,
        Self::Combine,
        Self::HandWrittenCombine,
        Self::CleanUpTest,
        Self::CleanUpErasure,
        Self::CleanUpPush,
        Self::OpcodeTest,
        Self::OperandTest,
        Self::RequeueWork,
    ];

    /// How much of it there is in `work`.
    pub fn count(self, pass: &Pass, work: &PassWork) -> u64 {
        let counters = &work.counters;
        let attempts = |is_enabled| {
            let by_rule = (0..).map(RuleId::Table).zip(&counters.attempts);
            by_rule.filter(|it| pass.rules.is_enabled(it.0) == is_enabled).map(|it| it.1).sum()
        };
        let firings = |is_hand_written| {
            let is_wanted = |rule| matches!(rule, RuleId::HandWritten(_)) == is_hand_written;
            counters.firings.iter().filter(|it| is_wanted(it.0.rule)).map(|it| it.1).sum()
        };
        let is_any_off = || {
            let mut rules = pass.rules.iter();
            rules.any(|(id, rule)| rule.roots().next().is_some() && !pass.rules.is_enabled(id))
        };
        match self {
            Self::Round => counters.rounds,
            Self::Block => counters.walked_blocks,
            Self::Walk => counters.walked,
            Self::SweepTest => counters.sweep_tests,
            Self::Sweep => counters.swept,
            Self::Queue => counters.visits + counters.screened_out,
            Self::CrowdedQueue => work.table.crowded,
            Self::Rehash => work.table.rehashed,
            Self::VisitWithoutRules => counters.visits_without_rules,
            Self::VisitWithRules => counters.visits - counters.visits_without_rules,
            Self::Attempt => attempts(true),
            Self::AttemptOfRuleOff => attempts(false),
            Self::SwitchLookup => u64::from(is_any_off()) * counters.rule_attempts(),
            Self::Combine => firings(false),
            Self::HandWrittenCombine => firings(true),
            Self::CleanUpTest => counters.clean_up_tests,
            Self::CleanUpErasure => counters.erased_after_combine,
            Self::CleanUpPush => counters.clean_up_pushes,
            Self::OpcodeTest => counters.opcode_tests,
            Self::OperandTest => counters.screen_tests - counters.opcode_tests,
            Self::RequeueWork => counters.requeue_work,
        }
    }
}
