//! The numbers by which a division becomes a multiplication (Granlund and Montgomery, 1994).
//!
//! Let `m = (2^p + e) / d` be a whole number, for some `0 ≤ e ≤ d`. Then `m * x / 2^p` exceeds `x / d`
//! by `e * x / (d * 2^p)`, and both round down alike unless that reaches the next whole number. The
//! hardest dividend is the greatest that leaves the remainder `d - 1`, where the gap is only `1 / d`.
//! So `m` serves if `e * hardest < 2^p`. Like LLVM, we take the least such `p`, from the width up.

use gisel_mir::ApInt;

/// `x / d` is `umulh(x >> pre_shift, factor) >> post_shift`.
pub(super) struct Unsigned {
    pub(super) pre_shift: u32,
    pub(super) factor: ApInt,
    /// Whether the true factor has one more bit. The product is then averaged with `x` before the
    /// last shift.
    pub(super) is_wide: bool,
    pub(super) post_shift: u32,
}

/// `x / d` is `(smulh(x, factor) + addend * x) >> shift`, plus 1 if that is negative and it `rounds`.
pub(super) struct Signed {
    pub(super) factor: ApInt,
    pub(super) addend: i64,
    pub(super) shift: u32,
    pub(super) rounds: bool,
}

/// The numbers for a `divisor` above 0, and dividends with `known_zeros` leading zeros. No factor
/// divides by 1, which gets zeros.
pub(super) fn unsigned(divisor: &ApInt, known_zeros: u32) -> Unsigned {
    let bits = divisor.bits();
    let narrow = |factor, post_shift| Unsigned { pre_shift: 0, factor, is_wide: false, post_shift };
    match divisor.exact_log2() {
        Some(0) => return narrow(ApInt::zero(bits), 0),
        Some(k) => return narrow(ApInt::one_bit(bits, bits - k), 0),
        None => {}
    }
    let known_zeros = known_zeros.min(divisor.leading_zeros());
    // For 2^(bits - 1) + 1, LLVM's search overflows and runs to its end. That factor serves too.
    let overshoots = divisor.is_negative() && divisor.bit(0) && divisor.count_ones() == 2;
    let least_shift = if overshoots { bits } else { 0 };
    let (factor, shift) = search(divisor, &ApInt::low_bits(bits, bits - known_zeros), least_shift);
    if factor.active_bits() <= bits {
        return narrow(factor.trunc(bits), shift);
    }
    match divisor.trailing_zeros() {
        0 => Unsigned { is_wide: true, ..narrow(factor.trunc(bits), shift - 1) },
        // A shifted dividend is shorter, and so is its factor. An odd divisor recurs no further.
        k => Unsigned { pre_shift: k, ..unsigned(&divisor.lshr(k), known_zeros + k) },
    }
}

/// The numbers for a `divisor` other than 0.
pub(super) fn signed(divisor: &ApInt) -> Signed {
    let (bits, magnitude) = (divisor.bits(), divisor.abs());
    let sign = if divisor.is_negative() { -1 } else { 1 };
    if magnitude.is_one() {
        return Signed { factor: ApInt::zero(bits), addend: sign, shift: 0, rounds: false };
    }
    // The greatest magnitude of a dividend whose quotient is positive.
    let greatest = if sign < 0 { ApInt::signed_min(bits) } else { ApInt::signed_max(bits) };
    let (factor, shift) = search(&magnitude, &greatest, 0);
    let factor = factor.trunc(bits) * ApInt::signed(bits, sign);
    // A factor that reads as having the wrong sign is off by 2^bits.
    let addend = if factor.is_negative() == divisor.is_negative() { 0 } else { sign };
    Signed { factor, addend, shift, rounds: true }
}

/// The number whose product with `odd` wraps to 1.
pub(super) fn inverse(odd: &ApInt) -> ApInt {
    // Each step of Newton's method doubles the low bits that are right.
    let mut inverse = odd.clone();
    while !(odd * &inverse).is_one() {
        inverse = &inverse * (ApInt::new(odd.bits(), 2) - odd * &inverse);
    }
    inverse
}

/// The first `m` with `e > 0` that serves for dividends up to `greatest`, and `p` less the width.
fn search(divisor: &ApInt, greatest: &ApInt, least_shift: u32) -> (ApInt, u32) {
    let bits = divisor.bits();
    let wide = 2 * bits + 2;
    let (divisor, greatest, one) = (divisor.zext(wide), greatest.zext(wide), ApInt::new(wide, 1));
    let divide = |value: ApInt| value.udivrem(&divisor).expect("the divisor is not zero");
    let hardest = &greatest - divide(&greatest + &one).1;

    let excess = |shift| &divisor - divide(one.shl(bits + shift)).1;
    // Once a shift serves, so do all greater ones. The divisor's length always does.
    let shifts = Vec::from_iter(least_shift..divisor.active_bits());
    let fails = |&shift: &u32| (excess(shift) * &hardest).active_bits() > bits + shift;
    let shift = least_shift + shifts.partition_point(fails) as u32;
    (divide(one.shl(bits + shift) + excess(shift)).0, shift)
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_pcg::Pcg64;

    use super::*;

    fn divide_unsigned(x: u64, magic: &Unsigned) -> u64 {
        let (x, factor) = (u128::from(x), magic.factor.low_u128());
        let product = ((x >> magic.pre_shift) * factor) >> magic.factor.bits();
        let product = if magic.is_wide { x.midpoint(product) } else { product };
        (product >> magic.post_shift) as u64
    }

    fn divide_signed(x: i64, magic: &Signed) -> i128 {
        let (x, factor) = (i128::from(x), i128::from(magic.factor.to_i64().unwrap()));
        let product = ((x * factor) >> magic.factor.bits()) + i128::from(magic.addend) * x;
        (product >> magic.shift) + i128::from(magic.rounds && product < 0)
    }

    /// Numbers of every length, and those next to a power of two.
    fn wide_samples() -> impl Iterator<Item = u64> {
        let mut rng = Pcg64::seed_from_u64(22);
        let random = (0..512).map(move |index| rng.random::<u64>() >> (index % 64));
        let edges = (1..64).flat_map(|k| [(1 << k) - 1, 1 << k, (1 << k) + 1, u64::MAX << k]);
        random.chain(edges).chain([u64::MAX]).filter(|sample| *sample > 1)
    }

    /// A search that tried each shift in turn would take minutes here.
    #[test]
    fn a_long_divisor_is_no_slower_than_a_few_divisions() {
        let bits = 65_535;
        let (divisor, magic) = (ApInt::signed(bits, -7), unsigned(&ApInt::signed(bits, -7), 0));
        let quotient = |x: &ApInt| {
            (x.zext(2 * bits) * magic.factor.zext(2 * bits)).lshr(bits + magic.post_shift)
        };
        assert!(!magic.is_wide && magic.pre_shift == 0);
        assert!(quotient(&divisor).is_one() && quotient(&ApInt::signed(bits, -8)).is_zero());
    }

    #[test]
    fn every_narrow_unsigned_division_is_right() {
        for (bits, known_zeros) in
            (2..=8).flat_map(|bits| (0..=bits).map(move |zeros| (bits, zeros)))
        {
            for d in 2..1 << bits {
                let magic = unsigned(&ApInt::new(bits, d), known_zeros);
                assert!(magic.post_shift < bits && !(magic.is_wide && magic.pre_shift > 0));
                for x in 0..1 << (bits - known_zeros) {
                    assert_eq!(divide_unsigned(x, &magic), x / d, "{x} / {d} in {bits} bits");
                }
            }
        }
    }

    #[test]
    fn every_narrow_signed_division_is_right() {
        for bits in 1..=8 {
            let values = -(1 << (bits - 1))..1 << (bits - 1);
            for d in values.clone().filter(|d| *d != 0) {
                let magic = signed(&ApInt::signed(bits, d));
                for x in values.clone() {
                    assert_eq!(
                        divide_signed(x, &magic),
                        (x / d).into(),
                        "{x} / {d} in {bits} bits"
                    );
                }
            }
        }
    }

    #[test]
    fn the_hardest_wide_unsigned_dividends_are_right() {
        for (d, known_zeros) in wide_samples().flat_map(|d| [(d, 0), (d, 1), (d, 32)]) {
            let magic = unsigned(&ApInt::new(64, d), known_zeros);
            let greatest = u64::MAX >> known_zeros;
            let multiple = greatest / d * d;
            for x in [0, greatest, multiple, multiple.saturating_sub(1)] {
                assert_eq!(divide_unsigned(x, &magic), x / d, "{x} / {d}");
            }
        }
    }

    #[test]
    fn the_hardest_wide_signed_dividends_are_right() {
        for d in wide_samples().flat_map(|d| [d as i64, (d as i64).wrapping_neg()]) {
            let magic = signed(&ApInt::signed(64, d));
            for end in [i64::MIN, i64::MAX] {
                let multiple = end - end.wrapping_rem(d);
                for x in [0, end, multiple, multiple - end.signum()] {
                    assert_eq!(
                        divide_signed(x, &magic),
                        i128::from(x) / i128::from(d),
                        "{x} / {d}"
                    );
                }
            }
        }
    }

    #[test]
    fn an_inverse_undoes_a_product() {
        for odd in wide_samples().map(|sample| sample | 1) {
            assert_eq!(inverse(&ApInt::new(64, odd)).low_word().wrapping_mul(odd), 1);
        }
    }
}
