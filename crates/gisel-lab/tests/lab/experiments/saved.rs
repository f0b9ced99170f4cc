//! Results that are saved, and compared later.

use super::{COPIES, Desk, LOOPING, TIMES_EIGHT};

#[test]
fn a_saved_side_gives_the_rows_of_a_live_one() {
    let desk = Desk::with(&[("a.mir", COPIES), ("b.mir", TIMES_EIGHT)]);
    let new = "single-round,disable=copy_prop";
    let live =
        desk.json(&format!("compare a.mir b.mir --new {new} --save-old old.json --save new.json"));
    desk.write("OLD.JSON", &desk.read("old.json"));
    for arguments in [
        "--old old.json --new new.json".to_owned(),
        format!("a.mir b.mir --old old.json --new {new}"),
        "a.mir b.mir --new new.json".to_owned(),
        "--old OLD.JSON --new new.json".to_owned(),
    ] {
        let later = desk.json(&format!("compare {arguments}"));
        assert_eq!(
            (&later["rows"], &later["notes"]),
            (&live["rows"], &live["notes"]),
            "{arguments}"
        );
    }
    assert_eq!(desk.json("compare b.mir --new new.json")["rows"][0], live["rows"][1]);
}

#[test]
fn a_result_of_other_input_is_refused() {
    let desk = Desk::with(&[("a.mir", &format!("{COPIES}{LOOPING}")), ("b.mir", COPIES)]);
    desk.text("compare a.mir --old disable=copy_prop --new disable=copy_prop --save base.json");
    for (arguments, status, message) in [
        ("b.mir --old base.json", 1, "a saved result lacks it"),
        ("a.mir --old base.json -run-pass=aarch64-postlegalizer-combiner", 1, "other passes"),
        ("a.mir --old base.json", 1, "loop on different functions"),
        ("a.mir --old base.json --new single-round", 2, "`disable=copy_prop,pre.disable=61-63`"),
        ("a.mir --old base.json --new base.json", 2, "no INPUT"),
        ("a.mir --save base.txt", 2, "ends in .json"),
        ("a.mir --old none.json", 1, "cannot read none.json"),
    ] {
        desk.assert_fails(&format!("compare {arguments}"), status, message);
    }
    desk.write("table.json", &desk.text("compare b.mir --json"));
    desk.assert_fails("compare b.mir --old table.json", 1, "not a saved result");
    desk.write("a.mir", TIMES_EIGHT);
    desk.assert_fails("compare a.mir --old base.json", 1, "the input has changed");
}

const BLOCK_COPY: &str = "---
name: f
body: |
  bb.0:
    %0:_(p0) = COPY $x0
    %1:_(p0) = COPY $x1
    %2:_(s64) = G_CONSTANT i64 32
    G_MEMCPY %0, %1, %2, 0 :: (store (s8)), (load (s8))
";

#[test]
fn a_result_of_other_flags_is_refused_and_one_of_the_same_flags_is_not() {
    let desk = Desk::with(&[("a.mir", BLOCK_COPY)]);
    desk.text("compare a.mir --save plain.json");
    for flag in [
        "-mattr=+strict-align",
        "-mcpu=cortex-a55",
        "-mtriple=arm64-apple-macosx",
        "-relocation-model=pic",
        "-code-model=large",
        "-force-legal-indexing=1",
        "-aarch64prelegalizercombiner-disable-rule=copy_prop",
        "-aarch64-postlegalizer-consecutive-memops=0",
    ] {
        desk.assert_fails(&format!("compare a.mir --old plain.json {flag}"), 1, flag);
        desk.text(&format!("compare a.mir --save flagged.json {flag}"));
        desk.assert_fails("compare a.mir --old flagged.json", 1, flag);
        desk.assert_fails("compare --old plain.json --new flagged.json", 1, flag);
        let json = desk.json(&format!("compare a.mir --old flagged.json {flag}"));
        assert_eq!(json["geometric_mean"]["visits"], 0.0, "{flag}");
    }
}

#[test]
fn a_result_is_priced_again() {
    let cheap = include_str!("../../data/released/cost-model-1.json");
    let desk = Desk::with(&[("a.mir", TIMES_EIGHT), ("costs.json", cheap)]);
    let (sides, prices) = ("--new fixed-point,cheap-key", ["", " --cost-model costs.json"]);
    for (saved_under, read_under) in [prices.into(), (prices[1], prices[0])] {
        desk.text(&format!(
            "compare a.mir -O0 {sides} --save-old a.json --save b.json{saved_under}"
        ));
        let live = desk.json(&format!("compare a.mir -O0 {sides}{read_under}"));
        let later = desk.json(&format!("compare --old a.json --new b.json{read_under}"));
        assert_eq!(later["rows"], live["rows"]);
    }
}

#[test]
fn a_result_of_another_trace_is_refused() {
    let trace = include_str!("../../data/released/subtarget-trace-1.trace");
    let desk = Desk::with(&[("a.trace", trace)]);
    desk.text("compare a.trace --save a.json");
    desk.write("a.trace", &trace.replace("nounwind", "nounwind cold"));
    desk.assert_fails("compare a.trace --old a.json", 1, "a trace has changed");
}
