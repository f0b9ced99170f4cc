//! Arbitrary functions. Any list of choices makes a valid one, so that shrinking may drop any.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::function::predecessors;
use super::{Block, Bundle, Function, Inst, Kind};

/// LLVM gathers all that is deeper than 12.
const MAX_DEPTH: usize = 8;

/// The choices for one bundle.
#[derive(Clone, Debug)]
struct Growth {
    /// Which of the operands that are still open it becomes.
    slot: Index,
    kind: Kind,
    /// Which dominator of its use it is in. With none, the use's own block.
    block: Option<Index>,
    place: Index,
}

pub(super) fn function(longest_run: usize) -> BoxedStrategy<Function> {
    use Kind::*;
    let kinds = &[Load, Load, Divide, Divide, Divide, VectorizedCall, Phi, Phi, Gather, Constant];
    let growth = (any::<Index>(), select(kinds), any::<Option<Index>>(), any::<Index>())
        .prop_map(|(slot, kind, block, place)| Growth { slot, kind, block, place });
    let run = prop_oneof![
        3 => Just(vec![Inst::Call]),
        1 => Just(vec![Inst::CheapIntrinsic]),
        2 => (1..=longest_run).prop_map(|length| vec![Inst::Other; length]),
    ];
    let edges = vec(any::<(Option<Index>, Option<(Index, Index)>)>(), 0..8);
    let choices = (edges, vec(growth, 0..14), vec((run, any::<(Index, Index)>()), 0..7));
    let build = choices.prop_map(|(edges, growths, runs)| {
        let mut builder = Builder::new(graph(&edges));
        growths.iter().for_each(|growth| builder.grow(growth));
        for (run, (block, place)) in runs {
            let block = block.index(builder.blocks.len());
            builder.insert(block, None, place, &run);
        }
        builder.finish()
    });
    build.boxed()
}

/// For each block after the entry: a predecessor other than the block before, and any other edge.
type Edges = (Option<Index>, Option<(Index, Index)>);

/// A graph, reducible or not, whose last block is the only exit.
fn graph(edges: &[Edges]) -> Vec<Block> {
    let exit = edges.len();
    let mut blocks = vec![Block::default(); exit + 1];
    for ((parent, extra), block) in edges.iter().zip(1..) {
        blocks[parent.map_or(block - 1, |it| it.index(block))].successors.push(block);
        if let Some((from, to)) = extra {
            blocks[from.index(exit)].successors.push(1 + to.index(exit));
        }
    }
    for (index, Block { successors, .. }) in blocks[..exit].iter_mut().enumerate() {
        if successors.iter().all(|successor| *successor <= index) {
            successors.push(index + 1);
        }
        // Forward edges first, so that LLVM's post-order meets the root before any other seed.
        successors.sort_by(|first, second| second.cmp(first));
        successors.dedup();
    }
    blocks
}

/// An operand that is still to be chosen.
struct Slot {
    user: usize,
    number: usize,
    /// Where it is used: for a phi, the incoming block.
    block: usize,
    depth: usize,
}

struct Builder {
    blocks: Vec<Block>,
    predecessors: Vec<Vec<usize>>,
    bundles: Vec<Bundle>,
    open: Vec<Slot>,
}

impl Builder {
    /// Starts with a store of a quotient, since LLVM leaves smaller trees alone.
    fn new(mut blocks: Vec<Block>) -> Self {
        let exit = blocks.len() - 1;
        blocks[exit].insts.extend([1, 1, 0, 0].map(Inst::Lane));
        Self {
            predecessors: predecessors(&blocks),
            blocks,
            bundles: vec![Bundle::new(Kind::Store, [1]), Bundle::new(Kind::Divide, [0, 0])],
            open: (0..2).map(|number| Slot { user: 1, number, block: exit, depth: 2 }).collect(),
        }
    }

    fn grow(&mut self, growth: &Growth) {
        if self.open.is_empty() {
            return;
        }
        let slot = self.open.remove(growth.slot.index(self.open.len()));
        let block = growth.block.map_or(slot.block, |it| *it.get(&self.dominators(slot.block)));
        let kind = match growth.kind {
            Kind::Phi if block == 0 => Kind::Load,
            _ if slot.depth == MAX_DEPTH => Kind::Load,
            kind => kind,
        };
        let uses = match kind {
            Kind::Phi => self.predecessors[block].clone(),
            Kind::Divide => vec![block; 2],
            Kind::VectorizedCall => vec![block],
            _ => vec![],
        };
        let bundle = self.fill(&slot, Bundle::new(kind, vec![0; uses.len()]));
        let lanes = [Inst::Lane(bundle); 2];
        match kind {
            Kind::Gather | Kind::Constant => {}
            Kind::Phi => _ = self.blocks[block].insts.splice(..0, lanes),
            _ => self.insert(block, Some(slot.user), growth.place, &lanes),
        }
        let depth = slot.depth + 1;
        let slots = uses.into_iter().enumerate();
        self.open.extend(slots.map(|(number, block)| Slot { user: bundle, number, block, depth }));
    }

    fn fill(&mut self, slot: &Slot, bundle: Bundle) -> usize {
        let index = self.bundles.len();
        self.bundles.push(bundle);
        self.bundles[slot.user].operands[slot.number] = index;
        index
    }

    /// Puts `new` after the phis of `block`, before `user`, and not between two lanes.
    fn insert(&mut self, block: usize, user: Option<usize>, place: Index, new: &[Inst]) {
        let insts = &mut self.blocks[block].insts;
        let is_phi =
            |inst: &Inst| matches!(inst, Inst::Lane(it) if self.bundles[*it].kind == Kind::Phi);
        let head = insts.iter().take_while(|inst| is_phi(inst)).count();
        let user = (head..insts.len()).find(|at| Some(insts[*at]) == user.map(Inst::Lane));
        let is_gap = |at: &usize| *at == head || insts.get(*at) != Some(&insts[at - 1]);
        let gaps: Vec<_> = (head..=user.unwrap_or(insts.len())).filter(is_gap).collect();
        let at = *place.get(&gaps);
        insts.splice(at..at, new.iter().copied());
    }

    /// The blocks without which the entry does not reach `block`, nearest first.
    fn dominators(&self, block: usize) -> Vec<usize> {
        let dominates = |removed: &usize| {
            let (mut reached, mut pending) = (vec![false; self.blocks.len()], vec![0]);
            while let Some(next) = pending.pop() {
                if next != *removed && !std::mem::replace(&mut reached[next], true) {
                    pending.extend(&self.blocks[next].successors);
                }
            }
            !reached[block]
        };
        (0..=block).rev().filter(dominates).collect()
    }

    fn finish(mut self) -> Function {
        for slot in std::mem::take(&mut self.open) {
            self.fill(&slot, Bundle::new(Kind::Gather, []));
        }
        Function::new(self.blocks, self.bundles)
    }
}
