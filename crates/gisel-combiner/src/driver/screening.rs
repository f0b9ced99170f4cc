//! The tests of [`Screening`], counted.

use gisel_mir::{Inst, Opcode};

use super::Driver;
use crate::Screening;
use crate::screen::Bits;

impl Driver<'_, '_> {
    /// Pushes `inst`, unless screening keeps it off the worklist.
    #[inline(always)]
    pub(super) fn push(&mut self, inst: Inst) {
        if self.setting.screening < Screening::SkipWorklist || self.is_queued(inst) {
            self.rewriter.observer.worklist.push(inst);
        }
    }

    fn is_queued(&mut self, inst: Inst) -> bool {
        let opcode = self.rewriter.opcode(inst);
        let has_rules = self.test_for_rules(opcode);
        let Some(screens) = self.setting.screens else { return has_rules };
        let (is_queued, tests) = screens.of(opcode).queues(self.rewriter, inst);
        self.counters.screen_tests += tests;
        is_queued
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
