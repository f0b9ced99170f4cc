//! `gisel-lab subtarget`, and the cache half of `gisel-lab demo`, as a user runs them.

use serde_json::{Value, json};

use crate::common::{Outcome, lab};

const MODULE: &str = r#"target triple = "aarch64-unknown-linux-gnu"
declare void @elsewhere() cold
define void @a() { ret void }
define void @b() nounwind { ret void }
define void @c() nounwind { ret void }
define void @d() minsize { ret void }
"#;

const COLLIDING: &str = r#"define void @a() "target-cpu"="neoverse-n1" "tune-cpu"="" { ret void }
define void @b() "target-cpu"="" "tune-cpu"="neoverse-n1" { ret void }
"#;

const TRACE: &str = include_str!("../../../gisel-subtarget/data/traces/ctmark-O0-g/sqlite3.trace");

impl Outcome {
    fn json(&self) -> Value {
        assert_eq!(self.status, 0, "{}", self.stderr);
        let json: Value = serde_json::from_str(&self.stdout).unwrap();
        assert_eq!(json["version"], 1);
        json
    }

    /// The value of `key` in each row.
    fn column(&self, key: &str) -> Value {
        self.json()["rows"].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
    }

    #[track_caller]
    fn assert_says(&self, status: i32, phrases: &[&str]) {
        assert_eq!(self.status, status, "{}", self.stderr);
        assert_eq!(self.stdout.is_empty(), status != 0);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no `{phrase}` in: {}", self.stderr);
        }
    }
}

fn as_mir(module: &str) -> String {
    format!("--- |\n  {}\n...\n---\nname: a\n...\n", module.replace('\n', "\n  "))
}

#[test]
fn a_trace_gets_a_row_for_each_policy() {
    let outcome = lab("subtarget s.trace --json", &[("s.trace", TRACE)]);
    assert_eq!(outcome.stderr, "");
    assert_eq!(
        outcome.column("policy"),
        json!(["uncached", "keyed", "two-level", "attr-map", "best", "three-level"])
    );
    assert_eq!(outcome.column("input")[0], "s.trace");
    assert_eq!(outcome.column("modelled")[0], false);
    assert_eq!(outcome.column("last_hits"), json!([0, 0, 10_086, 0, 10_086, 10_086]));
    assert_eq!(outcome.column("key_builds"), json!([0, 10_088, 2, 0, 0, 2]));
    assert_eq!(outcome.column("constructions"), json!([10_088, 2, 2, 2, 2, 2]));
    let lookups = [10_088 * 2690, 10_088 * 27 + 2 * 2690, 10_088 * 67];
    for (row, lookups) in (1..).zip(lookups) {
        assert_eq!(outcome.column("predicted_instructions")[row], lookups + 2 * 2_620_000);
    }
}

#[test]
fn modules_are_modelled_whether_named_or_piped() {
    let mir = as_mir(MODULE);
    for file @ (name, _) in [("m.ll", MODULE), ("m.mir", &mir)] {
        for input in [name, "-"] {
            let outcome =
                lab(&format!("subtarget {input} --policy two-level,attr-map --json"), &[file]);
            assert_eq!(outcome.column("queries"), json!([36, 36]));
            assert_eq!(outcome.column("last_hits"), json!([33, 0]));
            assert_eq!(outcome.column("constructions"), json!([2, 3]));
            assert_eq!(outcome.column("modelled"), json!([true, true]));
        }
    }
    let bare = [("m.mir", "---\nname: a\n...\n---\nname: b\n")];
    let outcome = lab("subtarget m.mir --queries-per-function 4 --policy keyed --json", &bare);
    assert_eq!(outcome.column("queries"), json!([8]));
}

#[test]
fn the_table_labels_and_totals_its_figures_on_any_number_of_threads() {
    let files = [("m.ll", MODULE), ("s.trace", TRACE)];
    let table = lab("subtarget m.ll s.trace --policy keyed,two-level --jobs 1", &files).stdout;
    let squeezed = table.split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        "| m.ll (modelled) | keyed | 36 | 0 | 36 | 2 | 1 | 96,840 | 5,347,840 | +0.00% |",
        "| total | two-level | 10,124 | 10,119 | 5 | 4 | 1 | 286,798 | 10,777,798 | -71.43% |",
        "llvm-22-measured",
    ] {
        assert!(squeezed.contains(expected), "no `{expected}` in:\n{table}");
    }
    assert_eq!(
        table,
        lab("subtarget m.ll s.trace --policy keyed,two-level --jobs 3", &files).stdout
    );
}

#[test]
fn the_cost_table_can_be_replaced() {
    let mine = lab("subtarget --print-costs", &[]).stdout.replace("2690", "1");
    let files = [("m.ll", MODULE), ("mine.txt", &mine)];
    for (table, expected) in
        [("mine.txt", 36 + 5_240_000 + 11_000), ("upstream-fitted", 36 * 1430 + 3_200_000 + 15_600)]
    {
        let outcome = lab(&format!("subtarget m.ll --policy keyed --json --costs {table}"), &files);
        assert_eq!(outcome.column("predicted_instructions"), json!([expected]));
    }
}

#[test]
fn a_cheaper_construction_is_priced() {
    let files = [("m.ll", MODULE)];
    let ask = |flags| lab(&format!("subtarget m.ll --policy keyed --cheaper {flags}"), &files);
    assert_eq!(ask("construction=50% --json").column("predicted_saving"), json!([2_620_000]));
    // Two constructors of 2,470,000 each lose 28% and half of 64%.
    let parts = ask("legalizer=100,lowering=50 --json");
    assert_eq!(parts.column("predicted_saving"), json!([2_964_000]));
    assert_eq!(parts.column("predicted_instructions"), json!([5_347_840]));
    let table = ask("construction=50").stdout;
    assert!(table.contains("2,620,000 |") && table.contains("-48.99% |"), "{table}");
}

#[test]
fn a_collision_is_reproduced_with_a_warning_unless_the_key_is_exact() {
    let files = [("c.ll", COLLIDING)];
    let with_llvms = lab("subtarget c.ll --policy keyed --json", &files);
    with_llvms.assert_says(0, &["warning: LLVM's subtarget key collides", "c.ll:2:13"]);
    assert_eq!(with_llvms.column("constructions"), json!([1]));
    let with_exact = lab("subtarget c.ll --policy keyed --json --key exact", &files);
    assert_eq!((with_exact.column("constructions"), &*with_exact.stderr), (json!([2]), ""));
}

#[test]
fn what_is_doubtful_gets_a_warning() {
    let edited = TRACE.replace("el3,", "");
    let files = [("m.ll", MODULE), ("empty.ll", ""), ("s.trace", &edited)];
    for (arguments, phrases) in [
        (
            "m.ll --mcpu z80 --mattr -warp",
            ["'z80' is not a recognized processor", "'-warp' is not"],
        ),
        ("empty.ll s.trace", ["has other features", "s.trace:10:1"]),
        ("s.trace --mcpu a64fx --queries-per-function 2", ["apply only to", "does not apply"]),
    ] {
        lab(&format!("subtarget {arguments}"), &files).assert_says(0, &phrases);
    }
}

#[test]
fn bad_input_exits_with_1_and_bad_usage_with_2() {
    let bad_mir = as_mir(&MODULE.replace("minsize", "maxsize"));
    let files = [
        ("m.ll", MODULE),
        ("cut.trace", TRACE.trim_end().trim_end_matches("end")),
        ("bad.mir", &bad_mir),
        ("prose.mir", "Hello\n"),
        ("sme.ll", "define void @f() \"aarch64_pstate_sm_body\" { ret void }"),
        ("x86.ll", "target triple = \"x86_64-linux\""),
    ];
    for (arguments, status, phrase) in [
        ("m.ll cut.trace", 1, "cut short"),
        ("bad.mir", 1, "bad.mir:7:20"),
        ("prose.mir", 1, "such as `name:`"),
        ("sme.ll", 1, "streaming SVE functions require SME"),
        ("x86.ll", 1, "not an AArch64 triple"),
        ("absent.ll", 1, "cannot read absent.ll"),
        ("m.ll --costs m.ll", 1, "expected `subtarget-costs 3`"),
        ("m.ll --queries-per-function 4000000000", 1, "over the limit"),
        ("m.ll --policy lru", 2, "choose from uncached, keyed"),
        ("m.ll --cheaper tables=5", 2, "one of construction, lowering"),
        ("m.ll --cheaper lowering=101", 2, "from 0 to 100"),
        ("m.ll --cheaper lowering=NaN", 2, "from 0 to 100"),
        ("m.ll --cheaper lowering=60,lowering=60", 2, "overlaps"),
        ("m.ll --cheaper lowering=60,construction=60", 2, "overlaps"),
        ("m.ll --sets 3", 2, "--synth"),
        ("--synth o0 --subtargets 3", 2, "more subtargets than attribute sets"),
        ("--json", 2, "INPUT"),
    ] {
        lab(&format!("subtarget {arguments}"), &files).assert_says(status, &[phrase]);
    }
}

#[test]
fn a_stream_takes_its_knobs_from_flags() {
    let knobs = "--units 3 --functions 10 --queries-per-function 2 --sets 5 --subtargets 4";
    let outcome = lab(&format!("subtarget --synth o3 {knobs} --json"), &[]);
    assert_eq!(outcome.column("constructions"), json!([60, 12, 12, 15, 12, 12]));
}

#[test]
fn the_demo_sets_prediction_beside_publication() {
    let text = lab("demo", &[]).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        "| 7zip | 97,392 | 95.6% | -0.19% | -0.10% |",
        "| all ten of CTMark | | | | | -0.17% |",
        "The published figure is not reproduced",
        "| 7zip | 207 | 599 | +0.62% | +0.42% | +0.43% |",
    ] {
        assert!(text.contains(expected), "no `{expected}` in:\n{text}");
    }
    assert_eq!(lab("demo --json", &[]).json()["cache"]["rows"][0]["attr_map_constructions"], 599);
}
