//! The target-independent rules of LLVM 22's GlobalISel combiner.
