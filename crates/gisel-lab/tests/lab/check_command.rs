//! `gisel-lab check`, and the refinement property.

use std::fs;
use std::process::Stdio;

use gisel_lab::combiner::Stage;
use gisel_lab::combiner::prelude::*;
use gisel_lab::{Registry, properties};

use crate::common::{lab, lab_in};

const SUM_FLAGS: &str = include_str!("../faults/sum-flags.mir");

#[test]
fn the_report_has_the_rule_the_instructions_and_the_inputs() {
    let outcome = lab("check --no-solver", &[("in.mir", SUM_FLAGS)]);
    for part in [
        "APlusBMinusCPlusA is unsound in f",
        "nuw G_ADD",
        "nuw G_SUB",
        "$x1 = ",
        "gets poison",
        "without z3",
    ] {
        assert!(outcome.stdout.contains(part), "{part}: {}", outcome.stdout);
    }
    let json = lab("check --no-solver --json", &[("in.mir", SUM_FLAGS)]).stdout;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!((&json["unsound"], &json["solver"]), (&1.into(), &().into()));
}

#[test]
fn the_reduced_test_shows_the_fault_again() {
    let directory = tempfile::tempdir().unwrap();
    let padded =
        SUM_FLAGS.replace("    RET", "    %m:_(s64) = G_MUL %a, %b\n    $x1 = COPY %m\n    RET");
    fs::write(directory.path().join("in.mir"), padded).unwrap();
    let run = |arguments| lab_in(directory.path(), arguments, Stdio::null()).status;
    assert_eq!(run("check --no-solver in.mir --reduce small.mir"), 3);
    assert_eq!(run("check --no-solver small.mir"), 3);
    let small = fs::read_to_string(directory.path().join("small.mir")).unwrap();
    assert!(
        small.starts_with("# RUN: llc ") && small.contains("# CHECK: ") && !small.contains("G_MUL"),
        "{small}"
    );
}

#[test]
fn the_run_line_has_ids_for_the_rules_that_were_named() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("in.mir"), SUM_FLAGS).unwrap();
    let flag = "-aarch64prelegalizercombiner-disable-rule";
    let arguments = format!(
        "check --no-solver in.mir --reduce small.mir -code-model=large {flag}=narrow_binop_and,62-63,200"
    );
    assert_eq!(lab_in(directory.path(), &arguments, Stdio::null()).status, 3);
    let small = fs::read_to_string(directory.path().join("small.mir")).unwrap();
    let run = small.lines().next().unwrap();
    assert!(
        run.contains(&format!(" {flag}=61-63,200 ")) && run.contains(" -code-model=large "),
        "{run}"
    );
}

#[test]
fn it_counts_and_traces_as_combine_does() {
    let directory = tempfile::tempdir().unwrap();
    let run = |arguments: &str| lab_in(directory.path(), arguments, Stdio::null()).status;
    assert_eq!(run("synth --profile o2 --functions 5 --size 40 -o in.mir"), 0);
    let work = ["combine", "check --no-solver"].map(|command| {
        assert_eq!(run(&format!("{command} in.mir --count --report r.json --trace t.txt")), 0);
        let read = |name| fs::read_to_string(directory.path().join(name)).unwrap();
        let mut report: serde_json::Value = serde_json::from_str(&read("r.json")).unwrap();
        assert!(
            report["pre"]["ns"].take().is_u64() && report["pre"]["combines"].as_u64() > Some(0)
        );
        (report, read("t.txt"))
    });
    assert_eq!(work[0], work[1]);
}

#[test]
fn several_files_have_one_report() {
    let outcome =
        lab("check --no-solver a.mir b.mir", &[("a.mir", SUM_FLAGS), ("b.mir", SUM_FLAGS)]);
    assert!(outcome.stdout.contains("a.mir:f (the first of 2)"), "{}", outcome.stdout);
}

/// The verdicts on a function, as `[proved or tested, not checked, unsound]`.
fn counts(body: &str) -> ([u64; 3], serde_json::Value) {
    let lines: String = body.lines().map(|line| format!("  {}\n", line.trim())).collect();
    let text = format!("---\nname: f\nbody: |\n  bb.0:\n{lines}...\n");
    let outcome = lab("check --no-solver --json", &[("in.mir", &text)]);
    let json: serde_json::Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    let count = |key| json[key].as_u64().unwrap();
    ([count("proved") + count("tested"), count("not_checked"), count("unsound")], json)
}

#[test]
fn a_fault_that_the_function_hides_is_a_doubt_with_its_inputs() {
    let (counts, json) = counts(
        "%p:_(p0) = COPY $x0
        %i:_(s32) = G_PTRTOINT %p
        %r:_(p0) = G_INTTOPTR %i
        %same:_(p0) = G_FREEZE %r
        G_STORE %same, %p :: (store (s32))
        RET_ReallyLR",
    );
    assert_eq!(counts[1..], [1, 0]);
    let doubt = &json["doubts"][0];
    assert_eq!((&doubt["rule"], &doubt["inputs"][0][0]), (&"p2i_to_i2p".into(), &"%p".into()));
}

#[test]
fn a_volatile_block_move_may_be_split() {
    let body = "%to:_(p0) = COPY $x0
        %from:_(p0) = COPY $x1
        %n:_(s64) = G_CONSTANT i64 12
        G_MEMCPY_INLINE %to, %from, %n :: (volatile store (s8)), (volatile load (s8))
        RET_ReallyLR";
    assert_eq!(counts(body).0, [1, 0, 0]);
}

#[test]
fn nsz_gives_a_magnitude_no_sign() {
    let body = "%x:_(s32) = COPY $s0
        %a:_(s32) = nsz G_FABS %x
        %r:_(s32) = G_FABS %a
        $s0 = COPY %r
        RET_ReallyLR implicit $s0";
    assert_eq!(counts(body).0, [1, 0, 0]);
}

#[test]
fn a_select_on_a_frozen_wide_condition_is_not_poison() {
    let body = "%c:_(s32) = COPY $w0
        %a:_(s32) = G_CONSTANT i32 5
        %b:_(s32) = G_CONSTANT i32 9
        %s:_(s32) = G_SELECT %c, %a, %b
        %r:_(s32) = G_FREEZE %s
        $w0 = COPY %r
        RET_ReallyLR implicit $w0";
    assert_eq!(counts(body).0, [1, 0, 0]);
}

#[test]
fn a_disjoint_and_is_an_inverted_disjoint_or() {
    let body = "%x:_(s32) = COPY $w0
        %y:_(s32) = COPY $w1
        %a:_(s1) = G_ICMP intpred(ule), %x, %y
        %b:_(s1) = G_ICMP intpred(slt), %x, %y
        %both:_(s1) = disjoint G_AND %a, %b
        %true:_(s1) = G_CONSTANT i1 true
        %not:_(s1) = G_XOR %both, %true
        %r:_(s32) = G_ZEXT %not
        $w0 = COPY %r
        RET_ReallyLR implicit $w0";
    assert_eq!(counts(body).0, [1, 0, 0]);
}

#[test]
fn a_value_need_be_right_only_on_the_way_to_its_readers() {
    let text = include_str!("../faults/wide-carry.mir").replace("s64", "s32").replace("$x0", "$w0");
    let outcome = lab("check --no-solver --json", &[("in.mir", &text)]);
    let json: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(json["rules"]["narrow_uaddo"]["tested"], 2, "{json:#}");
}

#[test]
fn a_phi_reads_its_input_in_the_block_that_it_comes_from() {
    let body = "successors: %bb.1, %bb.3
        %a:_(s32) = COPY $w0
        %skips:_(s1) = G_TRUNC %a
        G_BRCOND %skips, %bb.3
      bb.1:
        successors: %bb.2, %bb.4
        %b:_(s32) = G_ASSERT_ZEXT %a, 8
        %x:_(s8) = G_TRUNC %b
        %sum:_(s8), %carry:_(s1) = G_UADDO %x, %x
        G_BRCOND %carry, %bb.4
      bb.2:
        successors: %bb.3
        %wide:_(s32) = G_ZEXT %sum
      bb.3:
        %r:_(s32) = G_PHI %a, %bb.0, %wide, %bb.2
        $w0 = COPY %r
        RET_ReallyLR implicit $w0
      bb.4:
        RET_ReallyLR";
    let (_, json) = counts(body);
    assert_eq!(json["rules"]["narrow_uaddo"]["tested"], 1, "{json:#}");
}

#[test]
fn earlier_turns_of_a_loop_are_taken_to_be_right() {
    let body = "%zero:_(s32) = G_CONSTANT i32 0
        %one:_(s32) = G_CONSTANT i32 1
        %w:_(s32) = COPY $w0
        %more:_(s1) = G_TRUNC %w
        G_BR %bb.1
        bb.1:
        %flag:_(s32) = G_PHI %one(s32), %bb.0, %next(s32), %bb.1
        %is_set:_(s1) = G_ICMP intpred(ne), %flag, %zero
        %both:_(s1) = G_AND %is_set, %more
        %next:_(s32) = G_ZEXT %both
        G_BRCOND %both, %bb.1
        bb.2:
        RET_ReallyLR";
    let (counts, json) = counts(body);
    assert!(
        json["rules"]["icmp_to_lhs_known_bits"].is_object() && counts[1..] == [0, 0],
        "{json:#}"
    );
}

#[test]
fn two_steps_in_bounds_cannot_overflow_together() {
    let body = "%p:_(p0) = COPY $x0
        %far:_(s64) = G_CONSTANT i64 9223372036854775807
        %near:_(s64) = G_CONSTANT i64 8
        %q:_(p0) = nusw inbounds G_PTR_ADD %p, %far
        %r:_(p0) = nusw inbounds G_PTR_ADD %q, %near
        $x0 = COPY %r
        RET_ReallyLR implicit $x0";
    let ([_, _, unsound], json) = counts(body);
    assert!(json["rewrites"] == 1 && unsound == 0 && json["doubts"][0].is_null(), "{json:#}");
}

#[test]
#[ignore = "needs z3"]
fn a_shuffle_that_repeats_an_undefined_lane_is_undefined() {
    let text = "---\nname: f\nbody: |\n  bb.0:
    %u:_(<2 x s8>) = G_IMPLICIT_DEF
    %r:_(<2 x s8>) = G_SHUFFLE_VECTOR %u, %u, shufflemask(1, 1)
    $h0 = COPY %r
    RET_ReallyLR implicit $h0\n...\n";
    let stdout = lab("check --json", &[("in.mir", text)]).stdout;
    let json: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!(json["rules"]["propagate_undef_all_ops"]["proved"], 1, "{json:#}");
}

fn only(rule: Rule) -> gisel_lab::combiner::Pass {
    let mut pass = Registry::builtin().pass(Stage::PreLegalizer, "only=copy_prop").unwrap();
    pass.rules.push(rule);
    pass
}

#[test]
fn the_property_refuses_a_wrong_rule() {
    let wrong = Rule::new("and_is_or", &[Opcode::And], |view, and| {
        let [dst, x, y] = view.regs(and);
        replace_root(move |r| r.build(Opcode::Or, dst, [x, y]))
    });
    let error = properties::refinement(&only(wrong)).unwrap_err().to_string();
    assert!(error.contains("and_is_or is unsound"), "{error}");
}

#[test]
fn the_property_accepts_a_sound_rule() {
    let sound = Rule::new("xor_by_or", &[Opcode::Xor], |view, xor| {
        let [dst, x, y] = view.regs(xor);
        replace_root(move |r| {
            let [any, both] = [Opcode::Or, Opcode::And].map(|op| r.build(op, r.ty(dst), [x, y]));
            r.build(Opcode::Sub, dst, [any, both])
        })
    });
    properties::refinement(&only(sound)).unwrap();
}

#[test]
fn the_strategy_may_be_a_configuration() {
    let status = |config| {
        lab(&format!("check --no-solver --strategy {config}"), &[("in", SUM_FLAGS)]).status
    };
    let configs = ["only=APlusBMinusCPlusA", "lean,disable=APlusBMinusCPlusA", "cache=best"];
    assert_eq!(configs.map(status), [3, 0, 2]);
}

fn fill(bytes: u32) -> String {
    format!(
        "name: fill
body: |
  bb.0:
    %to:_(p0) = COPY $x0
    %word:_(s32) = COPY $w1
    %byte:_(s8) = G_TRUNC %word
    %length:_(s64) = G_CONSTANT i64 {bytes}
    G_MEMSET %to, %byte, %length, 0 :: (store (s8))
    RET_ReallyLR
"
    )
}

#[test]
fn a_fill_with_a_variable_byte_is_sound() {
    for bytes in [3, 12, 24, 40] {
        let json = lab("check --json", &[("in.mir", &fill(bytes))]).stdout;
        let json: serde_json::Value = serde_json::from_str(&json).unwrap();
        assert_eq!(json["rules"]["expand_block_move"]["rewrites"], 1);
        assert!(json["not_checked"] == 0 && json["unsound"] == 0, "{json:#}");
    }
}

#[test]
fn a_solver_that_fails_is_an_error() {
    let answers_once = "read -r line; echo unsat; echo done; read -r line; exit 7";
    for (script, cause) in [
        ("exit 7", "status: 7"),
        (answers_once, "status: 7"),
        ("read -r it; echo no; echo done", "no"),
    ] {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("in.mir"), fill(12)).unwrap();
        // Written by a child, so that no other test's fork holds it open when it runs.
        let install = format!(
            "printf '#!/bin/sh\\n%s\\n' '{script}' > z3 && chmod +x z3 && PATH=$PWD \"$0\" check in.mir"
        );
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &install, env!("CARGO_BIN_EXE_gisel-lab")]).current_dir(&directory);
        let output = shell.output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{script}: {said}");
        assert!(said.contains("z3 has failed") && said.contains(cause), "{said}");
    }
}
