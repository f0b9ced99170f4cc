//! A function's tables as bytes, which load without parsing or verifying.

use crate::Function;

impl Function {
    /// Its cached form. Only the same build of the lab can read that.
    #[doc(hidden)]
    pub fn pack(&self) -> Vec<u8> {
        let room = Vec::with_capacity(self.insts.len() * 96 + self.header.text.len());
        postcard::to_extend(self, room).expect("every table knows its length")
    }

    /// The function that [`Self::pack`] was given. The caller vouches for `bytes`: not every
    /// fault in them is noticed.
    #[doc(hidden)]
    pub fn unpack(bytes: &[u8]) -> Option<Self> {
        let function: Self = postcard::from_bytes(bytes).ok()?;
        // As after parsing, its copies share them.
        if function.is_combinable() {
            function.dominators();
        }
        Some(function)
    }
}
