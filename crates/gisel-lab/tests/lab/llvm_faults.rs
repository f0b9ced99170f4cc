//! The faults of LLVM 22, and their switches.
//!
//! `faults/NAME.mir` and `faults/NAME.MORE.mir` belong to `fix-NAME`. In each, `f` shows the fault.
//! Where the fix is a condition, the rule meets it in `sound`.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::common::{lab, lab_in};

struct Case {
    switch: String,
    flags: String,
    text: String,
}

fn cases() -> impl Iterator<Item = Case> {
    fs::read_dir("tests/faults").unwrap().map(|entry| {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let flags = text.lines().next().unwrap().strip_prefix("# RUN: ").unwrap().to_owned();
        Case { switch: format!("fix-{}", path.file_prefix().unwrap().display()), flags, text }
    })
}

impl Case {
    fn check(&self, strategy: &str) -> (i32, Value) {
        let arguments = format!("check --no-solver --json {} --strategy {strategy}", self.flags);
        let outcome = lab(&arguments, &[("in.mir", &self.text)]);
        (outcome.status, serde_json::from_str(&outcome.stdout).expect(&outcome.stderr))
    }
}

#[test]
fn each_switch_has_an_input_and_a_row_in_the_docs() {
    let switches: BTreeSet<_> = {
        let passes = gisel_lab::Registry::builtin().passes.clone();
        let rules = passes.iter().flat_map(|pass| pass.rules.iter());
        rules.flat_map(|(_, rule)| rule.fixes()).map(|fix| fix.switch().to_owned()).collect()
    };
    assert_eq!(cases().map(|case| case.switch).collect::<BTreeSet<_>>(), switches);
    let page = fs::read_to_string("../../docs/llvm-faults.md").unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    assert_eq!(rows.map(String::from).collect::<BTreeSet<_>>(), switches);
}

#[test]
fn each_switch_removes_its_fault_and_keeps_the_rule() {
    for case in cases() {
        let (switch, (status, faulty)) = (&case.switch, case.check("llvm"));
        let faults = faulty["faults"].as_array().unwrap();
        assert!(
            status == 3 && faults.iter().all(|it| it["function"] == "f"),
            "{switch}: {faulty:#}"
        );

        let (status, fixed) = case.check(switch);
        // That rule needs `arcp`, which leaves the result open.
        let unchecked = u64::from(switch == "fix-reused-reciprocal");
        assert!(status == 0 && fixed["not_checked"] == unchecked, "{switch}: {fixed:#}");
        let still_fires = fixed["rules"].get(faults[0]["rule"].as_str().unwrap()).is_some();
        // That rule has no sound rewrite.
        assert_eq!(still_fires, switch != "fix-undef-shuffle", "{switch}: {fixed:#}");
    }
}

#[test]
#[ignore = "needs llc-22, not-22 and FileCheck-22"]
fn llc_makes_the_wrong_output_of_each_reduced_test() {
    let directory = tempfile::tempdir().unwrap();
    let disabled = "-aarch64prelegalizercombiner-disable-rule=narrow_binop_and-narrow_binop_xor";
    for Case { switch, flags, text } in cases() {
        fs::write(directory.path().join("in.mir"), text).unwrap();
        let arguments = format!("check --no-solver {flags} {disabled} in.mir --reduce test.mir");
        assert_eq!(lab_in(directory.path(), &arguments, Stdio::null()).status, 3);
        let test = fs::read_to_string(directory.path().join("test.mir")).unwrap();
        let mut line = test.lines().next().unwrap().replace("# RUN:", "").replace("%s", "test.mir");
        for tool in ["llc", "not", "FileCheck"] {
            line = line.replace(&format!(" {tool} "), &format!(" {tool}-22 "));
        }
        let mut shell = Command::new("bash");
        let output =
            shell.args(["-o", "pipefail", "-c", &line]).current_dir(&directory).output().unwrap();
        assert!(
            output.status.success(),
            "{switch}: {}\n{test}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}
