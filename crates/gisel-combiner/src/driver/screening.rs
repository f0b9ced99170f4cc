//! The tests of [`Screening`], counted.

use gisel_mir::{Inst, Opcode};

use super::Driver;
use crate::screen::{Bits, Entry};
use crate::{Level, Screening};

impl Driver<'_, '_> {
    /// Pushes `inst`, unless screening keeps it off the worklist.
    #[inline(always)]
    pub(super) fn push(&mut self, inst: Inst) {
        if self.setting.screening < Screening::SkipWorklist || self.takes_a_place(inst) {
            self.rewriter.observer.worklist.push(inst);
        }
    }

    /// Whether `inst` is to have a place on the worklist, which may be a blank.
    fn takes_a_place(&mut self, inst: Inst) -> bool {
        let opcode = self.rewriter.opcode(inst);
        let has_rules = self.test_for_rules(opcode);
        let Some(screens) = self.setting.screens else { return has_rules };
        // A policy's own pushes would not fill a blank.
        let pushes_users =
            self.setting.strategy.level == Level::SinglePass && self.policies.is_empty();
        let (entry, tests) = screens.of(opcode).entry(self.rewriter, inst, pushes_users);
        self.counters.screen_tests += tests;
        if entry != Entry::Nothing {
            self.is_blank.resize(self.rewriter.function.inst_capacity(), false);
            self.is_blank[inst.index()] = entry == Entry::Blank;
        }
        entry != Entry::Nothing
    }

    /// The next instruction on the worklist, past any blanks.
    pub(super) fn pop_past_blanks(&mut self) -> Option<Inst> {
        self.rewriter.observer.worklist.pop_until(|inst| {
            let is_blank = self.is_blank.get(inst.index()) == Some(&true);
            self.counters.blanks += u64::from(is_blank);
            (!is_blank).then_some(inst)
        })
    }

    /// The lists of needs that `root` may meet, or `None` if it does not reach the match table.
    pub(super) fn screen(&mut self, root: Inst) -> Option<Bits> {
        if self.setting.screening == Screening::None {
            return Some(Bits::MAX);
        }
        let opcode = self.rewriter.opcode(root);
        let has_rules = self.test_for_rules(opcode);
        let (admitted, tests) = match self.setting.screens {
            Some(screens) => screens.of(opcode).admit(self.rewriter, root),
            None => (Bits::from(has_rules), 0),
        };
        self.counters.screen_tests += tests;
        self.counters.screened_out += u64::from(admitted == 0);
        (admitted != 0).then_some(admitted)
    }

    /// Whether this visit's screening has ruled out the candidate at `index`.
    #[inline(always)]
    pub(super) fn is_screened_out(&self, index: usize) -> bool {
        self.setting.screens.is_some_and(|screens| {
            let (table, root) = (self.setting.table, self.setting.table.candidates[index].root);
            screens.of(root).bits[index - table.range(root).start] & self.admitted == 0
        })
    }

    /// Whether some rule could apply to `opcode`.
    fn test_for_rules(&mut self, opcode: Opcode) -> bool {
        self.count_opcode_tests(1);
        !self.setting.table.range(opcode).is_empty()
    }

    pub(super) fn count_opcode_tests(&mut self, tests: u64) {
        self.counters.screen_tests += tests;
        self.counters.opcode_tests += tests;
    }
}
