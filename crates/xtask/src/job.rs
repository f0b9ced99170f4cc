//! One way to run a combiner, in the words of `llc`, of the oracle and of the lab.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use gisel_llvm::{Failure, Limits, Pass, Report, Tool, run};
use regex_lite::Regex;

use crate::cache::convert;
use crate::reference::run_pass_flags;
use crate::strategy::Strategy;

/// The flags of a run.
#[derive(Clone)]
pub struct Job {
    pub pass: Pass,
    pub strategy: Strategy,
    /// What all three programs are told.
    pub flags: Vec<String>,
}

/// What a counted run printed and reported.
pub struct Run {
    pub mir: String,
    pub report: Report,
}

impl Job {
    pub fn new(pass: Pass, strategy: Strategy) -> Job {
        Job { pass, strategy, flags: run_pass_flags(pass) }
    }

    /// `gisel-lab combine`, without input and output.
    pub fn lab_command(&self, mut lab: Command) -> Command {
        lab.arg("combine").args(&self.flags).args(self.strategy.lab_flags(self.pass));
        lab
    }

    pub fn lab(&self, lab: &Path, mir: &str) -> Result<Result<Run, Failure>> {
        let mut command = self.lab_command(limits(mir).command(lab)?);
        counted(command.args(["--jobs=1", "--count", "--report"]), mir)
    }

    /// The functions of `mir` on which the lab says that LLVM crashes, or reads what is not there.
    pub fn foreseen_crashes(&self, lab: &Path, mir: &str) -> Result<Vec<String>> {
        let input = tempfile::NamedTempFile::new()?;
        fs::write(&input, mir)?;
        let output = self.lab_command(limits(mir).command(lab)?).arg(input.path()).output()?;
        let warning = Regex::new("LLVM 22 crashes on (.*), or garbles it").expect("it is valid");
        let warnings = String::from_utf8_lossy(&output.stderr);
        Ok(warning.captures_iter(&warnings).map(|found| found[1].to_owned()).collect())
    }

    pub fn oracle(&self, oracle: &Path, mir: &str) -> Result<Result<Run, Failure>> {
        let mut command = limits(mir).command(oracle)?;
        command.args(&self.flags).args(self.strategy.oracle_flags(self.pass));
        counted(command.args(["-give-up=2", "-count", "-report"]), mir)
    }

    /// What `llc-22` prints. It knows no strategy but its own.
    pub fn llc(&self, mir: &str) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let (input, output) = (scratch.path().join("in.mir"), scratch.path().join("out.mir"));
        fs::write(&input, mir)?;
        convert(limits(mir).command(Tool::Llc.path()?)?.args(&self.flags), &input, &output)?;
        Ok(fs::read_to_string(output)?)
    }
}

/// Enough for LLVM's slow printer, yet soon over for a small file that loops.
fn limits(mir: &str) -> Limits {
    Limits { cpu_seconds: 10 + mir.len() as u64 / 200_000, ..Limits::default() }
}

/// Runs a command whose last flag lacks the name of the report.
fn counted(command: &mut Command, mir: &str) -> Result<Result<Run, Failure>> {
    let scratch = tempfile::tempdir()?;
    let [input, report] = ["in.mir", "report.json"].map(|name| scratch.path().join(name));
    fs::write(&input, mir)?;
    match run(command.arg(&report).arg(input).args(["-o", "-"])) {
        Ok(mir) => Ok(Ok(Run { mir, report: Report::parse(&fs::read_to_string(report)?)? })),
        Err(error) => Ok(Err(error.downcast()?)),
    }
}
