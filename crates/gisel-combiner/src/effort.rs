//! What a rule does within its attempts and firings: the work whose amount varies.

use std::cell::Cell;
use std::ops::Index;

use serde::{Deserialize, Serialize};

/// One kind of that work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Task {
    /// A query of known bits. Each register that it comes to is one of the nodes below.
    Query,
    /// A node at the depth limit.
    CutNode,
    /// A constant.
    ConstantNode,
    /// A load.
    LoadNode,
    /// A copy or a phi.
    PhiNode,
    /// An extension, a truncation or a cast.
    CastNode,
    /// A bitwise operation or a select.
    LogicNode,
    /// A sum or a difference.
    SumNode,
    /// A product.
    ProductNode,
    /// A shift.
    ShiftNode,
    /// Any other node.
    OtherNode,
    /// One of the amounts that a shift's node tries.
    ShiftAmount,
    /// A register whose sign bits are asked for, with any copies that lead to it.
    SignNode,
    /// A search of the [cache of known bits](crate::BitsCache), or an entry in it.
    CacheAccess,
    /// A step along a list of uses, or through a block.
    Step,
    /// The match table fetches an operand's definition, and tests its opcode.
    SourceTest,
    /// It looks for a constant.
    ConstantTest,
    /// It compares two operands.
    SameTest,
    /// It calls C++, or asks whether a register can be replaced or an instruction moved.
    CppTest,
    /// It makes any other test.
    PlainTest,
    /// A search of the CSE table.
    CseLookup,
    /// An instruction is built.
    Build,
    /// One is edited in place.
    Edit,
    /// One is erased.
    Erase,
}

const TASKS: usize = Task::Erase as usize + 1;

/// How often a rule did each [`Task`].
///
/// The match table's tests are counted only for a rule that was read from TableGen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effort([u64; TASKS]);

impl Index<Task> for Effort {
    type Output = u64;

    fn index(&self, task: Task) -> &u64 {
        &self.0[task as usize]
    }
}

impl Effort {
    /// The calls of LLVM's `computeKnownBitsImpl`.
    pub fn known_bits_nodes(&self) -> u64 {
        self.0[Task::CutNode as usize..=Task::OtherNode as usize].iter().sum()
    }

    /// Those, and the calls of `computeNumSignBits`.
    pub fn nodes(&self) -> u64 {
        self.known_bits_nodes() + self[Task::SignNode]
    }

    /// Adds the counts of `other`.
    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, count)| *sum += count);
    }
}

/// Charges tasks to the candidate whose code is running.
pub(crate) struct Meter {
    /// By candidate. All are empty between rounds.
    pub accounts: Vec<Account>,
    payer: Cell<usize>,
}

#[derive(Clone, Default)]
pub(crate) struct Account {
    counts: [Cell<u64>; TASKS],
    is_used: Cell<bool>,
}

impl Default for Meter {
    fn default() -> Self {
        Self { accounts: Vec::new(), payer: Cell::new(Self::NOBODY) }
    }
}

impl Meter {
    /// What the driver and the guards ask is free, since a short cut may pass them by.
    pub const NOBODY: usize = usize::MAX;

    /// Charges `payer` from now on, and returns who paid before.
    #[inline(always)]
    pub fn charge(&self, payer: usize) -> usize {
        self.payer.replace(payer)
    }

    #[inline(always)]
    pub fn charging<T>(&self, payer: usize, work: impl FnOnce() -> T) -> T {
        let earlier = self.charge(payer);
        let result = work();
        self.charge(earlier);
        result
    }

    #[inline(always)]
    pub fn count(&self, task: Task) {
        if let Some(Account { counts, is_used }) = self.accounts.get(self.payer.get()) {
            counts[task as usize].update(|count| count + 1);
            is_used.set(true);
        }
    }
}

impl Account {
    #[inline]
    pub fn is_used(&self) -> bool {
        self.is_used.get()
    }

    /// Moves its counts to `effort`.
    pub fn empty_into(&self, effort: &mut Effort) {
        effort.0.iter_mut().zip(&self.counts).for_each(|(sum, count)| *sum += count.take());
        self.is_used.set(false);
    }
}
