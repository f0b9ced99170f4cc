//! Runs `gisel-lab combine` on each file in `cases/`, with the flags of its `# RUN:` line, and
//! compares bodies and counts with what `cargo xtask record` got from LLVM. `lean` must print the same.
//!
//! A function's name says what it is for. In `RULE` or `RULE.variant`, LLVM must fire that rule. In
//! `RULE.miss` or `RULE.miss_why`, it must try the rule and not fire it. Other names promise nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use gisel_aarch64::PASSES;
use gisel_lab::combiner::pattern::Condition;
use gisel_lab::combiner::{Pass, Rule, RuleId};
use gisel_llvm::{Counts, RecordedFunction, Recording, Report, agreement, run_line_flags};
use libtest_mimic::{Arguments, Trial};
use walkdir::WalkDir;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let paths =
        WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let inputs: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|e| e == "mir")).collect();
    let trial = |name: String, test: Box<dyn FnOnce() -> Result<()> + Send>| {
        Trial::test(name, || test().map_err(|error| format!("{error:#}").into()))
    };
    let mut trials = Vec::new();
    for input in inputs.clone() {
        let name = input.strip_prefix(&root).unwrap().display().to_string();
        trials.push(trial(name, Box::new(move || check(&input))));
    }
    trials
        .push(trial("every_rule_has_both_cases".into(), Box::new(move || check_coverage(&inputs))));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn recording(input: &Path) -> Result<Recording> {
    fs::read_to_string(input.with_extension("expected"))
        .context("run `cargo xtask record`")?
        .parse()
}

fn check(input: &Path) -> Result<()> {
    let (text, expected) = (fs::read_to_string(input)?, recording(input)?);
    let scratch = tempfile::tempdir()?;
    let [report, trace] = ["report", "trace"].map(|name| scratch.path().join(name));
    let flags = run_line_flags(&text).context("no `# RUN:` line")?;
    let lab = || {
        let mut lab = Command::new(env!("CARGO_BIN_EXE_gisel-lab"));
        lab.arg("combine").args(&flags).arg(input);
        lab
    };
    let output = lab()
        .arg("-verify-machineinstrs")
        .arg("--report")
        .arg(&report)
        .arg("--trace")
        .arg(&trace)
        .output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lean = lab().args(["--strategy", "lean"]).output()?;
    ensure!(lean.stdout == output.stdout, "`--strategy lean` gives other output");

    let bodies = agreement(&expected.to_string(), &String::from_utf8(output.stdout)?);
    let differences: Vec<_> = bodies.differences.iter().map(ToString::to_string).collect();
    ensure!(bodies.is_complete(), "{}", differences.join("\n"));

    let (report, trace) =
        (Report::parse(&fs::read_to_string(report)?)?, fs::read_to_string(trace)?);
    let passes = PASSES.map(|pass| pass.build());
    let mut attempts = BTreeMap::<_, u64>::new();
    for function in &expected.functions {
        for (pass, counts) in &function.counts {
            let visits = visits(&trace, pass.short_name(), &function.name);
            let lab_pass =
                passes.iter().find(|each| each.stage.key() == pass.short_name()).unwrap();
            check_counts(&visits, counts)
                .and_then(|()| check_purpose(lab_pass, function, &visits))
                .with_context(|| function.name.clone())?;
            *attempts.entry(*pass).or_default() += counts.rule_attempts;
        }
    }
    for (pass, expected) in attempts {
        let actual = report.pass(pass).counts.rule_attempts;
        ensure!(actual == expected, "{actual} rule attempts, where LLVM makes {expected}");
    }
    Ok(())
}

/// A line of a trace: round, opcode, and the id of the rule that applied or `-`.
type Visit<'a> = [&'a str; 3];

fn visits<'a>(trace: &'a str, pass: &str, function: &str) -> Vec<Visit<'a>> {
    let heading = format!("# {pass} {function}");
    let lines = trace.lines().skip_while(|line| *line != heading).skip(1);
    lines
        .map_while(|line| {
            line.split(' ').collect::<Vec<_>>().try_into().ok().filter(|_| !line.starts_with('#'))
        })
        .collect()
}

fn check_counts(visits: &[Visit<'_>], expected: &Counts) -> Result<()> {
    let mut rules = BTreeMap::new();
    for [_, opcode, id] in visits.iter().filter(|[.., id]| *id != "-") {
        *rules.entry(format!("{id} {opcode}")).or_default() += 1;
    }
    ensure!(rules == expected.rules, "fired {rules:?}, where LLVM fires {:?}", expected.rules);
    let count = visits.len() as u64;
    ensure!(count == expected.visits, "{count} visits, where LLVM makes {}", expected.visits);
    Ok(())
}

/// The rule that a function is named after, and whether it is to fire.
fn purpose<'a>(pass: &'a Pass, function: &RecordedFunction) -> Option<(RuleId, &'a Rule, bool)> {
    let (name, variant) = function.name.split_once('.').unwrap_or((&function.name, ""));
    let (id, rule) = pass.rules.iter().find(|(_, rule)| rule.name() == name)?;
    Some((id, rule, !variant.starts_with("miss")))
}

/// The visits have been found equal to LLVM's, so this judges the case and not the lab.
fn check_purpose(pass: &Pass, function: &RecordedFunction, visits: &[Visit<'_>]) -> Result<()> {
    let Some((id, rule, should_fire)) = purpose(pass, function) else { return Ok(()) };
    let mut on_roots = visits
        .iter()
        .filter(|[_, opcode, _]| rule.roots().any(|root| root.name() == *opcode))
        .peekable();
    ensure!(on_roots.peek().is_some(), "no instruction that the rule looks at is visited");
    // The oracle gives all hand-written combines one id, so a miss of one may be a hit of another.
    let is_ambiguous = matches!(id, RuleId::HandWritten(_)) && !should_fire;
    let fires = on_roots.any(|[.., fired]| *fired == id.to_string());
    ensure!(
        fires == should_fire || is_ambiguous,
        "the name promises otherwise, but the rule fires: {fires}"
    );
    Ok(())
}

/// AArch64 says no to every hook, so LLVM has no case in which such a rule fires.
fn asks_a_hook(rule: &Rule) -> bool {
    let mut guards =
        rule.declaration().into_iter().flat_map(|it| &it.clauses).flat_map(|it| &it.guards);
    guards.any(|guard| matches!(guard.condition, Condition::Target(..)))
}

fn check_coverage(inputs: &[PathBuf]) -> Result<()> {
    let passes = PASSES.map(|pass| pass.build());
    let rules =
        passes.iter().flat_map(|pass| pass.rules.iter()).filter(|(_, rule)| !asks_a_hook(rule));
    let mut missing: BTreeSet<_> =
        rules.flat_map(|(_, rule)| [(rule.name(), true), (rule.name(), false)]).collect();
    for input in inputs {
        for function in recording(input)?.functions {
            let has_run = |pass: &&Pass| {
                function.counts.iter().any(|(ran, _)| ran.short_name() == pass.stage.key())
            };
            for (_, rule, fires) in
                passes.iter().filter(has_run).filter_map(|pass| purpose(pass, &function))
            {
                missing.remove(&(rule.name(), fires));
            }
        }
    }
    let names: Vec<_> = missing
        .iter()
        .map(|(name, fires)| format!("{name}{}", if *fires { "" } else { ".miss" }))
        .collect();
    ensure!(names.is_empty(), "these cases are missing: {}", names.join(" "));
    Ok(())
}
