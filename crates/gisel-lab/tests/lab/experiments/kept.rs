//! What the cache keeps of a run changes no figure.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gisel_combiner::{Rule, Stage};
use gisel_experiment::{Catalog, Selection, Setup, measure};
use gisel_mir::Opcode;
use serde_json::{Value, json};

use super::{COPIES, Desk, LOOPING, TIMES_EIGHT};

const NO_CACHE: [(&str, &str); 1] = [("GISEL_LAB_CACHE", "/dev/null/none")];

impl Desk {
    fn with_stream() -> Self {
        let desk = Self::with(&[]);
        desk.text("synth --profile o2 --functions 6 --seed 3 -o in.mir");
        desk
    }

    /// The result of a run whose cache is on the desk, unless `variables` say otherwise.
    #[track_caller]
    fn cached(&self, arguments: &str, variables: &[(&str, &str)]) -> Value {
        let mut lab = Command::new(env!("CARGO_BIN_EXE_gisel-lab"));
        lab.args(arguments.split(' ')).arg("--json").current_dir(self.path(""));
        let output =
            lab.env("GISEL_LAB_CACHE", "cache").envs(variables.iter().copied()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    fn entries(&self, topic: &str) -> Vec<PathBuf> {
        let entries = self.path("cache").join(topic).read_dir().into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }
}

#[test]
fn figures_are_those_of_a_run_without_a_cache() {
    let desk = Desk::with_stream();
    desk.write("loop.mir", &[LOOPING, COPIES].concat());
    for arguments in [
        "compare in.mir --new disable=copy_prop,cache=two-level",
        "compare in.mir --new delete=copy_prop",
        "compare in.mir --new lean",
        "compare in.mir --new fix-all -mcpu=apple-m1",
        "compare in.mir -O0 --new fixed-point",
        "compare in.mir -run-pass=aarch64-prelegalizer-combiner,aarch64-O0-prelegalizer-combiner",
        "compare loop.mir -O0 --old disable=copy_prop --new fixed-point",
        "compare loop.mir -O0 --old disable=copy_prop --new disable=copy_prop",
        "rules in.mir -O0",
    ] {
        let expected = desk.cached(arguments, &NO_CACHE);
        assert_eq!(desk.cached(arguments, &[]), expected, "{arguments}");
        assert_eq!(desk.cached(arguments, &[]), expected, "again: {arguments}");
    }
}

#[test]
fn a_known_result_needs_no_function() {
    let desk = Desk::with(&[("in.mir", TIMES_EIGHT)]);
    desk.cached("compare in.mir --new disable=mul_to_shl", &[]);
    fs::remove_dir_all(desk.path("cache/parsed")).unwrap();
    desk.cached("compare in.mir --old disable=mul_to_shl --new llvm", &[]);
    desk.cached("compare in.mir --new disable=add_p2i_to_ptradd,post=fixed-point", &[]);
    assert!(desk.entries("parsed").is_empty());
    desk.cached("compare in.mir --new disable=copy_prop", &[]);
    assert_eq!(desk.entries("parsed").len(), 1);
}

#[test]
fn a_stale_or_damaged_entry_is_made_again() {
    let desk = Desk::with(&[("in.mir", TIMES_EIGHT)]);
    let arguments = "compare in.mir --new disable=mul_to_shl";
    let (first, time) = (desk.cached(arguments, &[]), desk.path("in.mir").metadata().unwrap());
    let entries = ["parsed", "runs", "totals"].map(|topic| desk.entries(topic)).concat();
    let read = || Vec::from_iter(entries.iter().map(|path| fs::read(path).unwrap()));
    let whole = read();
    assert_eq!(whole.len(), 5);
    let damages: [fn(&mut Vec<u8>); 3] = [Vec::clear, |it| it.truncate(20), |it| it[9] ^= 1];
    for damage in damages {
        for (path, mut bytes) in entries.iter().zip(read()) {
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(desk.cached(arguments, &[]), first);
        assert!(read() == whole);
    }

    // It keeps its length and its time.
    desk.write("in.mir", &TIMES_EIGHT.replace("i32 8", "i32 7"));
    fs::File::open(desk.path("in.mir")).unwrap().set_modified(time.modified().unwrap()).unwrap();
    let edited = desk.cached(arguments, &[]);
    assert_eq!(edited, desk.cached(arguments, &NO_CACHE));
    assert_ne!(edited, first);
}

#[test]
fn the_cache_is_cut_to_its_limit() {
    let desk = Desk::with(&[("in.mir", TIMES_EIGHT)]);
    let old = desk.path(&format!("cache/parsed/{:032x}.gisel-lab", 0));
    fs::create_dir_all(old.parent().unwrap()).unwrap();
    let file = fs::File::create(&old).unwrap();
    file.set_len(1 << 20).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    desk.cached("compare in.mir", &[("GISEL_LAB_CACHE_MIB", "1")]);
    assert!(!old.exists());
    assert_eq!(desk.entries("parsed").len(), 1);
}

#[test]
fn a_rule_in_rust_is_run_each_time() {
    let desk = Desk::with(&[("in.mir", TIMES_EIGHT)]);
    let calls = Arc::new(AtomicU64::new(0));
    let counter = calls.clone();
    let rule = Rule::new("counts", &[Opcode::Copy], move |_, _| {
        counter.fetch_add(1, Ordering::Relaxed);
        None
    });
    let stages = &[Stage::PreLegalizer];
    let catalog = Catalog::builtin().with_rule(rule, stages);
    let programs = Selection::default().programs(&[desk.path("in.mir")]).unwrap();
    let setup = Setup::new(&"counts".parse().unwrap(), &catalog, stages).unwrap();
    for _ in 0..2 {
        measure(&programs, &[&setup], catalog.cost_model()).unwrap();
        assert!(calls.swap(0, Ordering::Relaxed) > 0);
    }
}

/// Only a side after the first can take its result from another, and a stream is not cached.
#[test]
fn a_side_has_the_same_figures_beside_another_as_alone() {
    let (catalog, stages) = (Catalog::builtin(), [Stage::PreLegalizer]);
    let programs = Selection::default().programs(&["synth:o2,functions=8,seed=5"]).unwrap();
    let rules = catalog.passes[1].rules.rules().iter().step_by(8).map(Rule::name);
    let changes = rules.zip(["disable", "delete"].iter().cycle());
    let others = ["llvm", "pre=0:single:1", "fix-all", "skip-table", "upstream"].map(String::from);
    let configs = others.into_iter().chain(changes.map(|(rule, verb)| format!("{verb}={rule}")));
    let setup = |config: String| Setup::new(&config.parse().unwrap(), &catalog, &stages).unwrap();
    let run = |setups: &[&Setup]| measure(&programs, setups, catalog.cost_model()).unwrap();
    let alone = configs.map(setup).map(|setup| (run(&[&setup]).remove(0), setup));
    // A function on which one side loops is left out for all.
    let (alone, setups): (Vec<_>, Vec<_>) =
        alone.filter(|(side, _)| side.programs[0].loops.is_empty()).unzip();
    assert!(setups.len() > 30);
    for (alone, beside) in alone.iter().zip(run(&Vec::from_iter(&setups))) {
        assert!(json!(alone) == json!(beside), "{}", alone.config);
    }
}
