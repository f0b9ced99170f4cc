//! The checks of which patterns and guards are made.

use gisel_mir::{Flags, Inst, Opcode, Operand, Predicate, Ty};
use gisel_pattern::{Hook, Value};
use smallvec::SmallVec;

use super::bindings::{Bindings, Slot};
use crate::View;

/// An input of the instruction in a slot, counted from the first after the results.
#[derive(Clone, Copy)]
pub(super) struct Input(pub Slot, pub usize);

pub(super) enum Check {
    /// The register has such a definition, whose first inputs go to `inputs`.
    Def {
        slot: Slot,
        through_copies: bool,
        opcodes: Opcodes,
        inputs: Slot,
    },
    /// The input is a register, which goes to the slot.
    Register(Input, Slot),
    Immediate(Input, i64),
    Predicate(Input, Predicate),
    Literal(Slot, i64),
    Constant(Slot, Value),
    Flags(Slot, Flags),
    InputCount(Slot, std::ops::RangeInclusive<usize>),
    ResultHasOneUse(Slot),
    SameReg(Slot, Slot),
    SameSource(Slot, Slot),

    OneUse(Slot),
    CanReplace(Slot, Slot),
    SameType(Slot, Slot),
    Type(Slot, fn(Ty) -> bool),
    MayBuild(Opcode, Vec<Slot>),
    Target(Hook, Slot),
    UsedBy(Opcodes),
    Follows(Opcodes),
    Jumps,
}

/// A set that takes no branch to ask.
pub(super) struct Opcodes([u64; Opcode::ALL.len().div_ceil(64)]);

impl Opcodes {
    pub fn new(opcodes: &[Opcode]) -> Self {
        let mut set = Self([0; _]);
        opcodes.iter().for_each(|it| set.0[it.index() / 64] |= 1 << (it.index() % 64));
        set
    }

    #[inline(always)]
    fn contains(&self, opcode: Opcode) -> bool {
        self.0[opcode.index() / 64] >> (opcode.index() % 64) & 1 != 0
    }
}

impl Check {
    #[inline(always)]
    pub fn holds(&self, view: &View<'_>, root: Inst, bound: &mut Bindings) -> bool {
        match *self {
            Self::Def { slot, through_copies, ref opcodes, inputs } => {
                let reg =
                    if through_copies { view.source_reg(bound.reg(slot)) } else { bound.reg(slot) };
                let is_wanted = opcodes.contains(view.written_by(reg));
                let Some(def) = view.function.def(reg).filter(|_| is_wanted) else { return false };
                bound.set_inst(slot, def);
                bound.set_inputs(inputs, view.function.head(def));
                true
            }
            Self::Constant(slot, value) => view.may_be_constant(bound.reg(slot), value),
            Self::OneUse(slot) => view.has_one_use(bound.reg(slot)),
            Self::CanReplace(old, new) => view.can_replace(bound.reg(old), bound.reg(new)),
            Self::Type(slot, is) => is(view.ty(bound.reg(slot))),
            Self::UsedBy(ref opcodes) => {
                view.users(bound.reg(Slot::ROOT)).any(|user| opcodes.contains(view.opcode(user)))
            }
            Self::Follows(ref opcodes) => {
                view.previous_inst(root).is_some_and(|inst| opcodes.contains(view.opcode(inst)))
            }
            Self::Jumps => view.jumps(root),
            _ => self.rarer_holds(view, bound),
        }
    }

    /// These stay out of the driver's loop, to keep that small.
    #[inline(never)]
    fn rarer_holds(&self, view: &View<'_>, bound: &mut Bindings) -> bool {
        let operand = |Input(slot, index)| {
            let inst = bound.inst(slot);
            view.operands(inst).get(view.result_count(inst) + index).copied()
        };
        let ty = |slot: Slot| view.ty(bound.reg(slot));
        match *self {
            Self::Register(input, slot) => operand(input)
                .and_then(Operand::reg)
                .inspect(|reg| bound.set_reg(slot, *reg))
                .is_some(),
            Self::Immediate(input, value) => {
                operand(input).and_then(|it| view.number(it)) == Some(value)
            }
            Self::Predicate(input, predicate) => operand(input) == Some(predicate.into()),
            Self::Literal(slot, literal) => view.is_literal(bound.reg(slot), literal),
            Self::Flags(slot, flags) => view.flags(bound.inst(slot)).contains(flags),
            Self::InputCount(slot, ref counts) => {
                counts.contains(&view.input_count(bound.inst(slot)))
            }
            Self::ResultHasOneUse(slot) => view.has_one_use(view.dst(bound.inst(slot))),
            Self::SameReg(first, second) => bound.reg(first) == bound.reg(second),
            Self::SameSource(first, second) => {
                view.is_same_source(bound.reg(first), bound.reg(second))
            }
            Self::SameType(first, second) => ty(first) == ty(second),
            Self::MayBuild(opcode, ref slots) => view
                .may_build(opcode, &SmallVec::<[Ty; 4]>::from_iter(slots.iter().copied().map(ty))),
            Self::Target(hook, slot) => view.target().says_yes(hook, ty(slot)),
            _ => unreachable!("it is one of the common checks"),
        }
    }
}
