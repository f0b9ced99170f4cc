//! Runs child programs under limits.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Output};

use anyhow::{Context, Result};
use rustix::process::{Resource, Signal, getrlimit};

use crate::Tool;

/// What a child program may use before the kernel stops it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Processor time, which unlike wall time does not depend on the machine's load.
    pub cpu_seconds: u64,
    /// Heap and other private writable memory.
    pub memory_mib: u64,
}

impl Default for Limits {
    /// Ample for SQLite, the largest file of the corpus.
    fn default() -> Limits {
        Limits { cpu_seconds: 900, memory_mib: 4096 }
    }
}

impl Limits {
    /// A command that runs `program` under these limits, and leaves no core dump.
    pub fn command(self, program: impl AsRef<OsStr>) -> Result<Command> {
        let mut command = Command::new(Tool::Prlimit.path()?);
        // A process cannot give a child more than it has itself.
        let within = |resource, wanted: u64| {
            getrlimit(resource).current.map_or(wanted, |own| own.min(wanted))
        };
        // At the soft limit LLVM still says which function it was at.
        let [soft, hard] = [0, 1].map(|grace| within(Resource::Cpu, self.cpu_seconds + grace));
        command.arg(format!("--cpu={soft}:{hard}"));
        command.arg(format!("--data={}", within(Resource::Data, self.memory_mib << 20)));
        command.args(["--core=0", "--"]).arg(program);
        // Naming the frames of a crash takes LLVM seconds.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        Ok(command)
    }

    /// The program, arguments, directory and added variables of `command`, under these limits.
    pub fn apply(self, command: &Command) -> Result<Command> {
        let mut limited = self.command(command.get_program())?;
        follow(&mut limited, command);
        Ok(limited)
    }
}

/// Gives `wrapper` the arguments, directory and added variables of `command`.
pub(crate) fn follow(wrapper: &mut Command, command: &Command) {
    wrapper.args(command.get_args());
    wrapper.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if let Some(directory) = command.get_current_dir() {
        wrapper.current_dir(directory);
    }
}

/// A program that started but did not succeed. [`run`]'s error downcasts to this.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The command line.
    pub command: String,
    /// How it ended.
    pub status: ExitStatus,
    /// What it wrote to standard error.
    pub stderr: String,
}

impl Failure {
    /// Its first error message, or else how it ended. There is none if the disk is to blame, and
    /// not the program's input.
    pub fn complaint(&self) -> Option<String> {
        if self.is_the_disks() {
            return None;
        }
        let marks = ["error:", "LLVM ERROR:", "combiner-oracle:", "valgrind:", "prlimit:"];
        match self.stderr.lines().find(|line| marks.iter().any(|mark| line.contains(mark))) {
            Some(line) => Some(line.trim().to_owned()),
            None => Some(format!("LLVM ended with {}", self.status)),
        }
    }

    fn is_the_disks(&self) -> bool {
        let faults = [
            "No space left on device",
            "Disk quota exceeded",
            "Read-only file system",
            "File too large",
            "File size limit exceeded",
        ];
        self.status.signal() == Some(Signal::XFSZ.as_raw())
            || faults.iter().any(|fault| self.stderr.contains(fault))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` ended with {}", self.command, self.status)?;
        // LLVM's verifier prints the whole function first, and the complaint last.
        let start = self.stderr.find("*** Bad machine code").unwrap_or(0);
        self.stderr[start..].lines().take(12).try_for_each(|line| write!(f, "\n  {line}"))
    }
}

impl std::error::Error for Failure {}

/// An error on one line.
pub fn brief(error: &anyhow::Error) -> String {
    let cause = |cause: &(dyn std::error::Error + 'static)| {
        cause.downcast_ref().and_then(Failure::complaint).unwrap_or_else(|| cause.to_string())
    };
    error.chain().map(cause).collect::<Vec<_>>().join(": ")
}

/// Runs `command` to its end and returns its standard output.
pub fn run(command: &mut Command) -> Result<String> {
    String::from_utf8(output(command)?.stdout)
        .with_context(|| format!("{command:?} printed invalid UTF-8"))
}

/// Runs `command` to its end, which must be a success, and returns all that it printed.
pub fn output(command: &mut Command) -> Result<Output> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    if !output.status.success() {
        let words = [command.get_program()].into_iter().chain(command.get_args());
        return Err(Failure {
            command: words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" "),
            status: output.status,
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
        .into());
    }
    Ok(output)
}
