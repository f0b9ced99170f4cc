//! The start of a round: instructions are pushed bottom up, so that they are popped top down, and
//! dead ones are swept.

use std::iter::successors;

use gisel_mir::{Block, Inst};

use super::Driver;
use crate::{Level, Rewriter, Screening};

impl Driver<'_, '_> {
    #[inline(never)]
    pub(super) fn fill_worklist(&mut self, post_order: &[Block]) {
        let strategy = self.setting.strategy;
        let sweeps = strategy.sweeps && (self.round == 1 || strategy.level == Level::Basic);
        let observer = &mut self.rewriter.observer;
        observer.worklist.reserve(self.rewriter.view.function.inst_capacity());
        observer.deferred.clear();
        observer.lost_uses.clear();
        let mut walked = 0;
        for block in post_order {
            let mut next = self.rewriter.function.last_inst(*block);
            while let Some(dead) = self.push_until_dead(next, sweeps, &mut walked) {
                next = self.rewriter.function.previous_inst(dead);
                self.sweep(dead);
                walked += 1;
            }
        }
        self.counters.walked_blocks += post_order.len() as u64;
        self.counters.walked += walked;
        self.counters.sweep_tests += if sweeps { walked } else { 0 };
    }

    /// Pushes from `last` upwards. If it `sweeps`, it stops at a dead instruction, and returns that.
    #[inline(always)]
    fn push_until_dead(
        &mut self,
        last: Option<Inst>,
        sweeps: bool,
        walked: &mut u64,
    ) -> Option<Inst> {
        let Rewriter { view, observer, .. } = self.rewriter;
        let (function, mut dead) = (&*view.function, None);
        let live = successors(last, |inst| function.previous_inst(*inst)).take_while(|inst| {
            dead = Some(*inst).filter(|inst| sweeps && function.is_trivially_dead(*inst));
            dead.is_none()
        });
        if self.setting.screening < Screening::SkipWorklist {
            *walked += observer.worklist.push_new(live) as u64;
        } else {
            let live = Vec::from_iter(live);
            *walked += live.len() as u64;
            live.into_iter().for_each(|inst| self.push(inst));
        }
        dead
    }
}
