//! LLVM 22's AArch64 features and CPUs.

use std::fmt;

// `WORDS`, the constants of `Feature`, and `FEATURES` and `CPUS`, both sorted by name.
include!(concat!(env!("OUT_DIR"), "/tables.rs"));

/// One subtarget feature. Each has a constant: `strict-align` is [`Feature::STRICT_ALIGN`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(u16);

struct FeatureRecord {
    name: &'static str,
    /// The feature and all that it implies.
    sets: FeatureSet,
    /// The feature and all that imply it.
    clears: FeatureSet,
}

impl Feature {
    /// The feature of this name, which has no `+` or `-` before it.
    pub fn from_name(name: &str) -> Option<Self> {
        let position = FEATURES.binary_search_by_key(&name, |record| record.name).ok()?;
        Some(Self(position as u16))
    }

    /// Every feature, by name.
    pub fn all() -> impl ExactSizeIterator<Item = Self> {
        (0..FEATURES.len() as u16).map(Self)
    }

    /// The name as `-mattr` spells it.
    pub fn name(self) -> &'static str {
        self.record().name
    }

    fn record(self) -> &'static FeatureRecord {
        &FEATURES[usize::from(self.0)]
    }
}

impl fmt::Debug for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of features, displayed as a sorted, comma-separated list.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct FeatureSet([u64; WORDS]);

impl FeatureSet {
    /// Whether `feature` is in the set.
    #[inline]
    pub fn contains(&self, feature: Feature) -> bool {
        self.0[usize::from(feature.0 / 64)] >> (feature.0 % 64) & 1 == 1
    }

    /// The members, by name.
    pub fn iter(&self) -> impl Iterator<Item = Feature> {
        Feature::all().filter(|&feature| self.contains(feature))
    }

    /// Does what `+feature` does: adds it and all that it implies.
    pub fn enable(&mut self, feature: Feature) {
        self.add_all(&feature.record().sets);
    }

    /// Does what `-feature` does: removes it and all that imply it.
    pub fn disable(&mut self, feature: Feature) {
        for (word, cleared) in self.0.iter_mut().zip(feature.record().clears.0) {
            *word &= !cleared;
        }
    }

    pub(crate) fn add_all(&mut self, other: &Self) {
        for (word, added) in self.0.iter_mut().zip(other.0) {
            *word |= added;
        }
    }
}

impl fmt::Display for FeatureSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Feature::name).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for FeatureSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// A processor that LLVM knows.
#[derive(Debug)]
#[non_exhaustive]
pub struct Cpu {
    /// Its own name, never an alias.
    pub name: &'static str,
    /// What targeting it enables.
    pub features: FeatureSet,
    /// What tuning for it enables.
    pub tuning: FeatureSet,
}

impl Cpu {
    /// The processor of this name or alias.
    pub fn from_name(name: &str) -> Option<&'static Self> {
        Some(&CPUS[CPUS.binary_search_by_key(&name, |entry| entry.0).ok()?].1)
    }

    /// Every name and alias, sorted.
    pub fn names() -> impl ExactSizeIterator<Item = &'static str> {
        CPUS.iter().map(|entry| entry.0)
    }
}
