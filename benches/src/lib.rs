//! Benchmarks of cache policies and combiner strategies.

mod sweep;

pub use sweep::{Sweep, criterion};
