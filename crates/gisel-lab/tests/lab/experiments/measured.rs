//! What `--size` and `--confirm` say before they need LLVM. `cargo xtask end-to-end` checks the rest.

use super::*;

#[test]
fn what_llvm_cannot_express_is_not_measured() {
    let desk = Desk::with(&[("a.mir", COPIES)]);
    for (config, reason) in [
        ("fix-all", "Not measured: pre under fix-all: LLVM 22 lacks the switch fix-"),
        ("tracked", "Not measured: pre under tracked: LLVM 22 lacks its requeue policy"),
        ("cache=uncached", "Not measured: cache=uncached: the probe has no such policy"),
    ] {
        assert_says(&desk.text(&format!("compare a.mir --confirm --new {config}")), reason);
    }
}

#[test]
fn what_llvm_cannot_run_is_not_timed() {
    let desk = Desk::with(&[("a.mir", COPIES)]);
    for config in ["tracked", "cheap-key", "cache=two-level"] {
        desk.assert_fails(&format!("compare a.mir --time --new {config}"), 2, "--time times LLVM");
    }
}

#[test]
fn a_build_needs_bitcode_and_another_build() {
    let desk = Desk::with(&[("a.mir", COPIES)]);
    desk.assert_fails("compare a.mir --new llvm=build", 2, "has none: import it");
    desk.assert_fails("compare a.mir --old lean --new llvm=build", 2, "another build");
}

#[test]
fn a_saved_result_cannot_be_measured_afterwards() {
    let desk = Desk::with(&[("a.mir", COPIES)]);
    desk.text("compare a.mir --save old.json");
    desk.assert_fails("compare a.mir --old old.json --size", 2, "save it again with --size");
    desk.assert_fails("compare a.mir --old old.json --confirm", 2, "neither can be a saved result");
}
