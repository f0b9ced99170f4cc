//! Counts the instructions that a program executes.
//!
//! A count repeats to about one part in 10,000: LLVM hashes addresses, which move with the length
//! of its arguments and environment.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::process::follow;
use crate::{Limits, Scratch, Tool, run};

/// A program runs some tens of times slower under Valgrind, which needs memory of its own.
const LIMITS: Limits = Limits { cpu_seconds: 36_000, memory_mib: 8192 };

/// Runs `command` and counts all its instructions, start-up included, but not those of children.
///
/// `command` must not be under [`Limits`], since these are applied outside Valgrind.
pub fn instructions(command: &Command, scratch: &Scratch) -> Result<u64> {
    count("cachegrind", "--cache-sim=no", command, scratch)
}

/// The same, but only inside `function` and what it calls.
///
/// The name is demangled, and may hold `*`. If it is never called, the count is 0.
pub(crate) fn instructions_inside(function: &str, command: &Command) -> Result<u64> {
    count("callgrind", &format!("--toggle-collect={function}"), command, &Scratch::new()?)
}

/// Runs `command` once, to learn what the calls of any of its functions cost.
pub fn profile(command: &Command) -> Result<Profile> {
    observe("callgrind", "--compress-strings=no", command, &Scratch::new()?).map(Profile)
}

/// What callgrind saw of one run.
#[derive(Clone, Debug)]
pub struct Profile(String);

/// Calls of a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calls {
    /// How many there were.
    pub count: u64,
    /// The instructions inside them and all that they called.
    pub instructions: u64,
}

impl Profile {
    /// All the instructions of the run.
    pub fn instructions(&self) -> Result<u64> {
        summary(&self.0).context("callgrind wrote no count of instructions")
    }

    /// The instructions of the calls of each function whose name is `prefix`, a number, and more.
    pub(crate) fn numbered_calls(&self, prefix: &str) -> Vec<(usize, u64)> {
        let lines: Vec<_> = self.0.lines().collect();
        let call = |call: &[&str]| {
            let rest = call[0].strip_prefix("cfn=")?.strip_prefix(prefix)?;
            let number = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
            Some((number, call[2].split(' ').nth(1)?.parse().ok()?))
        };
        lines.windows(3).filter_map(call).collect()
    }

    /// The calls of the functions whose demangled names start with `prefix`. None may recur.
    pub fn calls(&self, prefix: &str) -> Result<Calls> {
        let (mut total, mut lines) = (Calls::default(), self.0.lines());
        let field = |line: Option<&str>, index| -> Result<u64> {
            let word = line.and_then(|line| line.split(['=', ' ']).nth(index));
            word.and_then(|word| word.parse().ok()).context("callgrind wrote a call with no cost")
        };
        // A call is three lines: `cfn=NAME`, `calls=COUNT TARGET` and `SOURCE INSTRUCTIONS`.
        while lines.any(|line| line.strip_prefix("cfn=").is_some_and(|it| it.starts_with(prefix))) {
            total.count += field(lines.next(), 1)?;
            total.instructions += field(lines.next(), 1)?;
        }
        Ok(total)
    }
}

/// A command that starts one of Valgrind's tools, to which options and a program are to be added.
pub(crate) fn command(tool: &str, scratch: &Scratch) -> Result<Command> {
    let mut valgrind = LIMITS.command(Tool::Valgrind.path()?)?;
    // Options from `VALGRIND_OPTS` or a `.valgrindrc` would change what is counted.
    valgrind.args(["--command-line-only=yes", &format!("--tool={tool}"), "--quiet", "--vgdb=no"]);
    valgrind.env("TMPDIR", scratch.path());
    Ok(valgrind)
}

fn count(tool: &str, option: &str, command: &Command, scratch: &Scratch) -> Result<u64> {
    summary(&observe(tool, option, command, scratch)?)
        .with_context(|| format!("{tool} wrote no count of instructions"))
}

fn observe(tool: &str, option: &str, command: &Command, scratch: &Scratch) -> Result<String> {
    let profile = scratch.join("profile");
    let mut valgrind = self::command(tool, scratch)?;
    valgrind.arg(option);
    valgrind.arg(format!("--{tool}-out-file=%q{{TMPDIR}}/profile"));
    follow(valgrind.arg(command.get_program()), command);
    run(&mut valgrind)?;
    Ok(String::from_utf8_lossy(&fs::read(&profile)?).into_owned())
}

fn summary(profile: &str) -> Option<u64> {
    let counts = profile.lines().find_map(|line| line.strip_prefix("summary:"))?;
    counts.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_add_up_over_their_sites() {
        let text = "fn=f()\n0 5\ncfn=f()\ncalls=2 0 \n0 30\ncfn=g()\ncalls=1 0\n0 7\n\
                    cfn=f()\ncalls=1 +4\n* 12\n";
        assert_eq!(Profile(text.into()).calls("f(").unwrap(), Calls { count: 3, instructions: 42 });
    }

    #[test]
    fn the_count_is_the_first_of_the_summary() {
        assert_eq!(summary("events: Ir Dr\nfn=summary: 1\nsummary: 1234 56\n"), Some(1234));
        assert_eq!(summary("events: Ir\n"), None);
    }
}
