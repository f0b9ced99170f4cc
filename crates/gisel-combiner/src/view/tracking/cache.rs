//! The settings of known bits, and the caches that LLVM 22 does without.

use gisel_mir::{Inst, Reg};

use crate::{KnownBits, Task, View};

/// How a pass finds known bits and sign bits. The default is LLVM 22's way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tracking {
    /// How many levels of definitions a query reads. LLVM's limit is 6, and 2 at `-O0`.
    pub depth: Option<u32>,
    /// How long the known bits of a scalar are kept.
    pub cache: BitsCache,
}

impl Tracking {
    /// Whether it may know a bit that LLVM 22 does not.
    pub fn sees_further(self) -> bool {
        self.cache != BitsCache::None || self.depth > Some(6)
    }
}

/// How long known bits are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BitsCache {
    /// Not at all.
    #[default]
    None,
    /// Until the query ends, as before LLVM 22. The first answer for a register stands, however
    /// little depth it had left, and a phi is unknown within itself.
    Query,
    /// Until a rule edits the register's definition, or one above it. An answer serves any node that
    /// has no more depth left than it had.
    Pass,
}

impl View<'_> {
    /// What the cache has for `reg`, or else what `find` makes of `depth` levels.
    pub(super) fn cached(&self, reg: Reg, depth: u32, find: impl Fn() -> KnownBits) -> KnownBits {
        let ty = self.ty(reg);
        // What a policy hears must not depend on earlier visits.
        let is_unheard = self.logs_reads && self.tracking.cache == BitsCache::Pass;
        if self.tracking.cache == BitsCache::None || ty.is_vector() || is_unheard {
            return find();
        }
        let is_of_a_query = self.tracking.cache == BitsCache::Query;
        self.meter.count(Task::CacheAccess);
        if let Some((known, had)) = self.known.borrow().get(&reg)
            && (is_of_a_query || *had >= depth)
        {
            return known.clone();
        }
        let keep = |known: KnownBits| {
            self.meter.count(Task::CacheAccess);
            self.known.borrow_mut().insert(reg, (known, depth));
        };
        if depth > 0 && is_of_a_query && self.written_by(reg).is_phi() {
            keep(KnownBits::unknown(ty.scalar_bits()));
        }
        let known = find();
        if depth > 0 {
            keep(known.clone());
        }
        known
    }

    #[inline(always)]
    pub(super) fn start_query(&self) {
        self.meter.count(Task::Query);
        if self.tracking.cache == BitsCache::Query {
            self.known.borrow_mut().clear();
        }
    }

    /// Drops what is kept of the results of `inst`, and of all that was found from them.
    #[inline(always)]
    pub(crate) fn forget_bits(&self, inst: Inst) {
        if self.tracking.cache == BitsCache::Pass {
            self.forget_bits_below(inst);
        }
    }

    #[cold]
    fn forget_bits_below(&self, edited: Inst) {
        let (mut pending, mut seen) = (vec![edited], rustc_hash::FxHashSet::default());
        while let Some(inst) = pending.pop() {
            for reg in self.results(inst).filter(|reg| self.is_virtual(*reg) && seen.insert(*reg)) {
                self.meter.count(Task::CacheAccess);
                // Copies and vectors pass bits on, and have no entries.
                let passes_on =
                    self.opcode(inst) == gisel_mir::Opcode::Copy || self.ty(reg).is_vector();
                if self.known.borrow_mut().remove(&reg).is_some() || passes_on {
                    pending.extend(self.function.users(reg));
                }
            }
        }
    }
}
