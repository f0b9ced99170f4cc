//! Results as `lit` writes them, which is what the LLVM test suite's `compare.py` reads.

use std::fs;
use std::path::Path;

use gisel_experiment::Figures;
use gisel_files::{Error, Result, output};
use serde_json::{Value, json};

use super::report::Report;

pub(super) const FILES: [&str; 2] = ["old.json", "new.json"];

/// Writes a file for each side, since `compare.py` takes one run from each.
pub(super) fn write(directory: &Path, report: &Report<'_>) -> Result<()> {
    fs::create_dir_all(directory)
        .map_err(|source| Error::Output { name: directory.display().to_string(), source })?;
    for (side, name) in FILES.into_iter().enumerate() {
        let tests = report.rows.iter().map(|row| {
            if [row.one_sided_loops.old, row.one_sided_loops.new][side] > 0 {
                return json!({"name": report.label(row), "code": "TIMEOUT", "metrics": {}});
            }
            json!({"name": report.label(row), "code": "PASS", "metrics": metrics([&row.old, &row.new][side])})
        });
        output::write_json(
            &directory.join(name),
            &json!({"version": 1, "tests": tests.collect::<Value>()}),
        )?;
    }
    Ok(())
}

/// A metric that is not known is left out. `size..text` is the test suite's own name.
fn metrics(figures: &Figures) -> Value {
    let metrics = [
        ("predicted_instructions", figures.predicted_instructions),
        ("visits", Some(figures.counts.visits)),
        ("rule_attempts", Some(figures.counts.rule_attempts)),
        ("combines", Some(figures.counts.combines)),
        ("live_instrs_out", Some(figures.live_instrs_out)),
        ("cache_instructions", Some(figures.cache.predicted_instructions)),
        ("size..text", figures.text_bytes),
    ];
    metrics.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}
