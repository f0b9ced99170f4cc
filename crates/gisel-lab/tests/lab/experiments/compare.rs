//! The figures of `compare`, on files and streams.

use serde_json::{Value, json};

use super::{COPIES, Desk, LOOPING, TIMES_EIGHT, assert_says, column};
use crate::common::lab;

const ONE_ROUND: &str = "--old fixed-point --new single-round";

#[test]
fn dead_code_is_told_apart_from_a_change() {
    let json =
        Desk::with(&[("a.mir", TIMES_EIGHT)]).json(&format!("compare a.mir -O0 {ONE_ROUND}"));
    let row = &json["rows"][0];
    let figures =
        |side: &str| ["visits", "instrs_out", "live_instrs_out"].map(|key| &row[side][key]);
    assert_eq!(json!([figures("old"), figures("new")]), json!([[10, 4, 4], [6, 5, 4]]));
    assert_eq!(json!([row["functions_changed"], row["live_functions_changed"]]), json!([1, 0]));
    assert_eq!(row["change"]["visits"], -40.0);
    assert_eq!(row["old"]["passes"][0]["combines_by_round"], json!([1]));
    assert!(row["old"].get("predicted_instructions").is_some());
}

#[test]
fn each_input_is_a_row_and_the_mean_is_geometric() {
    let idle = TIMES_EIGHT.replace("i32 8", "i32 12");
    let desk =
        Desk::with(&[("a.mir", TIMES_EIGHT), ("more/b.mir", &idle), ("more/in/c.mir", &idle)]);
    let arguments = format!("compare a.mir more -O0 {ONE_ROUND}");
    let json = desk.json(&arguments);
    assert_eq!(column(&json, "/input"), json!(["a.mir", "more"]));
    assert_eq!(column(&json, "/functions"), json!([1, 2]));
    // The square root of 0.6 is 0.774597.
    assert!((json["geometric_mean"]["visits"].as_f64().unwrap() + 22.5403).abs() < 1e-4);
    assert_says(&desk.text(&arguments), "| geometric mean | -22.54% |");
}

#[test]
fn a_stream_gives_the_figures_of_combine_on_its_text() {
    let desk = Desk::with(&[]);
    desk.text("synth --profile o2 --functions 12 --seed 3 -o in.mir");
    let json =
        desk.json("compare synth:o2,functions=12,seed=3 --old 1:dce: --new only=copy_prop+68");
    let row = &json["rows"][0];
    let only = "-aarch64prelegalizercombiner-only-enable-rule=copy_prop,68";
    for (side, flags) in [("old", "--strategy 1:dce:"), ("new", only)] {
        let report = desk.text(&format!("combine in.mir {flags} --count --report - -o {side}.mir"));
        let report: Value = serde_json::from_str(&report).unwrap();
        for key in ["instrs_in", "instrs_out", "rounds", "visits", "rule_attempts", "combines"] {
            assert_eq!(row[side][key], report["pre"][key], "{side} {key}");
        }
    }
    let agreement = gisel_llvm::agreement(&desk.read("old.mir"), &desk.read("new.mir"));
    assert!(!agreement.differences.is_empty());
    assert_eq!(row["functions_changed"], agreement.differences.len());
}

#[test]
fn the_numbers_of_registers_are_no_change() {
    // By way of `x << 0`, the first product takes a register, so the second's gets another number.
    let text = "---
name: f
body: |
  bb.0:
    %x:_(s32) = COPY $w0
    %one:_(s32) = G_CONSTANT i32 1
    %same:_(s32) = G_MUL %x, %one
    %eight:_(s32) = G_CONSTANT i32 8
    %y:_(s32) = G_MUL %same, %eight
    $w0 = COPY %y
";
    let desk = Desk::with(&[("a.mir", text)]);
    let json = desk.json("compare a.mir --new only=mul_to_shl+right_identity_zero");
    assert_ne!(column(&json, "/old/combines"), column(&json, "/new/combines"));
    assert_eq!(column(&json, "/functions_changed"), json!([0]));
}

#[test]
fn level_basic_turns_the_looping_rules_off_on_both_sides() {
    let narrowed = "---
name: narrowed
body: |
  bb.0:
    %x:_(s32) = COPY $w0
    %p:_(p0) = COPY $x1
    %five:_(s32) = G_CONSTANT i32 5
    %and:_(s32) = G_AND %x, %five
    %byte:_(s8) = G_TRUNC %and
    G_STORE %byte(s8), %p(p0) :: (store (s8))
";
    let desk = Desk::with(&[("a.mir", narrowed)]);
    let firings = |json: &Value| {
        json["rows"][0]["old"]["passes"][0]["combines_by_rule"]["narrow_binop_and"].clone()
    };
    assert!(firings(&desk.json("compare a.mir --new single-pass")).is_u64());
    let at_basic = desk.json("compare a.mir --new single-round");
    assert_eq!((firings(&at_basic), &at_basic["loops"]), (Value::Null, &json!([])));

    assert_says(&desk.text("compare a.mir --new single-round"), "rules 61 to 63");
    for elsewhere in ["--new single-pass", "--new single-round -O0", "--new single-round,pre=llvm"]
    {
        assert!(!desk.text(&format!("compare a.mir {elsewhere}")).contains("61"), "{elsewhere}");
    }
}

#[test]
fn a_function_that_loops_is_named_and_left_out_of_both_sides() {
    let desk = Desk::with(&[("a.mir", &format!("{TIMES_EIGHT}{LOOPING}"))]);
    let arguments = "compare a.mir -O0 --old disable=copy_prop";
    assert_eq!(column(&desk.json(arguments), "/old/visits"), json!([6]));
    assert_says(
        &desk.text(arguments),
        "llvm does not settle on spins in a.mir: copy_prop (0 COPY)",
    );
}

#[test]
fn the_functions_that_grew_most_come_first_with_their_diffs() {
    let twice = COPIES
        .replace("copies", "twice")
        .replace("$w0 = COPY %y", "%z:_(s32) = COPY %y\n    $w0 = COPY %z");
    let input = format!("{COPIES}{TIMES_EIGHT}{twice}");
    // From a pipe, which cannot be read again for the diffs.
    let outcome = lab("compare - -O0 --new disable=0 --diffs 9 --json", &[("a.mir", &input)]);
    let grown = &serde_json::from_str::<Value>(&outcome.stdout).unwrap()["grew_most"];
    let names: Vec<_> = grown.as_array().unwrap().iter().map(|it| &it["function"]).collect();
    assert_eq!(names, ["twice", "copies"]);
    assert_eq!(json!([grown[0]["old_instrs"], grown[0]["new_instrs"]]), json!([2, 4]));
    assert_says(grown[1]["diff"].as_str().unwrap(), "+ %y:_(s32) = COPY %x(s32)");
}

#[test]
fn a_trace_gives_the_figures_of_subtarget() {
    let trace = include_str!("../../../../gisel-subtarget/data/traces/mixed-targets.trace");
    let desk = Desk::with(&[("a.trace", trace), ("a.mir", TIMES_EIGHT)]);
    let json = desk.json("compare a.trace a.mir --new cache=two-level");
    let replayed = desk.json("subtarget a.trace a.mir --policy two-level");
    for key in ["queries", "key_builds", "constructions", "predicted_instructions", "modelled"] {
        assert_eq!(
            column(&json, &format!("/new/cache/{key}")),
            column(&replayed, &format!("/{key}"))
        );
    }
}

#[test]
fn output_does_not_depend_on_threads() {
    let desk = Desk::with(&[]);
    let arguments =
        "compare synth:o0,functions=30 synth:o2,functions=8 --new disable=copy_prop --diffs 3";
    assert_eq!(desk.json(&format!("{arguments} -j1")), desk.json(&format!("{arguments} -j4")));
}

#[test]
fn bad_usage_and_bad_input_are_named() {
    let broken = COPIES.replace("COPY %x", "G_NOT %x");
    let desk = Desk::with(&[("a.mir", COPIES), ("bad.mir", &broken), ("c/a.c", "int x;")]);
    for (arguments, status, message) in [
        ("--new llvm", 2, "name an INPUT"),
        ("a.mir a.mir", 2, "given twice"),
        ("a.mir --new single_round", 2, "single-round"),
        ("a.mir --new disable=61,62", 2, "RULE+RULE"),
        ("a.mir --new disable=copyprop", 2, "`copyprop`"),
        ("a.mir -O0 --new disable=61", 2, "aarch64-O0-prelegalizer-combiner"),
        ("a.mir --new cache=lru", 2, "two-level"),
        ("a.mir -run-pass=legalizer", 2, "legalizer"),
        ("synth:o1", 2, "synth:o2"),
        ("synth:o2,functions=0", 2, "functions=N"),
        ("--html a.mir bad.mir", 2, "would overwrite a.mir"),
        ("missing.mir", 1, "cannot read missing.mir"),
        ("a.mir bad.mir", 1, "bad.mir:6:17"),
        ("c", 1, "nor a .mir file"),
        ("c/a.c", 1, "make a corpus"),
    ] {
        desk.assert_fails(&format!("compare {arguments}"), status, message);
    }
}

#[test]
fn screening_is_shown_beside_the_visits_that_it_saves() {
    let desk = Desk::with(&[("a.mir", TIMES_EIGHT)]);
    let json = desk.json("compare a.mir -O0 --new lean");
    let figures =
        ["visits", "screened_out", "screen_tests"].map(|key| &json["rows"][0]["new"][key]);
    // To fill: 4 opcodes and 2 copies. The product: 1 opcode, 1 definition, 1 value. Then 2 pushes.
    assert_eq!(json!(figures), json!([1, 0, 11]));
    assert_says(&desk.text("compare a.mir -O0 --new lean"), "Screening made 11 tests.");
}

#[test]
fn a_slip_gets_its_correction() {
    let desk = Desk::with(&[("a.mir", COPIES)]);
    for (config, advice) in [
        ("single_round", "Did you mean `single-round`?"),
        ("disable=extending_load", "Did you mean `extending_loads`?"),
        ("disable=mul_to_shl,copy_prop", "write `disable=copy_prop`, with `+` between"),
        ("disable=nothing_like_it", "`gisel-lab rules INPUT` lists"),
    ] {
        desk.assert_fails(&format!("compare a.mir --new {config}"), 2, advice);
    }
}

#[test]
fn deleting_a_rule_that_never_fires_saves_its_line_in_the_ledger() {
    let desk = Desk::with(&[("a.mir", TIMES_EIGHT)]);
    let ledger = desk.json("rules a.mir -O0");
    let rule = ledger["rows"].as_array().unwrap().iter().find(|it| it["rule"] == "mul_by_neg_one");
    let share = rule.unwrap()["cost_percent"].as_f64().unwrap();
    let text = desk.text("compare a.mir -O0 --new disable=mul_by_neg_one");
    let figure = text.split("would change by").nth(1).and_then(|rest| rest.split('%').next());
    // Both round to whole instructions.
    assert!(
        (figure.unwrap().trim().parse::<f64>().unwrap() + share).abs() < 0.05,
        "{share}: {text}"
    );
}

#[test]
fn upstream_is_llvm_with_its_later_changes_and_can_be_changed_further() {
    let desk = Desk::with(&[]);
    let row =
        |sides| desk.json(&format!("compare synth:o0,functions=20 {sides}"))["rows"][0].take();
    let inversions = |row: &Value, side: &str| {
        row[side]["passes"][0]["combines_by_rule"]["opt_brcond_by_inverting_cond"].as_u64()
    };
    let today = row("--new upstream");
    assert!(inversions(&today, "old") > Some(0) && inversions(&today, "new").is_none());
    assert!(today["new"]["screened_out"].as_u64() > Some(0));
    assert_eq!(today["new"]["cache"]["policy"], "three-level");

    // Off, the rule is still attempted. Deleted, it gives the same code and is not.
    let deleted = row("--old disable=opt_brcond_by_inverting_cond --new upstream");
    assert_eq!(deleted["functions_changed"], 0);
    assert!(deleted["change"]["rule_attempts"].as_f64().unwrap() < 0.0);

    let further = row("--old upstream --new upstream,lean,cache=best");
    assert_eq!(further["new"]["cache"]["policy"], "best");
    assert_eq!(further["functions_changed"], 0);
    assert!(further["change"]["rule_attempts"].as_f64().unwrap() < 0.0);
}
