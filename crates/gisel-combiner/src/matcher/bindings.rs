//! What a pattern has bound, and how a rule's function is given it.

use gisel_mir::{ApInt, Float, Head, Inst, Opcode, Reg};
use gisel_pattern::Name;

use crate::{Rewrite, View};

/// A place for an operand's register, and for the instruction that matched there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slot(pub u8);

impl Slot {
    /// The root's own. The registers of its [`Head`] follow.
    pub const ROOT: Self = Self(0);
    /// An instruction takes two for its head, whether or not they are named.
    const LIMIT: usize = 4 * Name::LIMIT;

    #[inline(always)]
    fn index(self) -> usize {
        usize::from(self.0) % Self::LIMIT
    }
}

/// What is in each slot.
pub(crate) struct Bindings([(Option<Reg>, Option<Inst>); Slot::LIMIT]);

impl Default for Bindings {
    fn default() -> Self {
        Self([(None, None); _])
    }
}

impl Bindings {
    /// Begins a visit.
    #[inline(always)]
    pub fn start(&mut self, root: Inst, head: Head) {
        self.0[Slot::ROOT.index()] = (Some(head.result), Some(root));
        self.set_inputs(Slot(1), head);
    }

    #[inline(always)]
    pub(super) fn set_inputs(&mut self, first: Slot, head: Head) {
        self.set_reg(first, head.inputs[0]);
        self.set_reg(Slot(first.0.wrapping_add(1)), head.inputs[1]);
    }

    #[inline(always)]
    pub(super) fn set_reg(&mut self, slot: Slot, reg: Reg) {
        self.0[slot.index()].0 = Some(reg);
    }

    #[inline(always)]
    pub(super) fn set_inst(&mut self, slot: Slot, inst: Inst) {
        self.0[slot.index()].1 = Some(inst);
    }

    #[inline(always)]
    pub(super) fn reg(&self, slot: Slot) -> Reg {
        self.0[slot.index()].0.expect("the name is bound to a register")
    }

    #[inline(always)]
    pub(super) fn inst(&self, slot: Slot) -> Inst {
        self.0[slot.index()].1.expect("the name is bound to an instruction")
    }
}

/// A rule's function, as [`rule!`](crate::rule!) wraps it.
pub type Body = fn(&View<'_>, Arguments<'_>) -> Option<Rewrite>;

/// The names that a clause gives its function.
pub struct Arguments<'a> {
    /// Each with whether the pattern has an instruction there.
    pub(super) slots: std::slice::Iter<'a, (Slot, bool)>,
    pub(super) bindings: &'a Bindings,
}

impl Arguments<'_> {
    /// The next of them.
    #[inline(always)]
    pub fn take<'v, T: Argument<'v>>(&mut self, view: &'v View<'_>) -> T {
        let (slot, has_inst) = *self.slots.next().expect("the clause has another argument");
        let inst = || {
            assert!(has_inst, "the name has no opcode in the pattern, so it can only be a `Reg`");
            self.bindings.inst(slot)
        };
        T::of(view, || self.bindings.reg(slot), inst)
    }
}

/// A type as which a function can take a name.
///
/// A [`Reg`] is the operand as it stands. The others are of the instruction that matched there, which
/// may lie behind copies: itself, its [`Opcode`], or the value of a constant.
pub trait Argument<'v> {
    /// The argument for a name that is bound to `reg` and `inst`.
    fn of(view: &'v View<'_>, reg: impl FnOnce() -> Reg, inst: impl FnOnce() -> Inst) -> Self;
}

impl Argument<'_> for Reg {
    #[inline(always)]
    fn of(_: &View<'_>, reg: impl FnOnce() -> Reg, _: impl FnOnce() -> Inst) -> Self {
        reg()
    }
}

impl Argument<'_> for Inst {
    #[inline(always)]
    fn of(_: &View<'_>, _: impl FnOnce() -> Reg, inst: impl FnOnce() -> Inst) -> Self {
        inst()
    }
}

impl Argument<'_> for Opcode {
    #[inline]
    fn of(view: &View<'_>, _: impl FnOnce() -> Reg, inst: impl FnOnce() -> Inst) -> Self {
        view.opcode(inst())
    }
}

impl<'v> Argument<'v> for &'v ApInt {
    #[inline]
    fn of(view: &'v View<'_>, _: impl FnOnce() -> Reg, inst: impl FnOnce() -> Inst) -> Self {
        view.int(view.dst(inst())).expect("the name is bound as in `name @ Constant`")
    }
}

impl Argument<'_> for Float {
    fn of(view: &View<'_>, _: impl FnOnce() -> Reg, inst: impl FnOnce() -> Inst) -> Self {
        view.float(view.dst(inst())).expect("the name is bound as in `name @ Fconstant`")
    }
}
