//! A control-flow graph with one tree of bundles in it.

/// An instruction, as far as spills care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inst {
    /// One of the two scalars of the bundle with this index. They are neighbours.
    Lane(usize),
    /// A call that vectors do not survive.
    Call,
    /// An intrinsic that is cheaper than a call.
    CheapIntrinsic,
    /// Anything else.
    Other,
}

/// A basic block.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Phis first. The terminator is implied, at the place `insts.len()`.
    pub insts: Vec<Inst>,
    /// Distinct blocks, by index.
    pub successors: Vec<usize>,
}

/// What a bundle does to its two lanes of `double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Stores its operand. It is the root.
    Store,
    /// Divides its first operand by its second.
    Divide,
    /// Calls a function on its operand. The call is vectorized, and so does not count.
    VectorizedCall,
    /// Has an operand for each predecessor of its block, in rising order.
    Phi,
    /// Loads.
    Load,
    /// Is put together from arguments. It has no instructions.
    Gather,
    /// Is a constant. It has no instructions.
    Constant,
}

/// Two scalars that would become one vector.
#[derive(Clone, Debug)]
pub struct Bundle {
    /// What it does.
    pub kind: Kind,
    /// Bundles, by index.
    pub operands: Vec<usize>,
}

/// The workload. It displays as LLVM IR.
#[derive(Clone, Debug)]
pub struct Function {
    pub(super) blocks: Vec<Block>,
    pub(super) bundles: Vec<Bundle>,
    /// In rising order.
    pub(super) predecessors: Vec<Vec<usize>>,
    /// For each block, its first place after the phis.
    pub(super) heads: Vec<usize>,
    /// For each bundle, where its vector instruction would go.
    pub(super) points: Vec<Option<Point>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Point {
    pub block: usize,
    pub place: usize,
}

impl Block {
    /// A block of `insts` that goes on to `successors`.
    pub fn new(insts: impl Into<Vec<Inst>>, successors: impl Into<Vec<usize>>) -> Self {
        Self { insts: insts.into(), successors: successors.into() }
    }
}

impl Bundle {
    /// A bundle of `kind` that uses `operands`.
    pub fn new(kind: Kind, operands: impl Into<Vec<usize>>) -> Self {
        Self { kind, operands: operands.into() }
    }
}

impl Function {
    /// A function whose entry is block 0, with the tree whose root is bundle 0.
    ///
    /// It must be in SSA form: each bundle dominates its use.
    ///
    /// # Panics
    ///
    /// If an index is out of range.
    pub fn new(blocks: Vec<Block>, bundles: Vec<Bundle>) -> Self {
        let mut points = vec![None; bundles.len()];
        for (block, Block { insts, .. }) in blocks.iter().enumerate() {
            for (place, inst) in insts.iter().enumerate() {
                if let Inst::Lane(bundle) = inst {
                    points[*bundle] = Some(Point { block, place });
                }
            }
        }
        let is_phi =
            |inst: &&Inst| matches!(inst, Inst::Lane(it) if bundles[*it].kind == Kind::Phi);
        let heads = blocks.iter().map(|it| it.insts.iter().take_while(is_phi).count()).collect();
        let mut function =
            Self { predecessors: predecessors(&blocks), heads, points, blocks, bundles };
        function.place_unscheduled_bundles();
        function
    }

    /// The number of bundles, gathered ones included.
    pub fn tree_size(&self) -> usize {
        self.bundles.len()
    }

    /// The same tree and graph with nothing else in them, which has no spill cost.
    #[must_use]
    pub fn bare(&self) -> Self {
        let mut blocks = self.blocks.clone();
        blocks.iter_mut().for_each(|it| it.insts.retain(|inst| matches!(inst, Inst::Lane(_))));
        Self::new(blocks, self.bundles.clone())
    }

    /// The place of the terminator of `block`.
    pub(super) fn end(&self, block: usize) -> usize {
        self.blocks[block].insts.len()
    }

    pub(super) fn is_call(&self, block: usize, place: usize) -> bool {
        self.blocks[block].insts.get(place) == Some(&Inst::Call)
    }

    /// A bundle stands at its last lane, but LLVM moves it to its first if it waits for nothing in
    /// its block and is used there. Only a budget can tell the difference.
    fn place_unscheduled_bundles(&mut self) {
        let is_local = |bundle: usize, block| {
            self.bundles[bundle].kind != Kind::Phi
                && self.points[bundle].is_some_and(|point| point.block == block)
        };
        let mut moved = Vec::new();
        for (user, bundle) in self.bundles.iter().enumerate() {
            for &operand in &bundle.operands {
                let Some(Point { block, .. }) = self.points[operand] else { continue };
                let Bundle { kind, operands } = &self.bundles[operand];
                let waits = match kind {
                    Kind::Phi => false,
                    Kind::Load => true,
                    _ => operands.iter().any(|it| is_local(*it, block)),
                };
                if !waits && is_local(user, block) {
                    moved.push(operand);
                }
            }
        }
        for bundle in moved {
            self.points[bundle].iter_mut().for_each(|point| point.place -= 1);
        }
    }
}

pub(super) fn predecessors(blocks: &[Block]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        block.successors.iter().for_each(|successor| predecessors[*successor].push(index));
    }
    predecessors
}
