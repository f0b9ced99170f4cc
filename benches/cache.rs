//! Cache policies over synthetic streams. `docs/subtargets.md` says how to read the results.

use std::hint::black_box;

use criterion::Criterion;
use gisel_benches::Sweep;
use gisel_lab::subtarget::policies::{AttrMap, Keyed, TwoLevel, Uncached};
use gisel_lab::subtarget::{Cache, Costs, KeyFormat, Policies, Policy, Unit, replay};
use gisel_synth::queries::Knobs;

/// What it costs to build a subtarget.
#[derive(Clone, Copy, PartialEq)]
enum Construction {
    /// The lab's own time. That is a few keyed hits, which flatters a policy that builds many.
    Unweighted,
    /// That, and as many real keyed hits as one construction costs in LLVM.
    AtLlvmRatio,
}

fn main() {
    let mut criterion = gisel_benches::criterion();
    one_query(&mut criterion);
    sweep(&mut criterion, "hit-rate", Construction::Unweighted, hit_rates());
    for construction in [Construction::Unweighted, Construction::AtLlvmRatio] {
        sweep(&mut criterion, "profile", construction, profiles());
        sweep(&mut criterion, "unit-size", construction, unit_sizes());
        sweep(&mut criterion, "sets", construction, set_counts());
    }
    criterion.final_summary();
}

/// The profiles, with fewer units.
fn profiles() -> Vec<(String, Knobs)> {
    let shorten = |(name, mut knobs): (&str, Knobs)| {
        knobs.units /= 5;
        (name.to_owned(), knobs)
    };
    [("o0", Knobs::O0), ("o3", Knobs::O3)].map(shorten).into()
}

/// Where the last-hit check stops paying.
fn hit_rates() -> Vec<(String, Knobs)> {
    let case = |percent: u32| {
        let mut knobs = Knobs::O0;
        (knobs.units, knobs.functions) = (1, 1000);
        knobs.run_length = 100.0 / f64::from(100 - percent);
        (format!("{percent}-percent"), knobs)
    };
    [0, 1, 2, 5, 10, 50, 90, 99].map(case).into()
}

/// The same functions, from many small translation units to one large one.
fn unit_sizes() -> Vec<(String, Knobs)> {
    let case = |functions: u32| {
        let mut knobs = Knobs::O0;
        (knobs.units, knobs.functions, knobs.sets) = (1024 / functions, functions, 3);
        (format!("{functions}-functions"), knobs)
    };
    [16, 64, 256, 1024].map(case).into()
}

/// Ever more attribute sets, of which every fourth needs a subtarget of its own.
fn set_counts() -> Vec<(String, Knobs)> {
    let case = |sets: u16| {
        let mut knobs = Knobs::O3;
        (knobs.units, knobs.functions) = (1, 512);
        (knobs.sets, knobs.subtargets) = (sets, sets.div_ceil(4));
        (format!("{sets}-sets"), knobs)
    };
    [1, 4, 16, 64].map(case).into()
}

fn stream(knobs: Knobs) -> Vec<Unit> {
    knobs.generate(0).expect("the knobs are in range")
}

fn sweep(
    criterion: &mut Criterion,
    name: &str,
    construction: Construction,
    cases: Vec<(String, Knobs)>,
) {
    let costs = Costs::default();
    let (label, hits_per_construction) = match construction {
        Construction::Unweighted => ("cache", 0),
        Construction::AtLlvmRatio => {
            ("cache-weighted-at-llvm-ratio", u64::from(costs.construction / costs.key_build))
        }
    };
    let mut sweep = Sweep::new(criterion, &format!("{label}/{name}"), "query");
    for (case, knobs) in cases {
        let units = stream(knobs);
        let queries = units.iter().map(Unit::queries).sum();
        let mut ballast = Cache::new(&units[0].machine, Keyed::default(), KeyFormat::Llvm);
        for policy in Policies::builtin().iter() {
            // It would take a second a sample to show that it is a thousand times as slow.
            if policy.name() == "uncached" && construction == Construction::AtLlvmRatio {
                continue;
            }
            sweep.time(&case, policy.name(), queries, || {
                let work = black_box(replay(&units, policy, KeyFormat::Llvm));
                for _ in 0..work.constructions * hits_per_construction {
                    black_box(ballast.lookup(black_box(units[0].runs[0].query())));
                }
            });
        }
    }
    sweep.finish("keyed");
}

/// Each kind of query alone, with no indirect call, beside the least that a cache could do.
fn one_query(criterion: &mut Criterion) {
    const CASE: &str = "same-set";
    const BASELINE: &str = "compare-and-load";

    fn time(sweep: &mut Sweep<'_>, name: &str, unit: &Unit, policy: impl Policy) {
        let mut cache = Cache::new(&unit.machine, policy, KeyFormat::Llvm);
        sweep.time(CASE, name, unit.runs.len() as u64, || {
            for run in &unit.runs {
                black_box(black_box(&mut cache).lookup(run.query()));
            }
        });
    }

    let mut knobs = Knobs::O0;
    (knobs.units, knobs.functions, knobs.sets) = (1, 500, 1);
    let unit = &stream(knobs)[0];
    let mut sweep = Sweep::new(criterion, "cache/one-query", "query");
    let last = (unit.runs[0].attrs.id(), 0_usize);
    sweep.time(CASE, BASELINE, unit.runs.len() as u64, || {
        for run in &unit.runs {
            let last = black_box(&last);
            assert!(last.0 == run.attrs.id());
            black_box(last.1);
        }
    });
    // A policy also counts. Back to back, each increment waits for the store of the one before.
    let mut counted = (last, [0_u64; 2]);
    sweep.time(CASE, "that-and-counters", unit.runs.len() as u64, || {
        for run in &unit.runs {
            let (last, counters) = black_box(&mut counted);
            counters[0] += 1;
            assert!(last.0 == run.attrs.id());
            counters[1] += 1;
            black_box(last.1);
        }
    });
    time(&mut sweep, "last-hit", unit, TwoLevel::default());
    time(&mut sweep, "attr-map-hit", unit, AttrMap::default());
    time(&mut sweep, "keyed-hit", unit, Keyed::default());
    time(&mut sweep, "construction", unit, Uncached::default());
    sweep.finish(BASELINE);
}
