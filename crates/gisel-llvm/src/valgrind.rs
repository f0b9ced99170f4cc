//! Counts the instructions that a program executes.
//!
//! A count repeats to about one part in 10,000: LLVM hashes addresses, which move with the length
//! of its arguments and environment.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{Limits, Tool, run};

/// A program runs some tens of times slower under Valgrind, which needs memory of its own.
const LIMITS: Limits = Limits { cpu_seconds: 36_000, memory_mib: 8192 };

/// Runs `command` and counts all its instructions, start-up included, but not those of children.
///
/// `command` must not be under [`Limits`], since these are applied outside Valgrind.
pub fn instructions(command: &Command) -> Result<u64> {
    count("cachegrind", "--cache-sim=no", command)
}

/// The same, but only inside `function` and what it calls.
///
/// The name is demangled, and may hold `*`. If it is never called, the count is 0.
pub fn instructions_inside(function: &str, command: &Command) -> Result<u64> {
    count("callgrind", &format!("--toggle-collect={function}"), command)
}

fn count(tool: &str, option: &str, command: &Command) -> Result<u64> {
    let profile = tempfile::NamedTempFile::new()?;
    let mut valgrind = LIMITS.command(Tool::Valgrind.path()?)?;
    valgrind.args([&format!("--tool={tool}"), option, "--quiet", "--vgdb=no"]);
    valgrind.arg(format!("--{tool}-out-file={}", profile.path().display()));
    valgrind.arg(command.get_program()).args(command.get_args());
    valgrind.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if let Some(directory) = command.get_current_dir() {
        valgrind.current_dir(directory);
    }
    run(&mut valgrind)?;
    summary(&String::from_utf8_lossy(&fs::read(&profile)?))
        .with_context(|| format!("{tool} wrote no count of instructions"))
}

fn summary(profile: &str) -> Option<u64> {
    let counts = profile.lines().find_map(|line| line.strip_prefix("summary:"))?;
    counts.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_is_the_first_of_the_summary() {
        assert_eq!(summary("events: Ir Dr\nfn=summary: 1\nsummary: 1234 56\n"), Some(1234));
        assert_eq!(summary("events: Ir\n"), None);
    }
}
