//! LLVM 22's target-independent combines, a file to a family. It knows nothing of AArch64.
//!
//! Each family lists its rules in a `rules` function. A pass picks them by name from [`all`], so
//! the order here means nothing. `docs/writing-rules.md` says what every rule must obey.

mod arithmetic;
mod bit_fields;
mod branches;
mod cancellation;
mod casts;
mod constant_operands;
mod division;
mod extending_loads;
mod funnel_shifts;
mod identities;
mod logic;
mod narrowing;
mod overflow;
mod pointers;
mod reassociation;
mod shifts;
mod undef;
mod vectors;

pub mod block_moves;

use gisel_combiner::Rule;

pub use vectors::shuffle_to_concat;

/// Every rule of every family.
pub fn all() -> impl Iterator<Item = Rule> {
    let families = [
        arithmetic::rules,
        bit_fields::rules,
        branches::rules,
        cancellation::rules,
        casts::rules,
        division::rules,
        extending_loads::rules,
        funnel_shifts::rules,
        identities::rules,
        logic::rules,
        narrowing::rules,
        overflow::rules,
        pointers::rules,
        reassociation::rules,
        shifts::rules,
        undef::rules,
        vectors::rules,
    ];
    families.into_iter().flat_map(|rules| rules())
}
