//! Which edges of a tree pay, given a way to find calls.

use super::function::Point;
use super::{Function, Kind};

/// A store and a load of 128 bits, on AArch64.
const COST_OF_SPILL: u64 = 2;

/// A way to find calls in a [`Function`].
pub trait Calls {
    /// Hears that the questions about another edge begin.
    fn start_edge(&mut self) {}

    /// Whether `block` has a call from the place `first` to `last`, both included. There is none
    /// unless `first < last`.
    fn within(&mut self, block: usize, first: usize, last: usize) -> bool;

    /// Whether a call is in a block that a backward walk reaches before it meets `origin`, which
    /// dominates the walk's start. It starts at `incoming`, or else at the predecessors of `user`.
    fn between(&mut self, origin: usize, user: usize, incoming: Option<usize>) -> bool;
}

/// What the tree of `function` pays for vectors that live over a call.
///
/// The edges come in LLVM's order, on which its remembered answers depend.
pub fn spill_cost(function: &Function, mut calls: impl Calls) -> u64 {
    let mut cost = 0;
    let mut users = vec![0];
    while let Some(user) = users.pop() {
        let (bundle, Some(to)) = (&function.bundles[user], function.points[user]) else { continue };
        let is_phi = bundle.kind == Kind::Phi;
        let kind = |operand: usize| function.bundles[operand].kind;
        // LLVM builds a phi's operands that are phis after its others.
        let operands = |late| {
            let numbered = bundle.operands.iter().copied().enumerate();
            numbered.filter(move |(_, it)| late == (is_phi && kind(*it) == Kind::Phi))
        };
        for (number, operand) in operands(false).chain(operands(true)) {
            users.push(operand);
            let incoming = is_phi.then(|| function.predecessors[to.block][number]);
            let gathered = incoming.filter(|_| kind(operand) == Kind::Gather);
            let gathered = gathered.map(|block| Point { block, place: function.end(block) });
            if let Some(from) = function.points[operand].or(gathered) {
                calls.start_edge();
                cost +=
                    COST_OF_SPILL * u64::from(crosses(function, &mut calls, from, to, incoming));
            }
        }
    }
    cost
}

fn crosses(
    function: &Function,
    calls: &mut impl Calls,
    from: Point,
    to: Point,
    incoming: Option<usize>,
) -> bool {
    match incoming {
        // LLVM looks from the phi down to its operand, though the vector lives on the way back.
        Some(_) if from.block == to.block => calls.within(to.block, to.place, from.place),
        None if from.block == to.block => calls.within(to.block, from.place, to.place),
        _ => {
            incoming.is_none() && calls.within(to.block, function.heads[to.block], to.place)
                || calls.within(from.block, from.place, function.end(from.block))
                || calls.between(from.block, to.block, incoming)
        }
    }
}

/// The blocks at which the walk of [`Calls::between`] starts.
pub(super) fn starts<'a>(
    function: &'a Function,
    user: usize,
    incoming: &'a Option<usize>,
) -> &'a [usize] {
    if incoming.is_some() { incoming.as_slice() } else { &function.predecessors[user] }
}
