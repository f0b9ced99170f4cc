//! Our design: one pass over the function, after which no edge needs a scan.
//!
//! Within a block, running counts of calls answer any range. Between blocks, the question is whether
//! some path leads from a call to the user without passing the origin, which dominates the user.
//!
//! Rank the blocks by distance from the entry. Every block of such a path is strictly dominated by
//! the origin, so it outranks the origin, while a path through the origin has a block that does not.
//! So the answer is yes exactly if the best path's lowest rank exceeds the origin's. That rank does
//! not depend on the origin, and one search for widest paths finds it for all blocks.

use std::collections::{BinaryHeap, VecDeque};

use super::{Calls, Function, Inst};
use crate::Work;

/// Answers each question exactly and in constant time, with no budget.
///
/// Building it visits the whole function, which pays only if the edges span much of it.
#[derive(Debug)]
pub struct Indexed<'a> {
    work: &'a Work,
    /// For each place of each block, and one more, the number of calls before it.
    calls_before: Vec<u32>,
    /// Where each block starts in `calls_before`.
    offsets: Vec<usize>,
    ranks: Vec<usize>,
    /// For each block, the lowest rank on the best path from a call to its top, or 0 with no path.
    at_top: Vec<usize>,
    /// Likewise to its end.
    at_end: Vec<usize>,
}

impl<'a> Indexed<'a> {
    /// Builds the index of `function`.
    pub fn new(function: &Function, work: &'a Work) -> Self {
        let (blocks, ranks) = (&function.blocks, ranks(function, work));
        let (mut calls_before, mut offsets) = (Vec::new(), Vec::new());
        let mut paths = BinaryHeap::new();
        for (index, block) in blocks.iter().enumerate() {
            offsets.push(calls_before.len());
            let mut calls = 0;
            for inst in &block.insts {
                calls_before.push(calls);
                calls += u32::from(*inst == Inst::Call);
            }
            calls_before.extend([calls; 2]);
            work.step(block.insts.len() + 1);
            if calls > 0 {
                paths.push((ranks[index], index));
            }
        }

        // The best path comes first, so each block is settled once.
        let (mut at_top, mut at_end) = (vec![0; blocks.len()], vec![0; blocks.len()]);
        while let Some((lowest, block)) = paths.pop() {
            work.step(1);
            if lowest > at_end[block] {
                at_end[block] = lowest;
                for &next in &blocks[block].successors {
                    at_top[next] = at_top[next].max(lowest);
                    paths.push((lowest.min(ranks[next]), next));
                }
            }
        }
        Self { work, calls_before, offsets, ranks, at_top, at_end }
    }
}

/// Each block's distance from the entry. An unreachable block outranks all others.
fn ranks(function: &Function, work: &Work) -> Vec<usize> {
    let mut ranks = vec![usize::MAX; function.blocks.len()];
    let mut pending = VecDeque::from([(0, 0)]);
    while let Some((block, rank)) = pending.pop_front() {
        work.step(1);
        if rank < ranks[block] {
            ranks[block] = rank;
            pending.extend(function.blocks[block].successors.iter().map(|next| (*next, rank + 1)));
        }
    }
    ranks
}

impl Calls for Indexed<'_> {
    fn within(&mut self, block: usize, first: usize, last: usize) -> bool {
        self.work.look_up(1);
        let calls_before = &self.calls_before[self.offsets[block]..];
        first < last && calls_before[last + 1] > calls_before[first]
    }

    fn between(&mut self, origin: usize, user: usize, incoming: Option<usize>) -> bool {
        self.work.look_up(1);
        incoming.map_or(self.at_top[user], |block| self.at_end[block]) > self.ranks[origin]
    }
}
