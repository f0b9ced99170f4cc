//! Erasing dead instructions, and the step that follows a combine above level `basic`.

use gisel_mir::{Inst, Use};

use super::Driver;
use crate::salvage::salvage_debug_values;
use crate::{Level, Rewriter, Screening};

impl Driver<'_, '_> {
    /// Erases an instruction as a round begins, when only the CSE table hears of it.
    #[inline(never)]
    pub(super) fn sweep(&mut self, dead: Inst) {
        let Rewriter { view, observer, .. } = self.rewriter;
        salvage_debug_values(view.function, view.context.module, dead);
        if let Some(cse) = &mut observer.cse {
            cse.remove(dead);
        }
        view.function.erase(dead);
        self.counters.swept += 1;
    }

    #[inline(never)]
    pub(super) fn clean_up(&mut self) {
        let follows_up = self.setting.strategy.level == Level::SinglePass;
        while let Some(inst) = self.rewriter.observer.deferred.pop() {
            if self.erase_if_dead(inst) {
                continue;
            }
            if follows_up {
                self.requeue_users(inst);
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
        self.counters.clean_up_pushes += 1;
        self.push(inst);
    }

    #[inline(always)]
    fn requeue_users(&mut self, inst: Inst) {
        let Rewriter { view, observer, .. } = self.rewriter;
        if self.setting.screening >= Screening::SkipWorklist {
            return self.requeue_screened_users(inst);
        }
        let (function, mut pushes) = (&*view.function, 0);
        for result in view.results(inst) {
            let mut last = None;
            for Use { inst: user, .. } in function.uses(result) {
                if !function.is_debug(user) && last.replace(user) != Some(user) {
                    observer.worklist.push(user);
                    pushes += 1;
                }
            }
        }
        self.counters.clean_up_pushes += pushes;
    }

    #[cold]
    fn requeue_screened_users(&mut self, inst: Inst) {
        let users = self.rewriter.results(inst).flat_map(|result| self.rewriter.users(result));
        Vec::from_iter(users).into_iter().for_each(|user| self.requeue(user));
    }

    #[inline(always)]
    fn erase_if_dead(&mut self, inst: Inst) -> bool {
        self.counters.clean_up_tests += 1;
        let is_dead = self.rewriter.function.is_trivially_dead(inst);
        if is_dead {
            self.erase_dead(inst);
        }
        is_dead
    }

    #[inline(never)]
    fn erase_dead(&mut self, dead: Inst) {
        let view = &mut self.rewriter.view;
        salvage_debug_values(view.function, view.context.module, dead);
        self.rewriter.erase(dead);
        self.counters.erased_after_combine += 1;
    }
}
