//! Takes the functions on which LLVM itself fails out of a file, so that the rest can be compared.

use std::path::Path;

use anyhow::{Context, Result, bail};
use gisel_llvm::{Failure, Loop, functions, stub};
use regex_lite::Regex;

use crate::job::{Job, Run};

/// A function that LLVM cannot combine.
pub struct Casualty {
    pub function: String,
    pub cause: Cause,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// LLVM's verifier refuses the input, with this complaint.
    Invalid(String),
    /// These rules undo each other.
    Loop(String),
    Crash,
    /// LLVM's verifier refuses what LLVM made.
    InvalidOutput,
    /// LLVM's output differs from run to run.
    Unrepeatable,
}

/// A file on which the oracle succeeds.
pub struct Screened {
    pub mir: String,
    pub oracle: Run,
    pub casualties: Vec<Casualty>,
}

impl Screened {
    /// Fails if LLVM's verifier refused a function.
    pub fn ensure_valid(&self) -> Result<()> {
        for Casualty { function, cause } in &self.casualties {
            if let Cause::Invalid(complaint) = cause {
                bail!("{function} is invalid: {complaint}");
            }
        }
        Ok(())
    }
}

/// Replaces each function on which the oracle fails by a stub.
pub fn screen(oracle: &Path, job: &Job, mir: &str) -> Result<Screened> {
    let mut mir = mir.to_owned();
    let mut casualties = Vec::<Casualty>::new();
    loop {
        let failure = match job.oracle(oracle, &mir)? {
            Ok(oracle) => return Ok(Screened { mir, oracle, casualties }),
            Err(failure) => failure,
        };
        let is_new = |new: &Casualty| casualties.iter().all(|old| old.function != new.function);
        let casualty = match blame(&failure) {
            None if failure.status.code().is_none() => {
                let is_killed = |part: &str| Ok(job.oracle(oracle, part)?.is_err());
                bisect(&mir, is_killed)?.map(|function| Casualty { function, cause: Cause::Crash })
            }
            named => named,
        };
        let casualty = casualty.filter(is_new).context(failure)?;
        mir = stub(&mir, |name| name == casualty.function);
        casualties.push(casualty);
    }
}

/// Finds the function in LLVM's last words.
fn blame(failure: &Failure) -> Option<Casualty> {
    let find = |pattern| {
        let found = Regex::new(pattern).expect("it is valid").captures(&failure.stderr)?;
        Some(found[1].to_owned())
    };
    let (function, cause) = if let Some(complaint) = find(r"\*\*\* Bad machine code: (.*) \*\*\*") {
        let instruction = find("- instruction: (.*)").unwrap_or_default();
        (find(r"- function: +(.*)")?, Cause::Invalid(format!("{complaint}: {instruction}")))
    } else if let Some(cycle) = Loop::find(&failure.stderr) {
        (cycle.function, Cause::Loop(Vec::from_iter(cycle.rules).join(", ")))
    } else if let Some(function) = find(r"does not settle on (.*) in \d+ s") {
        (function, Cause::Loop("within one rule".to_owned()))
    } else {
        (find(r#"on function '@"?([^"']*)"?'"#)?, Cause::Crash)
    };
    Some(Casualty { function, cause })
}

/// The first function of `mir` that `fails` alone, given that the whole does.
pub fn bisect(mir: &str, fails: impl Fn(&str) -> Result<bool>) -> Result<Option<String>> {
    let names: Vec<_> = functions(mir).iter().map(|function| function.name).collect();
    let mut suspects = &names[..];
    while suspects.len() > 1 {
        let (first, second) = suspects.split_at(suspects.len() / 2);
        suspects = if fails(&stub(mir, |name| !first.contains(&name)))? { first } else { second };
    }
    Ok(suspects.first().map(|name| name.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bisection_finds_the_first_function_that_fails() {
        let function = |(name, body)| format!("---\nname: {name}\nbody: |\n  {body}\n...\n");
        let bodies =
            [("a", "fine"), ("b", "fine"), ("c", "G_TRAP"), ("d", "G_TRAP"), ("e", "fine")];
        let found = bisect(&bodies.map(function).concat(), |part| Ok(part.contains("G_TRAP")));
        assert_eq!(found.unwrap().as_deref(), Some("c"));
    }

    #[test]
    fn a_stub_replaces_one_function_and_nothing_else() {
        let function = |name| format!("---\nname: {name}\nbody: |\n  bb.0:\n    G_TRAP\n...\n");
        let mir = format!("--- |\n  ir\n...\n{}{}", function("f"), function("g"));
        let stubbed = stub(&mir, |name| name == "f");
        let traps: Vec<_> = functions(&stubbed).iter().map(|f| f.body.contains("G_TRAP")).collect();
        assert_eq!(traps, [false, true]);
        assert!(stubbed.starts_with("--- |\n  ir\n...\n") && stubbed.ends_with(&function("g")));
    }
}
