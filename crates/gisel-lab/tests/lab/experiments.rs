//! `gisel-lab compare` and `gisel-lab rules`, as a user runs them.

mod compare;
mod corpus;
mod cost_model;
mod formats;
mod kept;
mod known_bits;
mod loops;
mod lost_files;
mod measured;
mod released;
mod rules;
mod saved;

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::Value;
use tempfile::TempDir;

use crate::common;
use crate::inputs::{LOOPING, TIMES_EIGHT};

/// One instruction longer without `copy_prop`.
const COPIES: &str = "---
name: copies
body: |
  bb.0:
    %x:_(s32) = COPY $w0
    %y:_(s32) = COPY %x
    $w0 = COPY %y
";

/// A directory in which the lab runs several times.
struct Desk(TempDir);

impl Desk {
    fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The output of a run that succeeds. Off a terminal it shows no progress.
    #[track_caller]
    fn text(&self, arguments: &str) -> String {
        let outcome = common::lab_in(self.0.path(), arguments, Stdio::null());
        assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""), "{arguments}");
        outcome.stdout
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        let json: Value = serde_json::from_str(&self.text(&format!("{arguments} --json"))).unwrap();
        assert_eq!(json["version"], 1);
        json
    }

    #[track_caller]
    fn assert_fails(&self, arguments: &str, status: i32, message: &str) {
        let outcome = common::lab_in(self.0.path(), arguments, Stdio::null());
        assert_eq!((outcome.status, outcome.stdout.as_str()), (status, ""), "{arguments}");
        assert!(outcome.stderr.contains(message), "{arguments}: {}", outcome.stderr);
    }
}

/// What `pointer` leads to in each row.
fn column(json: &Value, pointer: &str) -> Value {
    let rows = json["rows"].as_array().unwrap().iter();
    rows.map(|row| row.pointer(pointer).unwrap_or_else(|| panic!("no {pointer}")).clone()).collect()
}

/// `text` holds `expected`, whatever the padding and the line breaks.
#[track_caller]
fn assert_says(text: &str, expected: &str) {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains(expected), "no `{expected}` in:\n{text}");
}
