//! The YAML keys of a function, other than its body.

use crate::{Inst, Reg, StackSlot};

/// The keys that the lab reads, and the text of all of them.
#[derive(Clone, Default)]
pub(crate) struct Header {
    pub name: String,
    pub failed_isel: bool,
    pub tracks_liveness: bool,
    /// The text has a use that no definition dominates, which it may without `tracks_liveness`.
    pub is_unordered: bool,
    /// The keys as they will be printed, but for the holes.
    pub text: String,
    /// Offsets into `text`, ascending, and what goes there.
    pub holes: Vec<(usize, Hole)>,
    /// The `preferred-register` of those registers that have one, in the order of the registers.
    pub preferred_regs: Vec<(Reg, String)>,
}

/// A part of the header that a pass can change.
#[derive(Clone, Copy)]
pub(crate) enum Hole {
    /// The whole `registers:` key.
    Registers,
    /// The whole `body:` key.
    Body,
    /// The `alignment` of a stack object.
    Alignment(StackSlot),
    /// The `offset` of a call in its block.
    Position(Inst),
}
