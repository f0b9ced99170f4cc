//! Results as `lit` writes them, which is what the LLVM test suite's `compare.py` reads.

use std::fs;
use std::path::Path;

use gisel_experiment::{Combiners, Figures, Row};
use gisel_files::{Error, Result, output};
use serde_json::{Value, json};

use super::report::Report;

type Metric = (&'static str, Option<u64>);

pub(super) const FILES: [&str; 2] = ["old.json", "new.json"];

pub(super) fn write(directory: &Path, report: &Report<'_>) -> Result<()> {
    write_tests(directory, |side| {
        let test = |row: &Row| {
            if [row.one_sided_loops.old, row.one_sided_loops.new][side] > 0 {
                return json!({"name": report.label(row), "code": "TIMEOUT", "metrics": {}});
            }
            let measured = report.compile_of(row).filter(|it| it.combiners == Combiners::Measured);
            let instructions = ("instructions", measured.map(|it| it.instructions[side]));
            passed(
                &report.label(row),
                metrics([&row.old, &row.new][side]).into_iter().chain([instructions]),
            )
        };
        report.rows.iter().map(test).collect()
    })
}

/// Writes a file with the `tests` of each side, since `compare.py` takes one run from each.
pub(super) fn write_tests(directory: &Path, tests: impl Fn(usize) -> Value) -> Result<()> {
    fs::create_dir_all(directory)
        .map_err(|source| Error::Output { name: directory.display().to_string(), source })?;
    FILES.into_iter().enumerate().try_for_each(|(side, name)| {
        output::write_json(&directory.join(name), &json!({"version": 1, "tests": tests(side)}))
    })
}

/// A metric that is not known is left out.
pub(super) fn passed(name: &str, metrics: impl IntoIterator<Item = Metric>) -> Value {
    let known = metrics.into_iter().filter_map(|(name, value)| Some((name, value?)));
    json!({"name": name, "code": "PASS", "metrics": Value::from_iter(known)})
}

/// `size..text` is the test suite's own name.
fn metrics(figures: &Figures) -> [Metric; 7] {
    [
        ("predicted_instructions", figures.predicted_instructions),
        ("visits", Some(figures.counts.visits)),
        ("rule_attempts", Some(figures.counts.rule_attempts)),
        ("combines", Some(figures.counts.combines)),
        ("live_instrs_out", Some(figures.live_instrs_out)),
        ("cache_instructions", Some(figures.cache.predicted_instructions)),
        ("size..text", figures.text_bytes),
    ]
}
