//! The known bits of logic, sums, products and extremes.

use gisel_mir::ApInt;

use super::KnownBits;

impl KnownBits {
    #[inline]
    pub(crate) fn not(&self) -> Self {
        Self { zero: self.one.clone(), one: self.zero.clone() }
    }

    #[inline]
    pub(crate) fn and(&self, other: &Self) -> Self {
        Self { zero: &self.zero | &other.zero, one: &self.one & &other.one }
    }

    #[inline]
    pub(crate) fn or(&self, other: &Self) -> Self {
        Self { zero: &self.zero & &other.zero, one: &self.one | &other.one }
    }

    #[inline]
    pub(crate) fn xor(&self, other: &Self) -> Self {
        Self::within(&self.one ^ &other.one, self.known() & other.known())
    }

    #[inline]
    pub(crate) fn add(&self, other: &Self) -> Self {
        self.add_with_carry(other, Some(false))
    }

    #[inline]
    pub(crate) fn sub(&self, other: &Self) -> Self {
        self.add_with_carry(&other.not(), Some(true))
    }

    pub(crate) fn add_with_carry(&self, other: &Self, carry: Option<bool>) -> Self {
        let carry_or = |unknown: bool| ApInt::new(self.bits(), carry.unwrap_or(unknown).into());
        let least = &self.one + &other.one + carry_or(false);
        let greatest = self.max() + other.max() + carry_or(true);
        // Carries only grow with the inputs, so one that both extremes share is certain.
        let certain = self.known() & other.known() & !(&least ^ greatest);
        Self::within(least, certain)
    }

    pub(crate) fn mul(&self, other: &Self) -> Self {
        let bits = self.bits();
        let low = ApInt::low_bits(bits, self.low_product_bits(other, bits));
        let mut product = Self::within(&self.one * &other.one, low);
        let (max, other_max) = (self.max(), other.max());
        if high_half(&max, &other_max).is_zero() {
            product.zero = product.zero | ApInt::high_bits(bits, (max * other_max).leading_zeros());
        }
        product
    }

    /// The upper half of the product at twice the width.
    pub(crate) fn mul_high(&self, other: &Self, is_signed: bool) -> Self {
        let bits = self.bits();
        if self.low_product_bits(other, 2 * bits) > bits {
            let widen = if is_signed { Self::sext } else { Self::zext };
            let product = widen(self, 2 * bits).mul(&widen(other, 2 * bits));
            return product.map(|mask| mask.lshr(bits).trunc(bits));
        }
        if is_signed && !(self.is_non_negative() && other.is_non_negative()) {
            return Self::unknown(bits);
        }
        let greatest = high_half(&self.max(), &other.max());
        Self::with_zeros(ApInt::high_bits(bits, greatest.leading_zeros()))
    }

    /// How many low bits of the product are certain, once both factors are extended to `bits`.
    fn low_product_bits(&self, other: &Self, bits: u32) -> u32 {
        let run = |mask: &ApInt| if mask.is_all_ones() { bits } else { mask.trailing_ones() };
        (run(&self.known()) + run(&other.zero)).min(run(&other.known()) + run(&self.zero))
    }

    pub(crate) fn umax(&self, other: &Self) -> Self {
        if self.one.ucmp(&other.max()).is_ge() {
            self.clone()
        } else if other.one.ucmp(&self.max()).is_ge() {
            other.clone()
        } else {
            self.at_least(&other.one).either(&other.at_least(&self.one))
        }
    }

    pub(crate) fn umin(&self, other: &Self) -> Self {
        self.not().umax(&other.not()).not()
    }

    pub(crate) fn smax(&self, other: &Self) -> Self {
        self.with_sign_flipped().umax(&other.with_sign_flipped()).with_sign_flipped()
    }

    pub(crate) fn smin(&self, other: &Self) -> Self {
        self.not().smax(&other.not()).not()
    }

    /// Those of the values that are not below `bound`: they must match its ones until they can
    /// first exceed it.
    fn at_least(&self, bound: &ApInt) -> Self {
        let tied = ApInt::high_bits(self.bits(), (&self.zero | bound).leading_ones());
        Self { zero: self.zero.clone(), one: &self.one | (bound & tied) }
    }

    pub(crate) fn abs(&self) -> Self {
        let bits = self.bits();
        if self.is_non_negative() {
            return self.clone();
        }
        if self.is_negative() {
            return Self::of(ApInt::zero(bits)).sub(self);
        }
        // Negation keeps the lowest 1. Only the most negative value stays negative.
        let zeros = self.min_trailing_zeros();
        let sign = ApInt::high_bits(bits, self.is_non_zero().into());
        Self {
            zero: ApInt::low_bits(bits, zeros) | sign,
            one: &self.one & ApInt::one_bit(bits, zeros),
        }
    }

    /// The bits of `value` that `mask` selects.
    #[inline]
    pub(crate) fn within(value: ApInt, mask: ApInt) -> Self {
        let one = value & &mask;
        Self { zero: mask ^ &one, one }
    }
}

/// What the unsigned product loses when it wraps.
fn high_half(x: &ApInt, y: &ApInt) -> ApInt {
    let bits = x.bits();
    if bits <= 64 {
        ApInt::from_u128(bits, (u128::from(x.low_word()) * u128::from(y.low_word())) >> bits)
    } else {
        (x.zext(2 * bits) * y.zext(2 * bits)).lshr(bits).trunc(bits)
    }
}
