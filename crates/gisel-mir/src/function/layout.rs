//! The order of instructions: a linked list per block, with sequence numbers for comparing.

use std::iter::successors;

use crate::{Block, Fact, Function, Inst};

/// The gap between neighbours' sequence numbers at the end of a block.
const WIDE_GAP: u64 = 1 << 32;
/// Rules build runs of instructions before one point, so each takes little of the gap.
const NARROW_GAP: u64 = 1 << 16;

/// A place between instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    /// The block.
    pub block: Block,
    /// The instruction that follows; `None` at the end of the block.
    pub before: Option<Inst>,
}

impl Function {
    /// The block of `inst`.
    ///
    /// # Panics
    /// If `inst` was erased.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.insts[inst.index()].block.expect("the instruction was erased")
    }

    /// Whether `inst` was erased.
    #[inline]
    pub fn is_erased(&self, inst: Inst) -> bool {
        self.insts[inst.index()].block.is_none()
    }

    /// The first instruction of `block`.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].first
    }

    /// The last instruction of `block`.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].last
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst.index()].next
    }

    /// The instruction before `inst` in its block.
    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst.index()].previous
    }

    /// The instructions of `block`, from the top.
    #[inline]
    pub fn insts_in(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.first_inst(block), |inst| self.next_inst(*inst))
    }

    /// All instructions, in layout order.
    pub fn insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| self.insts_in(block))
    }

    /// Whether `first` comes before `second`, which is in the same block.
    #[inline]
    pub fn precedes(&self, first: Inst, second: Inst) -> bool {
        self.sequence(first) < self.sequence(second)
    }

    /// The place just before `inst`.
    #[inline]
    pub fn point_before(&self, inst: Inst) -> Point {
        Point { block: self.block_of(inst), before: Some(inst) }
    }

    /// The place just after `inst`.
    #[inline]
    pub fn point_after(&self, inst: Inst) -> Point {
        Point { block: self.block_of(inst), before: self.next_inst(inst) }
    }

    /// Moves `inst` to `point`. Use lists do not change.
    pub fn move_to(&mut self, inst: Inst, point: Point) {
        if point.before != Some(inst) {
            self.unplace::<true>(inst);
            self.place::<true>(inst, point);
        }
    }

    #[inline(always)]
    pub(super) fn place<const LOGS: bool>(
        &mut self,
        inst: Inst,
        Point { block, before: next }: Point,
    ) {
        let previous = self.backward_link(block, next).replace(inst);
        *self.forward_link(block, previous) = Some(inst);
        let low = previous.map_or(0, |previous| self.sequence(previous));
        let gap = next.map_or(WIDE_GAP, |next| NARROW_GAP.min((self.sequence(next) - low) / 2));
        let data = &mut self.insts[inst.index()];
        (data.block, data.previous, data.next) = (Some(block), previous, next);
        data.sequence = low + gap;
        if gap == 0 {
            self.respace(inst, low);
        }
        if LOGS {
            self.note_place(inst, block);
        }
    }

    #[inline(always)]
    pub(super) fn unplace<const LOGS: bool>(&mut self, inst: Inst) {
        let block = self.block_of(inst);
        if LOGS {
            self.note_place(inst, block);
        }
        let data = &mut self.insts[inst.index()];
        data.block = None;
        let (previous, next) = (data.previous, data.next);
        *self.forward_link(block, previous) = next;
        *self.backward_link(block, next) = previous;
    }

    #[inline(always)]
    fn note_place(&mut self, inst: Inst, block: Block) {
        self.note_with(|function, journal| {
            let affected = [function.previous_inst(inst), Some(inst), function.next_inst(inst)];
            journal.extend(affected.into_iter().flatten().map(Fact::Neighbours));
            journal.extend([Fact::Inst(inst), Fact::Block(block)]);
        });
    }

    /// Spreads out the shortest run from `first` whose range exceeds its length squared, which
    /// costs O(log n) an insertion over time (Dietz and Sleator).
    #[cold]
    fn respace(&mut self, first: Inst, low: u64) {
        let (mut count, mut end) = (1, self.next_inst(first));
        while let Some(inst) = end.filter(|inst| self.sequence(*inst) - low <= (count + 1) * count)
        {
            (count, end) = (count + 1, self.next_inst(inst));
        }
        let gap = end.map_or(WIDE_GAP, |end| (self.sequence(end) - low) / (count + 1));
        let mut next = Some(first);
        for position in 1..=count {
            let data = &mut self.insts[next.expect("the run was counted").index()];
            data.sequence = low + gap * position;
            next = data.next;
        }
    }

    #[inline]
    pub(super) fn sequence(&self, inst: Inst) -> u64 {
        self.insts[inst.index()].sequence
    }

    #[inline]
    fn forward_link(&mut self, block: Block, from: Option<Inst>) -> &mut Option<Inst> {
        match from {
            Some(inst) => &mut self.insts[inst.index()].next,
            None => &mut self.blocks[block.index()].first,
        }
    }

    #[inline]
    fn backward_link(&mut self, block: Block, from: Option<Inst>) -> &mut Option<Inst> {
        match from {
            Some(inst) => &mut self.insts[inst.index()].previous,
            None => &mut self.blocks[block.index()].last,
        }
    }
}
