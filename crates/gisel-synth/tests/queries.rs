//! Query streams obey their knobs, and the profiles resemble the traces.

use std::fs;

use gisel_subtarget::{KeyFormat, Policies, Trace, Unit, Work, replay};
use gisel_synth::queries::Knobs;

fn work(units: &[Unit], policy: &str) -> Work {
    replay(units, Policies::builtin().get(policy).unwrap(), KeyFormat::Llvm)
}

fn hit_percent(units: &[Unit]) -> f64 {
    let work = work(units, "two-level");
    100.0 * work.last_hits as f64 / work.queries as f64
}

fn small(sets: u16, subtargets: u16, run_length: f64) -> Knobs {
    let mut knobs = Knobs::O0;
    (knobs.units, knobs.functions, knobs.queries_per_function) = (5, 200, 12);
    (knobs.sets, knobs.subtargets, knobs.run_length) = (sets, subtargets, run_length);
    knobs
}

#[test]
fn counts_are_exact() {
    for (sets, subtargets, run_length) in [(1, 1, 5.0), (2, 1, 1.0), (9, 4, 7.0), (200, 200, 5e3)] {
        let units = small(sets, subtargets, run_length).generate(3).unwrap();
        assert_eq!(work(&units, "attr-map").queries, 5 * 200 * 12);
        assert_eq!(work(&units, "attr-map").constructions, 5 * u64::from(sets));
        assert_eq!(work(&units, "two-level").constructions, 5 * u64::from(subtargets));
    }
}

#[test]
fn runs_have_the_mean_length_asked_for() {
    for run_length in [1.0, 1.1, 2.0, 5.0, 12.0, 13.0, 100.0] {
        let work = work(&small(4, 2, run_length).generate(3).unwrap(), "two-level");
        let mean = work.queries as f64 / work.last_misses as f64;
        assert!((mean / run_length - 1.0).abs() < 0.02, "{mean} for {run_length}");
    }
}

#[test]
fn the_seed_decides_the_stream() {
    let text = |seed| format!("{:?}", small(4, 2, 30.0).generate(seed).unwrap()[0]);
    assert_eq!(text(1), text(1));
    assert_ne!(text(1), text(2));
}

#[test]
fn impossible_knobs_are_refused() {
    let mut huge = Knobs::O0;
    (huge.units, huge.functions, huge.queries_per_function) = (u32::MAX, u32::MAX, u32::MAX);
    for knobs in
        [small(0, 0, 1.0), small(2, 1, f64::NAN), small(2, 3, 1.0), small(201, 1, 1.0), huge]
    {
        assert!(knobs.generate(0).is_err(), "{knobs:?}");
    }
}

#[test]
fn the_profiles_have_the_hit_rates_of_the_traces() {
    for (knobs, level) in [(Knobs::O0, "O0-g"), (Knobs::O3, "O3")] {
        let root = env!("CARGO_MANIFEST_DIR");
        let files = fs::read_dir(format!("{root}/../gisel-subtarget/data/traces/ctmark-{level}"));
        let texts = files.unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
        let real: Vec<_> =
            texts.flat_map(|text| text.parse::<Trace>().unwrap().into_units()).collect();
        let (real, ours) = (hit_percent(&real), hit_percent(&knobs.generate(0).unwrap()));
        assert!((real - ours).abs() < 1.0, "{level}: {real} against {ours}");
    }
}
