//! Seeded streams of AArch64 functions and subtarget queries.

pub mod functions;
pub mod queries;
