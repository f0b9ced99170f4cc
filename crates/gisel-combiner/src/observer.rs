//! Hears of every edit, and keeps the lists from which the driver works.

use std::cell::Cell;
use std::mem::take;

use gisel_mir::{Function, Inst, Operand, Reg};

use crate::Level;
use crate::cse::CseTable;
use crate::screen::Screens;
use crate::worklist::Worklist;

pub(crate) struct Observer<'a> {
    pub level: Level,
    pub cse: Option<CseTable>,
    pub worklist: Worklist<Inst>,
    /// What the current rule has made or changed. It stays empty at [`Level::Basic`].
    pub deferred: Worklist<Inst>,
    /// Registers that may have lost a use to the current rule. Likewise.
    pub lost_uses: Worklist<Reg>,
    /// What belongs on the worklist, if the rules' needs are tested.
    pub screens: Option<&'a Screens>,
    /// How often they were asked.
    pub opcode_tests: u64,
}

thread_local! {
    /// The last function's lists, empty. Most functions are so small that making them anew would show.
    static SPARE_LISTS: Cell<(Worklist<Inst>, Worklist<Inst>, Worklist<Reg>)> = Cell::default();
}

impl Drop for Observer<'_> {
    fn drop(&mut self) {
        self.worklist.clear();
        self.deferred.clear();
        self.lost_uses.clear();
        SPARE_LISTS.set((
            take(&mut self.worklist),
            take(&mut self.deferred),
            take(&mut self.lost_uses),
        ));
    }
}

impl Observer<'_> {
    pub fn new(level: Level, cse: Option<CseTable>) -> Self {
        let (worklist, deferred, lost_uses) = SPARE_LISTS.take();
        Self { level, cse, worklist, deferred, lost_uses, screens: None, opcode_tests: 0 }
    }

    /// `inst` is new, or has been edited.
    #[inline(always)]
    pub fn changed(&mut self, function: &Function, inst: Inst) {
        if let Some(cse) = &mut self.cse {
            cse.requeue(function, inst);
        }
        match self.level {
            Level::Basic => self.push(function, inst),
            _ => self.deferred.push(inst),
        }
    }

    #[inline]
    fn push(&mut self, function: &Function, inst: Inst) {
        // Only the opcode is tested, since LLVM reports a new instruction before it has operands.
        if let Some(screens) = self.screens {
            self.opcode_tests += 1;
            if !screens.admits(function.opcode(inst)) {
                return;
            }
        }
        self.worklist.push(inst);
    }

    /// `inst` is about to be edited.
    #[inline(always)]
    pub fn changing(&mut self, function: &Function, inst: Inst) {
        if let Some(cse) = &mut self.cse {
            cse.requeue(function, inst);
        }
        if self.level != Level::Basic {
            self.note_inputs(function, inst);
        }
    }

    /// `inst` is about to be erased.
    #[inline(always)]
    pub fn erasing(&mut self, function: &Function, inst: Inst) {
        if let Some(cse) = &mut self.cse {
            cse.remove(inst);
        }
        self.worklist.remove(inst);
        if self.level != Level::Basic {
            self.deferred.remove(inst);
            self.note_inputs(function, inst);
        }
    }

    #[inline(always)]
    fn note_inputs(&mut self, function: &Function, inst: Inst) {
        for operand in &function.operands(inst)[function.result_count(inst)..] {
            if let Operand::Reg(input) = operand
                && !input.is_implicit()
                && function.is_virtual(input.reg)
            {
                self.lost_uses.push(input.reg);
            }
        }
    }
}
