//! Reads the results that `lit -o` writes for the LLVM test suite.

use std::collections::BTreeMap;

use gisel_files::stored;
use gisel_ir::InputError;
use gisel_report::table;
use regex_lite::{Captures, Regex};
use serde::Deserialize;

use super::Timings;

/// The metrics that are times.
pub const METRICS: [&str; 3] = ["exec_time", "compile_time", "link_time"];
/// The codes of tests that ran to a right result.
const PASSES: [&str; 4] = ["PASS", "FLAKYPASS", "XPASS", "FIXED"];

/// One run of the suite.
#[derive(Deserialize)]
pub struct Run {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    code: Option<String>,
    #[serde(default)]
    metrics: BTreeMap<String, serde_json::Value>,
}

impl Run {
    /// Reads one file.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        // Python writes these words, which JSON lacks. A zero of their length keeps all in place.
        let words = Regex::new(r#""(?:[^"\\]|\\.)*"|(NaN|Infinity)"#).expect("it is valid");
        let json = words.replace_all(text, |found: &Captures<'_>| match found.get(1) {
            Some(word) => format!("{:1$}", "0", word.len()),
            None => found[0].to_owned(),
        });
        stored::parse_text(&json, "a result of the LLVM test suite")
    }
}

impl Test {
    fn time(&self, metric: &str) -> Option<f64> {
        let has_passed = self.code.as_deref().is_none_or(|code| PASSES.contains(&code));
        self.metrics.get(metric)?.as_f64().filter(|it| has_passed && it.is_normal() && *it > 0.0)
    }
}

/// The times of `metric`. Each run of a side, and each repeat of a name within a run, is a repeat.
pub fn timings(sides: [&[Run]; 2], metric: &str) -> Timings {
    let mut timings = Timings::default();
    let mut timeless = BTreeMap::<_, usize>::new();
    for (runs, is_new) in sides.into_iter().zip([false, true]) {
        for test in runs.iter().flat_map(|run| &run.tests) {
            let name = test.name.trim_start_matches("test-suite :: ");
            let program = timings.programs.entry(name.to_owned()).or_default();
            match test.time(metric) {
                Some(time) => program.push(is_new, time, &time.to_string()),
                None => *timeless.entry(name).or_default() += 1,
            }
        }
    }
    let Timings { programs, notes, .. } = &mut timings;
    let all = programs.len();
    programs.retain(|_, it| !it.samples.old.is_empty() && !it.samples.new.is_empty());
    if programs.len() < all {
        let count = table::counted(all - programs.len(), "program");
        notes.push(format!(
            "Left out: {count} that failed, or had no {metric} above zero, on one side."
        ));
    }
    timeless.retain(|name, _| programs.contains_key(*name));
    if !timeless.is_empty() {
        let count = table::counted(timeless.values().sum(), "repeat");
        notes.push(format!("Left out: {count} that failed, or had no {metric} above zero."));
    }
    timings
}
