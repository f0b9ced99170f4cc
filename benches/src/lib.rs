//! Benchmarks of cache policies and combiner strategies.
