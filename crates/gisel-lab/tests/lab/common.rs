//! Runs the lab as a user does.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the lab in a directory that holds `files`. The first is also standard input.
pub fn lab(arguments: &str, files: &[(&str, &str)]) -> Outcome {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(directory.path().join(name), text).unwrap();
    }
    let stdin = files.first().map(|(name, _)| File::open(directory.path().join(name)).unwrap());
    lab_in(directory.path(), arguments, stdin.map_or(Stdio::null(), Stdio::from))
}

/// Runs the lab in a directory that outlasts the run.
pub fn lab_in(directory: &Path, arguments: &str, stdin: Stdio) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gisel-lab"));
    let output =
        command.args(arguments.split(' ')).current_dir(directory).stdin(stdin).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Outcome { status: output.status.code().unwrap(), stdout, stderr }
}
