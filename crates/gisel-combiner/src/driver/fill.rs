//! The start of a round: instructions are pushed bottom up, so that they are popped top down, and
//! dead ones are swept.

use gisel_mir::{Block, Function, Heads, Inst};

use super::Driver;
use crate::{Level, Rewriter, Screening};

/// Goes up through `blocks`, and pauses at an instruction that may be dead if it `SWEEPS`.
struct Walk<'a, const SWEEPS: bool> {
    function: &'a Function,
    heads: Heads<'a>,
    blocks: &'a [Block],
    /// Where it goes on, or else at the end of the next block.
    next: Option<Inst>,
}

impl<const SWEEPS: bool> Iterator for Walk<'_, SWEEPS> {
    type Item = Inst;

    #[inline(always)]
    fn next(&mut self) -> Option<Inst> {
        loop {
            if let Some(inst) = self.next {
                if SWEEPS && self.heads.may_be_dead(inst) {
                    return None;
                }
                self.next = self.heads.previous_inst(inst);
                return Some(inst);
            }
            self.next = self.function.last_inst(*self.blocks.split_off_first()?);
        }
    }
}

impl Driver<'_, '_> {
    pub(super) fn fill_worklist(&mut self, post_order: &[Block]) {
        let strategy = self.setting.strategy;
        let sweeps = strategy.sweeps && (self.round == 1 || strategy.level == Level::Basic);
        let observer = &mut self.rewriter.observer;
        observer.worklist.reserve(self.rewriter.view.function.inst_capacity());
        observer.deferred.clear();
        observer.lost_uses.clear();
        let walked =
            if sweeps { self.walk::<true>(post_order) } else { self.walk::<false>(post_order) };
        self.counters.walked_blocks += post_order.len() as u64;
        self.counters.walked += walked as u64;
        self.counters.sweep_tests += if sweeps { walked as u64 } else { 0 };
    }

    /// Returns how many instructions it has gone over.
    #[inline(never)]
    fn walk<const SWEEPS: bool>(&mut self, mut blocks: &[Block]) -> usize {
        let (mut walked, mut next) = (0, None);
        loop {
            let Rewriter { view, observer, .. } = self.rewriter;
            let mut walk = Walk::<SWEEPS> {
                function: view.function,
                heads: view.function.heads(),
                blocks,
                next,
            };
            let mut to_screen = Vec::new();
            if self.setting.screening < Screening::SkipWorklist {
                walked += observer.worklist.push_new(&mut walk);
            } else {
                to_screen.extend(&mut walk);
            }
            let suspect = walk.next;
            blocks = &blocks[blocks.len() - walk.blocks.len()..];
            walked += to_screen.len();
            to_screen.into_iter().for_each(|inst| self.push(inst));
            let Some(suspect) = suspect else { return walked };
            next = self.rewriter.function.previous_inst(suspect);
            match self.rewriter.function.is_trivially_dead(suspect) {
                true => self.sweep(suspect),
                false => self.push(suspect),
            }
            walked += 1;
        }
    }
}
