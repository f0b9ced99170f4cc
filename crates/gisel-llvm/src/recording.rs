//! LLVM's answer to a test input, in the form that is checked in beside it.

use std::fmt;
use std::fs;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::{Counts, Limits, Pass, Scratch, Tool, functions, run};

/// Each function's body after `llc-22`, with the oracle's counts.
///
/// It displays as, and parses from, text that [`agreement`](crate::agreement) also accepts:
///
/// ```
/// let recording: gisel_llvm::Recording = "\
/// ---
/// name: twice
/// ## o0: rounds 1, visits 6, attempts 4, combines 1; 1 G_MUL x1
/// body: |
///   bb.0:
/// ...
/// ".parse()?;
/// let (pass, counts) = &recording.functions[0].counts[0];
/// assert_eq!((*pass, counts.rules["1 G_MUL"]), (gisel_llvm::Pass::O0, 1));
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recording {
    /// The functions, in the order in which `llc-22` prints them.
    pub functions: Vec<RecordedFunction>,
}

/// One function of a [`Recording`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordedFunction {
    /// Its name.
    pub name: String,
    /// Its body, without blank lines.
    pub body: String,
    /// The work of each pass that ran on it, in order. None runs on a `failedISel` function.
    pub counts: Vec<(Pass, Counts)>,
}

/// The `llc` flags on a test's first line, `# RUN: <flags>`.
pub fn run_line_flags(mir: &str) -> Option<Vec<&str>> {
    Some(mir.lines().next()?.strip_prefix("# RUN:")?.split_whitespace().collect())
}

/// A line of the oracle's `-function-counts`.
#[derive(Deserialize)]
struct FunctionCounts {
    function: String,
    pass: String,
    #[serde(flatten)]
    counts: Counts,
}

impl Recording {
    /// Runs `llc-22` and the built `oracle` on the test `input`, with the flags of its first line.
    pub fn record(input: &Path, oracle: &Path) -> Result<Recording> {
        let mir = fs::read_to_string(input)?;
        let flags = run_line_flags(&mir).context("the first line is not `# RUN: <llc flags>`")?;
        let limits = Limits { cpu_seconds: 30, ..Limits::default() };
        let output = run(limits.command(Tool::Llc.path()?)?.args(&flags).arg(input).arg("-o=-"))?;
        let scratch = Scratch::new()?;
        let log = scratch.join("counts");
        run(limits.command(oracle)?.args(&flags).arg(input).arg("-function-counts").arg(&log))?;
        let rows: Vec<FunctionCounts> = fs::read_to_string(&log)?
            .lines()
            .map(serde_json::from_str)
            .collect::<Result<_, _>>()?;

        let mut recorded = Vec::new();
        for function in functions(&output) {
            let own_rows = rows.iter().filter(|row| row.function == function.name);
            let counts = own_rows.map(|row| Ok((row.pass.parse()?, row.counts.clone())));
            let lines = function.body.lines().filter(|line| !line.trim().is_empty());
            recorded.push(RecordedFunction {
                name: function.name.to_owned(),
                body: lines.map(|line| format!("{}\n", without_addresses(line))).collect(),
                counts: counts.collect::<Result<_>>()?,
            });
        }
        ensure!(!recorded.is_empty(), "there is no function to record");
        Ok(Recording { functions: recorded })
    }
}

/// Zeroes the addresses of metadata, which change from run to run.
fn without_addresses(line: &str) -> String {
    let mut pieces = line.split("<0x");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |line, piece| {
        line + "<0x0" + piece.trim_start_matches(|c: char| c.is_ascii_hexdigit())
    })
}

impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "# Recorded from LLVM 22 by `cargo xtask record`.")?;
        for function in &self.functions {
            writeln!(f, "---\nname: {}", function.name)?;
            for (pass, Counts { rounds, visits, rule_attempts, combines, rules }) in
                &function.counts
            {
                write!(f, "# {pass}: rounds {rounds}, visits {visits}, ")?;
                write!(f, "attempts {rule_attempts}, combines {combines}")?;
                rules.iter().try_for_each(|(rule, firings)| write!(f, "; {rule} x{firings}"))?;
                writeln!(f)?;
            }
            writeln!(f, "body: |\n{}...", function.body)?;
        }
        Ok(())
    }
}

impl FromStr for Recording {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Recording> {
        let mut recorded = Vec::new();
        for function in functions(text) {
            let comments = text[function.document].lines().filter_map(|l| l.strip_prefix("# "));
            let counts = comments
                .map(|line| parse_counts(line).with_context(|| format!("bad counts: {line}")));
            recorded.push(RecordedFunction {
                name: function.name.to_owned(),
                body: function.body.to_owned(),
                counts: counts.collect::<Result<_>>()?,
            });
        }
        ensure!(!recorded.is_empty(), "the recording has no function");
        Ok(Recording { functions: recorded })
    }
}

fn parse_counts(line: &str) -> Option<(Pass, Counts)> {
    let (pass, rest) = line.split_once(": ")?;
    let mut parts = rest.split("; ");
    let mut totals = parts.next()?.split(", ");
    let mut total = |label| totals.next()?.strip_prefix(label)?.parse().ok();
    let firings = parts.map(|part| {
        let (rule, firings) = part.rsplit_once(" x")?;
        Some((rule.to_owned(), firings.parse().ok()?))
    });
    let counts = Counts {
        rounds: total("rounds ")?,
        visits: total("visits ")?,
        rule_attempts: total("attempts ")?,
        combines: total("combines ")?,
        rules: firings.collect::<Option<_>>()?,
    };
    Some((pass.parse().ok()?, counts))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\
# Recorded from LLVM 22 by `cargo xtask record`.
---
name: f
# pre: rounds 1, visits 9, attempts 20, combines 3; 14 G_MUL x2; cpp G_MEMSET x1
# post: rounds 1, visits 5, attempts 4, combines 0
body: |
  bb.0:
    RET_ReallyLR
...
";

    #[test]
    fn a_recording_prints_as_it_was_read() {
        let recording: Recording = TEXT.parse().unwrap();
        assert_eq!(recording.functions[0].counts[0].1.rule_attempts, 20);
        assert_eq!(recording.to_string(), TEXT);
    }

    #[test]
    fn damaged_counts_are_refused() {
        assert!(TEXT.replace("visits 9", "visits").parse::<Recording>().is_err());
    }

    #[test]
    fn addresses_are_zeroed() {
        assert_eq!(without_addresses("D <0x5af>, <0x12>, 7"), "D <0x0>, <0x0>, 7");
    }
}
