//! The designs that remember nothing.

use super::cost::starts;
use super::{Calls, Function};
use crate::Work;

/// The reference: looks at all that lies between the ends of each edge, until it meets a call.
#[derive(Debug)]
pub struct FullScan<'a> {
    function: &'a Function,
    work: &'a Work,
    /// For each block, the number of the last walk that reached it.
    reached: Vec<usize>,
    walks: usize,
}

impl<'a> FullScan<'a> {
    /// Ready for questions about `function`.
    pub fn new(function: &'a Function, work: &'a Work) -> Self {
        Self { function, work, reached: vec![0; function.blocks.len()], walks: 0 }
    }
}

impl Calls for FullScan<'_> {
    fn within(&mut self, block: usize, first: usize, last: usize) -> bool {
        if first >= last {
            return false;
        }
        let call = (first..=last).rev().position(|place| self.function.is_call(block, place));
        self.work.step(call.unwrap_or(last - first) + 1);
        call.is_some()
    }

    fn between(&mut self, origin: usize, user: usize, incoming: Option<usize>) -> bool {
        let function = self.function;
        self.walks += 1;
        let mut pending: Vec<_> = starts(function, user, &incoming).iter().rev().collect();
        while let Some(&block) = pending.pop() {
            if block == origin || self.reached[block] == self.walks {
                continue;
            }
            self.reached[block] = self.walks;
            self.work.step(1);
            if self.within(block, function.heads[block], function.end(block)) {
                return true;
            }
            pending.extend(function.predecessors[block].iter().rev());
        }
        false
    }
}

/// The old walk's omission: it scans the blocks at both ends of an edge, and none in between.
#[derive(Debug)]
pub struct Skipping<'a>(FullScan<'a>);

impl<'a> Skipping<'a> {
    /// Ready for questions about `function`.
    pub fn new(function: &'a Function, work: &'a Work) -> Self {
        Self(FullScan::new(function, work))
    }
}

impl Calls for Skipping<'_> {
    fn within(&mut self, block: usize, first: usize, last: usize) -> bool {
        self.0.within(block, first, last)
    }

    fn between(&mut self, _: usize, _: usize, _: Option<usize>) -> bool {
        false
    }
}
