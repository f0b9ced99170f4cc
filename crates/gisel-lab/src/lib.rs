//! Try an LLVM back-end compile-time idea in seconds.
