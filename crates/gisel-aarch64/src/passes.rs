//! The passes. Line `n` of a pass's list names its rule with id `n - 1`.

use std::sync::LazyLock;

use gisel_combiner::{Level, Pass, Rule, RuleSet, Stage, Strategy};
use rustc_hash::FxHashMap;

use crate::rules::{self, hand_written};
use crate::store_runs;

/// A pass that has yet to be put together.
#[derive(Clone, Copy, Debug)]
pub struct PassName {
    /// What `-run-pass` calls it.
    pub name: &'static str,
    /// Where it runs.
    pub stage: Stage,
    rule_names: &'static str,
    strategy: Strategy,
}

/// The passes, in the order of [`Stage`].
pub const PASSES: [PassName; 4] = [
    PassName {
        name: "aarch64-O0-prelegalizer-combiner",
        stage: Stage::Unoptimized,
        rule_names: include_str!("passes/unoptimized.txt"),
        strategy: Strategy::new(1, Level::Basic, true),
    },
    PassName {
        name: "aarch64-prelegalizer-combiner",
        stage: Stage::PreLegalizer,
        rule_names: include_str!("passes/pre_legalizer.txt"),
        strategy: Strategy::new(1, Level::SinglePass, true),
    },
    PassName {
        name: "aarch64-postlegalizer-combiner",
        stage: Stage::PostLegalizer,
        rule_names: include_str!("passes/post_legalizer.txt"),
        strategy: Strategy::new(1, Level::SinglePass, false),
    },
    PassName {
        name: "aarch64-postlegalizer-lowering",
        stage: Stage::Lowering,
        rule_names: include_str!("passes/lowering.txt"),
        strategy: Strategy::new(1, Level::SinglePass, false),
    },
];

impl PassName {
    /// The pass as LLVM 22 has it.
    pub fn build(&self) -> Pass {
        let mut rules = RuleSet::new(self.rule_names.lines().map(rule_named));
        hand_written::rules(self.stage).into_iter().for_each(|rule| rules.push_hand_written(rule));
        let mut pass = Pass::new(self.name, self.stage, rules, self.strategy);
        if self.stage == Stage::PostLegalizer {
            pass.epilogue = Some(store_runs::rebase);
        }
        pass
    }
}

/// Whether `name` is a rule of AArch64's own, which `Combine.td` lacks.
pub fn is_own_rule(name: &str) -> bool {
    static OWN: LazyLock<Vec<&str>> =
        LazyLock::new(|| rules::all().map(|rule| rule.name()).collect());
    OWN.contains(&name)
}

fn rule_named(name: &str) -> Rule {
    static ALL: LazyLock<Vec<Rule>> =
        LazyLock::new(|| gisel_rules::all().chain(rules::all()).collect());
    static BY_NAME: LazyLock<FxHashMap<&str, &Rule>> =
        LazyLock::new(|| ALL.iter().map(|rule| (rule.name(), rule)).collect());
    BY_NAME[name].clone()
}
