//! Integers of any width: making, inspecting and resizing them.

use std::fmt;

use num_bigint::{BigInt, BigUint, Sign};
use serde::{Deserialize, Serialize};

/// An integer of a fixed number of bits, without a sign of its own.
///
/// Arithmetic wraps, at the width of its left operand. Up to 64 bits nothing is allocated.
///
/// ```
/// use gisel_mir::ApInt;
///
/// let minus_two = ApInt::signed(7, -2);
/// assert_eq!(minus_two.to_u64(), Some(126));
/// assert_eq!((&minus_two * &minus_two).exact_log2(), Some(2));
/// assert_eq!(minus_two.sext(200).to_string(), "-2");
/// ```
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ApInt {
    bits: u32,
    /// The low 64 bits. Bits beyond the width are zero.
    pub(super) word: u64,
    /// The whole value, exactly when `bits` is over 64.
    wide: Option<Box<BigUint>>,
}

bitflags::bitflags! {
    /// The special integers that a value is among.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct IntKinds: u8 {
        /// No bit is set.
        const ZERO = 1;
        /// Only the lowest is.
        const ONE = 1 << 1;
        /// All are.
        const ALL_ONES = 1 << 2;
        /// Exactly one is.
        const POWER_OF_TWO = 1 << 3;
    }
}

/// Keeps the code for more than 64 bits out of line, so that the rest is small enough to inline.
#[cold]
#[inline(never)]
pub(super) fn wide<T>(compute: impl FnOnce() -> T) -> T {
    compute()
}

impl ApInt {
    /// `value`, zero-extended or truncated to `bits`.
    #[inline]
    pub fn new(bits: u32, value: u64) -> Self {
        if bits > 64 {
            return wide(move || Self::from_big(bits, value.into()));
        }
        Self { bits, word: value & u64::MAX.unbounded_shr(64 - bits), wide: None }
    }

    /// `value`, sign-extended or truncated to `bits`.
    #[inline]
    pub fn signed(bits: u32, value: i64) -> Self {
        if bits > 64 {
            wide(move || Self::from_signed(bits, value.into()))
        } else {
            Self::new(bits, value as u64)
        }
    }

    /// `value`, zero-extended or truncated to `bits`.
    pub fn from_u128(bits: u32, value: u128) -> Self {
        if bits > 64 { Self::from_big(bits, value.into()) } else { Self::new(bits, value as u64) }
    }

    /// No bit set.
    #[inline]
    pub fn zero(bits: u32) -> Self {
        Self::new(bits, 0)
    }

    /// Every bit set: -1.
    #[inline]
    pub fn all_ones(bits: u32) -> Self {
        Self::signed(bits, -1)
    }

    /// Only bit `index` set.
    #[inline]
    pub fn one_bit(bits: u32, index: u32) -> Self {
        Self::new(bits, 1).shl(index)
    }

    /// The lowest `count` bits set.
    #[inline]
    pub fn low_bits(bits: u32, count: u32) -> Self {
        Self::all_ones(bits).lshr(bits.saturating_sub(count))
    }

    /// The highest `count` bits set.
    #[inline]
    pub fn high_bits(bits: u32, count: u32) -> Self {
        Self::all_ones(bits).shl(bits.saturating_sub(count))
    }

    /// The most negative value.
    pub fn signed_min(bits: u32) -> Self {
        Self::high_bits(bits, 1)
    }

    /// The most positive value.
    pub fn signed_max(bits: u32) -> Self {
        Self::all_ones(bits).lshr(1)
    }

    /// The width.
    #[inline]
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// The lowest 64 bits.
    #[inline]
    pub fn low_word(&self) -> u64 {
        self.word
    }

    /// The lowest 128 bits.
    pub fn low_u128(&self) -> u128 {
        u128::from(self.lshr(64).word) << 64 | u128::from(self.word)
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        (self.is_narrow() || self.active_bits() <= 64).then_some(self.word)
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        if self.is_narrow() {
            return Some(self.signed_word());
        }
        wide(|| self.bits - self.sign_bits() < 64).then_some(self.word as i64)
    }

    /// Which of the special integers it is.
    #[inline]
    pub fn kinds(&self) -> IntKinds {
        let mut kinds = IntKinds::empty();
        kinds.set(IntKinds::ZERO, self.is_zero());
        kinds.set(IntKinds::ONE, self.is_one());
        kinds.set(IntKinds::ALL_ONES, self.is_all_ones());
        kinds.set(IntKinds::POWER_OF_TWO, self.is_power_of_two());
        kinds
    }

    /// The unsigned value, or `limit` if that is less.
    #[inline]
    pub fn at_most(&self, limit: u32) -> u32 {
        self.to_u64().map_or(limit, |value| value.min(limit.into()) as u32)
    }

    /// Whether bit `index` is set.
    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        match &self.wide {
            None => self.word.unbounded_shr(index) & 1 != 0,
            Some(big) => wide(|| big.bit(index.into())),
        }
    }

    /// Whether no bit is set.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_u64() == Some(0)
    }

    /// Whether only the lowest bit is set.
    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_u64() == Some(1)
    }

    /// Whether every bit is set.
    #[inline]
    pub fn is_all_ones(&self) -> bool {
        self.trailing_ones() == self.bits
    }

    /// Whether the highest bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.bit(self.bits.wrapping_sub(1))
    }

    /// Whether only the highest bit is set.
    #[inline]
    pub fn is_signed_min(&self) -> bool {
        self.trailing_zeros() + 1 == self.bits
    }

    /// Whether exactly one bit is set.
    #[inline]
    pub fn is_power_of_two(&self) -> bool {
        if self.is_narrow() {
            self.word != 0 && self.word & (self.word - 1) == 0
        } else {
            self.count_ones() == 1
        }
    }

    /// `k`, if the unsigned value is 2^k.
    #[inline]
    pub fn exact_log2(&self) -> Option<u32> {
        self.is_power_of_two().then(|| self.trailing_zeros())
    }

    /// Whether the set bits are one run from bit 0, and not empty.
    #[inline]
    pub fn is_mask(&self) -> bool {
        !self.is_zero() && self.trailing_ones() == self.active_bits()
    }

    /// How many bits are set.
    #[inline]
    pub fn count_ones(&self) -> u32 {
        self.wide.as_ref().map_or(self.word.count_ones(), |big| wide(|| big.count_ones() as u32))
    }

    /// How many bits the unsigned value needs.
    #[inline]
    pub fn active_bits(&self) -> u32 {
        self.wide.as_ref().map_or(64 - self.word.leading_zeros(), |big| wide(|| big.bits() as u32))
    }

    /// The length of the run of zeros at the top.
    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        self.bits - self.active_bits()
    }

    /// The length of the run of ones at the top.
    #[inline]
    pub fn leading_ones(&self) -> u32 {
        (!self).leading_zeros()
    }

    /// The length of the run of zeros at the bottom.
    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        match &self.wide {
            None => self.word.trailing_zeros().min(self.bits),
            Some(big) => wide(|| big.trailing_zeros().map_or(self.bits, |zeros| zeros as u32)),
        }
    }

    /// The length of the run of ones at the bottom.
    #[inline]
    pub fn trailing_ones(&self) -> u32 {
        self.wide
            .as_ref()
            .map_or(self.word.trailing_ones(), |big| wide(|| big.trailing_ones() as u32))
    }

    /// How many bits at the top equal the highest, itself included.
    #[inline]
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    /// The value zero-extended, or truncated, to `bits`.
    #[inline]
    #[must_use]
    pub fn zext(&self, bits: u32) -> Self {
        if bits <= 64 {
            Self::new(bits, self.word)
        } else {
            wide(|| Self::from_big(bits, self.to_big()))
        }
    }

    /// The value sign-extended, or truncated, to `bits`.
    #[inline]
    #[must_use]
    pub fn sext(&self, bits: u32) -> Self {
        if self.is_narrow() {
            Self::signed(bits, self.signed_word())
        } else {
            wide(|| Self::from_signed(bits, self.to_signed()))
        }
    }

    /// The lowest `bits` bits.
    #[inline]
    #[must_use]
    pub fn trunc(&self, bits: u32) -> Self {
        self.zext(bits)
    }

    /// Reads an optional `-` and decimal digits, and truncates the number to `bits`.
    pub fn parse(bits: u32, text: &str) -> Option<Self> {
        match text.parse() {
            Ok(value) => Some(Self::signed(bits, value)),
            Err(_) => Some(Self::from_signed(bits, text.parse().ok()?)),
        }
    }

    /// Another value of this width, which is at most 64.
    #[inline(always)]
    pub(super) fn with_word(&self, word: u64) -> Self {
        Self { bits: self.bits, word: word & u64::MAX.unbounded_shr(64 - self.bits), wide: None }
    }

    #[inline]
    pub(super) fn is_narrow(&self) -> bool {
        self.wide.is_none()
    }

    #[inline]
    pub(super) fn signed_word(&self) -> i64 {
        let unused = 64 - self.bits;
        (self.word as i64).unbounded_shl(unused).unbounded_shr(unused)
    }

    #[cold]
    pub(super) fn from_big(bits: u32, mut value: BigUint) -> Self {
        if value.bits() > bits.into() {
            value &= (BigUint::from(1u8) << bits) - 1u8;
        }
        let word = value.iter_u64_digits().next().unwrap_or(0);
        Self { bits, word, wide: (bits > 64).then(|| Box::new(value)) }
    }

    #[cold]
    pub(super) fn from_signed(bits: u32, value: BigInt) -> Self {
        let (sign, magnitude) = value.into_parts();
        let magnitude = Self::from_big(bits, magnitude);
        match sign {
            Sign::Minus => Self::from_big(bits, (BigUint::from(1u8) << bits) - magnitude.to_big()),
            _ => magnitude,
        }
    }

    #[cold]
    pub(super) fn to_big(&self) -> BigUint {
        self.wide.as_deref().cloned().unwrap_or_else(|| self.word.into())
    }

    #[cold]
    pub(super) fn to_signed(&self) -> BigInt {
        let unsigned = BigInt::from(self.to_big());
        if self.is_negative() { unsigned - (BigInt::from(1) << self.bits) } else { unsigned }
    }
}

impl Clone for ApInt {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { wide: self.wide.as_ref().map(|big| wide(|| big.clone())), ..*self }
    }
}

/// Shows the signed value.
impl fmt::Display for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i64() {
            Some(value) => value.fmt(f),
            None => self.to_signed().fmt(f),
        }
    }
}

impl fmt::Debug for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.bits)
    }
}
