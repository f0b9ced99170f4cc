//! The successors and probabilities that MIR may leave out.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{Block, Function, Traits};

/// A probability of one.
const CERTAIN: u64 = 1 << 31;

/// The branch targets of `block` in order, then the next block if control can fall through.
pub(super) fn implied_successors(function: &Function, block: Block) -> SmallVec<[Block; 2]> {
    let branches = function.insts_in(block).filter(|inst| !function.opcode(*inst).is_phi());
    let targets = branches.flat_map(|inst| function.operands(inst)).filter_map(|op| op.block());
    let last = function.insts_in(block).filter(|inst| !function.is_debug(*inst)).last();
    let falls_through = last.is_none_or(|last| !function.traits(last).contains(Traits::BARRIER));
    let mut all: SmallVec<[Block; 2]> = targets.collect();
    all.extend(function.next_block(block).filter(|_| falls_through));
    if all.len() > 2 || all.first() == all.get(1) {
        let mut seen = FxHashSet::default();
        all.retain(|target| seen.insert(*target));
    }
    all
}

/// The probability of each of `count` implied successors.
pub(crate) fn implied_probability(count: usize) -> u32 {
    (CERTAIN / count.max(1) as u64) as u32
}

/// Scales `weights` to sum to one. If all are zero they become equal.
pub(super) fn normalize(weights: &mut [u32]) {
    if weights.iter().all(|weight| *weight == 0) {
        weights.fill(1);
    }
    let sum: u64 = weights.iter().copied().map(u64::from).sum();
    for weight in weights {
        *weight = ((u64::from(*weight) * CERTAIN + sum / 2) / sum) as u32;
    }
}
