//! The known bits of the commonest opcodes again, for scalars that fit a machine word.
//!
//! The answers are those of [`View::bits_in_general`], which also serves for all other cases. They take a
//! fifth of the time.

use gisel_mir::{ApInt, Inst, Opcode, Operand, Predicate, Reg, Ty};

use super::Lanes;
use crate::{KnownBits, Task, View, require};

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
    fn of(known: &KnownBits) -> Self {
        Self { min: known.one.low_word(), max: !known.zero.low_word() }
    }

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

    /// With nothing known from bit `bits` on.
    fn either_above(self, bits: u32) -> Self {
        Self { max: self.max | !Self::any(bits).max, ..self }
    }

    fn not(self) -> Self {
        Self { min: !self.max, max: !self.min }
    }

    /// Extended with bit `bits - 1`.
    fn sext(self, bits: u32) -> Self {
        self.map(|word| ((word << (64 - bits)) as i64 >> (64 - bits)) as u64)
    }

    /// As [`KnownBits::compare`], for values of `bits` bits.
    fn compare(self, predicate: Predicate, other: Self, bits: u32) -> Option<bool> {
        if predicate.is_equality() {
            let differ = (self.min & !other.max) | (other.min & !self.max) != 0;
            let is_decided = differ || self.unknown_bits() | other.unknown_bits() == 0;
            return is_decided.then_some(differ == (predicate == Predicate::Ne));
        }
        // With the sign flipped, signed order is unsigned order.
        let sign = u64::from(predicate.is_signed()) << (bits - 1);
        let bounds = |word: Self| {
            [(word.min | word.max & sign) ^ sign, (word.max & (word.min | !sign)) ^ sign]
        };
        let ([min, max], [other_min, other_max]) = (bounds(self), bounds(other));
        let at_one_extreme = predicate.holds_for(Some(min.cmp(&other_max)));
        (at_one_extreme == predicate.holds_for(Some(max.cmp(&other_min)))).then_some(at_one_extreme)
    }

    fn add(self, other: Self, carry: u64) -> Self {
        let sum = |x: u64, y| x.wrapping_add(y).wrapping_add(carry);
        let (least, greatest) = (sum(self.min, other.min), sum(self.max, other.max));
        let unknown = self.unknown_bits() | other.unknown_bits() | (least ^ greatest);
        Self { min: least & !unknown, max: least | unknown }
    }
}

impl View<'_> {
    /// [`Self::known_compare`], for a type that [fits a word](fits_a_word).
    #[inline]
    pub(super) fn compare_words(
        &self,
        predicate: Predicate,
        [x, y]: [Reg; 2],
        depth: u32,
    ) -> Option<bool> {
        self.start_query();
        let (of_y, bits) = (self.word_of(y, depth), self.ty(y).scalar_bits());
        require(!of_y.is_unknown(bits))?;
        self.start_query();
        self.word_of(x, depth).compare(predicate, of_y, bits)
    }

    /// The known bits of `reg`, which [fits a word](fits_a_word), by `depth` levels of definitions.
    #[inline(never)]
    pub(super) fn word_of(&self, reg: Reg, depth: u32) -> Word {
        self.count_node(reg, depth);
        let any = Word::any(self.ty(reg).scalar_bits());
        let Some(def) = self.function.def(reg).filter(|_| depth > 0) else { return any };
        match self.function.def_opcode(reg) {
            Opcode::Constant if let Operand::Int(id) = self.operands(def)[1] => {
                any.map(|_| self.int_value(id).low_word() & any.max)
            }
            Opcode::Load | Opcode::Sextload if self.mem(def).range.is_none() => any,
            _ => self.computed_word(def, reg, depth, any.max),
        }
    }

    #[inline(never)]
    fn computed_word(&self, def: Inst, reg: Reg, depth: u32, mask: u64) -> Word {
        let word = self.word_from(def, self.ty(reg), depth - 1);
        word.unwrap_or_else(|| self.word_in_general(reg, depth)).map(|bits| bits & mask)
    }

    /// `None` where the general way must answer, and no input has been visited.
    /// There may be stray bits above the width.
    #[inline(always)]
    fn word_from(&self, def: Inst, ty: Ty, depth: u32) -> Option<Word> {
        use Opcode::*;
        let (head, bits) = (self.function.head(def), ty.scalar_bits());
        let ([x, y], any) = (head.inputs, Word::any(bits));
        // This is for an input whose type is that of the result.
        let word = |reg| self.word_of(reg, depth);
        let bits_if_word = |reg| fits_a_word(self.ty(reg)).then(|| self.ty(reg).scalar_bits());
        let width = || self.imm(def, 2).clamp(1, bits.into()) as u32;
        Some(match head.opcode {
            Copy if self.whole_reg(self.operands(def)[1]).is_none() => any,
            Zextload if self.mem(def).range.is_none() => {
                Word::any(self.mem(def).ty.scalar_bits().clamp(1, 64))
            }
            Icmp | Fcmp => Word::any(1),

            And | Or => match (head.opcode, word(x), word(y)) {
                (And, x, y) => Word { min: x.min & y.min, max: x.max & y.max },
                (_, x, y) => Word { min: x.min | y.min, max: x.max | y.max },
            },
            PtrAdd if bits_if_word(y) != Some(bits) => return None,
            Add | PtrAdd | Sub | Xor => match (head.opcode, word(x), word(y)) {
                (Sub, x, y) => x.add(y.not(), 1),
                (Xor, x, y) => {
                    let (value, unknown) = (x.min ^ y.min, x.unknown_bits() | y.unknown_bits());
                    Word { min: value & !unknown, max: value | unknown }
                }
                (_, x, y) => x.add(y, 0),
            },
            Shl | Lshr | Ashr => {
                let (amount_bits, x, by) = (bits_if_word(y)?, word(x), word(y));
                // Of a value of which nothing is known, the least amount tells all.
                let is_plain =
                    by.min < bits.into() && (by.unknown_bits() == 0 || x.is_unknown(bits));
                if is_plain && !x.is_unknown(bits) {
                    self.meter.count(Task::ShiftAmount);
                }
                match head.opcode {
                    Shl if is_plain => x.map(|word| word << by.min),
                    Lshr if is_plain => x.map(|word| word >> by.min),
                    Ashr if is_plain => x.sext(bits).map(|word| (word as i64 >> by.min) as u64),
                    opcode => self.shift_in_general(opcode, &x.widen(bits), &by.widen(amount_bits)),
                }
            }

            Zext | Trunc | Inttoptr | Ptrtoint => bits_if_word(x).map(|_| word(x))?,
            Sext => bits_if_word(x).map(|from| word(x).sext(from))?,
            Anyext => bits_if_word(x).map(|from| word(x).either_above(from))?,
            SextInreg | AssertSext => word(x).sext(width()),
            AssertZext => word(x).map(|word| word & Word::any(width()).max),

            Select => match word(self.reg(def, 3)) {
                otherwise if otherwise.is_unknown(bits) => any,
                otherwise => otherwise.either(word(y)),
            },
            Phi => {
                let mut common: Option<Word> = None;
                for value in self.operands(def).iter().skip(1).step_by(2) {
                    let next = match self.whole_reg(*value) {
                        Some(reg) if self.ty(reg) == ty => word(reg),
                        Some(reg) => self.word_of_other_type(reg, depth, bits),
                        None => any,
                    };
                    if common.insert(common.map_or(next, |it| it.either(next))).is_unknown(bits) {
                        break;
                    }
                }
                common?
            }
            _ => return None,
        })
    }

    #[inline(never)]
    fn word_in_general(&self, reg: Reg, depth: u32) -> Word {
        Word::of(&self.bits_in_general(reg, &Lanes::all(self.ty(reg)), depth))
    }

    #[cold]
    fn word_of_other_type(&self, reg: Reg, depth: u32, bits: u32) -> Word {
        let known = self.bits_of(reg, &Lanes::all(self.ty(reg)), depth);
        Word::of(&known.anyext(bits)).map(|word| word & Word::any(bits).max)
    }

    #[cold]
    fn shift_in_general(&self, opcode: Opcode, value: &KnownBits, amount: &KnownBits) -> Word {
        Word::of(&self.shifted_bits(opcode, value, amount))
    }
}
