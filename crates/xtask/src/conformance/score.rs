//! How the lab's work on some files compares with LLVM's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::iter::Sum;
use std::path::Path;

use anyhow::Result;
use gisel_llvm::{Counts, Failure, Limits, Loop, Pass, Tool, agreement, functions, run};

use crate::cache::{convert, hash};
use crate::job::Job;
use crate::reference::{Expected, Input, Reference};
use crate::strategy::Strategy;
use crate::table;

#[derive(Default)]
pub struct Score {
    /// Functions that LLVM's pass ran on.
    functions: u64,
    /// Functions that it left alone: fallbacks, and stubs for those that it garbles, or on which it
    /// crashes or loops.
    skipped: u64,
    /// Files on which both name the same loop.
    loops: u64,
    /// A diff for each function that differs.
    differences: Vec<String>,
    /// What went wrong with whole files.
    faults: Vec<String>,
    /// Rounds, visits, attempts and combines.
    totals: [Distance; 4],
    /// Firings by `"ID OPCODE"`, in the files where they differ: LLVM's and the lab's.
    rules: BTreeMap<String, [u64; 2]>,
    /// Files whose counts differ.
    miscounted: Vec<String>,
}

/// LLVM's count, and the lab's distance from it. Errors in two files do not cancel.
#[derive(Clone, Copy, Default)]
struct Distance {
    llvm: u64,
    off: u64,
}

impl Score {
    pub const COLUMNS: &[&str] = &[
        "functions",
        "differ",
        "skipped",
        "same loop",
        "rounds",
        "visits",
        "attempts",
        "combines",
        "result",
    ];

    pub fn of(
        reference: &Reference,
        lab: &Path,
        input: &Input,
        strategy: Strategy,
        verifies: bool,
    ) -> Result<Score> {
        let (job, file) = (Job::new(input.pass, strategy), input.path.display());
        let expected = reference.expected(input, strategy)?;
        let actual = job.lab(lab, &fs::read_to_string(&input.path)?)?;
        let mut score = Score::default();
        match (expected, actual) {
            (Expected::Output { mir, report }, Ok(actual)) => {
                let agreement = agreement(&fs::read_to_string(&mir)?, &actual.mir);
                score.functions = report.functions;
                score.skipped = agreement.total as u64 - report.functions;
                score
                    .differences
                    .extend(agreement.differences.iter().map(|d| format!("{file}\n{d}")));
                score.compare_counts(&report.counts, &actual.report.pass(input.pass).counts, input);
                // LLVM's rules can leave invalid code too, and then so must the lab's.
                if verifies
                    && let Err(error) = verify(reference, input, strategy, &actual.mir)
                    && verify_file(input.pass, &mir).is_ok()
                {
                    score.faults.push(format!("{file}: llc-22 refuses the output: {error:#}"));
                }
                if strategy == Strategy::Llvm {
                    // Counting and one thread are another path through the lab.
                    let mut plain = job.lab_command(Limits::default().command(lab)?);
                    let plain = run(plain.arg(&input.path).args(["-o", "-"]));
                    if !plain.is_ok_and(|plain| bodies(&plain).eq(bodies(&actual.mir))) {
                        score.faults.push(format!("{file}: --count or --jobs changes the output"));
                    }
                }
            }
            (Expected::Loop(cycle), Err(failure))
                if named_loop(&failure).as_ref() == Some(&cycle) =>
            {
                score.loops = 1;
            }
            (Expected::Loop(cycle), actual) => {
                let ours =
                    actual.map_or_else(|failure| failure.to_string(), |_| "it settles".into());
                score.faults.push(format!("{file}: LLVM {cycle}; in the lab, {ours}"));
            }
            (Expected::Output { .. }, Err(failure)) => {
                score.faults.push(format!("{file}: {failure}"))
            }
        }
        Ok(score)
    }

    fn compare_counts(&mut self, llvm: &Counts, lab: &Counts, input: &Input) {
        let totals = |c: &Counts| [c.rounds, c.visits, c.rule_attempts, c.combines];
        for ((total, llvm), lab) in self.totals.iter_mut().zip(totals(llvm)).zip(totals(lab)) {
            *total = Distance { llvm, off: llvm.abs_diff(lab) };
        }
        for rule in BTreeSet::from_iter(llvm.rules.keys().chain(lab.rules.keys())) {
            let firings = [llvm, lab].map(|counts| counts.rules.get(rule).copied().unwrap_or(0));
            if firings[0] != firings[1] {
                self.rules.insert(rule.clone(), firings);
            }
        }
        if llvm != lab {
            let (file, llvm, lab) = (input.path.display(), totals(llvm), totals(lab));
            self.miscounted.push(format!("{file}: LLVM counts {llvm:?}, and the lab {lab:?}"));
        }
    }

    /// At `-O0` all must be exact. Above it, LLVM's result depends on addresses, so 0.1% may differ.
    pub fn passes(&self, pass: Pass) -> bool {
        let is_close =
            |off: u64, of: u64| if pass == Pass::O0 { off == 0 } else { off * 1000 <= of };
        self.faults.is_empty()
            && self.functions + self.loops > 0
            && is_close(self.differences.len() as u64, self.functions)
            && self.totals.iter().all(|total| is_close(total.off, total.llvm))
            && (pass != Pass::O0 || self.rules.is_empty())
    }

    pub fn cells(&self, pass: Pass) -> Vec<String> {
        let mut cells =
            table::row![self.functions, self.differences.len(), self.skipped, self.loops];
        cells.extend(self.totals.map(|Distance { llvm, off }| format!("{llvm} ±{off}")));
        cells.push(match self.faults.len() {
            _ if self.passes(pass) => "ok".to_owned(),
            0 => "MISS".to_owned(),
            faults => format!("MISS in {faults} files"),
        });
        cells
    }

    /// Prints the first `limit` of each kind of trouble, if there is any.
    pub fn explain(&self, title: &str, limit: usize) {
        for (kind, items) in [
            ("files fail", &self.faults),
            ("functions differ", &self.differences),
            ("files differ in [rounds, visits, attempts, combines] or firings", &self.miscounted),
        ] {
            if !items.is_empty() {
                println!("== {title}: {} {kind}", items.len());
            }
            let lines = items.iter().take(limit).flat_map(|item| item.lines().take(40));
            lines.for_each(|line| println!("{line}"));
        }
        if !self.rules.is_empty() {
            println!("== {title}: firings, in the files where a rule's differ");
            let rows = self.rules.iter().map(|(rule, [llvm, lab])| table::row![rule, llvm, lab]);
            table::print(&["rule", "LLVM", "lab"], 1, rows.collect());
        }
    }
}

impl Sum for Score {
    fn sum<I: Iterator<Item = Score>>(scores: I) -> Score {
        scores.fold(Score::default(), |mut sum, score| {
            sum.functions += score.functions;
            sum.skipped += score.skipped;
            sum.loops += score.loops;
            sum.differences.extend(score.differences);
            sum.faults.extend(score.faults);
            sum.miscounted.extend(score.miscounted);
            for (sum, total) in sum.totals.iter_mut().zip(score.totals) {
                *sum = Distance { llvm: sum.llvm + total.llvm, off: sum.off + total.off };
            }
            for (rule, [llvm, lab]) in score.rules {
                let firings = sum.rules.entry(rule).or_default();
                *firings = [firings[0] + llvm, firings[1] + lab];
            }
            sum
        })
    }
}

fn bodies(mir: &str) -> impl Iterator<Item = &str> {
    functions(mir).into_iter().map(|function| function.body)
}

fn named_loop(failure: &Failure) -> Option<Loop> {
    Loop::find(&failure.stderr).filter(|_| failure.status.code() == Some(Loop::EXIT_STATUS))
}

/// Has `llc-22` verify the lab's output, unless it has accepted the same text before.
fn verify(reference: &Reference, input: &Input, strategy: Strategy, mir: &str) -> Result<()> {
    let name = input.path.with_extension(format!("{strategy}.verified"));
    let make = |draft: &Path| {
        let file = tempfile::Builder::new().suffix(".mir").tempfile()?;
        fs::write(&file, mir)?;
        verify_file(input.pass, file.path())?;
        Ok(fs::write(draft, "")?)
    };
    reference.cache.entry(name, &hash(mir), make).map(drop)
}

/// `llc` verifies what it reads. This runs no pass and prints nothing.
fn verify_file(pass: Pass, mir: &Path) -> Result<()> {
    let mut llc = Tool::Llc.command()?;
    llc.args(pass.pipeline_flags()).arg("-filetype=null");
    llc.args(["start", "stop"].map(|end| format!("-{end}-after={}", pass.llc_name())));
    convert(&mut llc, mir, Path::new("-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(visits: [u64; 2], differences: usize) -> Score {
        let mut score = Score {
            functions: 1000,
            differences: vec![String::new(); differences],
            ..Score::default()
        };
        let [llvm, lab] = visits.map(|visits| {
            let mut counts = Counts::default();
            counts.visits = visits;
            counts
        });
        score.compare_counts(&llvm, &lab, &Input { path: "a.mir".into(), pass: Pass::O0 });
        score
    }

    #[test]
    fn o0_must_be_exact_and_o2_within_a_thousandth() {
        let results = |score: Score| [Pass::O0, Pass::Pre].map(|pass| score.passes(pass));
        assert_eq!(results(score([1000, 1000], 0)), [true, true]);
        assert_eq!(results(score([1000, 1001], 0)), [false, true]);
        assert_eq!(results(score([1000, 1000], 1)), [false, true]);
        assert_eq!(results(score([1000, 998], 0)), [false, false]);
        assert_eq!(results(score([1000, 1000], 2)), [false, false]);
        assert_eq!(results(Score::default()), [false, false]);
    }

    #[test]
    fn errors_in_two_files_do_not_cancel() {
        let sum: Score = [score([100, 110], 0), score([100, 90], 0)].into_iter().sum();
        assert!(!sum.passes(Pass::Pre));
    }
}
