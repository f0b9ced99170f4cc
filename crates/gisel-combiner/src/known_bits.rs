//! What is known of the bits of a value: the type, its queries and its casts.

mod arithmetic;
mod shifts;
#[cfg(test)]
mod tests;

use std::fmt::{self, Write};

use gisel_mir::{ApInt, Predicate};

/// The bits that are the same in every value that a register, or each of its lanes, can hold.
///
/// Each operation is exactly as precise as LLVM 22's, so that a rule fires where LLVM's does.
///
/// ```
/// use gisel_combiner::KnownBits;
///
/// let widened = KnownBits::unknown(4).zext(8);
/// assert_eq!(widened.to_string(), "0000????");
/// assert_eq!(widened.max().to_u64(), Some(15));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownBits {
    /// The bits that are always 0.
    pub zero: ApInt,
    /// The bits that are always 1.
    pub one: ApInt,
}

impl KnownBits {
    /// Any value of `bits` bits.
    #[inline]
    pub fn unknown(bits: u32) -> Self {
        Self::with_zeros(ApInt::zero(bits))
    }

    /// Only `value`.
    #[inline]
    pub fn of(value: ApInt) -> Self {
        Self { zero: !&value, one: value }
    }

    /// Any value in which the bits of `zero` are 0.
    #[inline]
    pub fn with_zeros(zero: ApInt) -> Self {
        Self { one: ApInt::zero(zero.bits()), zero }
    }

    /// The width.
    #[inline]
    pub fn bits(&self) -> u32 {
        self.zero.bits()
    }

    /// Whether no bit is known.
    #[inline]
    pub fn is_unknown(&self) -> bool {
        self.zero.is_zero() && self.one.is_zero()
    }

    /// The value, if every bit is known.
    #[inline]
    pub fn constant(&self) -> Option<&ApInt> {
        self.known().is_all_ones().then_some(&self.one)
    }

    /// Whether the value is 0.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.zero.is_all_ones()
    }

    /// Whether some bit is 1.
    #[inline]
    pub fn is_non_zero(&self) -> bool {
        !self.one.is_zero()
    }

    /// Whether the highest bit is 1.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.one.is_negative()
    }

    /// Whether the highest bit is 0.
    #[inline]
    pub fn is_non_negative(&self) -> bool {
        self.zero.is_negative()
    }

    /// The least unsigned value.
    #[inline]
    pub fn min(&self) -> ApInt {
        self.one.clone()
    }

    /// The greatest unsigned value.
    #[inline]
    pub fn max(&self) -> ApInt {
        !&self.zero
    }

    /// The least signed value.
    pub fn signed_min(&self) -> ApInt {
        if self.is_non_negative() { self.min() } else { &self.one | ApInt::signed_min(self.bits()) }
    }

    /// The greatest signed value.
    pub fn signed_max(&self) -> ApInt {
        if self.is_negative() { self.max() } else { !(&self.zero | ApInt::signed_min(self.bits())) }
    }

    /// How many bits at the top are 0, at least.
    #[inline]
    pub fn min_leading_zeros(&self) -> u32 {
        self.zero.leading_ones()
    }

    /// How many bits at the top are 0, at most.
    #[inline]
    pub fn max_leading_zeros(&self) -> u32 {
        self.one.leading_zeros()
    }

    /// How many bits at the bottom are 0, at least.
    #[inline]
    pub fn min_trailing_zeros(&self) -> u32 {
        self.zero.trailing_ones()
    }

    /// How many bits at the top equal the highest, at least.
    #[inline]
    pub fn min_sign_bits(&self) -> u32 {
        self.zero.leading_ones().max(self.one.leading_ones()).max(1)
    }

    /// The result of an integer compare with `other`, if it is always the same.
    pub fn compare(&self, predicate: Predicate, other: &Self) -> Option<bool> {
        if predicate.is_equality() {
            let differ = self.one.intersects(&other.zero) || self.zero.intersects(&other.one);
            let is_decided = differ || (self.constant().is_some() && other.constant().is_some());
            return is_decided.then_some(differ == (predicate == Predicate::Ne));
        }
        let bounds = |known: &Self| match predicate.is_signed() {
            true => (known.signed_min(), known.signed_max()),
            false => (known.min(), known.max()),
        };
        let ((min, max), (other_min, other_max)) = (bounds(self), bounds(other));
        let at_one_extreme = predicate.compare(&min, &other_max);
        (at_one_extreme == predicate.compare(&max, &other_min)).then_some(at_one_extreme)
    }

    /// What is known of a value that may be either.
    #[inline]
    #[must_use]
    pub fn either(&self, other: &Self) -> Self {
        Self { zero: &self.zero & &other.zero, one: &self.one & &other.one }
    }

    /// Truncated, or extended with unknown bits.
    #[inline]
    #[must_use]
    pub fn anyext(&self, bits: u32) -> Self {
        self.map(|mask| mask.zext(bits))
    }

    /// Truncated, or extended with zeros.
    #[inline]
    #[must_use]
    pub fn zext(&self, bits: u32) -> Self {
        Self { zero: !self.max().zext(bits), one: self.one.zext(bits) }
    }

    /// Truncated, or extended with the sign.
    #[inline]
    #[must_use]
    pub fn sext(&self, bits: u32) -> Self {
        self.map(|mask| mask.sext(bits))
    }

    /// The effect of an operation that only moves or copies bits.
    #[inline]
    pub(crate) fn map(&self, move_bits: impl Fn(&ApInt) -> ApInt) -> Self {
        Self { zero: move_bits(&self.zero), one: move_bits(&self.one) }
    }

    #[inline]
    fn known(&self) -> ApInt {
        &self.zero | &self.one
    }

    /// Turns signed order into unsigned order, and back.
    fn with_sign_flipped(&self) -> Self {
        let flip = self.known() & ApInt::signed_min(self.bits());
        self.map(|mask| mask ^ &flip)
    }
}

/// Shows `0`, `1` or `?` for each bit, from the highest.
impl fmt::Display for KnownBits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..self.bits()).rev().try_for_each(|index| {
            f.write_char(match (self.zero.bit(index), self.one.bit(index)) {
                (true, _) => '0',
                (_, true) => '1',
                _ => '?',
            })
        })
    }
}
