//! Each transfer function against plain arithmetic on every value that its inputs allow.

use gisel_mir::Opcode;
use gisel_mir::{ApInt, Predicate};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::KnownBits;

/// A transfer function, and the operation on values. `None` is poison.
type Case = (&'static str, fn(&KnownBits, &KnownBits) -> KnownBits, Concrete);
type Concrete = fn(&ApInt, &ApInt) -> Option<ApInt>;

/// These give every bit that all results share.
const EXACT: [Case; 11] = [
    ("and", KnownBits::and, |x, y| Some(x & y)),
    ("or", KnownBits::or, |x, y| Some(x | y)),
    ("xor", KnownBits::xor, |x, y| Some(x ^ y)),
    ("add", KnownBits::add, |x, y| Some(x + y)),
    ("sub", KnownBits::sub, |x, y| Some(x - y)),
    ("umin", KnownBits::umin, |x, y| Some(std::cmp::min_by(x, y, |x, y| x.ucmp(y)).clone())),
    ("umax", KnownBits::umax, |x, y| Some(std::cmp::max_by(x, y, |x, y| x.ucmp(y)).clone())),
    ("smin", KnownBits::smin, |x, y| Some(std::cmp::min_by(x, y, |x, y| x.scmp(y)).clone())),
    ("smax", KnownBits::smax, |x, y| Some(std::cmp::max_by(x, y, |x, y| x.scmp(y)).clone())),
    ("lshr", |x, y| x.shift(Opcode::Lshr, y, || ()), |x, y| Some(x.lshr(amount(y)?))),
    ("ashr", |x, y| x.shift(Opcode::Ashr, y, || ()), |x, y| Some(x.ashr(amount(y)?))),
];

const SOUND: [Case; 6] = [
    ("shl", |x, y| x.shift(Opcode::Shl, y, || ()), |x, y| Some(x.shl(amount(y)?))),
    ("mul", KnownBits::mul, |x, y| Some(x * y)),
    ("umulh", |x, y| x.mul_high(y, false), |x, y| Some(high_product(x, y, ApInt::zext))),
    ("smulh", |x, y| x.mul_high(y, true), |x, y| Some(high_product(x, y, ApInt::sext))),
    ("abs", |x, _| x.abs(), |x, _| Some(x.abs())),
    ("adde", |x, y| x.add_with_carry(y, None), |x, y| Some(x + y + ApInt::new(x.bits(), 1))),
];

fn amount(value: &ApInt) -> Option<u32> {
    Some(value.at_most(value.bits())).filter(|amount| *amount < value.bits())
}

fn high_product(x: &ApInt, y: &ApInt, widen: fn(&ApInt, u32) -> ApInt) -> ApInt {
    let bits = x.bits();
    (widen(x, 2 * bits) * widen(y, 2 * bits)).lshr(bits).trunc(bits)
}

fn allows(known: &KnownBits, value: &ApInt) -> bool {
    known.one.is_subset_of(value) && !known.zero.intersects(value)
}

/// Every state of knowledge of `bits` bits, with the values that it allows.
fn states(bits: u32) -> Vec<(KnownBits, Vec<ApInt>)> {
    let all = move || (0..1 << bits).map(move |value| ApInt::new(bits, value));
    let masks = all().flat_map(|zero| all().map(move |one| KnownBits { zero: zero.clone(), one }));
    let states = masks.filter(|known| !known.zero.intersects(&known.one));
    states.map(|known| (known.clone(), all().filter(|v| allows(&known, v)).collect())).collect()
}

/// Calls `check` on each two states of up to four bits, with all pairs of their values.
fn for_each_pair(check: impl Fn(&KnownBits, &KnownBits, &[(&ApInt, &ApInt)])) {
    for states in (1..=4).map(states) {
        for ((a, xs), (b, ys)) in states.iter().flat_map(|a| states.iter().map(move |b| (a, b))) {
            let pairs: Vec<_> = xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))).collect();
            check(a, b, &pairs);
        }
    }
}

#[test]
fn narrow_results_are_sound_and_most_are_exact() {
    for_each_pair(|a, b, pairs| {
        for (index, (name, transfer, concrete)) in EXACT.iter().chain(&SOUND).enumerate() {
            let results = pairs.iter().filter_map(|(x, y)| concrete(x, y)).map(KnownBits::of);
            let Some(best) = results.reduce(|all, next| all.either(&next)) else { continue };
            let known = transfer(a, b);
            assert_eq!(known.either(&best), known, "{name} {a} {b}");
            assert!(index >= EXACT.len() || known == best, "{name} {a} {b}: {known}, not {best}");
        }
    });
}

#[test]
fn a_compare_is_decided_exactly_when_all_values_agree() {
    use Predicate::*;
    for_each_pair(|a, b, pairs| {
        for predicate in [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle] {
            let mut outcomes = pairs.iter().map(|(x, y)| predicate.compare(x, y));
            let only = outcomes.next().filter(|first| outcomes.all(|other| other == *first));
            assert_eq!(a.compare(predicate, b), only, "{a} {predicate:?} {b}");
        }
    });
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn wide_results_are_sound(
        bits in prop::sample::select(vec![31, 32, 63, 64, 65, 128]),
        words in any::<[(u128, u8, bool); 4]>(),
    ) {
        // Runs of equal bits at the top make for small numbers, and for mostly known ones.
        let [x, y, hidden_x, hidden_y] = words.map(|(word, shift, is_inverted)| {
            let value = ApInt::from_u128(bits, word).lshr(u32::from(shift) % bits);
            if is_inverted { !value } else { value }
        });
        let a = KnownBits::within(x.clone(), !hidden_x);
        let b = KnownBits::within(y.clone(), !hidden_y);
        for (name, transfer, concrete) in EXACT.iter().chain(&SOUND) {
            let known = transfer(&a, &b);
            prop_assert!(concrete(&x, &y).is_none_or(|value| allows(&known, &value)), "{}", name);
        }
    }
}
