//! Each example runs as its header says, and its report names the idea.

use std::process::Command;

fn run_as_in_header(program: &str, source: &str) -> String {
    let header = source.lines().find_map(|line| line.split_once("cargo run -- "));
    let (_, arguments) = header.expect("the header has a command");
    let output = Command::new(program).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn cache() {
    let report =
        run_as_in_header(env!("CARGO_BIN_EXE_my-cache"), include_str!("cache/src/main.rs"));
    assert!(report.contains("last-two"), "{report}");
}

#[test]
fn requeue() {
    let report =
        run_as_in_header(env!("CARGO_BIN_EXE_my-requeue"), include_str!("requeue/src/main.rs"));
    assert!(report.contains("users"), "{report}");
}

#[test]
fn rule() {
    let report = run_as_in_header(env!("CARGO_BIN_EXE_my-rule"), include_str!("rule/src/main.rs"));
    assert!(report.contains("double_to_shl"), "{report}");
}
