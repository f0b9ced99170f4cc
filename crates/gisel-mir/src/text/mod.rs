//! MIR text, in and out.

mod documents;

pub use documents::Documents;
