//! Reads the results that `lit -o` writes for the LLVM test suite.

use std::collections::BTreeMap;

use gisel_files::{Error, Result, Source, stored};
use gisel_report::table;
use serde::Deserialize;

use super::Programs;

const DEFAULT_METRICS: [&str; 2] = ["exec_time", "compile_time"];

#[derive(Deserialize)]
struct Results {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    code: Option<String>,
    #[serde(default)]
    metrics: BTreeMap<String, serde_json::Value>,
}

impl Test {
    fn time(&self, metric: &str) -> Option<f64> {
        let has_passed = self.code.as_deref().is_none_or(|code| code == "PASS");
        self.metrics.get(metric)?.as_f64().filter(|time| has_passed && *time > 0.0)
    }
}

/// Each file of a side, and each repeat of a name within a file, is a repeat.
pub(super) fn read(
    sides: [&[Source]; 2],
    metric: Option<&str>,
    notes: &mut Vec<String>,
) -> Result<Programs> {
    let mut tests = [Vec::new(), Vec::new()];
    for (sources, tests) in sides.iter().zip(&mut tests) {
        for source in *sources {
            tests
                .extend(stored::parse::<Results>(source, "a result of the LLVM test suite")?.tests);
        }
    }
    let candidates = metric.as_ref().map_or(&DEFAULT_METRICS[..], std::slice::from_ref);
    let is_present = |metric: &&&str| tests[0].iter().any(|test| test.time(metric).is_some());
    let metric = candidates.iter().find(is_present).ok_or_else(|| {
        Error::Input(format!(
            "{} has no {} above zero; choose a --metric",
            sides[0][0].name(),
            candidates.join(" or ")
        ))
    })?;

    let mut programs = Programs::new();
    for (side, tests) in tests.iter().enumerate() {
        for test in tests {
            let samples = programs
                .entry(test.name.trim_start_matches("test-suite :: ").to_owned())
                .or_default();
            if side == 0 { &mut samples.old } else { &mut samples.new }.extend(test.time(metric));
        }
    }
    let all = programs.len();
    programs.retain(|_, samples| !samples.old.is_empty() && !samples.new.is_empty());
    notes.push(format!("The metric is {metric}."));
    if programs.len() < all {
        let left_out = table::counted(all - programs.len(), "program");
        notes.push(format!(
            "Left out: {left_out} that failed, or had no time above zero, on one side."
        ));
    }
    Ok(programs)
}
