//! The combiner's rounds: what stopping after one saves and loses, on synthetic streams.

use gisel_experiment::{Catalog, Program, Selection, Setup, measure};
use gisel_files::Result;
use gisel_report::table::{self, grouped};
use serde::Serialize;

pub(super) const STREAMS: [&str; 2] = ["synth:o0,functions=200", "synth:o2,functions=200"];
/// The first is the baseline.
const STRATEGIES: [&str; 3] = ["fixed-point", "single-round", "single-pass"];

#[derive(Serialize)]
pub(super) struct Experiment {
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    pass: String,
    strategy: &'static str,
    /// Those that settle under every strategy.
    functions: u64,
    visits: u64,
    rule_attempts: u64,
    combines: u64,
    instrs_out: u64,
}

impl Experiment {
    pub(super) fn run(catalog: &Catalog) -> Result<Self> {
        let programs = Selection::default().programs(&STREAMS)?;
        let mut setups = Vec::new();
        for strategy in STRATEGIES {
            let mut setup = Setup::new(&strategy.parse()?, catalog, &Program::stages(&programs))?;
            setup.avoid_loops();
            setups.push(setup);
        }
        let sides = measure(&programs, &setups.iter().collect::<Vec<_>>(), catalog.cost_model())?;
        let mut rows = Vec::new();
        for stream in 0..STREAMS.len() {
            for (strategy, side) in STRATEGIES.into_iter().zip(&sides) {
                let program = &side.programs[stream];
                rows.extend(program.passes.iter().map(|pass| Row {
                    pass: pass.pass.clone(),
                    strategy,
                    functions: program.functions() as u64,
                    visits: pass.counts.visits,
                    rule_attempts: pass.counts.rule_attempts,
                    combines: pass.counts.combines,
                    instrs_out: pass.counts.instrs_out,
                }));
            }
        }
        Ok(Self { rows })
    }

    pub(super) fn render(&self) -> String {
        let against = |count: u64, baseline: u64| {
            format!("{} ({:+.1}%)", grouped(count), (count as f64 / baseline as f64 - 1.0) * 100.0)
        };
        let cells = |row: &Row, first: &Row| {
            vec![
                row.pass.clone(),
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
