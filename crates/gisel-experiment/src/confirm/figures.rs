//! What real LLVM says of a row. Each pair is the old side and the new one.

use gisel_combiner::Stage;
use gisel_llvm::{Gauge, PassReport};
use serde::Serialize;

use crate::change::geometric_mean;
use crate::comparison::Row;
use crate::measurement::Counts;

/// The back end on one program, from IR to machine code.
#[derive(Clone, Debug, Serialize)]
pub struct ConfirmedCompile {
    /// The program's name.
    pub input: String,
    /// Its `-O` level.
    pub level: u8,
    /// What counted.
    pub gauge: Gauge,
    /// How many functions were measured, and of how many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub functions: Option<[usize; 2]>,
    /// The same of files, if the sides are builds of LLVM.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<[usize; 2]>,
    /// Where the figures for the combiners' own work come from.
    pub combiners: Combiners,
    /// The instructions of code generation, estimated for the whole program.
    pub instructions: [u64; 2],
    /// Their change.
    pub code_generation: Interval,
    /// The same difference as a share of the whole compile, if the corpus has counted that.
    pub whole_compile: Option<Interval>,
    /// The same where the whole compile is only estimated.
    pub estimated_whole_compile: Option<Interval>,
    /// The change that the lab predicts for the combiners and later passes, as a share of code generation.
    pub predicted: Option<Interval>,
    /// Whether that and the measured change lie further apart than their errors.
    pub refutes_prediction: bool,
    /// Whether that is so inside the combiners.
    pub refutes_combiners: bool,
}

/// Where the figures for the combiners' own work come from. Other passes are always measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Combiners {
    /// LLVM ran both sides.
    Measured,
    /// It cannot run a side, which the cost model prices.
    Predicted,
    /// Nor can the model price it.
    LeftOut,
}

/// A change, and how far off it may be.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    /// In percent.
    pub percent: f64,
    /// In percentage points, if that is known.
    pub error: Option<f64>,
}

impl Interval {
    /// The geometric mean, unless one of `intervals` is missing. Errors are not taken to cancel.
    pub fn geometric_mean(intervals: impl Iterator<Item = Option<Self>>) -> Option<Self> {
        let all: Vec<_> = intervals.collect::<Option<_>>()?;
        let error =
            all.iter().map(|it| it.error).sum::<Option<f64>>().map(|sum| sum / all.len() as f64);
        Some(Self { percent: geometric_mean(all.iter().map(|it| it.percent))?, error })
    }
}

/// One pass over one program.
#[derive(Clone, Debug, Serialize)]
pub struct ConfirmedPass {
    /// The program's name.
    pub input: String,
    /// Its `-O` level.
    pub level: u8,
    /// The key of the pass.
    pub pass: String,
    /// The instructions inside `Combiner::combineMachineInstrs`.
    pub measured_instructions: [u64; 2],
    /// Whether those are estimated from a sample.
    pub sampled: bool,
    /// The cost model's figure for the same.
    pub predicted_instructions: [Option<u64>; 2],
    /// The oracle's counts, in the files of which anything was measured.
    pub counts: [Counts; 2],
    /// Whether an earlier pass has changed what LLVM gives this one, on some side.
    pub has_other_input: bool,
    /// The counters in which the lab differs from the oracle, on a side where both had one input.
    pub differing_counters: Vec<&'static str>,
}

impl ConfirmedPass {
    pub(super) fn new(
        row: &Row,
        stage: Stage,
        measured: [u64; 2],
        sampled: bool,
        [llvms, ours]: [[Counts; 2]; 2],
    ) -> Self {
        let differs = |counter: fn(Counts) -> u64| llvms.map(counter) != ours.map(counter);
        let counters = [
            ("rounds", differs(|it| it.rounds)),
            ("visits", differs(|it| it.visits)),
            ("rule_attempts", differs(|it| it.rule_attempts)),
            ("combines", differs(|it| it.combines)),
        ];
        Self {
            input: row.input.clone(),
            level: row.level,
            pass: stage.key().into(),
            measured_instructions: measured,
            sampled,
            predicted_instructions: [&row.old, &row.new].map(|side| {
                Some(side.passes.iter().find(|it| it.pass == stage.key())?.prediction?.instructions)
            }),
            counts: llvms,
            has_other_input: false,
            differing_counters: counters.iter().filter(|it| it.1).map(|it| it.0).collect(),
        }
    }
}

impl Counts {
    pub(super) fn of_report(report: &PassReport) -> Self {
        let PassReport { instrs_in, instrs_out, .. } = *report;
        let gisel_llvm::Counts { rounds, visits, rule_attempts, combines, .. } = report.counts;
        Self { instrs_in, instrs_out, rounds, visits, rule_attempts, combines, ..Self::default() }
    }
}
