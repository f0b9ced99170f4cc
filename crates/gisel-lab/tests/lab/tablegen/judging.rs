//! `check FILE.td` and `try`.

use serde_json::{Value, json};

use super::data;
use crate::desk::{Desk, assert_says};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/rules.td");

/// The file of planted faults with the lines of one `sign`.
fn planted(sign: char) -> String {
    let text = std::fs::read_to_string(data("planted.td")).unwrap();
    let kept = text.lines().filter_map(|line| {
        if line.starts_with(['+', '-']) { line.strip_prefix(sign) } else { Some(line) }
    });
    Vec::from_iter(kept).join("\n")
}

fn report(desk: &Desk, line: &str, status: i32) -> Value {
    desk.run(&format!("{line} --json > report.json"), status);
    serde_json::from_str(&std::fs::read_to_string(desk.path("report.json")).unwrap()).unwrap()
}

#[test]
#[ignore = "needs LLVM 22 and z3"]
fn each_planted_fault_is_found_and_its_mended_form_is_not() {
    let faulty = planted('-');
    let desk = Desk::with(&[("faulty.td", &faulty), ("mended.td", &planted('+'))]);
    let text = desk.run("lab check faulty.td --no-solver", 3);
    let expected = Vec::from_iter(faulty.lines().filter_map(|line| {
        Some((line.strip_prefix("def ")?.split(' ').next()?, line.split_once("//! ")?.1))
    }));
    assert!(expected.len() >= 20);
    for (rule, words) in &expected {
        let own =
            text.split("\n\n").find(|it| it.starts_with(&format!("{rule} in pre is"))).unwrap();
        let heading = own.lines().next().unwrap();
        assert!(heading.contains("is unsound") || heading.contains("and loops"), "{own}");
        assert_says(own, words);
    }
    let mended = report(&desk, "lab check mended.td --no-solver", 0);
    let rules = mended["rules"].as_array().unwrap();
    assert_eq!(rules.len(), expected.len());
    assert!(
        rules.iter().all(|it| it["verdict"] == "proved" || it["verdict"] == "tested"),
        "{mended}"
    );
}

#[test]
#[ignore = "needs LLVM 22 and z3"]
fn the_examples_are_judged_and_get_tests_that_llvm_passes_only_with_them() {
    let desk = Desk::with(&[]);
    let report = report(&desk, &format!("lab try {EXAMPLES} synth:o2,functions=3 -o out"), 3);
    let rules = report["rules"].as_array().unwrap();
    assert!(
        rules.iter().map(|it| &it["verdict"]).eq(["unsound", "unsound", "proved", "tested"]),
        "{report}"
    );
    assert_eq!(rules[3]["is_run_by_llvm"], true);
    let written = report["written"].as_array().unwrap();
    assert!(written.iter().map(|it| &it["name"]).eq([
        "pull-request.md",
        "combine-rules.mir",
        "combine-rules.ll",
        "alive2.ll"
    ]));
    assert!(written[1..3].iter().all(|it| it["passes"] == json!([true, false])), "{written:?}");
    assert_says(&written[1]["negative_cases"].to_string(), "sub_of_sub_second_use");
    assert!(report["programs"][0]["combiner_instructions"][1].as_u64() > Some(0), "{report}");
    let opt = gisel_llvm::Tool::Opt.path().unwrap();
    desk.run(&format!("{} -disable-output out/alive2.ll", opt.display()), 0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn near_misses_are_counted_by_kind() {
    let rule = "def r : GICombineRule<(defs root:$d),
      (match (G_CONSTANT $c, 7), (G_UMIN $m, $x, $c), (G_SMULH $d, $m, $y), \"return MRI.hasOneNonDBGUse(${m}.getReg());\"),
      (apply (G_SMULH $d, $y, $m))>;";
    let function = "name: f\nbody: |\n  bb.0:
    %x:_(s32) = COPY $w0\n    %v:_(<2 x s32>) = COPY $d0\n    %c:_(s32) = G_CONSTANT i32 7
    %a:_(s32) = G_UMIN %x, %c\n    %0:_(s32) = G_SMULH %a, %x
    %b:_(s32) = G_UMIN %0, %c\n    %1:_(s32) = G_SMULH %b, %x\n    %2:_(s32) = G_SMULH %b, %1
    %s:_(<2 x s32>) = G_BUILD_VECTOR %c, %c\n    %e:_(<2 x s32>) = G_UMIN %v, %s\n    %3:_(<2 x s32>) = G_SMULH %e, %v
    RET_ReallyLR implicit %2, implicit %3\n";
    let desk = Desk::with(&[("r.td", rule), ("f.mir", function)]);
    let config = desk.path("r.td").display().to_string().parse().unwrap();
    let setup =
        gisel_experiment::Setup::new(&config, &gisel_experiment::Catalog::builtin(), &[]).unwrap();
    let programs = gisel_experiment::Selection::default().programs(&[desk.path("f.mir")]).unwrap();
    let found =
        serde_json::to_value(&gisel_experiment::Sightings::find(&programs, &setup).unwrap()[0])
            .unwrap();
    assert_eq!(
        found["near_misses"],
        json!({"commuted": {"f": 1}, "second_use": {"f": 2}, "splat": {"f": 1}})
    );
}

#[test]
fn a_built_in_rule_is_judged_itself() {
    let desk = Desk::with(&[]);
    assert_says(&desk.run("lab check --no-solver --rule AMinusBPlusCMinusA", 3), "without nuw");
    desk.run("lab check --no-solver --rule AMinusBPlusCMinusA --strategy fix-all", 0);
}
