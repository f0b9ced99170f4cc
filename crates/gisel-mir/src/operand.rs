//! Operands.

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};

use crate::{Block, FloatId, IntId, MaskId, Predicate, Reg, RegFlags, StackSlot, Symbol};

/// One operand of an instruction. Within a function, equal operands mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Operand {
    /// A register that is read or written.
    Reg(RegOperand),
    /// A plain number, such as the width in `G_SEXT_INREG`.
    Imm(i64),
    /// A typed integer: `i32 7`.
    Int(IntId),
    /// A typed floating-point number: `float 1.0`.
    Float(FloatId),
    /// `%bb.1`
    Block(Block),
    /// `intpred(eq)` or `floatpred(olt)`
    Predicate(Predicate),
    /// `@name + offset`. The symbol is the name as written, without `@`.
    Global(Symbol, i64),
    /// `%stack.0` or `%fixed-stack.0`
    Stack(StackSlot),
    /// `intrinsic(@name)`. The symbol is the name without `@`.
    Intrinsic(Symbol),
    /// `shufflemask(0, undef)`
    Mask(MaskId),
    /// Anything that the lab does not interpret, as it was written.
    Verbatim(Symbol),
}

/// A register, and how an instruction uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RegOperand {
    /// The register.
    pub reg: Reg,
    /// Whether it is written, implicit, and so on.
    pub flags: RegFlags,
    /// The part of the register that is meant: `sub_32` in `%0.sub_32`.
    pub subregister: Option<Symbol>,
    /// One more than the index of the result that must get the same register.
    pub(crate) tied_to: Option<NonZeroU16>,
}

impl Operand {
    /// `reg` as a result.
    #[inline]
    pub fn def(reg: Reg) -> Self {
        Self::Reg(RegOperand { reg, flags: RegFlags::DEF, subregister: None, tied_to: None })
    }

    /// The register, if it is one.
    #[inline]
    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Reg(operand) => Some(operand.reg),
            _ => None,
        }
    }

    /// The register, if it is one that is written.
    #[inline]
    pub fn written_reg(self) -> Option<Reg> {
        match self {
            Self::Reg(operand) if operand.is_def() => Some(operand.reg),
            _ => None,
        }
    }

    /// The block, if it is one.
    #[inline]
    pub fn block(self) -> Option<Block> {
        match self {
            Self::Block(block) => Some(block),
            _ => None,
        }
    }
}

impl RegOperand {
    /// Whether the register is written.
    #[inline]
    pub fn is_def(self) -> bool {
        self.flags.contains(RegFlags::DEF)
    }

    /// Whether the operand is outside the opcode's signature.
    #[inline]
    pub fn is_implicit(self) -> bool {
        self.flags.contains(RegFlags::IMPLICIT)
    }
}

impl From<Reg> for Operand {
    #[inline]
    fn from(reg: Reg) -> Self {
        Self::Reg(RegOperand { reg, flags: RegFlags::empty(), subregister: None, tied_to: None })
    }
}

impl From<Predicate> for Operand {
    fn from(predicate: Predicate) -> Self {
        Self::Predicate(predicate)
    }
}

impl From<Block> for Operand {
    fn from(block: Block) -> Self {
        Self::Block(block)
    }
}

/// Where in the source an instruction came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DebugLoc {
    /// A metadata node of the IR module: `!12`.
    Node(u32),
    /// A location that is written out: `!DILocation(line: 0, scope: !5)`.
    Inline(Symbol),
}
