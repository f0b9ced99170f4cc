//! `gisel-lab combine`, as a user runs it. What the passes do is in `cases.rs`.

use serde_json::Value;

use crate::common::lab;
use crate::inputs::{LOOPING, TIMES_EIGHT};

const O0: &str = "combine -O0 -run-pass=aarch64-O0-prelegalizer-combiner";
const PRINTED: &str = include_str!("../cases/text/printed_by_llvm.mir");
const TYPED: &str = include_str!("../cases/text/typed_by_hand.mir");

#[track_caller]
fn output(arguments: &str, input: &str) -> String {
    let outcome = lab(arguments, &[("in.mir", input)]);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    outcome.stdout
}

#[track_caller]
fn assert_fails(arguments: &str, input: &str, status: i32, message: &str) {
    let outcome = lab(arguments, &[("in.mir", input)]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (status, ""), "{}", outcome.stderr);
    assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
}

#[test]
fn what_llvm_printed_comes_back_byte_for_byte() {
    // One reading reverses the fixed stack objects, as in LLVM, and the next restores them.
    let twice = output("combine -run-pass=none", &output("combine -run-pass=none", PRINTED));
    assert_eq!(twice, PRINTED[PRINTED.find("--- |").unwrap()..]);
}

#[test]
fn llc_spellings_mean_the_same() {
    let expected = output(O0, TIMES_EIGHT);
    assert!(expected.contains("G_SHL"));
    for arguments in [
        "combine -O0",
        "-j1 combine --O=0 in.mir -o -",
        "combine --run-pass aarch64-O0-prelegalizer-combiner -x mir - -o=-",
        "combine -O0 -mtriple arm64-apple-ios -mcpu=apple-m1 -mattr -neon -mattr=+sve -relocation-model=pic",
        "combine -O0 -global-isel -global-isel-abort=1 -verify-machineinstrs in.mir",
    ] {
        assert_eq!(output(arguments, TIMES_EIGHT), expected, "{arguments}");
    }
}

#[test]
fn rules_are_switched_by_name_id_and_range() {
    for (flags, fires) in [
        ("disable-rule=mul_to_shl", false),
        ("disable-rule 0-3", false),
        ("disable-rule=*,!1", true),
        ("only-enable-rule=0,2-11", false),
        ("only-enable-rule=copy_prop,mul_to_shl", true),
    ] {
        let combined = output(&format!("{O0} -aarch64o0prelegalizercombiner-{flags}"), TIMES_EIGHT);
        assert_eq!(combined.contains("G_SHL"), fires, "{flags}");
    }
}

#[test]
fn made_up_debug_uses_stop_a_rule_that_counts_them() {
    let shifts = "name: shifts
body: |
  bb.0:
    %x:_(s64) = COPY $x0
    %five:_(s64) = G_CONSTANT i64 5
    %wide:_(s64) = G_LSHR %x, %five
    %low:_(s16) = G_TRUNC %wide
    %out:_(s16) = G_LSHR %low, %five
    $h0 = COPY %out
";
    // `llc-22` merges the two shifts only without the flag.
    let debugified = output("combine -debugify-and-strip-all-safe", shifts);
    assert!(debugified.contains("    %out:_(s16) = G_LSHR %low, %five(s64)\n    $h0 = "));
    assert!(output("combine", shifts).contains("G_UBFX"));
}

#[test]
fn what_cannot_be_honoured_is_a_usage_error() {
    for (flags, message) in [
        ("-run-pass=legalizer", "legalizer"),
        ("-filetype=obj", "filetype"),
        ("-mtriple=x86_64-linux", "AArch64"),
        ("--strategy 1:fast:1", "not a strategy"),
        ("-aarch64o0prelegalizercombiner-disable-rule=mul_to_shr", "mul_to_shr"),
    ] {
        assert_fails(&format!("{O0} {flags}"), TIMES_EIGHT, 2, message);
    }
}

#[test]
fn a_second_round_sweeps_what_the_first_orphaned() {
    let report = |strategy| {
        let arguments = format!("{O0} --strategy {strategy} --count --report - -o /dev/null");
        let report: Value = serde_json::from_str(&output(&arguments, TIMES_EIGHT)).unwrap();
        ["rounds", "visits", "combines", "instrs_out", "swept"]
            .map(|key| report["o0"][key].as_u64().unwrap())
    };
    // All but the last figure are the oracle's.
    assert_eq!(report("llvm"), [1, 6, 1, 5, 0]);
    assert_eq!(report("fixed-point"), [2, 10, 1, 4, 1]);
    assert_eq!(report("o0:1:dce:"), [1, 6, 1, 4, 0]);
}

#[test]
fn a_loop_is_stopped_and_named() {
    assert_fails(O0, LOOPING, 3, "spins: these rules undo each other: copy_prop (0 COPY)");
}

#[test]
fn an_error_shows_the_file_line_and_source() {
    let broken = format!("{TIMES_EIGHT}...\n{}", LOOPING.replace("COPY %x", "G_NOT %x"));
    assert_fails("combine in.mir", &broken, 1, "in.mir:15:19");
    assert_fails("combine in.mir", &broken, 1, "%y:gpr(s32) = G_NOT %x");
    assert_fails("combine", &TIMES_EIGHT.repeat(2), 1, "defined twice");
    assert_fails(
        "combine",
        &format!("--- |\n  define void @g() {{ ret void }}\n{LOOPING}"),
        1,
        "no function `spins`",
    );
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    for clean in [PRINTED, TYPED] {
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        assert_eq!(output(O0, &windows), output(O0, clean));
        assert_eq!(output(O0, clean.trim_end()), output(O0, clean));
    }
}

#[test]
fn output_does_not_depend_on_threads() {
    let stream = output("synth --functions 60", "");
    let [one, many] = ["-j1", "-j4"].map(|jobs| output(&format!("{O0} {jobs} --trace -"), &stream));
    assert!(one.starts_with("# o0 f0\n1 ") && one == many);
}

#[test]
fn the_flags_and_pipelines_of_upstreams_tests_are_taken() {
    let expected = output(O0, TIMES_EIGHT);
    let pass = "aarch64-O0-prelegalizer-combiner";
    for flags in [
        format!("-passes=require<libcall-lowering-info>,function(machine-function({pass}))"),
        format!("-passes='machine-function({pass},verify<machine>)' -verify-each"),
        "-denormal-fp-math=preserve-sign -denormal-fp-math-f32=ieee -filetype=null".into(),
        "-enable-no-nans-fp-math -enable-no-infs-fp-math=0 -force-legal-indexing".into(),
    ] {
        assert_eq!(output(&format!("combine -O0 {flags}"), TIMES_EIGHT), expected, "{flags}");
    }
    assert_fails("combine -passes=function(legalizer)", TIMES_EIGHT, 2, "no pass `legalizer`");
    assert_fails(&format!("combine -passes=function({pass}"), TIMES_EIGHT, 2, "not closed");
}

#[test]
fn where_llvm_crashes_it_says_so() {
    let input = [("in.mir", include_str!("../faults/reused-reciprocal.mir"))];
    let outcome = lab("combine", &input);
    assert!(outcome.stderr.contains("LLVM 22 crashes on f"), "{}", outcome.stderr);
    assert_eq!(output("combine --strategy fix-reused-reciprocal", input[0].1), outcome.stdout);
}

#[test]
fn a_stream_too_large_for_memory_is_refused() {
    for count in ["4000000000", "40000000000"] {
        assert_fails(&format!("compare synth:o0,functions={count}"), "", 2, "over the limit");
    }
}
