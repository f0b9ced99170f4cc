//! What users stored with release 0.1.0 still opens, whole.
//!
//! That release wrote the files in `tests/data/released`, and printed the figures that are expected
//! here. Never write them again.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::{Desk, assert_says, column};

const NEW: &str = "single-round,disable=copy_prop,cache=two-level";

fn desk() -> Desk {
    let (desk, root) = (Desk::with(&[]), Path::new(env!("CARGO_MANIFEST_DIR")));
    let root = root.join("tests/data/released");
    for entry in WalkDir::new(&root).min_depth(1) {
        let entry = entry.unwrap();
        let copy = desk.0.path().join(entry.path().strip_prefix(&root).unwrap());
        match entry.file_type().is_dir() {
            true => fs::create_dir(copy).unwrap(),
            false => drop(fs::copy(entry.path(), copy).unwrap()),
        }
    }
    desk
}

#[track_caller]
fn assert_counts_are_the_releases(json: &Value) {
    for (figure, old, new) in
        [("visits", [70, 104], [70, 99]), ("live_instrs_out", [57, 90], [59, 90])]
    {
        assert_eq!(column(json, &format!("/old/{figure}")), json!(old));
        assert_eq!(column(json, &format!("/new/{figure}")), json!(new));
    }
    assert_eq!(column(json, "/new/cache/last_hits"), json!([9, 27]));
    assert_eq!(column(json, "/live_functions_changed"), json!([1, 0]));
}

#[test]
fn corpus_1() {
    assert_counts_are_the_releases(&desk().json(&format!("compare corpus-1 --new {NEW}")));
}

#[test]
fn saved_result_1() {
    let json = desk().json("compare --old saved-result-1.old.json --new saved-result-1.new.json");
    assert_counts_are_the_releases(&json);
    assert_eq!(column(&json, "/old/predicted_instructions"), json!([48_295, 154_525]));
    assert_eq!(column(&json, "/new/predicted_instructions"), json!([46_822, 144_592]));
    assert_says(&json["notes"].to_string(), "saved in version 1");
}

/// This fails if a function's digest changes, which would make every function differ.
#[test]
fn saved_result_1_gives_the_rows_of_a_live_run_under_any_prices() {
    let desk = desk();
    for prices in ["", " --cost-model cost-model-1.json"] {
        let live = desk.json(&format!("compare corpus-1 --new {NEW}{prices}"));
        for sides in
            [&format!("--old saved-result-1.old.json --new {NEW}"), "--new saved-result-1.new.json"]
        {
            let later = desk.json(&format!("compare corpus-1 {sides}{prices}"));
            assert_eq!((&later["rows"], &later["notes"]), (&live["rows"], &live["notes"]));
        }
    }
}

#[test]
fn saved_result_1_is_not_set_beside_what_it_may_be_unlike() {
    let desk = desk();
    let old = "--old saved-result-1.old.json";
    desk.assert_fails(&format!("compare corpus-1 {old} -mattr=+strict-align"), 1, "save it again");

    desk.text("compare corpus-1 --old fixed-point --save today.json");
    let json = desk.json(&format!("compare {old} --new today.json --cost-model cost-model-1.json"));
    assert_eq!(column(&json, "/old/predicted_instructions"), json!([null, null]));

    // As if it had been saved under other prices.
    let mut dearer: Value = serde_json::from_str(&desk.read("saved-result-1.old.json")).unwrap();
    dearer["programs"][0]["passes"][0]["prediction"]["instructions"] = json!(99_999);
    desk.write("dearer.json", &dearer.to_string());
    let json = desk.json(&format!("compare {old} --new dearer.json"));
    assert_eq!(column(&json, "/change/predicted_instructions"), json!([null, null]));
}

#[test]
fn cost_model_1() {
    let json = desk().json("compare corpus-1 -O0 --cost-model cost-model-1.json");
    assert_eq!(column(&json, "/old/predicted_instructions"), json!([44_587]));
}

#[test]
fn subtarget_trace_1_and_subtarget_costs_2() {
    let json = desk().json(
        "subtarget subtarget-trace-1.trace --costs subtarget-costs-2.txt --policy keyed,two-level,attr-map,best",
    );
    let expected = [1_640_040, 1_602_186, 1_601_876, 1_603_103];
    assert_eq!(column(&json, "/predicted_instructions"), json!(expected));
}
