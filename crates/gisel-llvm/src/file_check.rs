//! Asks `FileCheck` about a test.

use std::fs;

use anyhow::Result;

use crate::{Failure, Scratch, Tool, run};

/// Whether `output` meets the `CHECK` lines of `test`.
pub fn file_check(test: &str, output: &str) -> Result<bool> {
    let scratch = Scratch::new()?;
    fs::write(scratch.join("test"), test)?;
    fs::write(scratch.join("output"), output)?;
    let mut command = Tool::FileCheck.command()?;
    match run(command.current_dir(scratch.path()).args(["test", "--input-file=output"])) {
        // A test that it cannot read has another status.
        Err(error)
            if error.downcast_ref::<Failure>().is_some_and(|it| it.status.code() == Some(1)) =>
        {
            Ok(false)
        }
        result => result.map(|_| true),
    }
}
