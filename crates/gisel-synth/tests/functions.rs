//! The function streams, judged from their text. `cargo xtask differ` has LLVM verify them.

use std::collections::BTreeMap;

use gisel_synth::functions::{FunctionStream, Idioms, Profile, small_module};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each function's opcodes, without debug instructions.
fn opcodes(mir: &str) -> Vec<Vec<&str>> {
    fn opcode(line: &str) -> Option<&str> {
        let word =
            line.strip_prefix("    ")?.split(' ').find(|w| w.starts_with(char::is_uppercase));
        word.filter(|&word| word != "DBG_VALUE")
    }
    bodies(mir).map(|body| body.lines().filter_map(opcode).collect()).collect()
}

fn bodies(mir: &str) -> impl Iterator<Item = &str> {
    mir.split("\nbody: |").skip(1).map(|rest| rest.split_once("\n...").unwrap().0)
}

/// Checks the mix against `real`, and the 10th to 90th percentiles of size against `sizes`.
fn resembles(profile: Profile, real: &str, sizes: [usize; 5]) {
    let mir = FunctionStream::new(profile, 0).module(0..1000);
    let mut functions = opcodes(&mir);
    let total: usize = functions.iter().map(Vec::len).sum();
    let mut shares = BTreeMap::<_, f64>::new();
    for opcode in functions.iter().flatten() {
        *shares.entry(*opcode).or_default() += 100.0 / total as f64;
    }
    let mut overlap = 0.0;
    for line in real.lines().filter(|line| !line.starts_with('#')) {
        let (opcode, percent) = line.split_once(' ').unwrap();
        let (real, ours) = (percent.parse().unwrap(), shares.get(opcode).copied().unwrap_or(0.0));
        println!("{profile} {opcode}: {ours:.1}% against {real:.1}%");
        overlap += ours.min(real);
    }
    println!("{profile}: the mixes overlap by {overlap:.1}%");
    assert!(overlap > 92.0);

    functions.sort_by_key(Vec::len);
    for (percentile, real) in [10, 25, 50, 75, 90].into_iter().zip(sizes) {
        let ours = functions[percentile * 10].len();
        println!("{profile} p{percentile}: {ours} instructions against {real}");
        assert!(ours.abs_diff(real) <= real / 6 + 6);
    }
}

#[test]
fn o0_resembles_real_code() {
    resembles(Profile::O0, include_str!("real-code/o0.txt"), [20, 37, 71, 148, 297]);
}

#[test]
fn o2_resembles_real_code() {
    resembles(Profile::O2, include_str!("real-code/o2.txt"), [17, 44, 103, 221, 515]);
}

#[test]
fn a_function_depends_on_the_seed_and_its_number_alone() {
    let module = |seed, numbers| {
        let mut stream = FunctionStream::new(Profile::O2, seed);
        stream.debug_percent = 0;
        stream.module(numbers)
    };
    assert!(bodies(&module(1, 0..8)).skip(5).eq(bodies(&module(1, 5..8))));
    let other = module(2, 0..8);
    assert!(bodies(&module(1, 0..8)).all(|body| bodies(&other).all(|other| other != body)));
}

#[test]
fn one_huge_block_has_the_size_asked_for() {
    for profile in [Profile::O0, Profile::O2] {
        let mut stream = FunctionStream::new(profile, 3);
        (stream.size, stream.single_block) = (Some(20_000), true);
        let mir = stream.module(0..1);
        assert!(opcodes(&mir)[0].len().abs_diff(20_000) < 200);
        assert!(!mir.contains("bb.1"));
    }
}

#[test]
fn idioms_appear_as_written_and_as_near_misses() {
    let mut stream = FunctionStream::new(Profile::O2, 0);
    stream.idioms = Idioms::parse("eight: T = s64\r\n  ; MUL(x, 1 << 3) # shifts\r\n").unwrap();
    (stream.idiom_percent, stream.size) = (100, Some(2000));
    let mir = stream.module(0..1);
    let count = |text| mir.matches(text).count();
    assert!(count("G_MUL") > 500 && count("i64 8") > 100);
    assert!(count("i64 7") + count("i64 9") > 0 && count("G_IMPLICIT_DEF") > 0);
}

#[test]
fn a_faulty_idiom_is_refused_with_its_place_and_cause() {
    let deep = format!("a: {}", "(".repeat(100_000));
    for (text, offset, cause) in [
        ("a: ADD(x, y", 11, "expected `,` or `)`"),
        ("a: x\nb: ADD(x, egde)", 5, "`egde` is not defined"),
        ("a: ZEXT(x:s64):s32", 0, "G_ZEXT: operand 1 cannot be s64"),
        ("again = ADD(again, again)\na: again", 26, "does not end"),
        ("# nothing", 0, "expected an idiom"),
        (&deep, 67, "deeper than 64"),
    ] {
        let error = Idioms::parse(text).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert!(error.offset().abs_diff(offset) <= 1, "{error} at {}", error.offset());
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_register_is_defined_once(mir in small_module(Profile::O2)) {
        let words = bodies(&mir).next().unwrap().split(['%']).skip(1);
        let mut definitions = BTreeMap::<&str, usize>::new();
        for word in words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit())) {
            let (number, rest) = word.split_at(word.find(|c: char| !c.is_ascii_digit()).unwrap());
            *definitions.entry(number).or_default() += usize::from(rest.starts_with(':'));
        }
        prop_assert!(definitions.values().all(|&count| count == 1), "{definitions:?}");
    }
}
