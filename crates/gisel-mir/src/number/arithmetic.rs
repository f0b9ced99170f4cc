//! Wrapping arithmetic, logic and comparison of [`ApInt`]s.

use std::cmp::Ordering;
use std::ops;

use super::ApInt;
use super::int::wide;

/// Implements an operator for values and references alike.
macro_rules! binary_operators {
    ($($trait:ident $method:ident $on_words:expr;)*) => {$(
        impl ops::$trait<&ApInt> for &ApInt {
            type Output = ApInt;

            #[inline(always)]
            fn $method(self, other: &ApInt) -> ApInt {
                if self.is_narrow() {
                    self.with_word($on_words(self.word, other.word))
                } else {
                    wide(|| ApInt::from_signed(self.bits(), self.to_signed().$method(other.to_signed())))
                }
            }
        }
        binary_operators!(@forward $trait $method ApInt, ApInt);
        binary_operators!(@forward $trait $method ApInt, &ApInt);
        binary_operators!(@forward $trait $method &ApInt, ApInt);
    )*};
    (@forward $trait:ident $method:ident $lhs:ty, $rhs:ty) => {
        impl ops::$trait<$rhs> for $lhs {
            type Output = ApInt;

            #[inline]
            fn $method(self, other: $rhs) -> ApInt {
                <&ApInt as ops::$trait<&ApInt>>::$method(&self, &other)
            }
        }
    };
}

binary_operators! {
    Add add u64::wrapping_add;
    Sub sub u64::wrapping_sub;
    Mul mul u64::wrapping_mul;
    BitAnd bitand <u64 as ops::BitAnd>::bitand;
    BitOr bitor <u64 as ops::BitOr>::bitor;
    BitXor bitxor <u64 as ops::BitXor>::bitxor;
}

macro_rules! unary_operators {
    ($($operand:ty),*) => {$(
        impl ops::Not for $operand {
            type Output = ApInt;

            #[inline]
            fn not(self) -> ApInt {
                if self.is_narrow() {
                    self.with_word(!self.word)
                } else {
                    wide(|| ApInt::all_ones(self.bits()) ^ self)
                }
            }
        }

        impl ops::Neg for $operand {
            type Output = ApInt;

            #[inline]
            fn neg(self) -> ApInt {
                ApInt::zero(self.bits()) - self
            }
        }
    )*};
}

unary_operators!(ApInt, &ApInt);

impl ApInt {
    /// Shifts left. An amount past the width gives zero.
    #[inline]
    #[must_use]
    pub fn shl(&self, amount: u32) -> Self {
        if self.is_narrow() {
            self.with_word(self.word.unbounded_shl(amount))
        } else {
            wide(|| Self::from_big(self.bits(), self.to_big() << amount.min(self.bits())))
        }
    }

    /// Shifts zeros in from the left.
    #[inline]
    #[must_use]
    pub fn lshr(&self, amount: u32) -> Self {
        if self.is_narrow() {
            self.with_word(self.word.unbounded_shr(amount))
        } else {
            wide(|| Self::from_big(self.bits(), self.to_big() >> amount))
        }
    }

    /// Shifts copies of the sign in from the left.
    #[inline]
    #[must_use]
    pub fn ashr(&self, amount: u32) -> Self {
        if self.is_narrow() {
            self.with_word(self.signed_word().unbounded_shr(amount) as u64)
        } else {
            wide(|| Self::from_signed(self.bits(), self.to_signed() >> amount))
        }
    }

    /// The unsigned quotient and remainder, unless `divisor` is zero.
    pub fn udivrem(&self, divisor: &Self) -> Option<(Self, Self)> {
        if divisor.is_zero() {
            return None;
        }
        let quotient = if self.is_narrow() {
            Self::new(self.bits(), self.word / divisor.word)
        } else {
            Self::from_big(self.bits(), self.to_big() / divisor.to_big())
        };
        let remainder = self - &quotient * divisor;
        Some((quotient, remainder))
    }

    /// The signed quotient, rounded towards zero, and remainder, unless `divisor` is zero.
    pub fn sdivrem(&self, divisor: &Self) -> Option<(Self, Self)> {
        let (quotient, remainder) = self.abs().udivrem(&divisor.abs())?;
        Some((
            if self.is_negative() == divisor.is_negative() { quotient } else { -quotient },
            if self.is_negative() { -remainder } else { remainder },
        ))
    }

    /// The magnitude. The most negative value is its own.
    #[must_use]
    pub fn abs(&self) -> Self {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// The bits in the opposite order.
    #[must_use]
    pub fn reverse_bits(&self) -> Self {
        self.reverse_words(u64::reverse_bits)
    }

    /// The bytes in the opposite order. The width is a multiple of 8.
    #[must_use]
    pub fn swap_bytes(&self) -> Self {
        self.reverse_words(u64::swap_bytes)
    }

    fn reverse_words(&self, reverse: fn(u64) -> u64) -> Self {
        let padding = self.bits().next_multiple_of(64) - self.bits();
        if self.is_narrow() {
            return Self::new(self.bits(), reverse(self.word).unbounded_shr(padding));
        }
        let mut words = self.to_big().to_u64_digits();
        words.resize(self.bits().div_ceil(64) as usize, 0);
        let bytes: Vec<u8> = words.iter().rev().flat_map(|w| reverse(*w).to_le_bytes()).collect();
        Self::from_big(self.bits(), num_bigint::BigUint::from_bytes_le(&bytes) >> padding)
    }

    /// Compares the unsigned values.
    #[inline]
    pub fn ucmp(&self, other: &Self) -> Ordering {
        if self.is_narrow() && other.is_narrow() {
            self.word.cmp(&other.word)
        } else {
            wide(|| self.to_big().cmp(&other.to_big()))
        }
    }

    /// Compares the signed values.
    #[inline]
    pub fn scmp(&self, other: &Self) -> Ordering {
        if self.is_narrow() && other.is_narrow() {
            self.signed_word().cmp(&other.signed_word())
        } else {
            wide(|| self.to_signed().cmp(&other.to_signed()))
        }
    }

    /// Whether every bit that is set here is set in `other`.
    #[inline]
    pub fn is_subset_of(&self, other: &Self) -> bool {
        self & other == *self
    }

    /// Whether some bit is set in both.
    #[inline]
    pub fn intersects(&self, other: &Self) -> bool {
        !(self & other).is_zero()
    }
}
