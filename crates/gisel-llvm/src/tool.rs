//! The installed programs that are run, and where to get them.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, anyhow};

use crate::{Limits, run};

/// A program on the `PATH`, under the name that Debian gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tool {
    /// `clang-22`.
    Clang,
    /// `clang++-22`.
    ClangCxx,
    /// `llc-22`.
    Llc,
    /// `ld.lld-22`, which Clang starts.
    Lld,
    /// `llvm-config-22`.
    LlvmConfig,
    /// `llvm-objdump-22`.
    Objdump,
    /// `opt-22`.
    Opt,
    /// `prlimit`, which applies [`Limits`].
    Prlimit,
    /// `qemu-aarch64`.
    Qemu,
    /// GNU `time`, which reports peak memory.
    Time,
    /// `valgrind`, which counts the instructions that a program executes.
    Valgrind,
}

impl Tool {
    /// Finds the program, or says what to install.
    pub fn path(self) -> Result<PathBuf> {
        let (program, packages) = match self {
            Tool::Clang => ("clang-22", "clang-22"),
            Tool::ClangCxx => ("clang++-22", "clang-22"),
            Tool::Llc => ("llc-22", "llvm-22"),
            Tool::Lld => ("ld.lld-22", "lld-22"),
            Tool::LlvmConfig => ("llvm-config-22", "llvm-22 llvm-22-dev"),
            Tool::Objdump => ("llvm-objdump-22", "llvm-22"),
            Tool::Opt => ("opt-22", "llvm-22"),
            Tool::Prlimit => ("prlimit", "util-linux"),
            Tool::Qemu => ("qemu-aarch64", "qemu-user"),
            Tool::Time => ("time", "time"),
            Tool::Valgrind => ("valgrind", "valgrind"),
        };
        which::which(program).map_err(|_| {
            anyhow!("`{program}` is not on the PATH; on Debian, run `apt install {packages}`")
        })
    }

    /// A command that runs the program under the default [`Limits`].
    pub fn command(self) -> Result<Command> {
        Limits::default().command(self.path()?)
    }

    /// The first line that `--version` prints.
    pub fn version(self) -> Result<String> {
        let printed = run(self.command()?.arg("--version"))?;
        Ok(printed.lines().next().unwrap_or_default().to_owned())
    }
}
