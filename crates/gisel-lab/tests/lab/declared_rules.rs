//! What follows from a rule's declaration: inputs that reach it, and the count of its attempts.

use std::collections::BTreeSet;

use gisel_lab::combiner::pattern::{Apply, Condition};
use gisel_lab::combiner::prelude::*;
use gisel_lab::combiner::{Counters, Level, Pass, Requeue, RuleSet, Stage, Step, Strategy};
use gisel_lab::synth::functions::{FunctionStream, Idioms, Profile};
use gisel_lab::{MirFile, Registry, TargetOptions, properties};

fn pass_of(rules: impl IntoIterator<Item = Rule>) -> Pass {
    let strategy = Strategy::new(1, Level::SinglePass, true);
    Pass::new("mine", Stage::PreLegalizer, RuleSet::new(rules), strategy)
}

/// The work of `pass` on `module`, whose functions it must leave valid.
fn work(pass: &Pass, module: &str, watchers: &mut [&mut dyn Requeue]) -> Counters {
    let (file, mut counters) =
        (MirFile::read(module, &TargetOptions::default()).unwrap(), Counters::default());
    for entry in file.functions() {
        let mut function = file.parse(entry).unwrap();
        file.with_context(entry, |it| {
            pass.run_watched(&mut function, it, Some(&mut counters), watchers)
        })
        .unwrap();
        function.verify().unwrap();
    }
    counters
}

/// Whether `rule` fires, alone, on the idiom that follows from its patterns.
fn fires_on_its_idiom(rule: &Rule) -> bool {
    let mut stream = FunctionStream::new(Profile::O2, 0);
    (stream.idioms, stream.idiom_percent, stream.size) = (Idioms::reaching([rule]), 100, Some(100));
    let pass = pass_of([rule.clone()]);
    (0..60).any(|number| work(&pass, &stream.module(number..number + 1), &mut []).combines() > 0)
}

fn built_in_rules() -> Vec<Rule> {
    let (passes, mut seen) = (Registry::builtin().passes.clone(), BTreeSet::new());
    let rules = passes.iter().flat_map(|pass| pass.rules.rules());
    rules.filter(|rule| seen.insert(rule.name())).cloned().collect()
}

/// `rule` as a target would run it that says yes to every hook, if it asks any.
fn with_a_willing_target(rule: &Rule) -> Option<Rule> {
    let willing = rule.clone().edited(|declaration| {
        for clause in &mut declaration.clauses {
            clause.guards.retain(|guard| !matches!(guard.condition, Condition::Target(..)));
        }
    });
    (willing.declaration() != rule.declaration()).then_some(willing)
}

#[test]
fn each_rule_without_a_function_fires_on_the_idiom_of_its_pattern() {
    let is_pure = |rule: &Rule| {
        let mut clauses = rule.declaration().unwrap().clauses.iter();
        clauses.all(|clause| matches!(clause.apply, Apply::Replace(..)))
    };
    let rules =
        built_in_rules().into_iter().filter(|it| is_pure(it) && !Idioms::reaching([it]).is_empty());
    let rules = Vec::from_iter(rules.filter(|rule| with_a_willing_target(rule).is_none()));
    let unreached = Vec::from_iter(rules.iter().filter(|rule| !fires_on_its_idiom(rule)));
    assert!(rules.len() > 50 && unreached.is_empty(), "of {}: {unreached:?}", rules.len());
}

#[test]
fn a_rule_that_asks_a_hook_fires_only_for_a_willing_target() {
    let rules = Vec::from_iter(
        built_in_rules().into_iter().filter_map(|it| Some((with_a_willing_target(&it)?, it))),
    );
    assert_eq!(rules.len(), 10);
    for (willing, rule) in rules.iter().filter(|(_, rule)| !Idioms::reaching([rule]).is_empty()) {
        assert!(fires_on_its_idiom(willing) && !fires_on_its_idiom(rule), "{rule:?}");
    }
}

#[test]
fn refinement_reaches_a_declared_rule_that_no_built_in_idiom_does() {
    let right = rule!(mine: Xor(Or(x, y), And(x, y)) => cpp Xor(x, y));
    properties::refinement(&pass_of([right])).unwrap();
    let wrong = rule!(mine: Xor(Or(x, y), And(x, y)) => cpp Or(x, y));
    let complaint = properties::refinement(&pass_of([wrong])).unwrap_err().to_string();
    assert!(complaint.contains("mine is unsound"), "{complaint}");
}

/// While reads are logged, every rule is tried.
struct Reader;

impl Requeue for Reader {
    fn wants_reads(&self) -> bool {
        true
    }

    fn edited(&mut self, _: &mut Step<'_, '_>) {}
}

#[test]
fn each_attempt_is_counted_where_it_stops_whether_or_not_it_is_made() {
    let function = "name: f
body: |
  bb.0:
    %a:_(s32) = COPY $w0
    %b:_(s32) = COPY $w1
    %no_sub:_(s32) = G_ADD %a, %b
    %sub:_(s32) = G_SUB %b, %a
    %other_term:_(s32) = G_ADD %no_sub, %sub
    %declined:_(s32) = G_ADD %a, %sub
    $w0 = COPY %other_term
    $w1 = COPY %declined
";
    fn declines(_: &View, _: Inst) -> Option<Rewrite> {
        None
    }
    let pass = pass_of([rule!(declines: Add(a, Sub(_, a)) => fn)]);
    let counters = work(&pass, function, &mut []);
    let progress = counters.progress[0];
    assert_eq!((counters.attempts[0], progress.past_inputs, progress.past_pattern), (3, 2, 1));
    assert_eq!(counters, work(&pass, function, &mut [&mut Reader]));
}

#[test]
fn a_loop_is_stopped_once_its_state_repeats() {
    let pass = pass_of([
        rule!(to_or: Add(x, y) => cpp Or(x, y)),
        rule!(to_add: Or(x, y) => cpp Add(x, y)),
    ]);
    let text = "name: f\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $w0\n    %1:_(s32) = G_ADD %0, %0\n    $w0 = COPY %1\n";
    let (file, mut counters) =
        (MirFile::read(text, &TargetOptions::default()).unwrap(), Counters::default());
    let (entry, counted) = (&file.functions()[0], Some(&mut counters));
    let cycle = file
        .with_context(entry, |it| pass.run(&mut file.parse(entry).unwrap(), it, counted))
        .unwrap_err();
    assert!(cycle.cycle.iter().map(|(_, name)| *name).eq(["to_or", "to_add"]), "{cycle}");
    assert!(counters.combines() < 100, "{}", counters.combines());
}
