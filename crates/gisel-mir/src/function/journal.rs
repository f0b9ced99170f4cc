//! A log of what edits have changed, for drivers that know what each match has read.

use crate::{Block, Function, Inst, Reg, StackSlot};

/// Something about a function that can be read, and that an edit can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fact {
    /// An instruction's opcode, operands, flags, accesses and place, or that it exists at all.
    Inst(Inst),
    /// Which instructions stand next to this one.
    Neighbours(Inst),
    /// Which instruction writes a register, and the register's type and class.
    Def(Reg),
    /// Which operands read a register, and in what order.
    Uses(Reg),
    /// Whether a register has no use, one, or more.
    FewUses(Reg),
    /// Which instructions a block holds. A log has it right after the one that came or went.
    Block(Block),
    /// A stack object's alignment.
    Stack(StackSlot),
}

impl Function {
    /// Starts or stops the log that `take_changes` reads.
    #[doc(hidden)]
    pub fn log_changes(&mut self, is_on: bool) {
        self.journal = is_on.then(Vec::new);
    }

    /// Replaces `changes` by what may have changed since the last call. A fact may be repeated.
    #[doc(hidden)]
    pub fn take_changes(&mut self, changes: &mut Vec<Fact>) {
        changes.clear();
        if let Some(journal) = &mut self.journal {
            std::mem::swap(journal, changes);
        }
    }

    #[inline(always)]
    pub(super) fn note(&mut self, fact: Fact) {
        self.note_with(|_, journal| journal.push(fact));
    }

    #[inline(always)]
    pub(super) fn note_with(&mut self, note: impl FnOnce(&Self, &mut Vec<Fact>)) {
        #[cold]
        fn out_of_line(function: &mut Function, note: impl FnOnce(&Function, &mut Vec<Fact>)) {
            let mut journal = function.journal.take().unwrap_or_default();
            note(function, &mut journal);
            function.journal = Some(journal);
        }
        if self.journal.is_some() {
            out_of_line(self, note);
        }
    }
}
