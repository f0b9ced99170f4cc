//! The YAML keys of a function, other than its body.

use serde::{Deserialize, Serialize};

use crate::{Block, Function, Inst, Operand, Reg, StackSlot};

/// The keys that the lab reads, and the text of all of them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Header {
    pub name: String,
    pub failed_isel: bool,
    pub is_legalized: bool,
    pub tracks_liveness: bool,
    /// The text has a use that no definition dominates, which it may without `tracks_liveness`.
    pub is_unordered: bool,
    /// Whether there is a [`Hole::AddedStack`].
    pub has_added_stack: bool,
    /// The keys as they will be printed, but for the holes.
    pub text: String,
    /// Offsets into `text`, ascending, and what goes there.
    pub holes: Vec<(usize, Hole)>,
    /// The `preferred-register` of those registers that have one, in the order of the registers.
    pub preferred_regs: Vec<(Reg, String)>,
}

/// A part of the header that a pass can change.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Hole {
    /// The whole `registers:` key.
    Registers,
    /// The whole `body:` key.
    Body,
    /// The `alignment` of a stack object.
    Alignment(StackSlot),
    /// The stack objects that passes have added, from this one on.
    AddedStack(StackSlot),
    /// The `offset` of a call in its block.
    Position(Inst),
}

impl Function {
    /// The entries of the jump table that `table` names, or none if it names none.
    pub fn jump_table(&self, table: Operand) -> Vec<Block> {
        let name = self.operand_text(table);
        let lines = self.header.text.lines().skip_while(|line| !line.starts_with("jumpTable:"));
        let is_inside = |line: &&str| line.starts_with("jumpTable:") || line.starts_with(' ');
        let text: String = lines.take_while(is_inside).collect();
        let index = name.strip_prefix("%jump-table.").and_then(|index| index.parse().ok());
        let entry = index.and_then(|index| text.split("blocks:").skip(1).nth(index));
        let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
        let numbers = entry.unwrap_or("").split("%bb.").skip(1).filter_map(number);
        numbers.filter(|number| *number < self.blocks.len()).map(Block::new).collect()
    }
}
