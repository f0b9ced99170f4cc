//! What LLVM makes of an input, cached beside that input.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use gisel_llvm::{Failure, Limits, Loop, Pass, PassReport, Probe, Report, Tool, run};
use rayon::prelude::*;
use regex_lite::Regex;

use crate::cache::{Cache, convert, file_hash, hash};
use crate::strategy::Strategy;

/// `llc` prints in quadratic time, which shows above this size.
const LARGE_BYTES: u64 = 4 << 20;

/// A MIR file, ready for a pass.
pub struct Input {
    pub path: PathBuf,
    pub pass: Pass,
}

impl Input {
    /// The file at `path`, or a [`readable`] copy beside it if LLVM needs one.
    pub fn readable(cache: &Cache, path: PathBuf, pass: Pass) -> Result<Input> {
        let text = fs::read_to_string(&path)?;
        let Cow::Owned(mir) = readable(&text) else { return Ok(Input { path, pass }) };
        let write = |draft: &Path| Ok(fs::write(draft, &mir)?);
        Ok(Input { path: cache.entry(path.with_extension("typed.mir"), &hash(&mir), write)?, pass })
    }
}

/// LLVM prints the second result of `G_SDIVREM` and the like without its type, which is the first's,
/// and then cannot read it.
pub fn readable(mir: &str) -> Cow<'_, str> {
    let untyped = Regex::new(r"(\([^()\n]*\))(, %\w+:_) = ").expect("it is valid");
    // The search is slow, and few files need it.
    if mir.contains(":_ = ") { untyped.replace_all(mir, "$1$2$1 = ") } else { mir.into() }
}

/// The flags with which `llc`, the oracle and the lab run `pass` alone and print the result.
pub fn run_pass_flags(pass: Pass) -> Vec<String> {
    let mut flags = pass.pipeline_flags().map(String::from).to_vec();
    flags.push(format!("-run-pass={}", pass.llc_name()));
    flags
}

/// The same for LLVM without printing, which on SQLite is nine tenths of the time.
pub fn silent_flags(pass: Pass) -> Vec<String> {
    let mut flags = pass.pipeline_flags().map(String::from).to_vec();
    flags.extend(pass.silent_flags());
    flags
}

/// How a counted run ended.
enum Outcome {
    Settled(PassReport),
    Loops(Loop),
}

impl Outcome {
    fn parse(text: &str, pass: Pass) -> Result<Outcome> {
        Ok(match Loop::find(text) {
            Some(cycle) => Outcome::Loops(cycle),
            None => Outcome::Settled(Report::parse(text)?.pass(pass)),
        })
    }
}

fn report_or_loop(command: &mut Command, report: &Path) -> Result<String> {
    let Err(error) = run(command) else { return Ok(fs::read_to_string(report)?) };
    let failure = error.downcast::<Failure>()?;
    match Loop::find(&failure.stderr) {
        Some(cycle) if failure.status.code() == Some(Loop::EXIT_STATUS) => Ok(format!("{cycle}\n")),
        _ => Err(failure.into()),
    }
}

/// LLVM's answer for one input and strategy.
pub enum Expected {
    Output { mir: PathBuf, report: PassReport },
    Loop(Loop),
}

/// Live LLVM, behind the cache.
pub struct Reference<'c> {
    pub cache: &'c Cache,
    pub oracle: PathBuf,
}

impl<'c> Reference<'c> {
    pub fn new(cache: &'c Cache) -> Result<Self> {
        Ok(Reference { cache, oracle: cache.oracle()? })
    }

    /// Bodies come from `llc` itself under its own strategy, unless it would print for too long,
    /// and from the oracle otherwise.
    pub fn expected(&self, input: &Input, strategy: Strategy) -> Result<Expected> {
        let report = match self.outcome(input, strategy)? {
            Outcome::Settled(report) => report,
            Outcome::Loops(cycle) => return Ok(Expected::Loop(cycle)),
        };
        let name = input.path.with_extension(format!("{strategy}.mir"));
        let flags = run_pass_flags(input.pass);
        let mir = if strategy == Strategy::Llvm && input.path.metadata()?.len() < LARGE_BYTES {
            self.cache.derive(name, Tool::Llc, &flags, &input.path)?
        } else {
            let (mut oracle, key) = self.oracle_job(flags, input, strategy)?;
            self.cache.entry(name, &key, |draft| convert(&mut oracle, &input.path, draft))?
        };
        Ok(Expected::Output { mir, report })
    }

    /// The oracle's counts under LLVM's own strategy, summed over `inputs`.
    pub fn totals(&self, inputs: &[Input]) -> Result<PassReport> {
        let outcomes: Vec<_> = inputs.par_iter().map(|i| self.outcome(i, Strategy::Llvm)).collect();
        let mut totals = PassReport::default();
        for outcome in outcomes {
            match outcome? {
                Outcome::Settled(report) => totals += &report,
                Outcome::Loops(cycle) => bail!("LLVM {cycle}"),
            }
        }
        Ok(totals)
    }

    fn outcome(&self, input: &Input, strategy: Strategy) -> Result<Outcome> {
        let name = input.path.with_extension(format!("{strategy}.report"));
        let (mut oracle, key) = self.oracle_job(silent_flags(input.pass), input, strategy)?;
        let entry = self.cache.entry(name, &key, |draft| {
            oracle.arg(&input.path).args(["-count", "-report"]).arg(draft);
            Ok(fs::write(draft, report_or_loop(&mut oracle, draft)?)?)
        })?;
        Outcome::parse(&fs::read_to_string(entry)?, input.pass)
    }

    /// The start of an oracle command, and the cache key of its result.
    fn oracle_job(
        &self,
        mut flags: Vec<String>,
        input: &Input,
        strategy: Strategy,
    ) -> Result<(Command, String)> {
        flags.extend(strategy.oracle_flags(input.pass));
        let mut command = Limits::default().command(&self.oracle)?;
        // A loop must be ended by its count, which names the rules, and not by the clock.
        command.args(&flags).arg("-give-up=120");
        let version = Probe::CombinerOracle.version();
        Ok((command, format!("Oracle {version} {}\n{}", flags.join(" "), file_hash(&input.path)?)))
    }
}
