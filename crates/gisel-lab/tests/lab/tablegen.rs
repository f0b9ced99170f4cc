//! Rules that are written in TableGen, against real LLVM running them.

mod commands;
mod judging;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gisel_experiment::corpus::Manifest;
use gisel_experiment::{Catalog, LlvmRun, Setup};
use gisel_lab::combiner::{Counters, Pass, Stage};
use gisel_lab::mir::PrintOptions;
use gisel_lab::synth::functions::{FunctionStream, Idioms, Profile};
use gisel_lab::{MirFile, TargetOptions};
use gisel_llvm::{agreement, tablegen};

pub fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/tablegen").join(name)
}

fn pass(config: &str, stage: Stage) -> Pass {
    Setup::new(&config.parse().unwrap(), &Catalog::builtin(), &[stage]).unwrap().pass(stage).clone()
}

/// `count` functions that are full of what the rules of `pass` from TableGen match.
fn stream(pass: &Pass, count: u64) -> String {
    let own =
        Idioms::reaching(pass.rules.rules().iter().filter(|it| it.entries().next().is_some()));
    let mut stream = FunctionStream::new(Profile::O2, 16);
    (stream.size, stream.idiom_percent) = (Some(30), 70);
    stream.legalized = pass.stage == Stage::PostLegalizer;
    if !own.is_empty() && !stream.legalized {
        stream.idioms = std::iter::repeat_n(own.clone(), stream.idioms.len() / own.len())
            .chain([stream.idioms])
            .collect();
    }
    stream.module(0..count)
}

/// Holds the lab's run of `ours` on `mir` against LLVM's run of `theirs`, and returns the rules that fired.
fn assert_agreement(ours: &Pass, theirs: &Pass, mir: &str) -> BTreeSet<&'static str> {
    let file = MirFile::read(mir, &TargetOptions::default()).unwrap();
    let (mut runs, mut loops) = (Vec::new(), BTreeSet::new());
    for entry in file.functions() {
        let (mut function, mut counters) = (file.parse(entry).unwrap(), Counters::default());
        let crash = std::cell::Cell::new(None);
        let run = file.with_context(entry, |it| {
            ours.run(&mut function, it.noting_crashes(&crash), Some(&mut counters))
        });
        assert_eq!(
            run.as_ref().err().and_then(|it| it.question.as_ref()),
            None,
            "{}",
            entry.name()
        );
        match run.is_ok() && crash.get().is_none() {
            true => runs.push((function, counters)),
            false => _ = loops.insert(entry.name()),
        }
    }
    assert!(loops.len() * 20 < runs.len(), "{loops:?}");
    let llvm =
        LlvmRun::new(theirs, &gisel_llvm::stub(mir, |it| loops.contains(it)), &file.target())
            .unwrap_or_else(|error| panic!("{error}"));
    let mut printed = String::new();
    runs.iter().for_each(|run| run.0.print(&mut printed, PrintOptions::default()));
    let bodies = agreement(&printed, llvm.output.text());
    assert!(bodies.is_complete(), "{bodies}");
    for (function, counters) in runs.iter().filter(|run| run.0.is_combinable()) {
        let counts =
            |it: &Counters| (it.rounds, it.visits, it.firings.clone(), it.attempts.clone());
        assert_eq!(
            counts(counters),
            counts(llvm.counters(function.name()).unwrap()),
            "{}",
            function.name()
        );
    }
    runs.iter()
        .flat_map(|run| run.1.firings.keys())
        .map(|it| ours.rules.rule(it.rule).name())
        .collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_feature_of_mir_patterns_does_what_it_does_in_llvm() {
    let pass = pass(&data("features.td").display().to_string(), Stage::PreLegalizer);
    let mut fired =
        assert_agreement(&pass, &pass, &std::fs::read_to_string(data("features.mir")).unwrap());
    fired.extend(assert_agreement(&pass, &pass, &stream(&pass, size(400))));
    let own = Vec::from_iter(pass.rules.rules().iter().filter(|it| it.entries().next().is_some()));
    let idle = Vec::from_iter(own.iter().filter(|it| !fired.contains(it.name())));
    assert!(own[0].entries().any(|it| it.listing.is_mended));
    assert!(own.len() >= 20 && idle.is_empty(), "{idle:?}");
}

/// `GISEL_LAB_FUNCTIONS` makes a longer check of it.
fn size(usual: u64) -> u64 {
    std::env::var("GISEL_LAB_FUNCTIONS").map_or(usual, |count| count.parse().unwrap())
}

/// What `stage` reads in the corpus that `GISEL_LAB_CORPUS` names, for a longer check.
fn real_code(stage: Stage) -> impl Iterator<Item = String> {
    std::env::var_os("GISEL_LAB_CORPUS").map(PathBuf::from).into_iter().flat_map(move |corpus| {
        let files = Manifest::read(&corpus).unwrap().programs.into_iter().flat_map(|it| it.files);
        let paths =
            files.filter_map(move |it| Some(corpus.join(it.mir().find(|it| it.0 == stage)?.1)));
        let texts = paths.map(|path| std::fs::read_to_string(path).unwrap());
        texts.filter(|mir| !gisel_llvm::functions(mir).is_empty())
    })
}

/// The rules of the installed `Combine.td`, given as a user's file, replace every generic rule.
/// Those whose C++ is beyond the lab are put back.
#[test]
#[ignore = "needs LLVM 22"]
fn the_rules_of_combine_td_give_the_output_and_counts_of_llc() {
    let combine = tablegen::include_directory().unwrap().join("llvm/Target/GlobalISel/Combine.td");
    let (text, scratch) = (std::fs::read_to_string(combine).unwrap(), tempfile::tempdir().unwrap());
    let (classes, _) = text.split_once(": GIDefMatchData<\"").unwrap();
    let rules = scratch.path().join("rules.td");
    std::fs::write(&rules, &text[classes.rfind('\n').unwrap()..]).unwrap();
    for stage in [Stage::PreLegalizer, Stage::PostLegalizer] {
        let (stock, read) = (pass("llvm", stage), pass(&rules.display().to_string(), stage));
        let mut ours = stock.clone();
        let is_wanted = |name| stock.rules.id_of(name).is_some();
        let runnable = read
            .rules
            .rules()
            .iter()
            .filter(|it| it.entries().next().is_some() && !it.needs_llvm());
        let runnable = Vec::from_iter(runnable.filter(|it| is_wanted(it.name())));
        runnable.iter().for_each(|rule| ours.rules.put((*rule).clone()));
        let mut fired = assert_agreement(&ours, &stock, &stream(&ours, size(400)));
        real_code(stage).for_each(|mir| fired.extend(assert_agreement(&ours, &stock, &mir)));
        let reached = runnable.iter().filter(|it| fired.contains(it.name())).count();
        println!("{}: {reached} of {} rules fired", stage.key(), runnable.len());
        assert!(reached * 2 > runnable.len(), "{reached} of {runnable:?}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_runs_rules_that_are_deleted_moved_and_reordered() {
    let config = "delete=shift_immed_chain+integer_reassoc_combines,move=sub_to_add+mul_to_shl:post,\
                  before=overlapping_and:redundant_and,before=right_identity_zero:reassoc_ptradd";
    for stage in [Stage::PreLegalizer, Stage::PostLegalizer] {
        let pass = pass(config, stage);
        let fired = assert_agreement(&pass, &pass, &stream(&pass, size(200)));
        assert_eq!(fired.contains("sub_to_add"), stage == Stage::PostLegalizer);
        assert!(!fired.contains("APlusBMinusB"));
    }
}
