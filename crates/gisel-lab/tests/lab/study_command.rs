//! `gisel-lab study`, as a user runs it.

use std::fs;
use std::process::Stdio;

use serde_json::Value;

use crate::common::{lab, lab_in};

#[test]
fn a_sweep_gives_counts_exponents_and_a_plot() {
    let directory = tempfile::tempdir().unwrap();
    let arguments = "study block-decoration --sizes 2000,1000 --json --svg plot.svg";
    let outcome = lab_in(directory.path(), arguments, Stdio::null());
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(report["rows"][0]["samples"][0]["steps"], 1000 * 10 + 1000 * 1001 / 2);
    assert_eq!(report["rows"][1]["exponent"].as_f64().map(f64::round), Some(1.0));
    assert!(report["equivalence"][0]["counterexample"].is_null());
    let plot = fs::read_to_string(directory.path().join("plot.svg")).unwrap();
    assert!(plot.starts_with("<svg") && plot.contains("rescan") && plot.contains("record"));
}

#[test]
fn a_report_shows_faults_and_the_break_even_point() {
    let spills = lab("study spill-cost --sizes 8", &[]).stdout;
    assert!(
        spills.contains("Shrunk: llvm-22 answers") && spills.contains("A star marks"),
        "{spills}"
    );
    assert!(lab("study shuffle-mask --sizes 1,5", &[]).stdout.contains("adds 20 bytes"));
}

#[test]
fn a_timing_has_a_control_and_a_verdict() {
    let report = lab("study block-decoration --size 50 --time --json", &[]).stdout;
    let timing = &serde_json::from_str::<Value>(&report).unwrap()["timings"][0];
    assert!(timing["control"]["interval"].is_array() && timing["verdict"].is_string(), "{report}");
}

#[test]
fn a_workload_is_written_as_ir() {
    assert!(lab("study block-decoration --size 3 --ll -", &[]).stdout.contains("[3 x %s1] }>"));
    assert!(lab("study spill-cost --ll -", &[]).stdout.contains("call void @callee()"));
}

#[test]
fn what_cannot_be_done_is_bad_usage() {
    for (arguments, complaint) in [
        ("study spills", "choose from block-decoration, shuffle-mask, spill-cost"),
        ("study spill-cost --sizes 0", "from 1 to 16,384 stages"),
        ("study spill-cost --sizes 4,8 --ll -", "give one size"),
        ("study shuffle-mask --ll -", "no workload in LLVM IR"),
        ("study shuffle-mask --svg -", "needs a file"),
    ] {
        let outcome = lab(arguments, &[]);
        assert!(outcome.status == 2 && outcome.stderr.contains(complaint), "{}", outcome.stderr);
    }
}
