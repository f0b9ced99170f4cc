//! AArch64 subtargets, their cache policies and query traces.
