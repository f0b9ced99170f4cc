//! What LLVM's back end needs of an IR module.

mod error;

pub use error::InputError;
