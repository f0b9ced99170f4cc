//! `lean` gives LLVM's output, and a wrong need is found out. `cases.rs` runs it too.

use std::cell::Cell;

use gisel_experiment::LlvmRun;
use gisel_lab::combiner::prelude::*;
use gisel_lab::combiner::{Counters, Need, Pass, Screening, Stage, Value};
use gisel_lab::experiment::stream_for;
use gisel_lab::properties::same_output;
use gisel_lab::{MirFile, Registry, TargetOptions};

const FUNCTION: &str = "\
name: f
body: |
  bb.0:
    %0:_(s32) = COPY $w0
    %1:_(s32) = G_CONSTANT i32 4
    %2:_(s32) = G_CONSTANT i32 5
    %3:_(s32) = G_SMAX %0, %1
    %4:_(s32) = G_SMAX %3, %2
    %5:_(s32) = G_SMAX %4, %3
    $w0 = COPY %5
";

/// The work of the `-O0` pass on [`FUNCTION`] under `lean`, with a last rule on `G_SMAX`.
fn work(needs: Option<&'static [&'static [Need]]>) -> Counters {
    let mut passes = Registry::builtin().passes.clone().into_iter();
    let mut pass = passes.find(|pass| pass.stage == Stage::Unoptimized).unwrap();
    let mut rule = Rule::new("mine", &[Opcode::Smax], |_, _| None);
    if let Some(needs) = needs {
        rule = rule.needs(needs);
    }
    pass.rules.push(rule);
    pass.screening = Screening::Needs;

    let file = MirFile::read(FUNCTION, &TargetOptions::default()).unwrap();
    let (entry, mut counters) = (&file.functions()[0], Counters::default());
    let mut function = file.parse(entry).unwrap();
    file.with_context(entry, |context| pass.run(&mut function, context, Some(&mut counters)))
        .unwrap();
    counters
}

#[test]
fn the_output_is_llvms() {
    same_output(&Registry::builtin(), "llvm", "lean").unwrap();
}

#[test]
fn a_wrong_need_is_caught_and_changes_nothing_without_lean() {
    let mul_to_add = Rule::new("mine", &[Opcode::Mul], |view, mul| {
        let [product, x, y] = view.regs(mul);
        replace_root(move |r| r.build(Opcode::Add, product, [x, y]))
    });
    let with = |rule| Registry::builtin().with_rule(rule, &[Stage::PreLegalizer]);
    let too_strong = with(mul_to_add.needs(&[&[Need::Const(1, Value::One)]]));
    let report = same_output(&too_strong, "mine", "mine,lean").unwrap_err().to_string();
    assert!(report.lines().any(|line| line.starts_with('+') && line.contains("G_MUL")), "{report}");
}

#[test]
fn a_rule_without_needs_is_always_tried_and_keeps_the_worklist_whole() {
    let work = work(None);
    assert_eq!((work.rule_attempts(), work.visits, work.screened_out), (3, 3, 4));
}

#[test]
fn every_test_is_counted() {
    let work = work(Some(&[&[Need::Const(1, Value::PowerOfTwo)]]));
    assert_eq!((work.rule_attempts(), work.visits, work.screened_out), (1, 1, 2));
    // To fill: 7 opcodes and 2 copies' registers. Then 3 opcodes, 3 definitions and 2 values.
    assert_eq!(work.screen_tests, 17);
}

#[test]
fn a_rule_is_tried_where_all_the_needs_of_some_list_hold() {
    use Need::{Const, Def, OneUse, Root, SharedUse};
    use Value::{Int, PowerOfTwo, Zero};
    let attempts = |needs| work(Some(needs)).rule_attempts();
    assert_eq!(attempts(&[&[Const(1, Int), Const(1, PowerOfTwo)]]), 1);
    assert_eq!(attempts(&[&[Const(1, Int), Const(1, Zero)]]), 0);
    assert_eq!(attempts(&[&[Const(1, PowerOfTwo)], &[Def(1, &[Opcode::Smax])]]), 2);
    assert_eq!(attempts(&[&[Def(0, &[Opcode::Copy]), OneUse(0)]]), 1);
    assert_eq!(attempts(&[&[Root(&[Opcode::Smin])], &[Root(&[Opcode::Smax]), SharedUse(0)]]), 1);
}

#[test]
fn lists_beyond_the_last_bit_need_nothing() {
    const NEVER: &[Need] = &[Need::Vector];
    assert_eq!(work(Some(&[NEVER; 63])).rule_attempts(), 0);
    assert_eq!(work(Some(&[NEVER; 64])).rule_attempts(), 3);
}

/// The lab's counts for each function of `mir`, or `None` where LLVM would crash or loop.
fn counts(pass: &Pass, mir: &str, target: &TargetOptions) -> Vec<(String, Option<Counters>)> {
    let file = MirFile::read(mir, target).unwrap();
    let count = |entry| {
        let (mut function, mut counters) = (file.parse(entry).unwrap(), Counters::default());
        let crash = Cell::new(None);
        let ending = file.with_context(entry, |context| {
            pass.run(&mut function, context.noting_crashes(&crash), Some(&mut counters))
        });
        (entry.name().into(), (ending.is_ok() && crash.get().is_none()).then_some(counters))
    };
    file.functions().iter().map(count).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn screened_llvm_counts_as_the_lab_does_and_keeps_its_output() {
    use Screening::{Needs, SkipTable, SkipWorklist};
    for stock in &Registry::builtin().passes {
        let target = TargetOptions::default().optimizing(stock.stage != Stage::Unoptimized);
        let mut stream = stream_for(stock.stage, 77);
        (stream.size, stream.idiom_percent) = (Some(30), 80);
        for (strategy, screenings) in
            [("llvm", &[SkipTable, SkipWorklist, Needs][..]), ("0:dce:1", &[Needs])]
        {
            let mut pass = stock.clone();
            pass.strategy = pass.strategy.with(strategy).unwrap();
            let mut mir = stream.module(0..100);
            for (name, _) in counts(&pass, &mir, &target).iter().filter(|it| it.1.is_none()) {
                let line = format!("name: {name}\n");
                mir = mir.replace(&line, &format!("{line}failedISel: true\n"));
            }
            // The module's header names a scratch file.
            let functions =
                |run: &LlvmRun| run.output.text().split_once("\nname:").unwrap().1.to_owned();
            let expected = functions(&LlvmRun::new(&pass, &mir, &target).unwrap());
            for &screening in screenings {
                pass.screening = screening;
                let llvms = LlvmRun::new(&pass, &mir, &target).unwrap();
                let place = format!("{} under {strategy} and {screening:?}", pass.stage.key());
                assert!(functions(&llvms) == expected, "the output of {place} differs");
                let work =
                    |it: &Counters| (it.rounds, it.visits, it.combines(), it.attempts.clone());
                for (name, ours) in counts(&pass, &mir, &target) {
                    let ours = ours.as_ref().filter(|it| it.rounds > 0).map(work);
                    assert_eq!(llvms.counters(&name).map(work), ours, "{name} in {place}");
                }
            }
        }
    }
}
