//! The work of known bits: its price, and its settings.

use serde_json::{Value, json};

use super::{Desk, assert_says, column};

/// One phi with 32 masked values coming back, so that a query fans out at each level.
const FANOUT: &str = include_str!("../../data/phi-fanout.mir");

/// The second mask is needless, which takes five levels of definitions to see.
const DEEP: &str = "---
name: deep
body: |
  bb.0:
    %x:_(s32) = COPY $w0
    %y:_(s32) = COPY $w1
    %byte:_(s32) = G_CONSTANT i32 255
    %half:_(s32) = G_CONSTANT i32 65535
    %a:_(s32) = G_AND %x, %byte
    %b:_(s32) = G_UMIN %a, %y
    %c:_(s32) = G_UMIN %b, %x
    %d:_(s32) = G_UMAX %c, %a
    %e:_(s32) = G_AND %d, %half
    $w0 = COPY %e
";

fn figure(json: &Value, pointer: &str) -> f64 {
    json["rows"][0].pointer(pointer).unwrap().as_f64().unwrap()
}

/// Callgrind counts 55.8 million instructions in LLVM 22's pass, and 0.18 million without the rule.
#[test]
fn a_query_that_fans_out_is_priced_by_its_nodes() {
    let json = Desk::with(&[("a.mir", FANOUT)]).json("compare a.mir --new disable=redundant_and");
    for (side, measured) in [("old", 55.8e6), ("new", 0.18e6)] {
        let ratio = figure(&json, &format!("/{side}/predicted_instructions")) / measured;
        assert!((1.0 / 1.5..1.5).contains(&ratio), "{side}: {ratio}");
    }
}

#[test]
fn rules_names_the_function_and_the_rule() {
    let desk = Desk::with(&[("a.mir", &format!("{DEEP}{FANOUT}"))]);
    let worst = &desk.json("rules a.mir")["known_bits"][0];
    assert_eq!(json!([worst["function"], worst["rule"]]), json!(["dispatch", "redundant_and"]));
    assert_says(&desk.text("rules a.mir"), "Functions in which known bits do most");
}

#[test]
fn a_cache_ends_the_fan_out_and_claims_no_error() {
    let desk = Desk::with(&[("a.mir", FANOUT)]);
    let nodes = |cache| {
        let json = desk.json(&format!("compare a.mir --new known-bits-cache={cache}"));
        let error = column(&json, "/change/predicted_instructions/error");
        assert_eq!(error[0].is_null(), cache != "none");
        figure(&json, "/new/passes/0/known_bits_nodes")
    };
    assert!(nodes("query") < nodes("none") / 20.0 && nodes("pass") < nodes("query"));
}

#[test]
fn a_lower_depth_loses_the_combine_that_needs_it() {
    let desk = Desk::with(&[("a.mir", DEEP)]);
    let firings = |config: &str| {
        let json = desk.json(&format!("compare a.mir --new {config}"));
        json["rows"][0]["new"]["passes"][0]["combines_by_rule"]["redundant_and"].as_u64()
    };
    for config in ["known-bits-depth=5", "post.known-bits-depth=4", "known-bits-cache=pass"] {
        assert_eq!(firings(config), Some(1), "{config}");
    }
    assert_eq!(firings("pre.known-bits-depth=4"), None);
    assert_says(&desk.text("compare a.mir --new known-bits-depth=3"), "combines gained");
}

#[test]
#[ignore = "needs LLVM 22 and Valgrind"]
fn llvm_visits_as_many_nodes_and_its_change_is_inside_the_interval() {
    let file = json!({"source": "a.c", "level": 2, "llc_flags": ["-mtriple=aarch64"], "mir": {"pre": "a.mir"}});
    let manifest = json!({"version": 1, "programs": [{"name": "a", "files": [file]}]});
    let desk = Desk::with(&[("c/corpus.json", &manifest.to_string()), ("c/a.mir", FANOUT)]);
    let json = desk.json("calibrate c --check --new known-bits-depth=4");
    assert_eq!(column(&json, "/counted_nodes"), column(&json, "/measured_nodes"));
    assert!(figure(&json, "/measured_nodes/0") > 100_000.0);
    assert_eq!(json["rows"][1]["change"]["is_inside"], true, "{json}");
}
