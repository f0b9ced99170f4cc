//! Decides whether the lab and LLVM disagree, and on which function.

use std::path::Path;

use anyhow::Result;
use gisel_llvm::{Failure, Pass, agreement, stub};
use regex_lite::Regex;

use crate::job::{Job, Run};
use crate::screen::{Cause, bisect};
use crate::strategy::Strategy;

const RUNS_TO_SEE_VARIATION: usize = 8;

pub struct Judge<'a> {
    pub lab: &'a Path,
    pub oracle: &'a Path,
    /// Whether counts must be equal too.
    pub counts: bool,
}

pub struct Finding {
    pub function: String,
    pub kind: Kind,
}

/// The way in which the two disagree, which shrinking preserves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Body,
    Counts,
    /// The lab ends with this exit status, or by a signal.
    Failure(Option<i32>),
}

impl Finding {
    /// Whether it hides what the lab makes of the file's other functions.
    pub fn ends_the_run(&self) -> bool {
        matches!(self.kind, Kind::Failure(_))
    }
}

impl Judge<'_> {
    /// Every function whose body differs or else, for the other kinds, one that is to blame.
    pub fn file(&self, job: &Job, mir: &str, oracle: &Run) -> Result<Vec<Finding>> {
        let lab = job.lab(self.lab, mir)?;
        if let Ok(lab) = &lab {
            let mut differences = agreement(&oracle.mir, &lab.mir).differences;
            // Where LLVM depends on addresses, a second run may differ or crash. Either result is right.
            if !differences.is_empty()
                && job.strategy == Strategy::Llvm
                && let Ok(second) = job.llc(mir)
            {
                let second = agreement(&second, &lab.mir).differences;
                differences.retain(|first| second.iter().any(|d| d.function == first.function));
            }
            if !differences.is_empty() {
                let finding = |function| Finding { function, kind: Kind::Body };
                return Ok(differences.into_iter().map(|d| finding(d.function)).collect());
            }
        }
        let Some((kind, _)) = self.verdict(oracle, &lab) else { return Ok(Vec::new()) };
        if kind == Kind::Body {
            return Ok(Vec::new());
        }
        let culprit = bisect(mir, |part| Ok(self.evidence(job, part, kind)?.is_some()))?;
        Ok(culprit.into_iter().map(|function| Finding { function, kind }).collect())
    }

    /// Why LLVM's answer for `function` is none that the lab could be held to, if that is so.
    pub fn excuse(&self, job: &Job, mir: &str, function: &str) -> Result<Option<Cause>> {
        let alone = stub(mir, |name| name != function);
        if !job.foreseen_crashes(self.lab, &alone)?.is_empty() {
            return Ok(Some(Cause::InvalidOutput));
        }
        let mut verifying = job.clone();
        verifying.flags.push("-verify-machineinstrs".to_owned());
        let mut outputs = Vec::new();
        for _ in 0..RUNS_TO_SEE_VARIATION {
            let Ok(run) = verifying.oracle(self.oracle, &alone)? else {
                return Ok(Some(Cause::InvalidOutput));
            };
            outputs.push(run.mir);
        }
        let varies = outputs.iter().any(|output| !agreement(&outputs[0], output).is_complete());
        Ok(varies.then_some(Cause::Unrepeatable))
    }

    /// What shows that the two disagree on `mir` in this way, if LLVM accepts it and they do.
    pub fn evidence(&self, job: &Job, mir: &str, kind: Kind) -> Result<Option<String>> {
        let Ok(oracle) = job.oracle(self.oracle, mir)? else { return Ok(None) };
        let verdict = self.verdict(&oracle, &job.lab(self.lab, mir)?);
        Ok(verdict.filter(|(found, _)| *found == kind).map(|(_, evidence)| evidence))
    }

    fn verdict(&self, oracle: &Run, lab: &Result<Run, Failure>) -> Option<(Kind, String)> {
        let lab = match lab {
            Ok(lab) => lab,
            Err(failure) => {
                return Some((Kind::Failure(failure.status.code()), failure.to_string()));
            }
        };
        // Shrinking drops metadata. LLVM then renumbers the rest, and the lab rightly does not.
        if !agreement(&oracle.mir, &lab.mir).is_complete() {
            let numbers = Regex::new(r"!\d+|<0x\w+>").expect("it is valid");
            let [expected, actual] = [oracle, lab].map(|run| numbers.replace_all(&run.mir, "!N"));
            if let Some(difference) = agreement(&expected, &actual).differences.first() {
                return Some((Kind::Body, difference.to_string()));
            }
        }
        let counts = Pass::ALL.map(|pass| [oracle, lab].map(|run| run.report.pass(pass).counts));
        let [llvm, lab] = counts.into_iter().find(|[llvm, lab]| self.counts && llvm != lab)?;
        Some((Kind::Counts, format!("LLVM: {llvm:?}\n lab: {lab:?}")))
    }
}
