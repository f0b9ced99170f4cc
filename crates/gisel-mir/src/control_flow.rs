//! Orders of blocks, and dominance.

use std::sync::Arc;

use crate::{Block, Function, Inst};

impl Function {
    /// The dominator tree, which is kept until an edge changes.
    pub fn dominators(&self) -> &Arc<Dominators> {
        self.dominators.get_or_init(|| Arc::new(Dominators::new(self)))
    }

    /// Calls `enter` with each reachable block and its parent, and `leave` after its descendants.
    fn depth_first(&self, mut enter: impl FnMut(Block, Block), mut leave: impl FnMut(Block)) {
        let Some(entry) = self.blocks().next() else { return };
        let mut seen = vec![false; self.blocks.len()];
        let mut path = Vec::with_capacity(self.blocks.len());
        seen[0] = true;
        enter(entry, entry);
        path.push((entry, self.successors(entry).iter()));
        while let Some((block, successors)) = path.last_mut() {
            if let Some(&next) = successors.find(|next| !seen[next.index()]) {
                seen[next.index()] = true;
                enter(next, *block);
                path.push((next, self.successors(next).iter()));
            } else {
                leave(*block);
                path.pop();
            }
        }
    }
}

/// Which blocks lie on every path from the entry to which. Each query takes constant time.
#[derive(Clone, Debug)]
pub struct Dominators {
    /// Each block's subtree, as a range of preorder numbers; empty if the block is unreachable.
    subtrees: Vec<(u32, u32)>,
    post_order: Vec<Block>,
}

impl Dominators {
    /// Computes the dominator tree of `function`.
    pub fn new(function: &Function) -> Self {
        let (mut blocks, mut parents) = (Vec::new(), Vec::new());
        let mut numbers = vec![None; function.blocks.len()];
        let enter = |block: Block, parent: Block| {
            numbers[block.index()] = Some(blocks.len());
            blocks.push(block);
            parents.push(numbers[parent.index()].unwrap_or(0));
        };
        let mut post_order = Vec::with_capacity(function.blocks.len());
        function.depth_first(enter, |block| post_order.push(block));
        let dominators = immediate_dominators(parents, |node| {
            function.predecessors(blocks[node]).iter().filter_map(|block| numbers[block.index()])
        });

        // A dominator's number is below those it dominates, so two scans lay the tree out.
        let mut sizes = vec![1; blocks.len()];
        for node in (1..blocks.len()).rev() {
            sizes[dominators[node]] += sizes[node];
        }
        let mut next_free = vec![0; blocks.len()];
        let mut subtrees = vec![(0, 0); function.blocks.len()];
        for (node, block) in blocks.iter().enumerate() {
            let start = next_free[dominators[node]];
            next_free[dominators[node]] += sizes[node];
            next_free[node] = start + 1;
            subtrees[block.index()] = (start, start + sizes[node]);
        }
        Self { subtrees, post_order }
    }

    /// The blocks that the entry reaches, each after its successors, which are taken as listed.
    pub fn post_order(&self) -> &[Block] {
        &self.post_order
    }

    /// Whether some path leads from the entry to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.subtrees[block.index()].1 > 0
    }

    /// Whether every path from the entry to `lower` passes `upper`. So it does if there is none.
    #[inline]
    pub fn block_dominates(&self, upper: Block, lower: Block) -> bool {
        let (start, end) = self.subtrees[upper.index()];
        !self.is_reachable(lower) || (start..end).contains(&self.subtrees[lower.index()].0)
    }

    /// Whether `upper` is `lower`, or has always run when `lower` runs.
    #[inline]
    pub fn dominates(&self, function: &Function, upper: Inst, lower: Inst) -> bool {
        match (function.block_of(upper), function.block_of(lower)) {
            (first, second) if first == second => !function.precedes(lower, upper),
            (first, second) => self.block_dominates(first, second),
        }
    }
}

/// The Semi-NCA algorithm, on nodes that are numbered in depth-first preorder.
fn immediate_dominators<Predecessors: Iterator<Item = usize>>(
    parents: Vec<usize>,
    predecessors: impl Fn(usize) -> Predecessors,
) -> Vec<usize> {
    let count = parents.len();
    let mut ancestors = parents.clone();
    let mut semi: Vec<usize> = (0..count).collect();
    // The least semidominator on the way up to a node's entry in `ancestors`.
    let mut least = semi.clone();
    let mut path = Vec::new();
    for node in (1..count).rev() {
        for predecessor in predecessors(node) {
            let mut top = predecessor;
            while top > node && ancestors[top] > node {
                path.push(top);
                top = ancestors[top];
            }
            while let Some(below) = path.pop() {
                least[below] = least[below].min(least[top]);
                ancestors[below] = ancestors[top];
                top = below;
            }
            semi[node] = semi[node].min(least[predecessor]);
        }
        least[node] = semi[node];
    }
    let mut dominators = parents;
    for node in 1..count {
        while dominators[node] > semi[node] {
            dominators[node] = dominators[dominators[node]];
        }
    }
    dominators
}
