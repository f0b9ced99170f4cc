//! `gisel-lab synth`, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::Command;

/// The exit status and standard error of the lab, run in `directory`.
fn lab(directory: &Path, arguments: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gisel-lab"));
    let output = command.current_dir(directory).args(arguments.split(' ')).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn combine_accepts_each_kind_of_stream_without_a_triple() {
    let directory = tempfile::tempdir().unwrap();
    for kind in ["o0", "o0 --darwin --single-block", "o2", "o2 --legalized --debug-percent 100"] {
        let synth = format!("synth --profile {kind} --size 80 --idiom-percent 70 -o in.mir");
        assert_eq!(lab(directory.path(), &synth), (Some(0), String::new()));
        let combine = "combine -O0 -run-pass=aarch64-O0-prelegalizer-combiner in.mir -o out.mir";
        assert_eq!(lab(directory.path(), combine), (Some(0), String::new()), "{kind}");
        let combined = fs::read_to_string(directory.path().join("out.mir")).unwrap();
        assert_eq!(combined.matches("\nname:").count(), 100);
    }
}

#[test]
fn bad_idioms_are_explained() {
    let directory = tempfile::tempdir().unwrap();
    let (status, message) = lab(directory.path(), "synth --idioms shifty");
    assert!(status == Some(2) && message.contains("shifts"), "{message}");

    fs::write(directory.path().join("my.idioms"), "\u{feff}a: x\r\nb: ADD(x y)").unwrap();
    let (status, message) = lab(directory.path(), "synth --idioms my.idioms");
    assert!(status == Some(1) && message.contains("my.idioms:2:10"), "{message}");
}
