//! The bodies of the fuzz targets. `tests/brief.rs` runs each for a moment, and `docs/conformance.md`
//! says how to run one for longer.
//!
//! A body panics on a fault. It returns whether its input was valid enough to reach the deeper
//! checks, so that a test can tell that it did more than reject noise.

mod cache;
mod mir;
mod parsers;

pub use cache::cache_equivalence;
pub use mir::{driver, mir, print_then_parse};
pub use parsers::{cost_table, ir, timings, trace};
