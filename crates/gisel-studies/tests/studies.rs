//! The studies against LLVM's recorded answers, and their designs against each other.

use gisel_studies::block_decoration::{BlockDecoration, Rescan, lower};
use gisel_studies::shuffle_mask::{
    EachOnce, Fused, Mask, Mix, OnDemand, Question, ShuffleMasks, arbitrary_mask, break_even,
};
use gisel_studies::spill_cost::{
    FullScan, Function, Remembered, Settings, SpillCost, arbitrary_function, spill_cost,
};
use gisel_studies::{AnyStudy, CheckError, Curve, Study, Work, builtin, samples};

/// Holds `ours` against a file with a line for each of the first samples of a generator.
fn assert_recorded<T: std::fmt::Display>(
    recording: &str,
    inputs: impl Iterator<Item = T>,
    mut ours: impl FnMut(&T) -> String,
) {
    let lines: Vec<_> = recording.lines().collect();
    assert!(lines[0].starts_with("version 1:") && lines.len() > 40);
    for (expected, input) in lines[1..].iter().zip(inputs) {
        let hint = "if the generator has changed, run `cargo xtask studies --record`";
        assert_eq!(ours(&input), *expected, "on {input}\n{hint}");
    }
}

#[test]
fn decorations_are_those_of_llc() {
    let modules = samples(BlockDecoration.arbitrary());
    assert_recorded(include_str!("recorded/block-decoration.txt"), modules, |module| {
        Vec::from_iter(lower(module, Rescan, &Work::ignored()).outline()).join("; ")
    });
}

#[test]
fn mask_predicates_are_those_of_llvm() {
    let recording = include_str!("recorded/shuffle-mask.txt");
    assert_recorded(recording, samples(arbitrary_mask(1..=24)), Mask::answers::<OnDemand>);
    for (column, question) in Question::ALL.iter().enumerate() {
        let holds = |line: &str| line.split(' ').nth(column) != Some("-");
        assert!(recording.lines().skip(1).any(holds), "{question:?} never holds");
    }
}

#[test]
fn spill_costs_are_those_of_opt_even_where_it_is_wrong() {
    let recordings = [
        (include_str!("recorded/spill-cost.txt"), 1, 100_000),
        (include_str!("recorded/spill-budget.txt"), 60, 1_000),
    ];
    for (recording, longest_run, budget) in recordings {
        let (mut settings, work, mut wrong) = (Settings::LLVM_22, Work::ignored(), 0);
        settings.budget = Some(budget);
        assert_recorded(recording, samples(arbitrary_function(longest_run)), |it: &Function| {
            let cost = spill_cost(it, Remembered::new(it, settings, &work));
            wrong += usize::from(cost != spill_cost(it, FullScan::new(it, &work)));
            cost.to_string()
        });
        assert!(wrong > 0, "no recorded case shows a fault or the budget");
    }
}

#[test]
fn stored_answers_are_right_for_all_small_masks() {
    for (width, length) in (1..=5).flat_map(|width| (1..=4).map(move |length| (width, length))) {
        for mask in Mask::all(width, length) {
            let expected = mask.answers::<OnDemand>();
            assert_eq!(mask.answers::<EachOnce>(), expected, "{mask}");
            assert_eq!(mask.answers::<Fused>(), expected, "{mask}");
        }
    }
}

#[test]
fn the_property_tells_exact_designs_from_faulty_ones_and_shrinks() {
    for study in builtin() {
        for design in &study.describe().designs[1..] {
            let is_faulty = ["skipping", "llvm-22", "range-fix"].contains(&design.name);
            match study.check(design.name) {
                Ok(_) => assert!(!is_faulty, "the fault of {} went unseen", design.name),
                Err(CheckError::Differs(found)) if is_faulty => {
                    let insts = found.workload.lines().filter(|line| line.starts_with("  "));
                    // The fault in paths needs several blocks and edges.
                    let most = if design.name == "range-fix" { 30 } else { 20 };
                    assert!(insts.count() <= most, "not shrunk: {}", found.workload);
                }
                Err(error) => panic!("{error}"),
            }
        }
    }
    assert!(matches!(SpillCost.check("none"), Err(CheckError::UnknownDesign(_))));
}

#[test]
fn the_fault_in_ranges_is_found_by_itself() {
    let work = Work::ignored();
    let is_wrong = |function: &Function, fixes_ranges| {
        let mut settings = Settings::LLVM_22;
        (settings.fixes_ranges, settings.fixes_paths) = (fixes_ranges, true);
        spill_cost(function, Remembered::new(function, settings, &work))
            != spill_cost(function, FullScan::new(function, &work))
    };
    let found = samples(SpillCost.arbitrary()).take(500).find(|it| is_wrong(it, false));
    assert!(!is_wrong(&found.unwrap(), true));
}

fn assert_growth(curves: &[Curve], design: &str, expected: f64) {
    let curve = curves.iter().find(|curve| curve.design == design).unwrap();
    assert!((curve.exponent.unwrap() - expected).abs() < 0.1, "{curve:?}");
    assert!(curve.samples.iter().all(|sample| sample.agrees), "{curve:?}");
}

#[test]
fn decorating_is_quadratic_before_and_linear_after() {
    let curves = BlockDecoration.sweep(&[5_000, 10_000, 20_000, 40_000]);
    assert_growth(&curves, "rescan", 2.0);
    assert_growth(&curves, "record", 1.0);
    // Array n walks 10 offsets and n arrays.
    assert_eq!(curves[0].samples[0].steps, (1..=5_000).map(|n| 10 + n).sum::<u64>());
}

#[test]
fn a_full_scan_is_quadratic_and_the_index_linear() {
    let curves = SpillCost.sweep(&[128, 256, 512]);
    assert_growth(&curves, "full-scan", 2.0);
    assert_growth(&curves, "indexed", 1.0);
}

#[test]
fn storing_reads_fewer_lanes_just_past_the_break_even_point() {
    for point in break_even(Mix::Patterned, 64) {
        let reads_fewer = |queries: f64| {
            let curves = ShuffleMasks::new(Mix::Patterned, queries as usize).sweep(&[64]);
            let stored = curves.iter().find(|curve| curve.design == point.design).unwrap();
            stored.samples[0].steps <= curves[0].samples[0].steps
        };
        assert!(reads_fewer(point.queries.ceil()) && !reads_fewer(point.queries.ceil() - 1.0));
        assert_eq!(point.bytes, 20);
    }
}
