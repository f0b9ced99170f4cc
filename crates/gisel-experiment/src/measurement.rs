//! What one configuration did to some programs. It can be saved, and compared later.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use gisel_combiner::{Pass, RuleId};
use gisel_cost::{Bill, Breakdown, CostModel, PassWork, Prediction};
use gisel_mir::Opcode;
use serde::{Deserialize, Serialize};

use crate::basis::Basis;
use crate::cache::CacheResult;
use crate::outcome::Outcome;
use crate::setup::Setup;
use crate::work::Merge;

/// One side of a [`Comparison`](crate::Comparison).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    /// The configuration, as text.
    pub config: String,
    /// The switches that were on.
    pub switches: Vec<String>,
    /// Whether [`Setup::avoid_loops`] turned rules 61 to 63 of the pre-legalizer pass off.
    pub avoids_loops: bool,
    /// Whether any of those was on.
    pub has_looping_rules: bool,
    /// One for each program, in order.
    pub programs: Vec<ProgramResult>,
}

/// What a configuration did to one program.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProgramResult {
    /// The program's name.
    pub name: String,
    /// Its `-O` level.
    pub level: u8,
    /// The measured instructions of its whole compile by LLVM 22.
    pub compile_instructions: Option<u64>,
    /// The same from the size of its code, if they were not measured.
    #[serde(default)]
    pub estimated_compile_instructions: Option<u64>,
    /// Its source files that did not compile, and so are in no figure.
    pub failed_files: usize,
    /// Its functions that fell back from GlobalISel, which the combiners skip.
    pub fallbacks: usize,
    /// Its functions of which LLVM made invalid MIR, and which are therefore in no count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub invalid_functions: Vec<String>,
    /// Each pass that ran, in the order of the pipeline.
    pub passes: Vec<PassResult>,
    /// The subtarget cache.
    pub cache: CacheResult,
    /// Its executable bytes, if `llc` has finished the output.
    pub text_bytes: Option<u64>,
    /// What those cannot show.
    pub size_gaps: Option<SizeGaps>,
    /// Its functions that are in no figure, because some configuration loops on them. Each names
    /// this configuration if that is among them.
    pub loops: Vec<Loop>,
    pub(crate) files: Vec<FileResult>,
    /// A result of version 1 lacks it.
    pub(crate) basis: Option<Basis>,
}

/// The code whose changes a program's size cannot show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SizeGaps {
    /// The files that were compiled from bitcode, and so have no gap. `llc` resumed the others.
    #[serde(default)]
    pub direct_files: usize,
    /// Variadic functions and those with landing pads, which SelectionDAG compiled from the IR.
    pub trapped_functions: usize,
    /// The files that `llc` cannot finish under any of the configurations, each with its complaint.
    pub unfinished_files: Vec<(String, String)>,
}

/// What one pass did to one program.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PassResult {
    /// `o0`, `pre`, `post` or `lowering`.
    pub pass: String,
    /// `ROUNDS:LEVEL:SWEEP`
    pub strategy: String,
    /// Its work.
    #[serde(flatten)]
    pub counts: Counts,
    /// How many rules applied in each round.
    pub combines_by_round: Vec<u64>,
    /// How often each rule applied, by name.
    pub combines_by_rule: BTreeMap<String, u64>,
    /// LLVM's instructions, if the cost model covers this.
    pub prediction: Option<Prediction>,
    /// What that is made of. A saved result gets it when it is priced again.
    #[serde(skip)]
    pub breakdown: Option<Breakdown>,
    /// The predicted instructions of its rules, by the opcode of their roots. It is not saved.
    #[serde(skip)]
    pub by_opcode: BTreeMap<Opcode, f64>,
    /// The registers that queries of known bits and sign bits came to.
    #[serde(default)]
    pub known_bits_nodes: u64,
}

/// The totals of one pass or several, under the oracle's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// Instructions before the pass.
    pub instrs_in: u64,
    /// Instructions after it.
    pub instrs_out: u64,
    /// Times that the driver went over a function.
    pub rounds: u64,
    /// Instructions that were taken off the worklist, and entered the match table.
    pub visits: u64,
    /// Instructions that were taken off the worklist, and dropped by screening.
    pub screened_out: u64,
    /// Tests that screening made.
    pub screen_tests: u64,
    /// Times that a rule was tried.
    pub rule_attempts: u64,
    /// Times that one applied.
    pub combines: u64,
}

/// A function on which a configuration does not settle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Loop {
    /// Its source file.
    pub source: String,
    /// Its name.
    pub function: String,
    /// The configuration.
    pub config: String,
    /// The rules that undo each other.
    pub rules: Vec<String>,
}

/// The functions of one file of MIR.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileResult {
    pub source: String,
    /// The number of its translation unit in the program.
    pub unit: usize,
    /// The keys of its passes.
    pub passes: String,
    /// A digest of its text.
    pub input: u64,
    pub functions: Vec<(String, Outcome)>,
}

impl Measurement {
    pub(crate) fn new(setup: &Setup) -> Self {
        Self {
            config: setup.config.to_string(),
            switches: setup.switches.clone(),
            avoids_loops: setup.avoids_loops(),
            has_looping_rules: setup.has_looping_rules(),
            programs: Vec::new(),
        }
    }
}

impl ProgramResult {
    /// The functions that the figures cover.
    pub fn functions(&self) -> usize {
        let functions = self
            .files
            .iter()
            .flat_map(|file| file.functions.iter().map(|(name, _)| (file.unit, name)));
        functions.collect::<HashSet<_>>().len()
    }

    /// For each file, the flags of `llc` that describe its target and change its passes.
    pub fn llc_flags(&self) -> &[String] {
        self.basis.as_ref().map_or(&[], |basis| &basis.llc_flags)
    }

    /// The work of all passes.
    pub fn counts(&self) -> Counts {
        let mut total = Counts::default();
        self.passes.iter().for_each(|pass| total.absorb(pass.counts));
        total
    }

    /// The instructions that the passes leave, without dead and debug ones.
    pub fn live_instrs_out(&self) -> u64 {
        let functions = self.files.iter().flat_map(|file| &file.functions);
        functions.map(|(_, outcome)| u64::from(outcome.live.instrs)).sum()
    }

    /// LLVM's instructions in all passes, if any ran and the cost model covers each.
    pub fn prediction(&self) -> Option<Prediction> {
        Prediction::total(self.passes.iter().map(|pass| pass.prediction))
            .filter(|_| !self.passes.is_empty())
    }
}

impl PassResult {
    /// Whether it did the work that `other` did.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        (&self.strategy, self.counts, &self.combines_by_rule)
            == (&other.strategy, other.counts, &other.combines_by_rule)
    }

    pub(crate) fn new(pass: &Pass, work: &PassWork, model: &CostModel) -> Self {
        let counters = &work.counters;
        let name = |id: RuleId| pass.rules.rule(id).name().to_owned();
        let mut combines_by_rule = BTreeMap::new();
        for (firing, count) in &counters.firings {
            *combines_by_rule.entry(name(firing.rule)).or_default() += count;
        }
        let breakdown = model.price(&Bill::of(pass, work));
        Self {
            pass: pass.stage.key().into(),
            strategy: pass.strategy.to_string(),
            counts: Counts {
                instrs_in: work.instrs_in,
                instrs_out: work.instrs_out,
                rounds: counters.rounds,
                visits: counters.visits,
                screened_out: counters.screened_out,
                screen_tests: counters.screen_tests,
                rule_attempts: counters.rule_attempts(),
                combines: counters.combines(),
            },
            combines_by_round: counters.combines_by_round.clone(),
            combines_by_rule,
            prediction: breakdown.as_ref().map(Prediction::of),
            by_opcode: breakdown.iter().flat_map(|it| it.by_opcode(pass, work)).collect(),
            breakdown,
            known_bits_nodes: counters.effort().nodes(),
        }
    }
}

impl Merge for Counts {
    fn absorb(&mut self, next: Self) {
        self.instrs_in += next.instrs_in;
        self.instrs_out += next.instrs_out;
        self.rounds += next.rounds;
        self.visits += next.visits;
        self.screened_out += next.screened_out;
        self.screen_tests += next.screen_tests;
        self.rule_attempts += next.rule_attempts;
        self.combines += next.combines;
    }
}

impl fmt::Display for Loop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source, function, config, rules } = self;
        write!(f, "{config} does not settle on {function} in {source}: {}", rules.join(", "))
    }
}
