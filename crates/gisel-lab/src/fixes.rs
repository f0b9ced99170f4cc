//! A switch for each confirmed fault of LLVM 22. `docs/llvm-faults.md` describes them.

use crate::Registry;
use crate::experiment::Setup;

/// Each switch, and the rules that it turns off.
const FIXES: &[(&str, &[&str])] = &[
    ("fix-big-endian-load", &["sext_inreg_of_load"]),
    ("fix-dot-product", &["ext_addv_to_udot_addv"]),
    ("fix-exact-remainder", &["urem_by_const", "srem_by_const"]),
    ("fix-exact-shift", &["shift_immed_chain"]),
    ("fix-long-sum", &["ext_uaddv_to_uaddlv"]),
    ("fix-nan-payload", &["select_to_minmax"]),
    ("fix-narrow-pointer", &["p2i_to_i2p"]),
    ("fix-overlapping-loads", &["load_or_combine"]),
    ("fix-pairwise-add", &["extractvecelt_pairwise_add"]),
    ("fix-poison-index", &["combine_extracted_vector_load"]),
    ("fix-saturating-shift", &["shift_of_shifted_logic_chain"]),
    ("fix-shift-lanes", &["shifts_too_big"]),
    (
        "fix-shift-poison",
        &["freeze_of_non_undef_non_poison", "push_freeze_to_prevent_poison_from_propagating"],
    ),
    (
        "fix-sum-flags",
        &[
            "ZeroMinusAPlusB",
            "APlusZeroMinusB",
            "AMinusBPlusCMinusA",
            "AMinusBPlusBMinusC",
            "APlusBMinusAplusC",
            "APlusBMinusCPlusA",
        ],
    ),
    ("fix-truncate-order", &["combine_use_vector_truncate"]),
    ("fix-unmerge-cast", &["unmerge_merge"]),
    ("fix-vector-carry", &["match_addos"]),
    ("fix-volatile-undef", &["erase_undef_store"]),
    ("fix-vscale-flags", &["sub_of_vscale"]),
];

/// Adds the switches, and `fix-all`.
pub(crate) fn register(registry: Registry) -> Registry {
    let each = FIXES.iter().fold(registry, |registry, (name, rules)| {
        registry.with_switch(name, |setup| turn_off(setup, rules))
    });
    each.with_switch("fix-all", |setup| FIXES.iter().for_each(|(_, rules)| turn_off(setup, rules)))
}

fn turn_off(setup: &mut Setup, rules: &[&str]) {
    for pass in &mut setup.passes {
        // Not every pass has each rule.
        rules.iter().for_each(|rule| _ = pass.rules.set_enabled(rule, false));
    }
}
