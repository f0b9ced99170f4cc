//! Shrinks a function for as long as it still shows a fault, such as a loop or a missed combine.

mod control_flow;
mod instructions;

use gisel_mir::{Block, Flags, Function, Inst};

/// A small function for which `holds` is still true, or `None` if it is false for `function`.
///
/// `holds` sees only valid functions, with use lists in the order that reading their text gives.
/// Blocks keep their numbers, so those that are not needed stay behind, empty and unreachable.
pub fn function(function: &Function, holds: impl FnMut(&Function) -> bool) -> Option<Function> {
    let mut reducer = Reducer { best: function.clone(), holds };
    reducer.best.sort_all_uses();
    if !(reducer.holds)(&reducer.best) {
        return None;
    }
    loop {
        let before = size(&reducer.best);
        reducer.attempt(instructions::strip_debug_info);
        reducer.in_runs(all_insts, |function, run| instructions::remove(function, run, false));
        reducer.in_runs(all_insts, |function, run| instructions::remove(function, run, true));
        for choice in [None, Some(0), Some(1)] {
            reducer.in_runs(live_blocks, |function, run| control_flow::cut(function, run, choice));
        }
        reducer.in_runs(live_blocks, control_flow::merge);
        reducer.in_runs(all_insts, instructions::bypass);
        reducer.in_runs(all_insts, |function, run| {
            run.iter().for_each(|inst| function.set_flags(*inst, Flags::empty()));
        });
        if size(&reducer.best) == before {
            return Some(reducer.best);
        }
    }
}

struct Reducer<Holds> {
    best: Function,
    holds: Holds,
}

impl<Holds: FnMut(&Function) -> bool> Reducer<Holds> {
    /// Tries `edit` on runs of the items, from all at once down to one at a time, last run first.
    fn in_runs<T>(&mut self, list: fn(&Function) -> Vec<T>, edit: impl Fn(&mut Function, &[T])) {
        let mut items = list(&self.best);
        let mut length = items.len();
        while length > 0 {
            let mut end = items.len();
            while end > 0 {
                let start = end.saturating_sub(length);
                if self.attempt(|function| edit(function, &items[start..end])) {
                    items = list(&self.best);
                }
                end = start.min(items.len());
            }
            length = length.min(items.len() + 1) / 2;
        }
    }

    /// Keeps what `edit` makes if that is smaller and valid, and shows the fault.
    fn attempt(&mut self, edit: impl FnOnce(&mut Function)) -> bool {
        let mut candidate = self.best.clone();
        edit(&mut candidate);
        let is_better = size(&candidate) < size(&self.best) && candidate.verify().is_ok() && {
            candidate.sort_all_uses();
            (self.holds)(&candidate)
        };
        if is_better {
            self.best = candidate;
        }
        is_better
    }
}

/// Every edit that is kept lowers this, so reducing ends.
fn size(function: &Function) -> [usize; 4] {
    let count = |test: &dyn Fn(Inst) -> bool| function.insts().filter(|inst| test(*inst)).count();
    [
        function.blocks().map(|block| function.successors(block).len()).sum(),
        count(&|inst| !instructions::is_boundary(function, inst)),
        function.inst_count(),
        count(&|inst| !function.flags(inst).is_empty())
            + count(&|inst| function.debug_loc(inst).is_some()),
    ]
}

fn all_insts(function: &Function) -> Vec<Inst> {
    function.insts().collect()
}

fn live_blocks(function: &Function) -> Vec<Block> {
    let mut blocks = function.dominators().post_order().to_vec();
    blocks.sort_unstable();
    blocks
}
