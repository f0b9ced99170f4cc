//! The combiner's rounds: what stopping after one saves and loses, on synthetic streams.

use gisel_aarch64::{PASSES, PassName};
use gisel_combiner::{Counters, Pass, Stage};
use gisel_synth::functions::{FunctionStream, Profile};
use rayon::prelude::*;
use serde::Serialize;

use crate::table::{self, grouped};
use crate::{FunctionEntry, MirFile, TargetOptions};

const FUNCTIONS: u64 = 200;
/// The first is the baseline.
const STRATEGIES: [&str; 3] = ["fixed-point", "single-round", "single-pass"];
/// These undo another rule for ever at level `basic`.
const LOOPING_RULES: &str = "narrow_binop_and-narrow_binop_xor";

#[derive(Serialize)]
pub(super) struct Experiment {
    rows: Vec<Row>,
}

#[derive(Clone, Default, Serialize)]
struct Row {
    pass: &'static str,
    strategy: &'static str,
    /// Those that settle under every strategy.
    functions: u64,
    visits: u64,
    rule_attempts: u64,
    combines: u64,
    instrs_out: u64,
}

impl Experiment {
    pub(super) fn run() -> Self {
        let streams = [(&PASSES[0], Profile::O0), (&PASSES[1], Profile::O2)];
        Self {
            rows: streams
                .into_par_iter()
                .flat_map_iter(|(pass, profile)| rows(pass, profile))
                .collect(),
        }
    }

    pub(super) fn render(&self) -> String {
        let against = |count: u64, baseline: u64| {
            format!("{} ({:+.1}%)", grouped(count), (count as f64 / baseline as f64 - 1.0) * 100.0)
        };
        let cells = |row: &Row, first: &Row| {
            vec![
                row.pass.to_owned(),
                row.strategy.to_owned(),
                grouped(row.functions),
                against(row.visits, first.visits),
                against(row.rule_attempts, first.rule_attempts),
                against(row.combines, first.combines),
                against(row.instrs_out, first.instrs_out),
            ]
        };
        let rows = self
            .rows
            .chunks(STRATEGIES.len())
            .flat_map(|rows| rows.iter().map(|row| cells(row, &rows[0])));
        let header =
            ["Pass", "Strategy", "Functions", "Visits", "Attempts", "Combines", "Instructions out"];
        format!(
            "# One round of the combiner (llvm-project pull request 94291)\n\n\
             Counted on synthetic functions, against repeating until nothing changes. `single-round` only\n\
             stops early, and leaves dead code to later passes; `single-pass` also follows up each rewrite.\n\
             Three rules that loop at a fixed point are off, and functions that still loop are left out.\n\n{}\n\
             Published for CTMark: one round saves 0.9% of the compile at -O0 with no change in size,\n\
             and 0.82% at -O2 for 0.05% more code.\n",
            table::render(&header, 2, rows)
        )
    }
}

fn rows(name: &PassName, profile: Profile) -> [Row; 3] {
    let passes = STRATEGIES.map(|strategy| {
        let mut pass = name.build();
        pass.strategy = pass.strategy.with(strategy).expect("it is a strategy's name");
        if pass.stage == Stage::PreLegalizer {
            pass.rules.set_enabled(LOOPING_RULES, false).expect("the pass has these rules");
        }
        pass
    });
    let text = FunctionStream::new(profile, 0).module(0..FUNCTIONS);
    let options =
        TargetOptions { optimizes: name.stage != Stage::Unoptimized, ..TargetOptions::default() };
    let file = MirFile::read(&text, &options).expect("synthetic MIR is valid");

    let mut rows =
        STRATEGIES.map(|strategy| Row { pass: name.stage.key(), strategy, ..Row::default() });
    for entry in file.functions() {
        let runs: Option<Vec<_>> = passes.iter().map(|pass| count(pass, &file, entry)).collect();
        for (row, (counters, instrs_out)) in rows.iter_mut().zip(runs.into_iter().flatten()) {
            row.functions += 1;
            row.visits += counters.visits;
            row.rule_attempts += counters.rule_attempts();
            row.combines += counters.combines();
            row.instrs_out += instrs_out as u64;
        }
    }
    rows
}

/// The work on one function and its size afterwards, if the pass settles.
fn count(pass: &Pass, file: &MirFile<'_>, entry: &FunctionEntry) -> Option<(Counters, usize)> {
    let mut function = file.parse(entry).expect("synthetic MIR is valid");
    let mut counters = Counters::default();
    file.with_context(entry, |context| pass.run(&mut function, context, Some(&mut counters)))
        .ok()?;
    Some((counters, function.inst_count()))
}
