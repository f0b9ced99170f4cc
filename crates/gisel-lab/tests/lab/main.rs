//! The lab as its users meet it: the commands, and the library. One program, to be linked once.

mod bridge;
mod cache_properties;
mod check_command;
mod combine_command;
mod common;
mod declared_rules;
mod desk;
mod experiments;
mod fixed_point;
mod import;
mod inputs;
mod known_bits;
mod lean;
mod llvm_faults;
mod noise;
mod other_inputs;
mod own_rule;
mod reduce;
mod short_cuts;
mod study_command;
mod subtarget_command;
mod synth;
mod tablegen;
