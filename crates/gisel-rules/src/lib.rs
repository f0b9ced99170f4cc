//! LLVM 22's target-independent combines, a file to a family. It knows nothing of AArch64.
//!
//! Each family declares its rules in a `rules` function. A pass picks them by name from [`all`], so
//! the order here means nothing. `docs/writing-rules.md` says what every rule must obey.

mod arithmetic;
mod bit_fields;
mod branches;
mod built_vectors;
mod cancellation;
mod casts;
mod compares;
mod constant_operands;
mod division;
mod extending_loads;
mod float_constants;
mod floats;
mod freezes;
mod funnel_shifts;
mod fusion;
mod identities;
mod indexed_accesses;
mod known_bits;
mod lane_reads;
mod lane_writes;
mod logic;
mod merges;
mod narrowing;
mod overflow;
mod phis;
mod pointers;
mod poison;
mod reassociation;
mod resized_loads;
mod saturation;
mod selects;
mod shifts;
mod shuffles;
mod undef;
mod vectors;
mod vscale;

#[doc(hidden)]
pub mod block_moves;

use gisel_combiner::Rule;

/// What the built-in rules share, for rules of one's own.
pub mod helpers {
    pub use crate::constant_operands::{both_orders, int_lanes, small_int_or_splat};
    pub use crate::floats::float_of;
    pub use crate::pointers::is_load_or_store;
    pub use crate::poison::{
        POISON_FLAGS, freeze_under, is_never_poison, is_well_defined, only_propagates,
    };
    pub use crate::resized_loads::POISON_INDEX;
}

#[doc(hidden)]
pub use vectors::shuffle_to_concat;

/// Every rule of every family.
pub fn all() -> impl Iterator<Item = Rule> {
    let families = [
        arithmetic::rules,
        bit_fields::rules,
        branches::rules,
        built_vectors::rules,
        cancellation::rules,
        casts::rules,
        compares::rules,
        division::rules,
        extending_loads::rules,
        float_constants::rules,
        floats::rules,
        freezes::rules,
        funnel_shifts::rules,
        fusion::rules,
        identities::rules,
        indexed_accesses::rules,
        known_bits::rules,
        lane_reads::rules,
        lane_writes::rules,
        logic::rules,
        merges::rules,
        narrowing::rules,
        overflow::rules,
        phis::rules,
        pointers::rules,
        reassociation::rules,
        resized_loads::rules,
        saturation::rules,
        selects::rules,
        shifts::rules,
        shuffles::rules,
        undef::rules,
        vectors::rules,
        vscale::rules,
    ];
    families.into_iter().flat_map(|rules| rules())
}
