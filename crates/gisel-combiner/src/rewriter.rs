//! All that a rule can write. Each edit is reported, and the order of the reports decides the order
//! of the driver's work.

mod build;
mod editor;
mod emit;

use std::ops::Deref;

use gisel_mir::{Constraint, DebugLoc, Flags, Inst, Operand, Point, Reg, StackSlot, Ty};
use smallvec::SmallVec;

pub use editor::Editor;
pub use emit::Dst;

use crate::observer::Observer;
use crate::{Task, View};

/// A function, as a rule edits it. It can read all that a [`View`] can.
///
/// New instructions go to an insertion point and get a source location. Both start as the root's.
pub struct Rewriter<'a> {
    pub(crate) view: View<'a>,
    pub(crate) observer: Observer<'a>,
    root: Option<Inst>,
    point: Point,
    debug_loc: Option<DebugLoc>,
    /// Whether the builder folds constants and reuses instructions, if the pass lets it.
    shares: bool,
    /// What [`Self::declare`] has built for the current rule.
    declared: SmallVec<[Inst; 4]>,
}

impl<'a> Deref for Rewriter<'a> {
    type Target = View<'a>;

    #[inline]
    fn deref(&self) -> &View<'a> {
        &self.view
    }
}

impl<'a> Rewriter<'a> {
    pub(crate) fn new(view: View<'a>, observer: Observer<'a>) -> Self {
        let entry = view.blocks().next().expect("a pass skips functions without blocks");
        let point = Point { block: entry, before: None };
        let declared = SmallVec::new();
        Self { view, observer, root: None, point, debug_loc: None, shares: true, declared }
    }

    /// Runs `edit` as the rewrite of a rule that has matched `root`.
    #[inline]
    pub(crate) fn at_root<T>(&mut self, root: Inst, edit: impl FnOnce(&mut Self) -> T) -> T {
        self.root = Some(root);
        self.move_to(root);
        let root_flags = self.flags(root);
        let outcome = edit(self);
        if !self.declared.is_empty() {
            self.flag_declared(root_flags);
        }
        outcome
    }

    #[inline(never)]
    fn flag_declared(&mut self, flags: Flags) {
        for inst in std::mem::take(&mut self.declared) {
            self.edit(inst, |inst| inst.add_flags(flags));
        }
    }

    /// The instruction that the rule matched.
    #[inline]
    pub fn root(&self) -> Inst {
        self.root.expect("an epilogue has no root")
    }

    /// Builds before `inst` from now on, with its source location.
    #[inline]
    pub fn move_to(&mut self, inst: Inst) {
        self.point = self.point_before(inst);
        self.debug_loc = self.view.debug_loc(inst);
    }

    /// Builds at `point` from now on. The source location stays.
    pub fn set_point(&mut self, point: Point) {
        self.point = point;
    }

    /// Gives new instructions `location` from now on.
    pub fn set_debug_loc(&mut self, location: Option<DebugLoc>) {
        self.debug_loc = location;
    }

    /// Runs `build` with folding and reuse off, as where LLVM makes a builder of its own.
    #[inline]
    pub fn without_cse<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let shared = std::mem::replace(&mut self.shares, false);
        let result = build(self);
        self.shares = shared;
        result
    }

    /// Makes a register that nothing writes yet.
    pub fn new_reg(&mut self, ty: Ty) -> Reg {
        self.view.function.create_reg(ty)
    }

    /// Makes a register with the type and constraint of `model`.
    pub fn new_reg_like(&mut self, model: Reg) -> Reg {
        let reg = self.new_reg(self.ty(model));
        self.set_constraint(reg, self.constraint(model));
        reg
    }

    /// Replaces the bank or class of `reg`.
    pub fn set_constraint(&mut self, reg: Reg, constraint: Constraint) {
        self.view.function.set_constraint(reg, constraint);
    }

    /// Aligns a stack object to at least `align` bytes.
    pub fn raise_stack_align(&mut self, slot: StackSlot, align: u64) {
        let align = align.max(self.stack_object(slot).align);
        self.view.function.set_stack_align(slot, align);
    }

    /// The operand for a shuffle mask; `None` is `undef`.
    pub fn mask_operand(&mut self, mask: &[Option<u32>]) -> Operand {
        Operand::Mask(self.view.function.intern_mask(mask))
    }

    /// Edits `inst` in place, between the reports that it is changing and has changed.
    ///
    /// There is no other way to a setter:
    ///
    /// ```compile_fail
    /// # use gisel_combiner::prelude::*;
    /// fn edits_unannounced(r: &mut Rewriter, root: Inst) {
    ///     r.set_opcode(root, Opcode::Add);
    /// }
    /// ```
    #[inline]
    pub fn edit<T>(&mut self, inst: Inst, edit: impl FnOnce(&mut Editor<'_, 'a>) -> T) -> T {
        self.observer.changing(self.view.function, inst);
        let result = edit(&mut Editor::new(self, inst));
        self.observer.changed(self.view.function, inst);
        result
    }

    /// Edits `inst` and tells the driver nothing. This is only for copying LLVM where it does so.
    pub fn edit_unreported(&mut self, inst: Inst, edit: impl FnOnce(&mut Editor<'_, 'a>)) {
        edit(&mut Editor::new(self, inst));
    }

    /// Reports that `inst` has changed, after an edit that was [unreported](Self::edit_unreported).
    pub fn report_changed(&mut self, inst: Inst) {
        self.observer.changed(self.view.function, inst);
    }

    /// Makes everything that names `old` name `new`, and tells the driver nothing
    /// (`MachineRegisterInfo::replaceRegWith`).
    pub fn rename_reg_unreported(&mut self, old: Reg, new: Reg) {
        self.view.function.replace_reg(old, new);
    }

    /// Adds an object of `size` bytes to the stack frame.
    pub fn add_stack_object(&mut self, size: u64, align: u64) -> StackSlot {
        self.view.function.add_stack_object(size, align)
    }

    /// Points operand `index` of `inst` at `reg` (`replaceRegOpWith`).
    pub fn replace_operand(&mut self, inst: Inst, index: usize, reg: Reg) {
        self.edit(inst, |inst| inst.set_reg(index, reg));
    }

    /// Erases `inst`. Its results must have no uses, or other definitions.
    #[inline]
    pub fn erase(&mut self, inst: Inst) {
        if self.point.before == Some(inst) {
            self.point = self.point_after(inst);
        }
        self.meter.count(Task::Erase);
        self.observer.erasing(self.view.function, inst);
        self.view.function.erase(inst);
    }

    /// Moves `inst` to `point`, which LLVM reports as erasing it and making it anew.
    pub fn relocate(&mut self, inst: Inst, point: Point) {
        self.observer.erasing(self.view.function, inst);
        self.view.function.move_to(inst, point);
        self.observer.changed(self.view.function, inst);
    }

    /// Makes everything that names `old` name `new`, or copies `new` into `old` if their banks or
    /// classes do not allow that (`replaceRegWith`). The old definition is left to be erased.
    pub fn replace_reg(&mut self, old: Reg, new: Reg) {
        self.changing_users(old, |this| {
            if this.view.function.constrain_like(new, old) {
                this.view.function.replace_reg(old, new);
            } else {
                this.build_copy(old, new);
            }
        });
    }

    /// As [`Self::replace_reg`], with no look at banks and classes (`GIReplaceReg`).
    pub fn rename_reg(&mut self, old: Reg, new: Reg) {
        self.changing_users(old, |this| this.view.function.replace_reg(old, new));
    }

    #[inline]
    fn changing_users(&mut self, reg: Reg, change: impl FnOnce(&mut Self)) {
        // Past four users, LLVM reports the changes in an order that depends on addresses.
        let mut users = SmallVec::<[Inst; 8]>::new();
        self.view.function.users(reg).for_each(|user| users.push(user));
        for &user in &users {
            self.meter.count(Task::Edit);
            self.forget_bits(user);
            self.observer.changing(self.view.function, user);
        }
        change(self);
        users.iter().for_each(|user| self.observer.changed(self.view.function, *user));
    }

    /// Builds an instruction as the `apply` part of one of LLVM's declarative rules does: it is never
    /// folded or reused, and it gains the root's flags when the rule is done.
    pub fn declare(
        &mut self,
        opcode: gisel_mir::Opcode,
        dst: impl Into<Dst>,
        inputs: &[Operand],
    ) -> Inst {
        self.declare_flagged(opcode, &[dst.into()], inputs, Flags::empty())
    }

    /// The same, with any number of results, and `flags` of its own.
    pub(crate) fn declare_flagged(
        &mut self,
        opcode: gisel_mir::Opcode,
        dsts: &[Dst],
        inputs: &[Operand],
        flags: Flags,
    ) -> Inst {
        let inst = self.insert(opcode, dsts, inputs, flags);
        // Even a constant has a location.
        self.view.function.set_debug_loc(inst, self.debug_loc);
        self.declared.push(inst);
        inst
    }

    /// Builds a literal of such a rule. If an equal constant exists, this is a copy of it.
    pub fn declare_int(&mut self, ty: Ty, value: i64) -> Reg {
        let reg = self.new_reg(ty);
        self.build_int(reg, value)
    }
}
