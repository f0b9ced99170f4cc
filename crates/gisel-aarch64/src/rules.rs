//! The rules that only AArch64 has.

pub(crate) mod hand_written;

use gisel_combiner::Rule;

/// Every rule of every family.
pub(crate) fn all() -> impl Iterator<Item = Rule> {
    let families: [fn() -> Vec<Rule>; _] = [];
    families.into_iter().flat_map(|rules| rules())
}
