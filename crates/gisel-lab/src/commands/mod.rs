//! One module per command, each with its `Args` and its `run`.

pub(crate) mod calibrate;
pub(crate) mod check;
pub(crate) mod combine;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod demo;
pub(crate) mod explain;
pub(crate) mod import;
pub(crate) mod noise;
pub(crate) mod rules;
pub(crate) mod study;
pub(crate) mod subtarget;
pub(crate) mod synth;

const LOOPING_RULES_NOTE: &str = "At level basic, rules 61 to 63 of the pre-legalizer pass \
    (narrow_binop_and, narrow_binop_or and narrow_binop_xor) loop for ever.";
