//! Generic machine IR: its data structures, text form and verifier.
