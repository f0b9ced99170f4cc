//! One attempt of a rule that was written in TableGen: the tests and actions of LLVM's table for it.

mod read;
mod shape;

use std::ops::RangeInclusive;

use gisel_mir::{Flags, Opcode, Ty};

pub use self::read::{flag_name, flag_named, type_named};
use crate::Listing;

/// What LLVM's executor does for one pattern. The root is instruction 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The opcode on which it is tried.
    pub root: Opcode,
    /// The tests that are made before the attempt is counted.
    pub shared: Vec<Test>,
    /// The others, in their order.
    pub tests: Vec<Test>,
    /// What happens if all hold. Unless that is C++, the root is then erased.
    pub actions: Vec<Action>,
    /// The rule of each attempt that TableGen put ahead of it on this opcode.
    pub ahead: Vec<String>,
    /// And of each that it put behind.
    pub behind: Vec<String>,
    /// What it was read from, for real LLVM to run.
    pub listing: Listing,
}

/// An operand of a matched instruction. Results count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The instruction.
    pub inst: usize,
    /// Its operand.
    pub operand: usize,
}

/// One test of an [`Entry`]. A number by itself is that of a matched instruction.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// What defines the register, behind any copies, becomes the next instruction.
    Source(Place),
    /// It has this opcode.
    Opcode(usize, Opcode),
    /// It has so many operands, results included.
    OperandCount(usize, RangeInclusive<usize>),
    /// It has all these flags.
    Flags(usize, Flags),
    /// It has none of them.
    NoFlags(usize, Flags),
    /// The register has this type.
    Type(Place, Ty),
    /// The register holds this number in every lane.
    Constant(Place, i64),
    /// The operand of a `G_CONSTANT` is this number, once it is extended with zeros to 64 bits.
    Literal(Place, i64),
    /// It names this intrinsic, such as `llvm.aarch64.neon.abs`.
    Intrinsic(Place, String),
    /// They are equal, or copies of one register.
    Same(Place, Place),
    /// The users of the first could read the second.
    CanReplace(Place, Place),
    /// Each matched instruction could move down to the root.
    SafeToFold,
    /// These statements return true.
    Cpp(String),
}

/// One action of an [`Entry`]. A number by itself is that of a new register.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Makes the register.
    NewReg(usize, TypeOf),
    /// Has the pass's builder put a constant in it.
    Constant(usize, i64),
    /// Builds an instruction, which is never folded or reused, and gains the root's flags.
    Build(NewInst),
    /// Makes all that names the first register name the second.
    Replace(Place, NewOperand),
    /// Runs the C++ of both the match and the apply, which may still decline.
    Cpp(String),
}

/// The type of a new register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TypeOf {
    /// This one.
    Fixed(Ty),
    /// That of a matched register.
    Matched(Place),
}

/// An instruction that an [`Action`] builds.
#[derive(Clone, Debug, PartialEq)]
pub struct NewInst {
    /// What it does.
    pub opcode: Opcode,
    /// Results first.
    pub operands: Vec<NewOperand>,
    /// The matched instructions whose flags it starts with.
    pub copied_flags: Vec<usize>,
    /// The flags that it gains.
    pub set: Flags,
    /// Those that it then loses, unless the root has them.
    pub unset: Flags,
}

/// An operand of a [`NewInst`].
#[derive(Clone, Debug, PartialEq)]
pub enum NewOperand {
    /// A copy of this one.
    Matched(Place),
    /// Copies of this one and all that follow it.
    Remaining(Place),
    /// A new register, which is written here.
    Def(usize),
    /// A new register, which is read.
    Use(usize),
    /// A plain number.
    Imm(i64),
    /// The operand of a `G_CONSTANT`.
    Int(Ty, i64),
    /// The name of an intrinsic.
    Intrinsic(String),
}

impl Entry {
    /// All its tests, in their order.
    pub fn all_tests(&self) -> impl Iterator<Item = &Test> + Clone {
        self.shared.iter().chain(&self.tests)
    }
}
