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
