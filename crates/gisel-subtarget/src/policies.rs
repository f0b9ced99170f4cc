//! The built-in cache policies. They are also parts from which to make others.

mod best;
mod three_level;

use gisel_ir::AttrSetId;
use rustc_hash::FxHashMap;

pub use self::best::{Best, Shared};
pub use self::three_level::ThreeLevel;
use crate::{Builder, Key, Policy, Query, SubtargetId};

/// `uncached`: builds a subtarget for every query. It defines the right answer.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Uncached;

impl Policy for Uncached {
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        builder.destroy_all();
        builder.construct(query.attrs)
    }
}

/// `keyed`, as in LLVM 22: every query builds a string key and looks it up.
#[derive(Debug, Default)]
pub struct Keyed {
    answers: FxHashMap<Key, SubtargetId>,
    /// Kept between queries, so that a hit allocates nothing.
    key: Key,
}

impl Policy for Keyed {
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        builder.write_key(query.attrs, &mut self.key);
        if let Some(&answer) = self.answers.get(&self.key) {
            return answer;
        }
        let answer = builder.construct(query.attrs);
        self.answers.insert(self.key.clone(), answer);
        answer
    }
}

/// Repeats the last answer if the attribute set is the last query's, and otherwise asks `P`.
#[derive(Debug)]
pub struct LastHit<P> {
    last_set: AttrSetId,
    last_answer: SubtargetId,
    behind: P,
}

impl<P: Default> Default for LastHit<P> {
    fn default() -> Self {
        Self::new(P::default())
    }
}

/// `two-level`, as merged in llvm-project pull request 222637.
pub type TwoLevel = LastHit<Keyed>;

impl<P> LastHit<P> {
    /// Puts the check in front of `behind`.
    pub fn new(behind: P) -> Self {
        Self { last_set: AttrSetId::NONE, last_answer: SubtargetId::NONE, behind }
    }
}

impl<P: Policy> LastHit<P> {
    /// Out of line, so that a hit saves no registers.
    #[cold]
    #[inline(never)]
    fn miss(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        builder.work().last_misses += 1;
        self.last_answer = self.behind.lookup(query, builder);
        self.last_set = query.attrs.id();
        self.last_answer
    }
}

impl<P: Policy> Policy for LastHit<P> {
    #[inline]
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        if self.last_set != query.attrs.id() {
            return self.miss(query, builder);
        }
        builder.work().last_hits += 1;
        self.last_answer
    }
}

/// `attr-map`, which pull request 222637 rejected: each attribute set has a subtarget of its own.
#[derive(Debug, Default)]
pub struct AttrMap {
    answers: FxHashMap<AttrSetId, SubtargetId>,
}

impl Policy for AttrMap {
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        builder.work().set_lookups += 1;
        *self.answers.entry(query.attrs.id()).or_insert_with(|| builder.construct(query.attrs))
    }
}
