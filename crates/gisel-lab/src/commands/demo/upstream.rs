//! What the later changes that the lab can express do to LLVM 22's combiners.

use gisel_experiment::{self as experiment, Catalog, Comparison, Program, Selection, Setup};
use gisel_files::Result;
use gisel_report::table::{self, change};
use serde::Serialize;

use super::combiner::STREAMS;

#[derive(Serialize)]
pub(super) struct Experiment {
    rows: Vec<Row>,
}

/// Changes from `llvm`, in percent.
#[derive(Serialize)]
struct Row {
    level: u8,
    visits: Option<f64>,
    rule_attempts: Option<f64>,
    live_instrs_out: Option<f64>,
}

impl Experiment {
    pub(super) fn run(catalog: &Catalog) -> Result<Self> {
        let programs = Selection::default().programs(&STREAMS)?;
        let setup =
            |config: &str| Setup::new(&config.parse()?, catalog, &Program::stages(&programs));
        let setups = [&setup("llvm")?, &setup("upstream")?];
        let mut sides = experiment::measure(&programs, &setups, catalog.cost_model())?;
        let rows = Comparison::new(sides.remove(0), sides.remove(0))?.rows().into_iter();
        let row = |row: experiment::Row| Row {
            level: row.level,
            visits: row.change.visits,
            rule_attempts: row.change.rule_attempts,
            live_instrs_out: row.change.live_instrs_out,
        };
        Ok(Self { rows: rows.map(row).collect() })
    }

    pub(super) fn render(&self) -> String {
        let cells = |row: &Row| {
            let changes = [row.visits, row.rule_attempts, row.live_instrs_out].map(change);
            [format!("-O{}", row.level)].into_iter().chain(changes).collect()
        };
        format!(
            "# The baseline `upstream`\n\n\
             Since LLVM 22, the driver skips opcodes without rules, the -O0 pass no longer inverts\n\
             branches, and the cache is `three-level` with a cheaper key. Counted on the same functions:\n\n{}\n\
             Hold an idea against that with `gisel-lab compare INPUT --old upstream --new upstream,IDEA`.\n",
            table::render(
                &["Level", "Visits", "Attempts", "Live code"],
                1,
                self.rows.iter().map(cells)
            )
        )
    }
}
