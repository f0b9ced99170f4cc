//! One module per command, each with its `Args`, its `files` and its `run`.

pub(crate) mod calibrate;
pub(crate) mod check;
pub(crate) mod combine;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod demo;
pub(crate) mod explain;
pub(crate) mod import;
mod loops;
pub(crate) mod noise;
mod own_rules;
pub(crate) mod rules;
pub(crate) mod study;
pub(crate) mod subtarget;
pub(crate) mod synth;
mod time_plots;
pub(crate) mod try_rules;
