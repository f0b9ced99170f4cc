//! A change that loops does not look like a win.

use serde_json::{Value, json};

use super::{COPIES, Desk, LOOPING, TIMES_EIGHT, assert_says, column};

/// `copy_prop` shrinks one function of `a.mir`, and loops on the other.
fn desk() -> Desk {
    Desk::with(&[("a.mir", &format!("{COPIES}{LOOPING}")), ("b.mir", TIMES_EIGHT)])
}

#[test]
fn a_loop_on_one_side_is_the_headline_and_there_is_no_mean() {
    let desk = desk();
    for (side, loops) in
        [("--old", json!({"old": 0, "new": 1})), ("--new", json!({"old": 1, "new": 0}))]
    {
        let arguments = format!("compare a.mir b.mir -O0 {side} disable=copy_prop");
        let text = desk.text(&arguments);
        assert!(text.lines().next().unwrap().ends_with(": llvm loops on 1 function"), "{text}");
        assert!(text.find("does not settle on spins").unwrap() < text.find('|').unwrap(), "{text}");
        assert!(!text.contains("geometric mean") && !text.contains("33.33%"), "{text}");

        let json = desk.json(&arguments);
        assert_eq!(json["rows"][0]["one_sided_loops"], loops);
        assert_eq!(column(&json, "/change/live_instrs_out"), json!([null, 0.0]));
        for mean in [&json["geometric_mean"], &json["geometric_mean_by_level"]["0"]] {
            assert!(mean.as_object().unwrap().values().all(Value::is_null), "{mean}");
        }
    }
}

#[test]
fn a_saved_loop_and_the_test_suites_files_tell_the_same() {
    let desk = desk();
    desk.text("compare a.mir -O0 --old disable=0 --save-old a.json --save b.json --lit-json runs");
    assert_says(&desk.text("compare --old a.json --new b.json"), "loops on 1 function");
    let test = &serde_json::from_str::<Value>(&desk.read("runs/new.json")).unwrap()["tests"][0];
    assert_eq!(json!([test["code"], test["metrics"]]), json!(["TIMEOUT", {}]));
}

#[test]
fn a_loop_on_both_sides_is_only_left_out() {
    let json = desk().json("compare a.mir -O0 --new disable=mul_to_shl");
    assert_eq!(json["loops"].as_array().unwrap().len(), 1);
    assert_eq!(json["geometric_mean"]["live_instrs_out"], 0.0);
}

#[test]
fn the_other_reports_name_loops_in_their_titles() {
    for command in ["rules", "explain"] {
        let text = desk().text(&format!("{command} a.mir -O0"));
        assert!(text.lines().next().unwrap().ends_with("1 function on which it loops"), "{text}");
    }
}
