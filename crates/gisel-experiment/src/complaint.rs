//! Tells a file that LLVM cannot handle from a tool that does not work.

use gisel_files::{Error, Result};
use gisel_llvm::Failure;

/// What LLVM said, if it failed on its input. Any other error comes back as it is.
pub(crate) fn complaint(error: Error) -> Result<String> {
    let complaint = match &error {
        Error::Tool(cause) => cause.downcast_ref().and_then(Failure::complaint),
        _ => None,
    };
    complaint.ok_or(error)
}
