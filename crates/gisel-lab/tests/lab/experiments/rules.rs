//! The ledger.

use serde_json::{Value, json};

use super::{COPIES, Desk, LOOPING, TIMES_EIGHT, assert_says, column};

fn row<'a>(json: &'a Value, rule: &str) -> &'a Value {
    json["rows"].as_array().unwrap().iter().find(|row| row["rule"] == rule).unwrap()
}

#[test]
fn each_rule_gets_its_verdict() {
    let desk = Desk::with(&[("a.mir", &format!("{TIMES_EIGHT}{COPIES}{LOOPING}"))]);
    let json = desk.json("rules a.mir -O0");
    let entry = |rule| {
        let row = row(&json, rule);
        json!([
            row["verdict"],
            row["firings"],
            row["without"]["functions_changed"],
            row["without"]["live_instrs"]
        ])
    };
    assert_eq!(entry("copy_prop"), json!(["changes-code", 1, 1, 1]));
    assert_eq!(entry("mul_to_shl"), json!(["changes-code", 1, 1, 0]));
    assert_eq!(entry("mul_by_neg_one"), json!(["never-fires", 0, 0, 0]));
    assert_eq!(entry("not_cmp_fold"), json!(["never-tried", 0, 0, 0]));
    assert_eq!(json["loops"][0]["function"], "spins");
    assert_says(&desk.text("rules a.mir -O0"), "The dearest: mul_by_neg_one (");
    assert_eq!(
        row(&desk.json("rules a.mir -O0 --config disable=1"), "mul_to_shl")["verdict"],
        "off"
    );
}

#[test]
fn a_rule_is_redundant_if_others_do_its_work() {
    let times_one = TIMES_EIGHT.replace("i32 8", "i32 1");
    let json = Desk::with(&[("a.mir", &times_one)]).json("rules a.mir");
    assert_eq!(row(&json, "right_identity_one_int")["verdict"], "redundant");
}

#[test]
fn what_is_lost_is_what_compare_finds_with_the_rule_off() {
    let (desk, stream) = (Desk::with(&[]), "synth:o2,functions=8");
    let ledger = desk.json(&format!("rules {stream} --sort firings"));
    for rule in &ledger["rows"].as_array().unwrap()[..4] {
        let json = desk.json(&format!("compare {stream} --new disable={}", rule["id"]));
        let row = &json["rows"][0];
        let gained =
            |key: &str| row["new"][key].as_i64().unwrap() - row["old"][key].as_i64().unwrap();
        let found = json!({
            "functions_changed": row["live_functions_changed"], "live_instrs": gained("live_instrs_out"),
            "visits": gained("visits"), "loops": 0,
        });
        assert!(rule["firings"].as_u64() > Some(0));
        assert_eq!(rule["without"], found, "{}", rule["rule"]);
    }
}

#[test]
fn rows_come_in_the_order_that_is_asked_for() {
    let desk = Desk::with(&[]);
    for (order, key) in
        [("cost", "/cost_percent"), ("attempts", "/attempts"), ("firings", "/firings")]
    {
        let figures =
            column(&desk.json(&format!("rules synth:o0,functions=8 --sort {order}")), key);
        let figures: Vec<_> = figures.as_array().unwrap().iter().map(Value::as_f64).collect();
        assert!(figures[0] > Some(0.0) && figures.iter().rev().is_sorted(), "{order}");
    }
    let text = desk.text("rules synth:o0,functions=8 --top 2");
    assert_eq!(text.lines().filter(|line| line.starts_with("| ")).count(), 3);
}

#[test]
fn the_page_plots_cost_against_benefit() {
    let page = Desk::with(&[("a.mir", TIMES_EIGHT)]).text("rules a.mir -O0 --html");
    assert_says(&page, "Cost against benefit");
    assert_says(&page, "mul_to_shl </text>");
}

/// The ledger turns a rule off in a pass that has run, and `compare` in a new one.
#[test]
fn lean_loses_the_same_without_a_rule_either_way() {
    let (desk, stream) = (Desk::with(&[]), "synth:o0,functions=8");
    let rule = &desk.json(&format!("rules {stream} --config lean --sort firings"))["rows"][0];
    let json = desk.json(&format!("compare {stream} --old lean --new lean,disable={}", rule["id"]));
    let visits = |side: &str| json["rows"][0][side]["visits"].as_i64().unwrap();
    assert_eq!(rule["without"]["visits"], visits("new") - visits("old"));
}
