//! Runs real LLVM 22, to hold the lab against it.
