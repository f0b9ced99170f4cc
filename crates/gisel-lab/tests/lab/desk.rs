//! A directory in which the lab is run with real LLVM, as a user would.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use gisel_experiment::corpus::{Manifest, SourceFile};
use serde_json::Value;
use tempfile::TempDir;

pub struct Desk(TempDir);

impl Desk {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        fs::create_dir(desk.path("tmp")).unwrap();
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Writes a program in the shell's language.
    pub fn script(&self, name: &str, text: &str) {
        self.write(name, &format!("#!/bin/sh\n{text}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A line of the shell's, in which `lab` is the program under test.
    pub fn command(&self, line: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        let script = format!("lab() {{ exec \"$0\" \"$@\"; }}; {line}");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_gisel-lab")]);
        shell.current_dir(&self.0).env("TMPDIR", self.path("tmp"));
        shell
    }

    /// Runs `line`, and returns its standard output and then its standard error.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> String {
        let output = self.command(line).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}\n{printed}");
        printed
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), 0)).unwrap()
    }

    /// Each file of the corpus in `c`, with its program.
    pub fn imported(&self) -> Vec<(String, SourceFile)> {
        let programs = Manifest::read(&self.path("c")).unwrap().programs.into_iter();
        programs
            .flat_map(|it| it.files.into_iter().map(move |file| (it.name.clone(), file)))
            .collect()
    }

    /// The first MIR of `file`.
    pub fn mir(&self, file: &SourceFile) -> String {
        fs::read_to_string(self.path("c").join(file.mir().next().unwrap().1)).unwrap()
    }

    /// All that lies under `directory`, with the time at which each file was written.
    pub fn listing(&self, directory: &str) -> BTreeMap<PathBuf, Option<std::time::SystemTime>> {
        let entries =
            walkdir::WalkDir::new(self.path(directory)).min_depth(1).into_iter().flatten();
        let time =
            |it: &walkdir::DirEntry| it.metadata().ok().filter(|it| it.is_file())?.modified().ok();
        entries.map(|entry| (entry.path().to_owned(), time(&entry))).collect()
    }
}

#[track_caller]
pub fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
