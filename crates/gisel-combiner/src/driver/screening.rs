//! The tests of [`Screening`](crate::Screening), counted.

use gisel_mir::{Inst, Opcode};

use super::{Driver, Tally};
use crate::screen::{Entry, Ways};
use crate::{Level, RuleId};

impl<T: Tally> Driver<'_, '_, T> {
    /// Whether `inst` is to have a place on the worklist, which may be a blank.
    pub(super) fn takes_a_place(&mut self, inst: Inst) -> bool {
        let opcode = self.rewriter.opcode(inst);
        let has_rules = self.test_for_rules(opcode);
        let Some(screen) = self.screens.get(opcode.index()) else { return has_rules };
        // A policy's own pushes would not fill a blank.
        let pushes_users =
            self.pass.strategy.level == Level::SinglePass && self.policies.is_empty();
        let (entry, tests) = screen.entry(self.rewriter, inst, pushes_users);
        self.count(|counters| counters.screen_tests += tests);
        if entry != Entry::Nothing {
            self.is_blank.resize(self.rewriter.function.inst_capacity(), false);
            self.is_blank[inst.index()] = entry == Entry::Blank;
        }
        entry != Entry::Nothing
    }

    /// The next instruction on the worklist, past any blanks.
    #[inline]
    pub(super) fn pop_past_blanks(&mut self) -> Option<Inst> {
        loop {
            let inst = self.rewriter.observer.worklist.pop()?;
            if self.is_blank.get(inst.index()) != Some(&true) {
                return Some(inst);
            }
            self.count(|counters| counters.blanks += 1);
        }
    }

    /// Returns `None` if the instruction does not reach the match table.
    pub(super) fn try_screened_rules(
        &mut self,
        inst: Inst,
        root: Opcode,
    ) -> Option<Option<RuleId>> {
        let has_rules = self.test_for_rules(root);
        let screen = self.screens.get(root.index());
        let (alive, tests) = match screen {
            Some(screen) => screen.admit(self.rewriter, inst),
            None => (Ways::from(has_rules), 0),
        };
        self.count(|counters| counters.screen_tests += tests);
        if alive == 0 {
            self.count(|counters| counters.screened_out += 1);
            return None;
        }
        let candidates = self.pass.rules.candidates(root).iter().enumerate();
        let admitted = candidates.filter(|(at, _)| screen.is_none_or(|s| s.ways[*at] & alive != 0));
        Some(self.try_rules(inst, root, admitted.map(|(_, candidate)| candidate)))
    }

    /// Whether some rule could apply to `opcode`.
    #[inline]
    fn test_for_rules(&mut self, opcode: Opcode) -> bool {
        self.count_opcode_tests(1);
        !self.pass.rules.candidates(opcode).is_empty()
    }

    #[inline]
    pub(super) fn count_opcode_tests(&mut self, tests: u64) {
        self.count(|counters| {
            counters.screen_tests += tests;
            counters.opcode_tests += tests;
        });
    }
}
