//! AArch64's combiner passes, their own rules and the target's answers.
