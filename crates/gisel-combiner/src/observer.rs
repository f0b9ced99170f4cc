//! Hears of every edit, and keeps the lists from which the driver works.

use std::sync::Arc;

use gisel_mir::{Function, Inst, Operand, Reg};

use crate::Level;
use crate::cse::CseTable;
use crate::screen::Screen;
use crate::worklist::Worklist;

pub(crate) struct Observer {
    pub level: Level,
    pub cse: Option<CseTable>,
    pub worklist: Worklist<Inst>,
    /// What the current rule has made or changed. It stays empty at [`Level::Basic`].
    pub deferred: Worklist<Inst>,
    /// Registers that may have lost a use to the current rule. Likewise.
    pub lost_uses: Worklist<Reg>,
    /// By opcode, if the pass tests its rules' needs.
    pub screens: Option<Arc<[Screen]>>,
    /// How often they were asked.
    pub opcode_tests: u64,
}

impl Observer {
    pub fn new(function: &Function, level: Level, cse: Option<CseTable>) -> Self {
        // Rules make about one instruction for every eight.
        let room = function.inst_capacity() * 5 / 4 + 8;
        let side_room = if level == Level::Basic { 0 } else { room };
        Self {
            level,
            cse,
            worklist: Worklist::with_capacity(room),
            deferred: Worklist::with_capacity(side_room),
            lost_uses: Worklist::with_capacity(side_room),
            screens: None,
            opcode_tests: 0,
        }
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
        if let Some(screens) = &self.screens {
            self.opcode_tests += 1;
            if screens[function.opcode(inst).index()].is_closed() {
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
