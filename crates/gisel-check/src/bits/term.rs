//! Formulas. Each has a digest of its structure, by which equal ones are recognised.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use gisel_mir::Opcode;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use super::Bits;

/// What SMT-LIB has for bit vectors, and the leaves of a formula.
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
    /// Float arithmetic, which a test computes and of which the solver knows nothing.
    Float(Opcode),
    /// A numbered variable or, with arguments, an unknown function such as memory.
    Unknown(u32, Role),
}

/// Who gives an unknown its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// The search for a fault.
    Input,
    /// Likewise, but it says whether an input is poison.
    Poison,
    /// The old version, so a fault must hold for every value.
    Excuse,
}

pub(crate) struct Term {
    pub op: Op,
    pub width: u32,
    pub args: SmallVec<[Bits; 2]>,
    pub digest: u128,
}

/// A hash that is too wide to collide.
fn digest_of(value: impl Hash) -> u128 {
    struct Bytes(SmallVec<[u8; 128]>);

    impl Hasher for Bytes {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend_from_slice(bytes);
        }

        fn finish(&self) -> u64 {
            xxh3_128(&self.0) as u64
        }
    }

    let mut bytes = Bytes(SmallVec::new());
    value.hash(&mut bytes);
    xxh3_128(&bytes.0)
}

impl Bits {
    /// The formula as it is given, with no identity applied.
    pub fn term(op: Op, width: u32, args: &[&Self]) -> Self {
        let digests: SmallVec<[u128; 3]> = args.iter().map(|arg| arg.digest()).collect();
        let args = args.iter().map(|arg| (*arg).clone()).collect();
        Self::Term(Rc::new(Term { op, width, args, digest: digest_of((op, width, digests)) }))
    }

    pub fn digest(&self) -> u128 {
        match self {
            Self::Known(value) => digest_of(value),
            Self::Partly { value, undefined } => digest_of((value, undefined)),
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
}
