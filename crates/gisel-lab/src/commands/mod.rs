//! One module per command, each with its `Args` and its `run`.

pub(crate) mod combine;
pub(crate) mod demo;
pub(crate) mod subtarget;
pub(crate) mod synth;
