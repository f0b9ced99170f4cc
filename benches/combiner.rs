//! Strategies while they count, and MIR text, over synthetic streams. Times are for each input instruction.

use std::hint::black_box;
use std::time::Duration;

use criterion::Criterion;
use gisel_benches::Sweep;
use gisel_lab::combiner::{Counters, Pass, Stage};
use gisel_lab::experiment::Setup;
use gisel_lab::experiment::stream_for;
use gisel_lab::mir::{Function, PrintOptions};
use gisel_lab::{FunctionEntry, MirFile, Registry, TargetOptions};

fn main() {
    let mut criterion = gisel_benches::criterion();
    let registry = Registry::builtin();
    for pass in &registry.passes {
        strategies(&mut criterion, &registry, pass.stage);
    }
    text(&mut criterion);
    criterion.final_summary();
}

/// The stream like real code, and then a sweep of sizes, in which time should stay level.
fn cases(stage: Stage) -> Vec<(String, String)> {
    let mut stream = stream_for(stage, 0);
    let mut cases = vec![("profile".to_owned(), stream.module(0..200))];
    // An idiom may make rules loop, and one loop would leave out a whole case.
    stream.idiom_percent = 0;
    for (shape, single_block, size) in [
        ("blocks", false, 100),
        ("blocks", false, 10_000),
        ("blocks", false, 100_000),
        ("one-block", true, 10_000),
        ("one-block", true, 100_000),
    ] {
        (stream.size, stream.single_block) = (Some(size), single_block);
        cases.push((format!("{shape}-{size}"), stream.module(0..(20_000 / size).max(1) as u64)));
    }
    cases
}

fn strategies(criterion: &mut Criterion, registry: &Registry, stage: Stage) {
    let with_strategy = |strategy: &'static str| {
        let mut setup = Setup::new(&strategy.parse().unwrap(), registry, &[stage]).unwrap();
        setup.avoid_loops();
        (strategy, setup.pass(stage).clone())
    };
    let passes: Vec<_> = registry.strategies().map(with_strategy).collect();
    let mut options = TargetOptions::default();
    options.optimizes = stage != Stage::Unoptimized;

    let mut sweep = Sweep::new(criterion, &format!("strategy-{}", stage.key()), "instruction");
    for (case, text) in cases(stage) {
        let file = MirFile::read(&text, &options).unwrap();
        let run = |pass: &Pass, (entry, function): &(&FunctionEntry, Function)| {
            let counters = Some(&mut Counters::default());
            file.with_context(entry, |context| pass.run(&mut function.clone(), context, counters))
        };
        let mut functions: Vec<_> =
            file.functions().iter().map(|entry| (entry, file.parse(entry).unwrap())).collect();
        functions.retain(|function| passes.iter().all(|(_, pass)| run(pass, function).is_ok()));
        let insts = functions.iter().map(|(_, function)| function.inst_count() as u64).sum();
        assert!(insts > 0, "every function of {case} loops");
        for (strategy, pass) in &passes {
            let once =
                || functions.iter().map(|function| run(pass, function).unwrap()).sum::<Duration>();
            sweep.time_custom(&case, strategy, insts, |repeats| (0..repeats).map(|_| once()).sum());
        }
    }
    sweep.finish("fixed-point");
}

fn text(criterion: &mut Criterion) {
    let mut sweep = Sweep::new(criterion, "text", "instruction");
    for (case, text) in cases(Stage::Unoptimized) {
        let file = MirFile::read(&text, &TargetOptions::default()).unwrap();
        let parse = || file.functions().iter().map(|entry| file.parse(entry).unwrap());
        let functions: Vec<_> = parse().collect();
        let insts = functions.iter().map(|function| function.inst_count() as u64).sum();
        sweep.time(&case, "copy", insts, || drop(black_box(text.clone())));
        sweep.time(&case, "parse-and-verify", insts, || {
            parse().for_each(|function| drop(black_box(function)))
        });
        sweep.time(&case, "print", insts, || {
            let mut out = String::with_capacity(2 * text.len());
            functions.iter().for_each(|function| function.print(&mut out, PrintOptions::default()));
            black_box(out);
        });
    }
    sweep.finish("copy");
}
