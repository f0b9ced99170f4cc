//! The counters of a cache.

use std::iter::Sum;
use std::ops::Add;

/// What a cache did, counted in the operations that LLVM would pay for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// Queries answered.
    pub queries: u64,
    /// Comparisons with the last query's attribute set that found it equal.
    pub last_hits: u64,
    /// Comparisons with the last query's attribute set that found it different.
    pub last_misses: u64,
    /// Comparisons with the last query's module, beside those with its attribute set.
    pub module_checks: u64,
    /// Queries answered since the attributes that decide a subtarget were the last query's. Those
    /// that were not go on to a key, whose price includes fetching them.
    pub attribute_hits: u64,
    /// String keys built and looked up.
    pub key_builds: u64,
    /// Lookups in a map whose key is the attribute set.
    pub set_lookups: u64,
    /// Requests read from attributes and looked up field by field, with no string built.
    pub request_reads: u64,
    /// Feature strings turned into bits and looked up, with no subtarget built.
    pub feature_parses: u64,
    /// Subtargets built.
    pub constructions: u64,
    /// Changes of subtarget between queries, each of which makes LLVM's passes drop what they keep
    /// per subtarget. [`replay`](crate::replay) counts them.
    pub switches: u64,
}

impl Work {
    /// A policy that does not report its own lookups would otherwise beat all that do.
    pub(crate) fn with_no_free_query(self) -> Self {
        let steps = self.last_hits
            + self.attribute_hits
            + self.key_builds
            + self.set_lookups
            + self.request_reads
            + self.constructions;
        Self { set_lookups: self.set_lookups + self.queries.saturating_sub(steps), ..self }
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            queries: self.queries + other.queries,
            last_hits: self.last_hits + other.last_hits,
            last_misses: self.last_misses + other.last_misses,
            module_checks: self.module_checks + other.module_checks,
            attribute_hits: self.attribute_hits + other.attribute_hits,
            key_builds: self.key_builds + other.key_builds,
            set_lookups: self.set_lookups + other.set_lookups,
            request_reads: self.request_reads + other.request_reads,
            feature_parses: self.feature_parses + other.feature_parses,
            constructions: self.constructions + other.constructions,
            switches: self.switches + other.switches,
        }
    }
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}
