//! Reads what the oracle, and the lab in the same form, say about a run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::AddAssign;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::Pass;

/// The JSON that `-report` writes.
#[derive(Clone, Debug, Deserialize)]
pub struct Report(BTreeMap<String, PassReport>);

/// One pass's totals over a file.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct PassReport {
    /// Functions that the pass ran on.
    pub functions: u64,
    /// Instructions before the pass, debug instructions included.
    pub instrs_in: u64,
    /// Instructions after the driver.
    pub instrs_out: u64,
    /// Nanoseconds in the driver.
    pub ns: u64,
    /// The input's instructions by opcode. Empty without `-count`.
    #[serde(default)]
    pub opcodes: BTreeMap<String, u64>,
    /// The driver's work. Zero without `-count`.
    #[serde(flatten)]
    pub counts: Counts,
}

/// The driver's work on a function or a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Counts {
    /// Times that the worklist was filled.
    pub rounds: u64,
    /// Instructions popped from the worklist.
    pub visits: u64,
    /// Times that the match table reached a rule's "is it enabled?" test.
    pub rule_attempts: u64,
    /// Rules applied.
    pub combines: u64,
    /// Firings by `"ID OPCODE"`. The id of a hand-written combine is `cpp`.
    pub rules: BTreeMap<String, u64>,
}

/// One line of `-function-counts`.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct FunctionCounts {
    /// The function's name.
    pub function: String,
    /// The short name of the pass.
    pub pass: String,
    /// The totals.
    #[serde(flatten)]
    pub counts: Counts,
    /// By id, up to the last rule that was tried.
    pub attempts: Vec<u64>,
    /// Up to the last round that had any.
    pub combines_by_round: Vec<u64>,
    /// The firings after the first round.
    pub late_rules: BTreeMap<String, u64>,
}

impl Report {
    /// Reads a report.
    pub fn parse(json: &str) -> Result<Report> {
        serde_json::from_str(json).context("not a combiner report")
    }

    /// The totals of `pass`, or zeros if it met no function.
    pub fn pass(&self, pass: Pass) -> PassReport {
        self.0.get(pass.short_name()).cloned().unwrap_or_default()
    }
}

impl AddAssign<&PassReport> for PassReport {
    fn add_assign(&mut self, other: &PassReport) {
        self.functions += other.functions;
        self.instrs_in += other.instrs_in;
        self.instrs_out += other.instrs_out;
        self.ns += other.ns;
        add_histogram(&mut self.opcodes, &other.opcodes);
        self.counts.rounds += other.counts.rounds;
        self.counts.visits += other.counts.visits;
        self.counts.rule_attempts += other.counts.rule_attempts;
        self.counts.combines += other.counts.combines;
        add_histogram(&mut self.counts.rules, &other.counts.rules);
    }
}

fn add_histogram(sum: &mut BTreeMap<String, u64>, other: &BTreeMap<String, u64>) {
    for (key, count) in other {
        *sum.entry(key.clone()).or_default() += count;
    }
}

/// A rule set that does not settle.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// The first function on which it loops.
    pub function: String,
    /// The rules of the cycle, each as `"ID OPCODE"`.
    pub rules: BTreeSet<String>,
}

impl Loop {
    /// The exit status of a run that names a loop.
    pub const EXIT_STATUS: i32 = 3;

    /// Finds `does not settle on FUNCTION: ID OPCODE, ...` in a program's messages.
    pub fn find(messages: &str) -> Option<Loop> {
        let (_, rest) = messages.split_once("does not settle on ")?;
        let (function, rules) = rest.lines().next()?.rsplit_once(": ")?;
        let rules = rules.split(", ").map(str::to_owned).collect();
        Some(Loop { function: function.to_owned(), rules })
    }
}

impl fmt::Display for Loop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rules: Vec<_> = self.rules.iter().map(String::as_str).collect();
        write!(f, "does not settle on {}: {}", self.function, rules.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_may_have_more_keys_and_fewer_passes() {
        let json = r#"{"o0": {"functions": 1, "instrs_in": 9, "instrs_out": 8, "ns": 5, "swept": 2,
            "visits": 7, "rules": {"1 G_MUL": 3}}}"#;
        let report = Report::parse(json).unwrap();
        assert_eq!(report.pass(Pass::O0).counts.visits, 7);
        assert_eq!(report.pass(Pass::O0).counts.rules["1 G_MUL"], 3);
        assert_eq!(report.pass(Pass::Pre).functions, 0);
    }

    #[test]
    fn a_loop_is_its_function_and_the_set_of_its_rules() {
        let named = Loop::find("oracle: pre does not settle on f: 105 G_AND, 61 G_TRUNC\n");
        assert_eq!(named, Loop::find("error: does not settle on f: 61 G_TRUNC, 105 G_AND\nhelp"));
        assert_eq!(named.unwrap().to_string(), "does not settle on f: 105 G_AND, 61 G_TRUNC");
        assert_eq!(Loop::find("pre does not settle on f in 5 s; -count names the rules"), None);
    }
}
