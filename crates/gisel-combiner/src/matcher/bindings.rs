//! What a pattern has bound, and how a rule's function is given it.

use gisel_mir::{ApInt, Float, Inst, Opcode, Reg};
use gisel_pattern::Name;

use crate::{Rewrite, View};

/// For each name or tested input: its register, and the instruction that matched there.
#[derive(Default)]
pub(crate) struct Bindings([(Option<Reg>, Option<Inst>); Name::LIMIT]);

impl Bindings {
    #[inline(always)]
    pub(super) fn slot(&mut self, name: Name) -> &mut (Option<Reg>, Option<Inst>) {
        &mut self.0[usize::from(name.0) % Name::LIMIT]
    }

    #[inline(always)]
    pub(super) fn reg(&self, name: Name) -> Reg {
        self.0[usize::from(name.0) % Name::LIMIT].0.expect("the name is bound to a register")
    }

    #[inline(always)]
    pub(super) fn inst(&self, name: Name) -> Inst {
        let inst = self.0[usize::from(name.0) % Name::LIMIT].1;
        inst.expect("the name is bound to an instruction, as in `name @ Add`")
    }
}

/// A rule's function, as [`rule!`](crate::rule!) wraps it.
pub type Body = fn(&View<'_>, Arguments<'_>) -> Option<Rewrite>;

/// The names that a clause gives its function.
pub struct Arguments<'a> {
    pub(super) names: std::slice::Iter<'a, Name>,
    pub(super) bindings: &'a Bindings,
}

impl Arguments<'_> {
    /// The next of them.
    #[inline(always)]
    pub fn take<'v, T: Argument<'v>>(&mut self, view: &'v View<'_>) -> T {
        let name = *self.names.next().expect("the clause has another argument");
        T::of(view, || self.bindings.reg(name), || self.bindings.inst(name))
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
