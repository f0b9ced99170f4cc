//! The setters of one instruction.

use std::ops::{Deref, DerefMut};

use gisel_mir::{DebugLoc, Flags, Function, Inst, MemOperand, Opcode, Operand, Point, Reg};

use crate::{Rewriter, Task};

/// One instruction while [`Rewriter::edit`] has it open. It can also do all that the rewriter can.
pub struct Editor<'e, 'a> {
    rewriter: &'e mut Rewriter<'a>,
    inst: Inst,
}

impl<'e, 'a> Editor<'e, 'a> {
    #[inline]
    pub(super) fn new(rewriter: &'e mut Rewriter<'a>, inst: Inst) -> Self {
        rewriter.meter.count(Task::Edit);
        rewriter.forget_bits(inst);
        Self { rewriter, inst }
    }

    /// Replaces the opcode.
    pub fn set_opcode(&mut self, opcode: Opcode) {
        self.write(|function, inst| function.set_opcode(inst, opcode));
    }

    /// Points operand `index`, counting results, at `reg`.
    #[inline]
    pub fn set_reg(&mut self, index: usize, reg: Reg) {
        self.write(|function, inst| function.set_reg(inst, index, reg));
    }

    /// Points input `index` at `reg`.
    #[inline]
    pub fn set_src(&mut self, index: usize, reg: Reg) {
        self.set_reg(self.result_count(self.inst) + index, reg);
    }

    /// Replaces operand `index`, counting results.
    #[inline]
    pub fn set_operand(&mut self, index: usize, operand: impl Into<Operand>) {
        self.write(|function, inst| function.set_operand(inst, index, operand.into()));
    }

    /// Adds an input at the end.
    pub fn push_operand(&mut self, operand: impl Into<Operand>) {
        self.write(|function, inst| function.push_operand(inst, operand.into()));
    }

    /// Removes operand `index`, counting results.
    pub fn remove_operand(&mut self, index: usize) {
        self.write(|function, inst| function.remove_operand(inst, index));
    }

    /// Replaces the flags.
    pub fn set_flags(&mut self, flags: Flags) {
        self.write(|function, inst| function.set_flags(inst, flags));
    }

    /// Sets `flags`, and keeps the others.
    pub fn add_flags(&mut self, flags: Flags) {
        self.set_flags(self.flags(self.inst) | flags);
    }

    /// Clears `flags`, and keeps the others.
    pub fn clear_flags(&mut self, flags: Flags) {
        self.set_flags(self.flags(self.inst) - flags);
    }

    /// Replaces the accesses.
    pub fn set_mem_operands(&mut self, accesses: &[MemOperand]) {
        self.write(|function, inst| function.set_mem_operands(inst, accesses));
    }

    /// Replaces the instruction's source location.
    pub fn set_location(&mut self, location: Option<DebugLoc>) {
        self.write(|function, inst| function.set_debug_loc(inst, location));
    }

    /// Moves the instruction to `point`, which is no report of its own.
    pub fn set_place(&mut self, point: Point) {
        self.write(|function, inst| function.move_to(inst, point));
    }

    #[inline(always)]
    fn write(&mut self, write: impl FnOnce(&mut Function, Inst)) {
        write(self.rewriter.view.function, self.inst);
    }
}

impl<'a> Deref for Editor<'_, 'a> {
    type Target = Rewriter<'a>;

    #[inline]
    fn deref(&self) -> &Rewriter<'a> {
        self.rewriter
    }
}

impl DerefMut for Editor<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.rewriter
    }
}
