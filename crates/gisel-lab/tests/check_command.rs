//! `gisel-lab check`, the faults of LLVM 22 with their switches, and the refinement property.

mod common;

use std::fs;
use std::process::Stdio;

use common::{lab, lab_in};
use gisel_lab::combiner::Stage;
use gisel_lab::combiner::prelude::*;
use gisel_lab::{Registry, properties};

const SUM_FLAGS: &str = include_str!("faults/sum-flags.mir");

#[test]
fn each_fault_of_llvm_is_found_and_its_switch_removes_it() {
    let registry = Registry::builtin();
    let names = registry.switches().filter_map(|name| name.strip_prefix("fix-"));
    for name in names.filter(|name| *name != "all") {
        let text = fs::read_to_string(format!("tests/faults/{name}.mir")).unwrap();
        let flags = text.lines().next().unwrap().strip_prefix("# RUN: ").unwrap();
        for (strategy, status) in [("llvm".into(), 3), (format!("fix-{name}"), 0)] {
            let outcome = lab(
                &format!("check --no-solver {flags} --strategy {strategy}"),
                &[("in.mir", &text)],
            );
            assert_eq!(outcome.status, status, "{name}: {}{}", outcome.stdout, outcome.stderr);
            assert_eq!(outcome.stdout.contains("  inputs:"), status == 3, "{name}");
        }
    }
}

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
