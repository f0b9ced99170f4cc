//! Generic machine IR: its data structures, text form and verifier.

mod text;

pub use text::Documents;
