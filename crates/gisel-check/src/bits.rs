//! Bit vectors that are known, partly undefined, or a formula.
//!
//! Each opcode's meaning is written once over [`Bits`]. With known inputs it computes a result, and
//! with unknown ones it builds the formula that the solver is asked about. A truth is one bit.

mod identities;
mod known;
mod term;

use std::borrow::Borrow;
use std::rc::Rc;
use std::{fmt, ops};

use gisel_mir::ApInt;

pub(crate) use term::{Op, Role, Term};

#[derive(Clone)]
pub(crate) enum Bits {
    Known(ApInt),
    /// Stands for every number that has `value` outside the bits of `undefined`.
    Partly {
        value: ApInt,
        undefined: ApInt,
    },
    Term(Rc<Term>),
}

impl Bits {
    pub fn new(width: u32, value: u64) -> Self {
        Self::Known(ApInt::new(width, value))
    }

    pub fn truth(holds: bool) -> Self {
        Self::new(1, holds.into())
    }

    pub fn zero(width: u32) -> Self {
        Self::new(width, 0)
    }

    pub fn ones(width: u32) -> Self {
        ApInt::all_ones(width).into()
    }

    pub fn sign_bit(width: u32) -> Self {
        ApInt::signed_min(width).into()
    }

    /// Every number of `width` bits at once.
    pub fn undefined(width: u32) -> Self {
        Self::Partly { value: ApInt::zero(width), undefined: ApInt::all_ones(width) }
    }

    pub fn width(&self) -> u32 {
        match self {
            Self::Known(value) | Self::Partly { value, .. } => value.bits(),
            Self::Term(term) => term.width,
        }
    }

    pub fn known(&self) -> Option<&ApInt> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }

    /// Whether it is sure to be zero.
    pub fn is_false(&self) -> bool {
        self.known().is_some_and(ApInt::is_zero)
    }

    /// Whether it is sure to be all ones.
    pub fn is_true(&self) -> bool {
        self.known().is_some_and(ApInt::is_all_ones)
    }

    pub fn apply(op: Op, width: u32, args: &[&Self]) -> Self {
        if args.iter().any(|arg| matches!(arg, Self::Term(_))) {
            identities::build(op, width, args)
        } else {
            known::compute(op, width, args)
        }
    }

    fn binary(&self, op: Op, other: &Self) -> Self {
        debug_assert_eq!(self.width(), other.width());
        let width = if matches!(op, Op::Eq | Op::Ult) { 1 } else { self.width() };
        Self::apply(op, width, &[self, other])
    }

    /// `self ? yes : no`
    pub fn pick(&self, yes: &Self, no: &Self) -> Self {
        match self.known() {
            Some(holds) => if holds.is_zero() { no } else { yes }.clone(),
            None => Self::apply(Op::Pick, yes.width(), &[self, yes, no]),
        }
    }

    /// The `width` bits from bit `low` up.
    pub fn field(&self, low: u32, width: u32) -> Self {
        debug_assert!(low + width <= self.width());
        if width == self.width() {
            self.clone()
        } else {
            Self::apply(Op::Field(low), width, &[self])
        }
    }

    /// `self` above `low`.
    pub fn above(&self, low: &Self) -> Self {
        Self::apply(Op::Concat, self.width() + low.width(), &[self, low])
    }

    /// The parts side by side, the first lowest.
    pub fn join(parts: &[Self]) -> Self {
        match parts {
            [only] => only.clone(),
            _ => {
                let (low, high) = parts.split_at(parts.len() / 2);
                Self::join(high).above(&Self::join(low))
            }
        }
    }

    /// Its parts of `width` bits, the lowest first.
    pub fn split(&self, width: u32) -> impl DoubleEndedIterator<Item = Self> {
        (0..self.width() / width).map(move |index| self.field(index * width, width))
    }

    /// Its parts of `width` bits in the opposite order.
    pub fn reversed(&self, width: u32) -> Self {
        Self::join(&self.split(width).rev().collect::<Vec<_>>())
    }

    /// Zero-extends or truncates.
    pub fn zext(&self, width: u32) -> Self {
        match width.saturating_sub(self.width()) {
            0 => self.field(0, width),
            more => Self::zero(more).above(self),
        }
    }

    /// Sign-extends or truncates.
    pub fn sext(&self, width: u32) -> Self {
        match width.saturating_sub(self.width()) {
            0 => self.field(0, width),
            _ => Self::apply(Op::Sext, width, &[self]),
        }
    }

    pub fn extend(&self, width: u32, is_signed: bool) -> Self {
        if is_signed { self.sext(width) } else { self.zext(width) }
    }

    pub fn sign(&self) -> Self {
        self.field(self.width() - 1, 1)
    }

    pub fn differs(&self, other: &Self) -> Self {
        !self.equals(other)
    }

    pub fn is(&self, number: u64) -> Self {
        self.zext(self.width().max(64)).equals(&Self::new(self.width().max(64), number))
    }

    pub fn is_below(&self, number: u64) -> Self {
        self.zext(self.width().max(64)).ult(&Self::new(self.width().max(64), number))
    }

    pub fn less(&self, other: &Self, is_signed: bool) -> Self {
        let sign = Self::sign_bit(self.width());
        if is_signed { (self ^ &sign).ult(&(other ^ &sign)) } else { self.ult(other) }
    }

    /// Whether any of `truths` holds.
    pub fn any(truths: impl IntoIterator<Item = impl Borrow<Self>>) -> Self {
        let truths: Vec<_> = truths.into_iter().filter(|it| !it.borrow().is_false()).collect();
        Self::any_of(&truths)
    }

    // A balanced tree, so that a long list does not make a deep formula.
    fn any_of(truths: &[impl Borrow<Self>]) -> Self {
        match truths {
            [] => Self::truth(false),
            [only] => only.borrow().clone(),
            _ => {
                let (first, second) = truths.split_at(truths.len() / 2);
                Self::any_of(first) | Self::any_of(second)
            }
        }
    }
}

macro_rules! methods {
    ($($method:ident $op:ident,)*) => {
        impl Bits {
            $(pub fn $method(&self, other: &Self) -> Self { self.binary(Op::$op, other) })*
        }
    };
}

methods! {
    udiv Udiv, urem Urem, sdiv Sdiv, srem Srem, shl Shl, lshr Lshr, ashr Ashr, equals Eq, ult Ult,
}

macro_rules! operators {
    ($($op:ident $method:ident,)*) => {
        operators!(Bits: $($op $method,)*);
        operators!(&Bits: $($op $method,)*);
    };
    ($left:ty: $($op:ident $method:ident,)*) => {
        $(impl<T: Borrow<Bits>> ops::$op<T> for $left {
            type Output = Bits;

            fn $method(self, other: T) -> Bits {
                self.binary(Op::$op, other.borrow())
            }
        })*

        impl ops::Not for $left {
            type Output = Bits;

            fn not(self) -> Bits {
                self.binary(Op::BitXor, &Bits::ones(self.width()))
            }
        }
    };
}

operators! { Add add, Sub sub, Mul mul, BitAnd bitand, BitOr bitor, BitXor bitxor, }

impl From<ApInt> for Bits {
    fn from(value: ApInt) -> Self {
        Self::Known(value)
    }
}

/// Hexadecimal, with `?` for a digit that has an undefined bit.
impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = self.zext(self.width().next_multiple_of(4));
        let digit = |digit: Self| match digit.known() {
            Some(value) => format!("{:x}", value.low_word()),
            None => "?".into(),
        };
        let digits: String = whole.split(4).rev().map(digit).collect();
        match digits.trim_start_matches('0') {
            short if short.len() <= 1 && short <= "9" => write!(f, "{short:0>1}"),
            long => write!(f, "0x{long}"),
        }
    }
}
