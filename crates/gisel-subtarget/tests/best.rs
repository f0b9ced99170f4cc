//! What `best` promises beyond right answers, which the cache properties check.

use std::fs;
use std::path::Path;

use gisel_ir::Context;
use gisel_subtarget::policies::Best;
use gisel_subtarget::{Cache, Costs, KeyFormat, Machine, Policies, Query, Trace, Work, replay};

/// The work of `two-level` and of `best` on each trace in a directory of `data/traces`.
fn work_on(directory: &str) -> Vec<[Work; 2]> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/traces").join(directory);
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let traces = paths.filter(|path| path.extension().is_some_and(|it| it == "trace"));
    let policies = Policies::builtin();
    let work = |path| {
        let trace: Trace = fs::read_to_string(path).unwrap().parse().unwrap();
        ["two-level", "best"]
            .map(|name| replay(trace.units(), policies.get(name).unwrap(), KeyFormat::Llvm))
    };
    traces.map(work).collect()
}

#[test]
fn it_is_never_much_dearer_than_two_level_and_halves_lookups_at_o3() {
    let (at_o3, others) = (work_on("ctmark-O3"), [work_on("ctmark-O0-g"), work_on(".")].concat());
    assert_eq!((at_o3.len(), others.len()), (3, 7));
    for costs in [Costs::MEASURED, Costs::FITTED].map(|name| Costs::shipped(name).unwrap()) {
        for [two_level, best] in at_o3.iter().chain(&others) {
            assert!(costs.predict(best) * 1000 <= costs.predict(two_level) * 1001, "{best:?}");
        }
        for [two_level, best] in &at_o3 {
            assert!(costs.predict_lookups(best) * 2 <= costs.predict_lookups(two_level));
        }
    }
}

/// Requests read, feature strings parsed and subtargets built, under LLVM's key format.
fn work_for(sets: &[&str]) -> [u64; 3] {
    let (machine, mut context) = (Machine::default(), Context::new());
    let mut cache = Cache::new(&machine, Best::default(), KeyFormat::Llvm);
    for set in sets {
        cache.lookup(Query::new(0, &context.intern(&set.parse().unwrap())));
    }
    let work = cache.work();
    [work.request_reads, work.feature_parses, work.constructions]
}

#[test]
fn spellings_that_mean_the_same_share_a_subtarget() {
    for sets in [
        [r#""target-features"="+lse,+crc""#, r#""target-features"="+crc,+lse""#],
        [r#""target-features"="+sve2""#, r#""target-features"="+sve,+sve2""#],
        [r#""target-features"="+lse,-lse""#, ""],
    ] {
        assert_eq!(work_for(&sets), [2, 1, 1], "{sets:?}");
    }
    let aliases = [r#""target-cpu"="apple-m1""#, r#""target-cpu"="apple-a14""#];
    assert_eq!(work_for(&aliases), [2, 0, 1]);
}

#[test]
fn order_that_matters_and_colliding_keys_do_not() {
    let reordered = [r#""target-features"="+lse,-lse""#, r#""target-features"="-lse,+lse""#];
    assert_eq!(work_for(&reordered), [2, 1, 2]);
    let colliding =
        [r#""target-cpu"="a64fx" "tune-cpu"="""#, r#""target-cpu"="" "tune-cpu"="a64fx""#];
    assert_eq!(work_for(&colliding), [2, 0, 2]);
}

#[test]
fn a_set_is_read_once_and_a_known_spelling_is_not_parsed() {
    assert_eq!(work_for(&["", "nounwind", "", "nounwind", "cold"]), [3, 0, 1]);
}
