//! Erasing dead instructions, and the step that follows a combine above level `basic`.

use gisel_mir::Inst;
use smallvec::SmallVec;

use super::{Driver, Tally};
use crate::salvage::salvage_debug_values;
use crate::{Level, Rewriter};

impl<T: Tally> Driver<'_, '_, T> {
    /// Erases an instruction as a round begins, when only the CSE table hears of it.
    pub(super) fn sweep(&mut self, dead: Inst) {
        let Rewriter { view, observer, .. } = self.rewriter;
        salvage_debug_values(view.function, view.context.module, dead);
        if let Some(cse) = &mut observer.cse {
            cse.remove(dead);
        }
        view.function.erase(dead);
        self.count(|counters| counters.swept += 1);
    }

    pub(super) fn clean_up(&mut self) {
        let follows_up = self.pass.strategy.level == Level::SinglePass;
        while let Some(inst) = self.rewriter.observer.deferred.pop() {
            if self.erase_if_dead(inst) {
                continue;
            }
            if follows_up {
                let mut users = SmallVec::<[Inst; 8]>::new();
                let view = &self.rewriter.view;
                view.results(inst)
                    .for_each(|result| view.users(result).for_each(|user| users.push(user)));
                users.iter().for_each(|user| self.requeue(*user));
            }
            self.requeue(inst);
        }
        while let Some(reg) = self.rewriter.observer.lost_uses.pop() {
            let Some(def) = self.rewriter.function.def(reg) else { continue };
            if !self.erase_if_dead(def) && follows_up {
                // Many rules want a value with a single user.
                if let Some(user) = self.rewriter.only_user(reg) {
                    self.requeue(user);
                }
                self.requeue(def);
            }
        }
    }

    #[inline(always)]
    fn requeue(&mut self, inst: Inst) {
        self.count(|counters| counters.clean_up_pushes += 1);
        self.push(inst);
    }

    #[inline]
    fn erase_if_dead(&mut self, inst: Inst) -> bool {
        self.count(|counters| counters.clean_up_tests += 1);
        let view = &mut self.rewriter.view;
        let is_dead = view.function.is_trivially_dead(inst);
        if is_dead {
            salvage_debug_values(view.function, view.context.module, inst);
            self.rewriter.erase(inst);
            self.count(|counters| counters.erased_after_combine += 1);
        }
        is_dead
    }
}
