//! Holds the strategy `tracked` to its promise: one more round of LLVM's own combiner does nothing.

use std::fs;
use std::iter::Sum;
use std::path::Path;

use anyhow::{Context, Result};
use gisel_llvm::{Loop, stub};

use crate::job::Job;
use crate::reference::{Input, readable, silent_flags};
use crate::screen::{Cause, screen};
use crate::strategy::Strategy;
use crate::table;

const NO_REBASING: &str = "-aarch64-postlegalizer-consecutive-memops=false";
/// On real code, `tracked` may make this many times the visits of `single-pass`.
const MAX_VISITS: f64 = 1.1;

#[derive(Default)]
pub struct Score {
    /// Functions that LLVM's round ran on.
    functions: u64,
    /// The rules that it applied.
    combines: u64,
    /// Functions on which the rules never settle, or leave what LLVM's verifier refuses.
    left_out: Vec<String>,
    /// Where LLVM found more to do.
    faults: Vec<String>,
    /// Under `single-pass`, and under `tracked`.
    visits: [u64; 2],
}

impl Score {
    pub const COLUMNS: &[&str] =
        &["functions", "left out", "LLVM's combines", "single-pass visits", "tracked", "result"];

    pub fn of(oracle: &Path, lab: &Path, input: &Input) -> Result<Score> {
        let (pass, file) = (input.pass, input.path.display());
        let mut score = Score::default();
        let mut mir = fs::read_to_string(&input.path)?;
        let mut job = Job::new(pass, Strategy::Tracked);
        job.flags.push(NO_REBASING.to_owned());
        let tracked = loop {
            match job.lab(lab, &mir)? {
                Ok(run) => break run,
                Err(failure) => {
                    let cycle = Loop::find(&failure.stderr).context(failure)?;
                    let rest = stub(&mir, |name| name == cycle.function);
                    anyhow::ensure!(rest != mir, "{file}: the lab {cycle}");
                    mir = rest;
                    score.left_out.push(format!("{file}: the lab {cycle}"));
                }
            }
        };
        let single_pass = Job::new(pass, Strategy::SinglePass).lab(lab, &mir)??;
        score.visits = [&single_pass, &tracked].map(|run| run.report.pass(pass).counts.visits);

        let flags = [silent_flags(pass), vec![NO_REBASING.to_owned()]].concat();
        let round = screen(
            oracle,
            &Job { pass, strategy: Strategy::Llvm, flags },
            &readable(&tracked.mir),
        )?;
        let report = round.oracle.report.pass(pass);
        (score.functions, score.combines) = (report.functions, report.counts.combines);
        if score.combines > 0 {
            score.faults.push(format!("{file}: LLVM applies {:?}", report.counts.rules));
        }
        for casualty in round.casualties {
            let place = format!("{file}: {}", casualty.function);
            match casualty.cause {
                Cause::Invalid(complaint) => score.left_out.push(format!("{place}: {complaint}")),
                _ => score.faults.push(format!("{place}: LLVM loops or crashes")),
            }
        }
        Ok(score)
    }

    /// Synthetic code reaches faults of LLVM's rules, so one function in 50 may be left out.
    pub fn passes(&self, is_real: bool) -> bool {
        let may_leave_out = if is_real { 0 } else { self.functions.div_ceil(50) };
        self.functions > 0
            && self.faults.is_empty()
            && self.left_out.len() as u64 <= may_leave_out
            && (!is_real || self.ratio() <= MAX_VISITS)
    }

    fn ratio(&self) -> f64 {
        self.visits[1] as f64 / self.visits[0] as f64
    }

    pub fn cells(&self, is_real: bool) -> Vec<String> {
        let ratio = format!("{} ({:.3}x)", self.visits[1], self.ratio());
        let result = if self.passes(is_real) { "ok" } else { "MISS" };
        table::row![
            self.functions,
            self.left_out.len(),
            self.combines,
            self.visits[0],
            ratio,
            result
        ]
    }

    /// Prints the first `limit` of each kind of trouble, if there is any.
    pub fn explain(&self, title: &str, limit: usize) {
        for (kind, items) in
            [("short of a fixed point", &self.faults), ("left out", &self.left_out)]
        {
            if !items.is_empty() {
                println!("== {title}: {} {kind}", items.len());
            }
            items.iter().take(limit).for_each(|item| println!("{item}"));
        }
    }
}

impl Sum for Score {
    fn sum<I: Iterator<Item = Score>>(scores: I) -> Score {
        scores.fold(Score::default(), |mut sum, score| {
            sum.functions += score.functions;
            sum.combines += score.combines;
            sum.left_out.extend(score.left_out);
            sum.faults.extend(score.faults);
            sum.visits = [0, 1].map(|side| sum.visits[side] + score.visits[side]);
            sum
        })
    }
}
