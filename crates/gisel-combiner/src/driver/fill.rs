//! The start of a round: instructions are pushed bottom up, so that they are popped top down, and
//! dead ones are swept.

use std::iter::successors;

use gisel_mir::{Block, Function, Inst};

use super::{Driver, Tally};
use crate::Level;
use crate::rule_set::Filters;
use crate::worklist::Worklist;

impl<T: Tally> Driver<'_, '_, T> {
    #[inline(never)]
    pub(super) fn fill_worklist(&mut self, post_order: &[Block]) {
        let strategy = self.pass.strategy;
        let sweeps = strategy.sweeps && (self.round == 1 || strategy.level == Level::Basic);
        let observer = &mut self.rewriter.observer;
        observer.worklist.reserve(self.rewriter.view.function.inst_capacity());
        observer.deferred.clear();
        observer.lost_uses.clear();
        self.count(|counters| counters.walked_blocks += post_order.len() as u64);
        for block in post_order {
            let mut next = self.rewriter.function.last_inst(*block);
            while let Some(dead) = self.push_until_dead(next, sweeps) {
                next = self.rewriter.function.previous_inst(dead);
                self.sweep(dead);
            }
        }
    }

    /// Pushes from `next` upwards. If it `sweeps`, it stops at a dead instruction, and returns that.
    #[inline(always)]
    fn push_until_dead(&mut self, mut next: Option<Inst>, sweeps: bool) -> Option<Inst> {
        if T::IS_PLAIN {
            let (function, observer) = (&*self.rewriter.view.function, &mut self.rewriter.observer);
            return push_admitted(function, self.filters, &mut observer.worklist, next, sweeps);
        }
        while let Some(inst) = next {
            self.count(|counters| {
                counters.walked += 1;
                counters.sweep_tests += u64::from(sweeps);
            });
            if sweeps && self.rewriter.function.is_trivially_dead(inst) {
                break;
            }
            self.push(inst);
            next = self.rewriter.function.previous_inst(inst);
        }
        next
    }
}

#[inline(always)]
fn push_admitted(
    function: &Function,
    filters: &Filters,
    worklist: &mut Worklist<Inst>,
    last: Option<Inst>,
    sweeps: bool,
) -> Option<Inst> {
    let mut dead = None;
    let live = successors(last, |inst| function.previous_inst(*inst)).take_while(|inst| {
        dead = Some(*inst).filter(|inst| sweeps && function.is_trivially_dead(*inst));
        dead.is_none()
    });
    worklist.push_chosen(live.map(|inst| (inst, filters.admits(function, inst))));
    dead
}
