//! The known bits of the commonest opcodes again, for scalars that fit a machine word.
//!
//! The answers are those of [`View::bits_of`], which also serves for all other cases. They take a
//! fifth of the time.

use gisel_mir::{ApInt, Inst, Opcode, Operand, Reg, Ty};

use super::Lanes;
use crate::{KnownBits, View};

/// The least and the greatest value: bits that are known to be one, and bits that may be. Both are
/// zero above the type's width.
#[derive(Clone, Copy)]
pub(super) struct Word {
    min: u64,
    max: u64,
}

#[inline]
pub(super) fn fits_a_word(ty: Ty) -> bool {
    !ty.is_vector() && matches!(ty.scalar_bits(), 1..=64)
}

impl Word {
    #[inline]
    pub fn widen(self, bits: u32) -> KnownBits {
        KnownBits { zero: ApInt::new(bits, !self.max), one: ApInt::new(bits, self.min) }
    }

    /// Any number of `bits` bits.
    fn any(bits: u32) -> Self {
        Self { min: 0, max: u64::MAX >> (64 - bits) }
    }

    fn is_unknown(self, bits: u32) -> bool {
        self.min == 0 && self.max == Self::any(bits).max
    }

    fn unknown_bits(self) -> u64 {
        self.max & !self.min
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self { min: change(self.min), max: change(self.max) }
    }

    fn either(self, other: Self) -> Self {
        Self { min: self.min & other.min, max: self.max | other.max }
    }

    fn add(self, other: Self) -> Self {
        let (least, greatest) =
            (self.min.wrapping_add(other.min), self.max.wrapping_add(other.max));
        let unknown = self.unknown_bits() | other.unknown_bits() | (least ^ greatest);
        Self { min: least & !unknown, max: least | unknown }
    }
}

impl View<'_> {
    /// The known bits of `reg`, which [fits a word](fits_a_word), by `depth` levels of definitions.
    #[inline(always)]
    pub(super) fn word_of(&self, reg: Reg, depth: u32) -> Word {
        let any = Word::any(self.ty(reg).scalar_bits());
        let Some(def) = self.function.def(reg).filter(|_| depth > 0) else { return any };
        match (self.function.def_opcode(reg), self.operands(def)) {
            (Opcode::Constant, [_, Operand::Int(id)]) => {
                any.map(|_| self.int_value(*id).low_word() & any.max)
            }
            (Opcode::Load | Opcode::Sextload, _) if self.mem(def).range.is_none() => any,
            _ => self.computed_word(def, reg, depth).map(|bits| bits & any.max),
        }
    }

    #[inline(never)]
    fn computed_word(&self, def: Inst, reg: Reg, depth: u32) -> Word {
        let word = self.word_from(def, self.ty(reg), depth - 1);
        word.unwrap_or_else(|| self.word_in_general(reg, depth))
    }

    /// `None` where the general way must answer. There may be stray bits above the width.
    #[inline(always)]
    fn word_from(&self, def: Inst, ty: Ty, depth: u32) -> Option<Word> {
        use Opcode::*;
        let (operands, bits) = (self.operands(def), ty.scalar_bits());
        let any = Word::any(bits);
        let input = |index: usize| operands[index].reg().filter(|reg| fits_a_word(self.ty(*reg)));
        let operand = |index| Some(self.word_of(input(index)?, depth));
        // Without depth left, even a constant is unknown.
        let amount = || {
            let amount = self.int(input(2).filter(|_| depth > 0)?)?.low_word();
            (amount < bits.into()).then_some(amount)
        };
        Some(match self.opcode(def) {
            Copy if self.whole_reg(operands[1]).is_none() => any,
            Zextload if self.mem(def).range.is_none() => {
                Word::any(self.mem(def).ty.scalar_bits().clamp(1, 64))
            }
            Icmp | Fcmp => Word::any(1),

            And => {
                let [x, y] = [operand(1)?, operand(2)?];
                Word { min: x.min & y.min, max: x.max & y.max }
            }
            Or => {
                let [x, y] = [operand(1)?, operand(2)?];
                Word { min: x.min | y.min, max: x.max | y.max }
            }
            Add | PtrAdd | Sub | Xor => match (self.opcode(def), operand(1)?) {
                (_, x) if x.is_unknown(bits) => any,
                (Add, x) => x.add(operand(2)?),
                _ => return None,
            },
            Shl => amount().and_then(|by| Some(operand(1)?.map(|bits| bits << by)))?,
            Lshr => amount().and_then(|by| Some(operand(1)?.map(|bits| bits >> by)))?,

            Zext | Trunc | Inttoptr | Ptrtoint => operand(1)?,
            Sext => {
                let spare = 64 - self.ty(input(1)?).scalar_bits();
                operand(1)?.map(|bits| ((bits << spare) as i64 >> spare) as u64)
            }

            Select => operand(3)?.either(operand(2)?),
            Phi => {
                let mut common = operands.get(1).and_then(|_| operand(1))?;
                for index in (3..operands.len()).step_by(2) {
                    if common.is_unknown(bits) {
                        break;
                    }
                    common = common.either(operand(index)?);
                }
                common
            }
            _ => return None,
        })
    }

    #[inline(never)]
    fn word_in_general(&self, reg: Reg, depth: u32) -> Word {
        let known = self.bits_of(reg, &Lanes::all(self.ty(reg)), depth);
        Word { min: known.one.low_word(), max: !known.zero.low_word() }
    }
}
