//! The error of every reader.

/// A fault in input text.
///
/// Readers know only a byte offset into the text that they were given. Whoever opened the file
/// turns that into a name, a line and a column.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct InputError(Box<Fault>);

// Boxed, so that a parser's `Result` stays small on the path that succeeds.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Fault {
    offset: usize,
    message: String,
}

impl InputError {
    /// A fault at byte `offset`.
    #[cold]
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self(Box::new(Fault { offset, message: message.into() }))
    }

    /// The byte at which the fault lies.
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// The same fault, in a larger text where the part that was read begins at byte `start`.
    #[must_use]
    pub fn shifted(mut self, start: usize) -> Self {
        self.0.offset += start;
        self
    }
}
