//! What a register's definition, and those above it, say about its value: LLVM's
//! `GISelValueTracking`. By default nothing is cached, and only the limit on depth ends a cycle of
//! phis. Every node that LLVM visits is visited and counted, even where it cannot change the answer.
//!
//! AArch64 adds nothing here: in LLVM 22 its own opcodes and intrinsics give unknown values.

mod cache;
mod known_bits;
mod lanes;
mod ranges;
mod sign_bits;
mod words;

use gisel_mir::{ApInt, Inst, Opcode, Operand, Predicate, Reg};

pub use self::cache::{BitsCache, Tracking};
use self::lanes::Lanes;
use self::words::fits_a_word;
use crate::{KnownBits, Task, View};

impl View<'_> {
    /// The bits that are certain in `reg`, or in all of its lanes. A register without a type has
    /// no bits.
    #[inline]
    pub fn known_bits(&self, reg: Reg) -> KnownBits {
        self.query(reg, &Lanes::all(self.ty(reg)), self.depth_limit())
    }

    #[inline]
    fn query(&self, reg: Reg, lanes: &Lanes, depth: u32) -> KnownBits {
        self.start_query();
        self.bits_of(reg, lanes, depth)
    }

    /// The result of an integer compare, if known bits decide it. As in LLVM, they never do where
    /// nothing is known of `y`.
    pub fn known_compare(&self, predicate: Predicate, x: Reg, y: Reg) -> Option<bool> {
        if self.takes_words(y) {
            return self.compare_words(predicate, [x, y], self.depth_limit());
        }
        let of_y = Some(self.known_bits(y)).filter(|known| !known.is_unknown())?;
        self.known_bits(x).compare(predicate, &of_y)
    }

    /// Whether the short cut serves for `reg`. It logs no reads, and has no cache.
    #[inline]
    fn takes_words(&self, reg: Reg) -> bool {
        fits_a_word(self.ty(reg)) && !self.logs_reads && self.tracking.cache == BitsCache::None
    }

    /// How many bits at the top of `reg`, or of each lane, are certain to equal the highest.
    pub fn sign_bits(&self, reg: Reg) -> u32 {
        self.sign_bits_of(reg, &Lanes::all(self.ty(reg)), self.depth_limit())
    }

    /// Whether `reg`, or each lane, is certain to have exactly one bit set.
    pub fn is_known_power_of_two(&self, reg: Reg) -> bool {
        let Some(def) = self.source(reg) else { return false };
        let bits = self.ty(reg).scalar_bits();
        let is_power = |reg| self.int(reg).is_some_and(|value| value.zext(bits).is_power_of_two());
        let shifted = || self.int(self.src(def, 0));
        match self.opcode(def) {
            Opcode::Constant => is_power(self.dst(def)),
            // Shifting the bit out would be undefined.
            Opcode::Shl if shifted().is_some_and(ApInt::is_one) => true,
            Opcode::Lshr if shifted().is_some_and(ApInt::is_signed_min) => true,
            // Lanes are scalars, so this recurs once.
            Opcode::BuildVector => self.inputs(def).all(|lane| self.is_known_power_of_two(lane)),
            Opcode::BuildVectorTrunc => self.inputs(def).all(is_power),
            _ => self.known_bits(reg).constant().is_some_and(ApInt::is_power_of_two),
        }
    }

    /// How many levels of definitions a query reads.
    fn depth_limit(&self) -> u32 {
        self.tracking.depth.unwrap_or(if self.context().optimizes { 6 } else { 2 })
    }

    /// The register behind `reg`'s copies, which cost no depth, and its definition. Each register on
    /// the way is passed to `visit`.
    #[inline]
    fn past_copies(&self, mut reg: Reg, visit: impl Fn(Reg)) -> Option<(Reg, Inst)> {
        loop {
            let def = self.def(reg)?;
            if self.opcode(def) != Opcode::Copy {
                return Some((reg, def));
            }
            reg = self.whole_reg(self.operands(def)[1])?;
            visit(reg);
        }
    }

    /// Counts the visit of `reg` by known bits, with `depth` levels left.
    #[inline(always)]
    fn count_node(&self, reg: Reg, depth: u32) {
        use Opcode::*;
        self.meter.count(match self.function.def_opcode(reg) {
            _ if depth == 0 => Task::CutNode,
            Constant => Task::ConstantNode,
            Load | Sextload | Zextload => Task::LoadNode,
            Copy | Phi => Task::PhiNode,
            Zext | Sext | Anyext | Trunc | Inttoptr | Ptrtoint | SextInreg | AssertSext
            | AssertZext => Task::CastNode,
            And | Or | Xor | Select => Task::LogicNode,
            Add | PtrAdd | Sub => Task::SumNode,
            Mul | Umulh | Smulh => Task::ProductNode,
            Shl | Lshr | Ashr | Ubfx | Sbfx => Task::ShiftNode,
            _ => Task::OtherNode,
        });
    }

    /// The known bits of the shift `opcode`.
    fn shifted_bits(&self, opcode: Opcode, value: &KnownBits, amount: &KnownBits) -> KnownBits {
        value.shift(opcode, amount, || self.meter.count(Task::ShiftAmount))
    }

    /// The register that `operand` reads, if it has a type and all of it is read.
    #[inline]
    fn whole_reg(&self, operand: Operand) -> Option<Reg> {
        let Operand::Reg(used) = operand else { return None };
        (used.subregister.is_none() && self.ty(used.reg).is_valid()).then_some(used.reg)
    }
}
