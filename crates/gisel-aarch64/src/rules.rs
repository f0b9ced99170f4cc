//! The rules that only AArch64 has.

mod extensions;
pub(crate) mod hand_written;
mod known_bits;
mod lanes;
mod lowering;
mod memory;
mod multiplies;
mod reductions;

use gisel_combiner::Rule;

/// Every rule of every family.
pub(crate) fn all() -> impl Iterator<Item = Rule> {
    let families: [fn() -> Vec<Rule>; _] = [
        extensions::rules,
        known_bits::rules,
        lanes::rules,
        lowering::rules,
        memory::rules,
        multiplies::rules,
        reductions::rules,
    ];
    families.into_iter().flat_map(|rules| rules())
}
