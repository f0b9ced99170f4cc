//! `tracked`, `explain`, and the flags of `combine` that debug a run.

use std::fs;
use std::process::Stdio;

use gisel_experiment::fixed_point;
use gisel_lab::combiner::Stage;
use gisel_lab::{Registry, properties};
use serde_json::{Value, json};

use crate::common::{lab, lab_in};

const BACK_EDGE: &str = include_str!("../cases/shared/single_pass_miss_back_edge.mir");

/// At level `basic`, `%square` is left dead, and keeps `%sum` from having one use.
const DEAD_USER: &str = "name: dead_user
body: |
  bb.0:
    %x:_(s64) = COPY $x0
    %five:_(s64) = G_CONSTANT i64 5
    %zero:_(s64) = G_CONSTANT i64 0
    %sum:_(s64) = G_ADD %x, %five
    %low:_(s32) = G_TRUNC %sum
    %square:_(s64) = G_MUL %sum, %sum
    %none:_(s64) = G_MUL %square, %zero
    $w0 = COPY %low
    $x1 = COPY %none
";

const TWO_PRODUCTS: &str = "name: NAME
body: |
  bb.0:
    %x:_(s32) = COPY $w0
    %eight:_(s32) = G_CONSTANT i32 8
    %y:_(s32) = G_MUL %x, %eight
    $w0 = COPY %y
    %v:_(s32) = COPY $w1
    %w:_(s32) = G_MUL %v, %eight
    $w1 = COPY %w
";

/// At level `basic`, rules 61 and 105 undo each other on `%byte`.
const LOOPING: &str = "name: spins
body: |
  bb.0:
    %p:_(p0) = COPY $x0
    %a:_(s32) = G_LOAD %p :: (load (s32))
    %b:_(s32) = G_MUL %a, %a
    G_BR %bb.1
  bb.1:
    %x:_(s32) = G_XOR %a, %b
    %five:_(s32) = G_CONSTANT i32 5
    %masked:_(s32) = G_AND %x, %five
    %byte:_(s8) = G_TRUNC %masked
    G_STORE %byte, %p :: (store (s8))
    RET_ReallyLR
";

fn explained(flags: &str, input: &str) -> Value {
    let outcome = lab(&format!("explain in.mir --json {flags}"), &[("in.mir", input)]);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[test]
fn tracked_has_the_property_in_every_pass() {
    for mut pass in Registry::builtin().passes.clone() {
        fixed_point::track(&mut pass);
        properties::fixed_point(&pass).unwrap();
    }
}

#[test]
fn a_single_round_does_not_have_it() {
    let mut pass = Registry::builtin().passes.remove(Stage::PreLegalizer as usize);
    pass.strategy = pass.strategy.with("single-round").unwrap();
    pass.rules.set_enabled("61-63", false).unwrap();
    let failure = properties::fixed_point(&pass).unwrap_err().to_string();
    assert!(
        failure.contains("one more round applies") && failure.lines().count() < 40,
        "{failure}"
    );
}

#[test]
fn tracked_gives_in_one_round_what_llvm_needs_a_second_for() {
    let run = |strategy| {
        lab(&format!("combine --verify-fixpoint --strategy {strategy}"), &[("in.mir", BACK_EDGE)])
    };
    let [llvm, repeated, tracked] = ["llvm", "0:single:", "tracked"].map(run);
    assert_eq!([llvm.status, repeated.status, tracked.status], [3, 0, 0]);
    assert!(llvm.stderr.contains("misses redundant_and") && llvm.stdout.contains("%low"));
    assert_eq!(tracked.stdout, repeated.stdout);
    assert!(!tracked.stdout.contains("%low"));

    let flags = "combine --strategy tracked -o out.mir --count --report -";
    let report: Value = serde_json::from_str(&lab(flags, &[("in.mir", BACK_EDGE)]).stdout).unwrap();
    assert_eq!(report["pre"]["rounds"], 1);
    assert!(report["pre"]["requeue_work"].as_u64().unwrap() > 0);
}

#[test]
fn a_miss_is_named_with_the_rewrite_that_enabled_it() {
    let report = explained("--strategy llvm", BACK_EDGE);
    let [miss] = &report["misses"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(miss["function"], "mask_in_loop_header");
    assert_eq!(miss["instruction"], "%low:_(s32) = G_AND %state, %byte");
    assert_eq!(miss["rule"], "redundant_and");
    assert_eq!(miss["cause"], "distant-definition-changed");
    assert_eq!(miss["enabled_by"]["instruction"], "%next:_(s32) = G_UREM %seen, %slots");
    assert_eq!(explained("--strategy tracked", BACK_EDGE)["misses"], json!([]));
}

#[test]
fn dead_code_is_blamed_on_the_rewrite_that_left_it() {
    let report = explained("--strategy single-round", DEAD_USER);
    let miss = &report["misses"][0];
    assert_eq!(miss["rule"], "narrow_binop_add");
    assert_eq!(miss["cause"], "dead-code-in-the-way");
    assert_eq!(miss["changed"], "the uses of %sum");
    assert_eq!(miss["enabled_by"]["instruction"], "%none:_(s64) = G_MUL %square, %zero");
    assert_eq!(report["misses"][1]["cause"], "follows-a-miss");
}

#[test]
fn dead_code_alone_is_no_miss() {
    let row = &explained("-O0", TWO_PRODUCTS)["rows"][0];
    assert_eq!([&row["misses"], &row["dead_instrs"]], [0, 1]);
    assert_eq!(lab("combine -O0 --verify-fixpoint", &[("in.mir", TWO_PRODUCTS)]).status, 0);
}

#[test]
fn every_late_combine_is_accounted_for() {
    let stream = lab("synth --profile o2 --functions 40 --size 60 --idiom-percent 50", &[]).stdout;
    let flags = "combine --strategy fixed-point -aarch64prelegalizercombiner-disable-rule=61-63 \
                 -o out.mir --count --report -";
    let rounds: Value = serde_json::from_str(&lab(flags, &[("in.mir", &stream)]).stdout).unwrap();
    let late = rounds["pre"]["late_rules"].as_object().unwrap().values();
    let late: u64 = late.map(|count| count.as_u64().unwrap()).sum();

    let report = explained("--strategy single-round", &stream);
    let misses = report["misses"].as_array().unwrap();
    let of_dead_code = report["rows"][0]["combines_of_dead_code"].as_u64().unwrap();
    assert!(late > 0 && misses.len() as u64 + of_dead_code == late, "{late}: {report}");
    assert!(misses.iter().all(|miss| miss["enabled_by"].is_object()), "{report}");
}

#[test]
fn rewrites_are_numbered_through_the_file() {
    let input = ["f", "g"].map(|name| TWO_PRODUCTS.replace("NAME", name)).join("---\n");
    let run = |flags: &str| lab(&format!("combine {flags}"), &[("in.mir", &input)]);
    for limit in 0..=4 {
        let outcome = run(&format!("--max-combines {limit} --print-changes"));
        assert_eq!(outcome.stdout.matches("G_SHL").count(), limit);
        assert_eq!(outcome.stderr.matches("@@ rewrite").count(), limit);
    }
    assert_eq!(run("--max-combines 4").stdout, run("-O2").stdout);
    let changes = run("--print-changes").stderr;
    let third = changes.split("@@ rewrite ").nth(3).unwrap().lines().collect::<Vec<_>>();
    assert!(third[0].starts_with("3: mul_to_shl") && third[0].contains(" in g, "), "{changes}");
    assert_eq!(third[1], "-%y:_(s32) = G_MUL %x, %eight");
    assert!(third[3].starts_with("+%y:_(s32) = G_SHL %x, "), "{changes}");
}

#[test]
fn a_reduced_file_is_smaller_and_has_the_same_fault() {
    for (input, flags, fault, most_lines) in [
        (BACK_EDGE, "--verify-fixpoint", "misses redundant_and", 9),
        (LOOPING, "--strategy single-round", "narrow_binop_and", 5),
    ] {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("in.mir"), input).unwrap();
        for arguments in ["in.mir --reduce small.mir", "small.mir"] {
            let outcome =
                lab_in(directory.path(), &format!("combine {flags} {arguments}"), Stdio::null());
            assert!(outcome.status == 3 && outcome.stderr.contains(fault), "{}", outcome.stderr);
        }
        let small = fs::read_to_string(directory.path().join("small.mir")).unwrap();
        let is_inst = |line: &&str| line.contains("G_") || line.contains("COPY");
        assert!(small.lines().filter(is_inst).count() <= most_lines, "{small}");
    }
}
