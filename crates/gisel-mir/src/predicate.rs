//! The conditions of `G_ICMP` and `G_FCMP`.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::ApInt;

const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const UNORDERED: u8 = 8;
const INTEGER: u8 = 16;
const SIGNED: u8 = 32;

macro_rules! predicates {
    ($($variant:ident $keyword:literal = $bits:expr,)*) => {
        /// A comparison. Those that start with `F` compare floating-point numbers.
        // Each is the set of outcomes for which it holds.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[repr(u8)]
        pub enum Predicate {
            $(#[doc = concat!("`", $keyword, "`")] $variant = $bits,)*
        }

        impl Predicate {
            /// Every predicate.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its spelling inside `intpred()` or `floatpred()`.
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $keyword,)*
                }
            }
        }
    };
}

predicates! {
    Eq "eq" = INTEGER | EQUAL,
    Ne "ne" = INTEGER | GREATER | LESS,
    Ugt "ugt" = INTEGER | GREATER,
    Uge "uge" = INTEGER | GREATER | EQUAL,
    Ult "ult" = INTEGER | LESS,
    Ule "ule" = INTEGER | LESS | EQUAL,
    Sgt "sgt" = INTEGER | SIGNED | GREATER,
    Sge "sge" = INTEGER | SIGNED | GREATER | EQUAL,
    Slt "slt" = INTEGER | SIGNED | LESS,
    Sle "sle" = INTEGER | SIGNED | LESS | EQUAL,
    FFalse "false" = 0,
    FOeq "oeq" = EQUAL,
    FOgt "ogt" = GREATER,
    FOge "oge" = GREATER | EQUAL,
    FOlt "olt" = LESS,
    FOle "ole" = LESS | EQUAL,
    FOne "one" = LESS | GREATER,
    FOrd "ord" = LESS | GREATER | EQUAL,
    FUno "uno" = UNORDERED,
    FUeq "ueq" = UNORDERED | EQUAL,
    FUgt "ugt" = UNORDERED | GREATER,
    FUge "uge" = UNORDERED | GREATER | EQUAL,
    FUlt "ult" = UNORDERED | LESS,
    FUle "ule" = UNORDERED | LESS | EQUAL,
    FUne "une" = UNORDERED | LESS | GREATER,
    FTrue "true" = UNORDERED | LESS | GREATER | EQUAL,
}

impl Predicate {
    /// Whether it compares integers.
    pub fn is_integer(self) -> bool {
        self as u8 & INTEGER != 0
    }

    /// Whether it orders integers as signed.
    pub fn is_signed(self) -> bool {
        self as u8 & SIGNED != 0
    }

    /// Whether it is the integer `eq` or `ne`.
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    /// The predicate that holds exactly when this one does not.
    #[must_use]
    pub fn inverse(self) -> Self {
        let unordered = if self.is_integer() { 0 } else { UNORDERED };
        Self::from_bits(self as u8 ^ (EQUAL | GREATER | LESS | unordered))
    }

    /// The predicate that gives the same answer with the operands swapped.
    #[must_use]
    pub fn swapped(self) -> Self {
        match self as u8 & (GREATER | LESS) {
            GREATER | LESS => Self::from_bits(self as u8 ^ (GREATER | LESS)),
            _ => self,
        }
    }

    /// The floating-point predicate that holds when both of two such predicates do.
    #[must_use]
    pub fn float_and(self, other: Self) -> Self {
        Self::from_bits(self as u8 & other as u8 & !(INTEGER | SIGNED))
    }

    /// The floating-point predicate that holds when either of two such predicates does.
    #[must_use]
    pub fn float_or(self, other: Self) -> Self {
        Self::from_bits((self as u8 | other as u8) & !(INTEGER | SIGNED))
    }

    /// Whether it holds for operands that compare as `outcome`; `None` is unordered.
    pub fn holds_for(self, outcome: Option<Ordering>) -> bool {
        let bit = match outcome {
            Some(Ordering::Less) => LESS,
            Some(Ordering::Equal) => EQUAL,
            Some(Ordering::Greater) => GREATER,
            None => UNORDERED,
        };
        self as u8 & bit != 0
    }

    /// Whether it holds for two integers.
    pub fn compare(self, lhs: &ApInt, rhs: &ApInt) -> bool {
        self.holds_for(Some(if self.is_signed() { lhs.scmp(rhs) } else { lhs.ucmp(rhs) }))
    }

    pub(crate) fn from_keyword(keyword: &str, is_integer: bool) -> Option<Self> {
        Self::ALL.iter().copied().find(|p| p.is_integer() == is_integer && p.keyword() == keyword)
    }

    fn from_bits(bits: u8) -> Self {
        let found = Self::ALL.iter().find(|predicate| **predicate as u8 == bits);
        *found.expect("inverting and swapping give predicates")
    }
}
