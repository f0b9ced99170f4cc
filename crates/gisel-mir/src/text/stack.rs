//! Stack objects that a pass adds, and their place in the header.

use std::ops::Range;

use super::header::{Header, Hole};
use crate::{Function, StackObject, StackSlot};

impl Function {
    /// Adds an object of `size` bytes to the frame.
    pub fn add_stack_object(&mut self, size: u64, align: u64) -> StackSlot {
        let slot = StackSlot::new(self.stack.len());
        let reference = self.intern(&format!("stack.{}", self.stack_id(slot)));
        let object =
            StackObject { is_fixed: false, size, align, offset: 0, is_immutable: false, reference };
        self.stack.push(object);
        if !std::mem::replace(&mut self.header.has_added_stack, true) {
            self.header.extend_stack(Hole::AddedStack(slot));
        }
        slot
    }

    /// How many objects its frame has. They are numbered from 0.
    pub fn stack_object_count(&self) -> usize {
        self.stack.len()
    }

    /// The items of `stack:` for `first` and all objects after it.
    pub(super) fn added_stack(&self, first: StackSlot) -> impl Iterator<Item = String> {
        (self.stack_id(first)..).zip(&self.stack[first.index()..]).map(|(id, object)| {
            let StackObject { size, align, .. } = object;
            format!("  - {{ id: {id}, size: {size}, alignment: {align} }}\n")
        })
    }

    /// Fixed objects come first, and have numbers of their own.
    fn stack_id(&self, slot: StackSlot) -> usize {
        slot.index() - self.stack.partition_point(|object| object.is_fixed)
    }
}

impl Header {
    /// Puts `hole` at the end of the list `stack:`, which may be empty or missing.
    fn extend_stack(&mut self, hole: Hole) {
        const KEY: &str = "\nstack:";
        let Some(start) = self.text.find(KEY).map(|key| key + KEY.len()) else {
            return self.splice(self.text.len()..self.text.len(), "stack:\n", hole);
        };
        let mut lines = self.text[start..].split_inclusive('\n');
        let value = lines.next().unwrap_or_default();
        let items = lines.take_while(|line| line.starts_with(' ')).map(str::len);
        let end = start + value.len() + items.sum::<usize>();
        match value.trim() {
            "" => self.splice(end..end, "", hole),
            _ => self.splice(start..end, "\n", hole),
        }
    }

    /// Replaces `range`, which has no hole inside, by `text` and `hole`.
    fn splice(&mut self, range: Range<usize>, text: &str, hole: Hole) {
        let place = self.holes.partition_point(|(offset, _)| *offset < range.end);
        for (offset, _) in &mut self.holes[place..] {
            *offset = *offset + text.len() - range.len();
        }
        self.holes.insert(place, (range.start + text.len(), hole));
        self.text.replace_range(range, text);
    }
}
