//! LLVM 22's design: scans that are remembered, and cut short by a budget.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::cost::starts;
use super::function::Point;
use super::{Calls, Function, Inst};
use crate::Work;

/// The budget, and a switch for each fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// `-slp-schedule-budget`. Each edge may spend this divided by the tree's size, and running out
    /// counts as finding a call.
    pub budget: Option<usize>,
    /// Without it, a scan that stopped at a call answers "call" for a shorter range too. Pull
    /// request 192709 fixed this.
    pub fixes_ranges: bool,
    /// Without it, a walk gives its answer to every block that it visited, ends at the first block
    /// that has an answer, and takes what is known of the user's whole block for the way to it.
    pub fixes_paths: bool,
}

impl Settings {
    /// As in LLVM 22.
    pub const LLVM_22: Self =
        Self { budget: Some(100_000), fixes_ranges: false, fixes_paths: false };
}

/// Remembers a scan at each bundle that it passed, and a walk at each block that it visited.
#[derive(Debug)]
pub struct Remembered<'a> {
    function: &'a Function,
    settings: Settings,
    work: &'a Work,
    allowance: usize,
    spent: usize,
    scans: FxHashMap<Point, Stop>,
    /// By block and origin: whether there is a call in that block or on the way to it.
    walks: FxHashMap<(usize, usize), bool>,
}

/// Where a backward scan ended.
#[derive(Clone, Copy, Debug)]
struct Stop {
    place: usize,
    at_call: bool,
}

/// The blocks that a walk visited, each with the one from which it was reached.
type Trail = FxHashMap<usize, Option<usize>>;

impl<'a> Remembered<'a> {
    /// Ready for questions about `function`.
    pub fn new(function: &'a Function, settings: Settings, work: &'a Work) -> Self {
        let allowance = settings.budget.map_or(usize::MAX, |it| it / function.tree_size());
        let (scans, walks) = Default::default();
        Self { function, settings, work, allowance, spent: 0, scans, walks }
    }

    fn is_spent(&self) -> bool {
        self.spent > self.allowance
    }

    /// Scans from `last` back to `first`, and tells the bundles on the way how that ended.
    fn scan(&mut self, block: usize, first: usize, last: usize) -> bool {
        let affordable = self.allowance.saturating_add(1).saturating_sub(self.spent);
        let mut places = (first..=last).rev().take(affordable);
        let call = places.position(|place| self.function.is_call(block, place));
        let passed = call.unwrap_or(affordable.min(last + 1 - first));
        self.spent += passed;
        self.work.step(passed + usize::from(call.is_some()));

        let lowest_passed = last + 1 - passed;
        let place = lowest_passed.saturating_sub(1).max(first);
        let stop = Stop { place, at_call: call.is_some() || self.is_spent() };
        for place in lowest_passed..=last {
            let point = Point { block, place };
            if let Some(Inst::Lane(bundle)) = self.function.blocks[block].insts.get(place)
                && self.function.points[*bundle] == Some(point)
            {
                self.work.look_up(1);
                self.scans.entry(point).or_insert(stop);
            }
        }
        stop.at_call
    }

    fn recall_walk(&self, block: usize, origin: usize) -> Option<bool> {
        self.work.look_up(1);
        self.walks.get(&(block, origin)).copied()
    }

    /// Walks back from `starts`, and returns the block at which it finds a call.
    fn walk(&mut self, starts: &[usize], origin: usize, trail: &mut Trail) -> Option<usize> {
        let function = self.function;
        let mut pending: Vec<_> = starts.iter().rev().map(|block| (*block, None)).collect();
        while let Some((block, reached_from)) = pending.pop() {
            match trail.entry(block) {
                Entry::Vacant(entry) if block != origin => entry.insert(reached_from),
                _ => continue,
            };
            self.work.step(1);
            match self.recall_walk(block, origin) {
                Some(true) => return Some(block),
                Some(false) if self.settings.fixes_paths => continue,
                Some(false) => return None,
                None => {}
            }
            // A block is charged twice: for its size here, and then for its scan.
            self.spent += function.end(block) + 1;
            if self.is_spent() || self.within(block, function.heads[block], function.end(block)) {
                return Some(block);
            }
            pending.extend(function.predecessors[block].iter().rev().map(|it| (*it, Some(block))));
        }
        None
    }
}

impl Calls for Remembered<'_> {
    fn start_edge(&mut self) {
        self.spent = 0;
    }

    fn within(&mut self, block: usize, first: usize, last: usize) -> bool {
        self.work.look_up(1);
        match self.scans.get(&Point { block, place: last }).copied() {
            Some(stop) if stop.place < first && self.settings.fixes_ranges => false,
            Some(stop) if stop.place <= first => stop.at_call,
            Some(stop) => self.scan(block, first, stop.place),
            None => first < last && self.scan(block, first, last),
        }
    }

    fn between(&mut self, origin: usize, user: usize, incoming: Option<usize>) -> bool {
        if !self.settings.fixes_paths
            && let Some(has_call) = self.recall_walk(user, origin)
        {
            return has_call;
        }
        let mut trail = Trail::default();
        let call = self.walk(starts(self.function, user, &incoming), origin, &mut trail);
        let informed: Vec<_> = match call {
            // Only the blocks that led to the call are known to lie behind it.
            Some(_) if self.settings.fixes_paths => {
                std::iter::successors(call, |block| trail[block]).collect()
            }
            _ => trail.into_keys().collect(),
        };
        self.work.look_up(informed.len());
        self.walks.extend(informed.into_iter().map(|block| ((block, origin), call.is_some())));
        call.is_some()
    }
}
