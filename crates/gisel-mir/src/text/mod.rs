//! MIR text, in and out.

mod documents;
mod header;
mod parse;
mod print;
mod scan;
mod stack;
mod successors;

pub use documents::Documents;
pub(crate) use header::Header;
pub use parse::ParseOptions;
pub use print::PrintOptions;
pub(crate) use successors::implied_probability;
