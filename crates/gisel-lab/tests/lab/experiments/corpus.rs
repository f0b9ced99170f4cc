//! `compare` on a corpus.

use gisel_experiment::corpus::{Failure, Manifest, SourceFile};
use gisel_lab::combiner::Stage;
use serde_json::json;

use super::{COPIES, Desk, TIMES_EIGHT, assert_says, column};

const TRACE: &str = include_str!("../../../../gisel-subtarget/data/traces/mixed-targets.trace");
const COMPILE_INSTRUCTIONS: u64 = 50_000_000;

/// One program of one file, at `-O0` and `-O2`.
fn desk() -> Desk {
    let fell_back = TIMES_EIGHT.replace("name: times_eight", "name: odd\nfailedISel: true");
    let legalized = COPIES.replace("body:", "legalized: true\nbody:") + &fell_back;
    let desk = Desk::with(&[
        ("c/o0.mir", TIMES_EIGHT),
        ("c/pre.mir", COPIES),
        ("c/post.mir", &legalized),
        ("c/o0.trace", TRACE),
    ]);
    let mut unoptimized = SourceFile::new("main.c", 0);
    unoptimized.set_mir(Stage::Unoptimized, "o0.mir".into());
    unoptimized.trace = Some("o0.trace".into());
    unoptimized.compile_instructions = Some(COMPILE_INSTRUCTIONS);
    let mut optimized = SourceFile::new("main.c", 2);
    optimized.set_mir(Stage::PreLegalizer, "pre.mir".into());
    optimized.set_mir(Stage::PostLegalizer, "post.mir".into());
    optimized.llc_flags = vec!["-global-isel".into(), "-relocation-model=pic".into()];
    optimized.fallbacks.push("odd".into());

    let mut manifest = Manifest::default();
    let program = manifest.program_mut("tiny");
    program.files = vec![optimized, unoptimized];
    program.failures.push(Failure::new("x86.c", 2, "unknown register"));
    manifest.write(&desk.path("c")).unwrap();
    desk
}

#[test]
fn each_level_has_its_rows_and_its_mean() {
    let desk = desk();
    let json = desk.json("compare c --new disable=copy_prop");
    assert_eq!(column(&json, "/level"), json!([0, 2]));
    // Both passes of -O2 change the one function.
    assert_eq!(column(&json, "/functions_changed"), json!([0, 1]));
    assert_eq!(column(&json, "/new/live_instrs_out"), json!([4, 6]));
    let text = desk.text("compare c --new disable=copy_prop");
    assert_says(&text, "On tiny at -O2, disable=copy_prop changes");
    assert_eq!(json["geometric_mean_by_level"].as_object().map(|it| it.len()), Some(2));
    assert_says(&text, "Left out: 1 file that did not compile; 1 function that fell back");
}

#[test]
fn llc_flags_select_levels_and_passes() {
    let desk = desk();
    let first_passes =
        |flags| column(&desk.json(&format!("compare c {flags}")), "/new/passes/0/pass");
    assert_eq!(first_passes("-O0"), json!(["o0"]));
    assert_eq!(first_passes("-O2"), json!(["pre"]));
    assert_eq!(first_passes("-run-pass=aarch64-postlegalizer-combiner"), json!(["post"]));
    desk.assert_fails("compare c -O3", 1, "no file at -O3: it was imported at -O0 and -O2");
    desk.assert_fails("compare .", 1, "is a corpus");
}

#[test]
fn a_part_of_a_corpus_runs_the_passes_that_were_recorded_for_it() {
    let desk = desk();
    let whole = desk.json("compare c -O2 --new disable=copy_prop");
    let manifest = desk.read("c/corpus.json");
    desk.write("c/corpus.json", &manifest.replace(": \"p", ": \"tiny/p"));
    for file in ["pre.mir", "post.mir"] {
        desk.write(&format!("c/tiny/{file}"), &desk.read(&format!("c/{file}")));
    }
    assert_eq!(desk.json("compare c/tiny --new disable=copy_prop"), whole);
    let passes = &desk.json("compare c/tiny/post.mir")["rows"][0]["new"]["passes"];
    assert_eq!((&passes[0]["pass"], &passes[1]), (&json!("post"), &json!(null)));
    // The manifest no longer lists this one.
    desk.assert_fails("compare c/post.mir", 2, "is already legalized, so name the pass");
}

#[test]
fn check_and_subtarget_take_a_corpus() {
    let desk = desk();
    let json = desk.json("check c --no-solver");
    let rewrites = ["copy_prop", "mul_to_shl"].map(|rule| &json["rules"][rule]["rewrites"]);
    assert_eq!(json!(rewrites), json!([2, 1]));

    desk.assert_fails("subtarget c", 1, "has no trace of main.c");
    let mut manifest = Manifest::read(&desk.path("c")).unwrap();
    manifest.program_mut("tiny").files.retain(|file| file.level == 0);
    manifest.write(&desk.path("c")).unwrap();
    let [corpus, trace] = ["c", "c/o0.trace"].map(|input| desk.json(&format!("subtarget {input}")));
    assert_eq!(corpus["rows"][0]["input"], "tiny -O0");
    assert_eq!(column(&corpus, "/key_builds"), column(&trace, "/key_builds"));
}

#[test]
fn settings_reach_the_passes_that_they_name() {
    let json = desk().json("compare c -O2 --new 2:dce:0,post=llvm,post.disable=copy_prop");
    let passes = &json["rows"][0]["new"]["passes"];
    let settings = [0, 1].map(|pass| [&passes[pass]["strategy"], &passes[pass]["combines"]]);
    assert_eq!(json!(settings), json!([["2:dce:0", 1], ["1:single:0", 0]]));
}

#[test]
fn only_traced_queries_are_a_share_of_the_whole_compile() {
    let json = desk().json("compare c --new cache=two-level");
    let [traced, modelled] = [0, 1].map(|row| &json["rows"][row]);
    let cost = |side: &str| traced[side]["cache"]["predicted_instructions"].as_f64().unwrap();
    let expected = 100.0 * (cost("new") - cost("old")) / COMPILE_INSTRUCTIONS as f64;
    let share = traced["change"]["whole_compile"]["percent"].as_f64().unwrap();
    assert!(expected < 0.0 && (share - expected).abs() < 1e-9);
    assert_eq!(modelled["change"]["whole_compile"], json!(null));
}

#[test]
fn a_manifest_may_come_from_windows_but_not_from_another_version() {
    let desk = desk();
    let (clean, expected) = (desk.read("c/corpus.json"), desk.json("compare c"));
    desk.write("c/corpus.json", &format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    assert_eq!(desk.json("compare c/corpus.json"), expected);
    for (from, to, message) in [
        ("\"version\": 1", "\"version\": 9", "version 9"),
        ("\"version\": 1", "\"version\" 1", "corpus.json:2:13"),
        ("\"pre\"", "\"mid\"", "unknown field `mid`"),
        ("model=pic", "model=pie", "for main.c: invalid value 'pie'"),
        ("pre.mir", "lost.mir", "lost.mir"),
    ] {
        desk.write("c/corpus.json", &clean.replace(from, to));
        desk.assert_fails("compare c", 1, message);
    }
}
