//! Runs the lab as a user does.

use std::fs::{self, File};
use std::process::Command;

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the lab in a directory that holds `files`. The first is also standard input.
pub fn lab(arguments: &str, files: &[(&str, &str)]) -> Outcome {
    let directory = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gisel-lab"));
    for (name, text) in files.iter().rev() {
        fs::write(directory.path().join(name), text).unwrap();
        command.stdin(File::open(directory.path().join(name)).unwrap());
    }
    let output = command.args(arguments.split(' ')).current_dir(&directory).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Outcome { status: output.status.code().unwrap(), stdout, stderr }
}
