//! What is kept at hand of each instruction and register, so that most visits read no operand.

use crate::{Function, Inst, IntKinds, Opcode, OpcodeFilter, Operand, Reg};

/// An instruction's opcode and first registers.
///
/// For an input that it lacks, its result stands in; and for a result, any register.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Head {
    /// What it does.
    pub opcode: Opcode,
    /// Its first result.
    pub result: Reg,
    /// The first two registers that it reads.
    pub inputs: [Reg; 2],
}

/// Where a register's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// An instruction that is none of those below; [`Opcode::Opaque`] also if there is none.
    Opcode(Opcode),
    /// A `G_CONSTANT`.
    Constant(IntKinds),
    /// A copy of a physical register.
    CopyOfPhysical,
    /// The register is physical itself.
    Physical,
}

impl Origin {
    /// One more than the highest [`Self::index`].
    pub const COUNT: usize = Self::Physical.index() + 1;

    /// A small number, for tables.
    #[inline]
    pub const fn index(self) -> usize {
        const PAST_CONSTANTS: usize = Opcode::ALL.len() + IntKinds::all().bits() as usize + 1;
        match self {
            Self::Opcode(opcode) => opcode as usize,
            Self::Constant(kinds) => Opcode::ALL.len() + kinds.bits() as usize,
            Self::CopyOfPhysical => PAST_CONSTANTS,
            Self::Physical => PAST_CONSTANTS + 1,
        }
    }
}

impl Function {
    /// The opcode and first registers of `inst`.
    #[inline(always)]
    pub fn head(&self, inst: Inst) -> Head {
        let data = &self.insts[inst.index()];
        Head { opcode: data.opcode, result: data.result, inputs: data.inputs }
    }

    /// The [index](Origin::index) of the origin of one of a [`Head`]'s registers.
    #[inline(always)]
    pub fn origin_index(&self, reg: Reg) -> usize {
        self.regs.get(reg.index()).map_or(0, |data| data.origin.into())
    }

    /// Whether an instruction that passes `filter` reads one of a [`Head`]'s registers, or once did.
    #[inline(always)]
    pub fn may_have_user(&self, reg: Reg, filter: OpcodeFilter) -> bool {
        self.regs.get(reg.index()).is_some_and(|data| data.users.may_intersect(filter))
    }

    /// Brings the head of `inst` and the origin of its result up to date with its operands.
    #[inline]
    pub(super) fn refresh_head(&mut self, inst: Inst) {
        let (results, inputs) = self.operands(inst).split_at(self.result_count(inst));
        let result = results.first().and_then(|result| result.reg()).unwrap_or(Reg::new(0));
        let mut regs = inputs.iter().filter_map(|input| input.reg());
        let read = [regs.next().unwrap_or(result), regs.next().unwrap_or(result)];
        let origin = match (self.opcode(inst), inputs) {
            (Opcode::Constant, [Operand::Int(id), ..]) => Origin::Constant(self.int(*id).kinds()),
            (Opcode::Copy, [Operand::Reg(_), ..]) if !self.is_virtual(read[0]) => {
                Origin::CopyOfPhysical
            }
            (opcode, _) => Origin::Opcode(opcode),
        };
        let data = &mut self.insts[inst.index()];
        (data.result, data.inputs, data.origin) = (result, read, origin.index() as u16);
        if let Some(reg) = self.regs.get_mut(result.index()).filter(|reg| reg.def == Some(inst)) {
            reg.origin = data.origin;
        }
    }
}
