//! LLVM 22's target-independent combines, a file to a family. It knows nothing of AArch64.
//!
//! Each family lists its rules in a `rules` function. A pass picks them by name from [`all`], so
//! the order here means nothing. `docs/writing-rules.md` says what every rule must obey.

mod arithmetic;
mod branches;
mod extending_loads;
mod identities;
mod pointers;
mod vectors;

pub mod block_moves;

use gisel_combiner::Rule;

pub use vectors::shuffle_to_concat;

/// Every rule of every family.
pub fn all() -> impl Iterator<Item = Rule> {
    let families = [
        arithmetic::rules,
        branches::rules,
        extending_loads::rules,
        identities::rules,
        pointers::rules,
        vectors::rules,
    ];
    families.into_iter().flat_map(|rules| rules())
}
