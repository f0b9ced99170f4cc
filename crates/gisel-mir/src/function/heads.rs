//! What is kept at hand of each instruction and register, so that most visits read no operand.

use super::{InstData, RegData};
use crate::{Function, Inst, IntKinds, Opcode, OpcodeFilter, Operand, Reg, Traits};

/// An instruction's opcode and first registers. One that it lacks is a register that nothing names.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Head {
    /// What it does.
    pub opcode: Opcode,
    /// The [index](Kind::index) of its kind.
    pub kind: usize,
    /// Its first result.
    pub result: Reg,
    /// The first two registers that it reads.
    pub inputs: [Reg; 2],
}

/// An instruction's opcode, told apart further where that rules out many combines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// None of those below.
    Opcode(Opcode),
    /// A `G_CONSTANT`.
    Constant(IntKinds),
    /// A copy to or from a physical register.
    PhysicalCopy,
}

/// Where in a head an operand has its register: 0 for the result, then the inputs, or [`NO_PLACE`].
pub(super) type Place = u8;
pub(super) const NO_PLACE: Place = 3;

impl Kind {
    /// A power of two above every [`Self::index`].
    pub const LIMIT: usize = (Self::PhysicalCopy.index() + 1).next_power_of_two();

    /// A small number, for tables.
    #[inline]
    pub const fn index(self) -> usize {
        match self {
            Self::Opcode(opcode) => opcode as usize,
            Self::Constant(kinds) => Opcode::ALL.len() + kinds.bits() as usize,
            Self::PhysicalCopy => Opcode::ALL.len() + IntKinds::all().bits() as usize + 1,
        }
    }
}

/// The tables that a walk over many instructions reads. It fits in the processor's registers.
#[derive(Clone, Copy)]
pub struct Heads<'f> {
    insts: &'f [InstData],
    regs: &'f [RegData],
}

impl Heads<'_> {
    /// The opcode and first registers of `inst`.
    #[inline(always)]
    pub fn of(self, inst: Inst) -> Head {
        let data = &self.insts[inst.index()];
        let [result, first, second, _] = data.head;
        let kind = usize::from(data.kind) % Kind::LIMIT;
        Head { opcode: data.opcode, kind, result, inputs: [first, second] }
    }

    /// The [index](Kind::index) of the kind that defines `reg`; that of [`Opcode::Opaque`] for none.
    #[inline(always)]
    pub fn def_kind(self, reg: Reg) -> usize {
        usize::from(self.regs[reg.index()].def_kind) % Kind::LIMIT
    }

    /// Whether exactly one operand reads `reg`, outside debug instructions.
    #[inline(always)]
    pub fn has_one_use(self, reg: Reg) -> bool {
        self.regs[reg.index()].use_count == 1
    }

    /// Whether an instruction that passes `filter` reads `reg`, or once did.
    #[inline(always)]
    pub fn may_have_user(self, reg: Reg, filter: OpcodeFilter) -> bool {
        self.regs[reg.index()].users.may_intersect(filter)
    }

    /// The instruction before `inst` in its block.
    #[inline(always)]
    pub fn previous_inst(self, inst: Inst) -> Option<Inst> {
        self.insts[inst.index()].previous
    }

    /// False only if `inst` is not [trivially dead](Function::is_trivially_dead). It seldom errs.
    #[inline(always)]
    pub fn may_be_dead(self, inst: Inst) -> bool {
        const ALWAYS_KEPT: Traits = Traits::TERMINATOR
            .union(Traits::CALL)
            .union(Traits::STORES)
            .union(Traits::SIDE_EFFECTS)
            .union(Traits::DEBUG)
            .union(Traits::PINNED);
        let data = &self.insts[inst.index()];
        let result = &self.regs[data.head[0].index()];
        // The processor could not foresee which of these it is.
        let kept = u32::from((data.traits & ALWAYS_KEPT).bits());
        kept | result.use_count | u32::from(result.is_physical) == 0
    }
}

impl Function {
    /// Its tables, for a walk.
    #[inline(always)]
    pub fn heads(&self) -> Heads<'_> {
        Heads { insts: &self.insts, regs: &self.regs }
    }

    /// The opcode and first registers of `inst`.
    #[inline(always)]
    pub fn head(&self, inst: Inst) -> Head {
        self.heads().of(inst)
    }

    #[inline(always)]
    pub(super) fn kind_of(&self, opcode: Opcode, operands: &[Operand]) -> u16 {
        let kind = match (opcode, operands) {
            (Opcode::Constant, [_, Operand::Int(id), ..]) => Kind::Constant(self.int(*id).kinds()),
            (Opcode::Copy, [Operand::Reg(to), Operand::Reg(from), ..])
                if !self.is_virtual(to.reg) || !self.is_virtual(from.reg) =>
            {
                Kind::PhysicalCopy
            }
            _ => Kind::Opcode(opcode),
        };
        kind.index() as u16
    }

    /// Makes the head of `inst` anew, and tells the registers that it names of its opcode and kind.
    pub(super) fn refresh_head(&mut self, inst: Inst) {
        let kind = self.kind_of(self.opcode(inst), self.operands(inst));
        let (slots, data) = (self.slots(inst), &mut self.insts[inst.index()]);
        (data.kind, data.head) = (kind, [Reg::NONE; 4]);
        let mut places = Places::new(data.result_count as usize);
        for (index, slot) in slots.enumerate() {
            let Operand::Reg(operand) = self.operands[slot.index()] else { continue };
            let place = places.of_register(index);
            (self.links[slot.link()].place, data.head[usize::from(place)]) = (place, operand.reg);
            let reg = &mut self.regs[operand.reg.index()];
            if !operand.is_def() {
                reg.users = reg.users.with(&[data.opcode]);
            } else if reg.def == Some(inst) {
                (reg.def_opcode, reg.def_kind) = (data.opcode, kind);
            }
        }
    }
}

/// Hands out the places of one instruction's registers, from left to right.
pub(super) struct Places {
    result_count: usize,
    last_input: Place,
}

impl Places {
    #[inline(always)]
    pub fn new(result_count: usize) -> Self {
        Self { result_count, last_input: 0 }
    }

    /// The place of the register that is operand `index`.
    #[inline(always)]
    pub fn of_register(&mut self, index: usize) -> Place {
        if index < self.result_count {
            return if index == 0 { 0 } else { NO_PLACE };
        }
        self.last_input = NO_PLACE.min(self.last_input + 1);
        self.last_input
    }
}
