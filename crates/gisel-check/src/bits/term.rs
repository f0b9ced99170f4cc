//! Formulas. Each has a digest of its structure, by which equal ones are recognised.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use gisel_mir::ApInt;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use super::Bits;

/// What SMT-LIB has for bit vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Add,
    Sub,
    Mul,
    Udiv,
    Urem,
    Sdiv,
    Srem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Lshr,
    Ashr,
    Eq,
    Ult,
    Pick,
    Field(u32),
    Concat,
    Sext,
    /// A variable or, with arguments, a function of which nothing is known. A formula must hold
    /// for every value of one that `is_bound`.
    Unknown {
        id: u32,
        is_bound: bool,
    },
}

pub(crate) struct Term {
    pub op: Op,
    pub width: u32,
    pub args: Vec<Bits>,
    pub digest: u128,
}

/// Collects what is hashed, for a digest that is too wide to collide.
#[derive(Default)]
struct Digest(SmallVec<[u8; 128]>);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxh3_128(&self.0) as u64
    }
}

impl Bits {
    pub fn digest_of(value: impl Hash) -> u128 {
        let mut digest = Digest::default();
        value.hash(&mut digest);
        xxh3_128(&digest.0)
    }

    pub fn digest(&self) -> u128 {
        match self {
            Self::Known(value) => Self::digest_of(value),
            Self::Partly { value, undefined } => Self::digest_of((value, undefined)),
            Self::Term(term) => term.digest,
        }
    }

    /// Whether they are the same formula, or the same number.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => a == b,
            (Self::Term(a), Self::Term(b)) => a.digest == b.digest,
            _ => false,
        }
    }

    pub fn term(op: Op, width: u32, args: &[&Self]) -> Self {
        let digests: SmallVec<[u128; 3]> = args.iter().map(|arg| arg.digest()).collect();
        let args = args.iter().map(|arg| (*arg).clone()).collect();
        Self::Term(Rc::new(Term { op, width, args, digest: Self::digest_of((op, width, digests)) }))
    }

    /// Itself as `base + constant`.
    fn base_and_offset(&self) -> (&Self, ApInt) {
        if let Self::Term(term) = self
            && let (Op::Add, [base, Self::Known(offset)]) = (term.op, &term.args[..])
        {
            return (base, offset.clone());
        }
        (self, ApInt::zero(self.width()))
    }
}

/// Every proof rests on these few identities. They keep formulas small, and addresses comparable.
pub(super) fn build(op: Op, width: u32, args: &[&Bits]) -> Bits {
    let commutes = matches!(op, Op::Add | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor | Op::Eq);
    let rank = |bits: &Bits| (bits.known().is_some(), bits.digest());
    match (op, args) {
        (_, &[a, b]) if commutes && rank(a) > rank(b) => build(op, width, &[b, a]),
        (Op::Add | Op::BitOr | Op::BitXor, &[a, zero]) if zero.is_false() => a.clone(),
        (Op::BitAnd, &[a, ones]) if ones.is_true() => a.clone(),
        (Op::BitAnd, &[_, zero]) if zero.is_false() => zero.clone(),
        (Op::BitOr, &[_, ones]) if ones.is_true() => ones.clone(),
        (Op::BitAnd | Op::BitOr, &[a, b]) | (Op::Pick, &[_, a, b]) if a.is_same(b) => a.clone(),
        (Op::Eq, &[a, b]) if a.is_same(b) => Bits::truth(true),
        (Op::Add, &[a, Bits::Known(more)]) if !a.base_and_offset().1.is_zero() => {
            let (base, offset) = a.base_and_offset();
            base + Bits::from(offset + more)
        }
        (Op::Sub, &[a, b]) if a.base_and_offset().0.is_same(b.base_and_offset().0) => {
            (a.base_and_offset().1 - b.base_and_offset().1).into()
        }
        _ => Bits::term(op, width, args),
    }
}
