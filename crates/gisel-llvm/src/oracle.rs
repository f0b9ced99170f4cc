//! Measures one of LLVM's own combiners on a file of MIR.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::cache::{Cache, file_hash};
use crate::{FunctionCounts, Limits, Pass, PassReport, Probe, Report, Scratch, run, valgrind};

const DRIVER: &str = "llvm::Combiner::combineMachineInstrs()";

/// The combiner oracle. Its answers are kept in a [`Cache`], under the content of the input.
///
/// A method that takes a `pass` runs it alone. Its `flags` are `llc`'s and the oracle's: the level and target,
/// such as [`Pass::pipeline_flags`], and any `-strategy` and rule lists.
#[derive(Clone, Debug)]
pub struct Oracle {
    pub(crate) cache: Cache,
    pub(crate) program: PathBuf,
}

impl Oracle {
    /// Builds it, unless `cache` has it.
    pub fn new(cache: &Cache) -> Result<Oracle> {
        Ok(Oracle { cache: cache.clone(), program: cache.oracle()? })
    }

    /// The work that the pass does. If it does not settle, the error names the rules.
    pub fn counts(&self, pass: Pass, flags: &[String], mir: &Path) -> Result<PassReport> {
        let report = self.answer("counts", pass, flags, mir, |arguments| {
            let scratch = Scratch::new()?;
            let report = scratch.join("report");
            let mut oracle = Limits::default().command(&self.program)?;
            // A loop must be ended by its count, which names the rules, and not by the clock.
            oracle.args(arguments).arg(mir).args(["-give-up=120", "-count", "-report"]);
            run(oracle.arg(&report))?;
            Ok(fs::read_to_string(report)?)
        })?;
        Ok(Report::parse(&report)?.pass(pass))
    }

    /// The instructions executed inside `Combiner::combineMachineInstrs`, by Callgrind.
    ///
    /// This takes about 10 s for a megabyte of MIR.
    pub fn instructions(&self, pass: Pass, flags: &[String], mir: &Path) -> Result<u64> {
        // Under Valgrind nothing would stop a loop for hours.
        self.counts(pass, flags, mir)?;
        let count = self.answer("instructions", pass, flags, mir, |arguments| {
            let mut oracle = Command::new(&self.program);
            oracle.args(arguments).arg(mir).arg("-give-up=0");
            Ok(valgrind::instructions_inside(DRIVER, &oracle)?.to_string())
        })?;
        count.parse().context("a cached count of instructions is damaged")
    }

    /// The MIR that `pass` makes of `mir`, and its work on each function.
    pub fn combine(
        &self,
        pass: Pass,
        flags: &[String],
        mir: &str,
    ) -> Result<(String, Vec<FunctionCounts>)> {
        let scratch = Scratch::new()?;
        let [input, counts] = ["input.mir", "counts"].map(|name| scratch.join(name));
        fs::write(&input, mir)?;
        let mut oracle = Limits::default().command(&self.program)?;
        oracle.args(flags).arg(format!("-run-pass={}", pass.llc_name())).arg(input);
        let output = run(oracle.args(["-give-up=120", "-function-counts"]).arg(&counts))?;
        let counts = fs::read_to_string(counts)?;
        Ok((output, counts.lines().map(serde_json::from_str).collect::<Result<_, _>>()?))
    }

    /// What `llc` would print for a module of IR.
    pub fn compile_ir(&self, flags: &[String], ir: &str) -> Result<String> {
        let scratch = Scratch::new()?;
        fs::write(scratch.join("input.ll"), ir)?;
        let mut oracle = Limits::default().command(&self.program)?;
        run(oracle.current_dir(scratch.path()).args(flags).args(["-count", "input.ll"]))
    }

    /// How long the driver of the pass takes.
    pub fn time_alone(&self, pass: Pass, flags: &[String], mir: &Path) -> Result<Duration> {
        let scratch = Scratch::new()?;
        let mut oracle = Limits::default().command(&self.program)?;
        oracle.args(flags).args(pass.silent_flags()).arg(mir);
        run(oracle.arg("-report").arg(scratch.join("report")))?;
        let report = Report::parse(&fs::read_to_string(scratch.join("report"))?)?;
        Ok(Duration::from_nanos(report.pass(pass).ns))
    }

    fn answer(
        &self,
        question: &str,
        pass: Pass,
        flags: &[String],
        mir: &Path,
        ask: impl FnOnce(&[String]) -> Result<String>,
    ) -> Result<String> {
        let arguments = [flags, &pass.silent_flags()].concat();
        let version = Probe::CombinerOracle.version();
        let key = format!("Oracle {version} {}\n{}", arguments.join(" "), file_hash(mir)?);
        self.cache.remember(question, &key, || ask(&arguments))
    }
}
