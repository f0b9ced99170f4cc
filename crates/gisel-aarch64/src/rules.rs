//! The rules that only AArch64 has.

pub(crate) mod hand_written;
mod known_bits;

use gisel_combiner::Rule;

/// Every rule of every family.
pub(crate) fn all() -> impl Iterator<Item = Rule> {
    let families: [fn() -> Vec<Rule>; _] = [known_bits::rules];
    families.into_iter().flat_map(|rules| rules())
}
