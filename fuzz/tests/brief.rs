//! Runs each fuzz body for a moment, on the same inputs every time.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

/// Runs `body` on `inputs`, of which it must accept some.
fn run<S: Strategy>(inputs: S, body: impl Fn(&S::Value) -> bool) {
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let accepted = Cell::new(0);
    let case = |input| {
        accepted.update(|count| count + u32::from(body(&input)));
        Ok(())
    };
    TestRunner::new(config).run(&inputs, case).unwrap();
    assert!(accepted.get() >= 10, "only {} inputs got past the parser", accepted.get());
}

/// `sample` with a few short stretches cut out, or replaced by any character or another stretch.
fn damaged(sample: &'static str) -> impl Strategy<Value = String> {
    let stretch = || (any::<Index>(), 0..8_usize);
    let within = |text: &str, (start, length): (Index, usize)| {
        let start = start.index(text.len() + 1);
        text.floor_char_boundary(start)..text.floor_char_boundary(start + length)
    };
    let replacement = prop_oneof![
        Just(String::new()),
        any::<char>().prop_map(String::from),
        stretch().prop_map(move |stretch| sample[within(sample, stretch)].to_owned()),
    ];
    vec((stretch(), replacement), 1..4).prop_map(move |edits| {
        edits.into_iter().fold(sample.to_owned(), |mut text, (stretch, replacement)| {
            text.replace_range(within(&text, stretch), &replacement);
            text
        })
    })
}

#[test]
fn ir() {
    for sample in [
        include_str!("../../crates/gisel-ir/tests/data/attributes.ll"),
        include_str!("../../crates/gisel-ir/tests/data/globals.ll"),
        include_str!("../../crates/gisel-subtarget/tests/data/corners.ll"),
    ] {
        run(damaged(sample), |text| gisel_fuzz::ir(text));
    }
}

#[test]
fn trace() {
    let sample = include_str!("../../crates/gisel-subtarget/tests/data/corners.trace");
    run(damaged(sample), |text| gisel_fuzz::trace(text));
}

#[test]
fn cost_table() {
    let sample = include_str!("../../crates/gisel-subtarget/data/costs/llvm-22-measured.txt");
    run(damaged(sample), |text| gisel_fuzz::cost_table(text));
}

#[test]
fn timings() {
    for sample in
        [include_str!("../seeds/timings/times.csv"), include_str!("../seeds/timings/lit.json")]
    {
        run(damaged(sample), |text| gisel_fuzz::timings(text));
    }
}

#[test]
fn cache_equivalence() {
    run(vec(any::<u8>(), 0..200), |bytes| gisel_fuzz::cache_equivalence(bytes));
}

const PRINTED: &str = include_str!("../../crates/gisel-lab/tests/cases/text/printed_by_llvm.mir");
const TYPED: &str = include_str!("../../crates/gisel-lab/tests/cases/text/typed_by_hand.mir");

#[test]
fn mir() {
    for sample in [PRINTED, TYPED] {
        run(damaged(sample), |text| gisel_fuzz::mir(text));
    }
}

#[test]
fn print_then_parse() {
    for document in [PRINTED, TYPED].iter().flat_map(|sample| sample.split("\n---\n").skip(1)) {
        run(damaged(document.trim_end().trim_end_matches("...")), |text| {
            gisel_fuzz::print_then_parse(text)
        });
    }
}

#[test]
fn driver() {
    run(any::<[u8; 10]>(), |bytes| gisel_fuzz::driver(bytes));
}
