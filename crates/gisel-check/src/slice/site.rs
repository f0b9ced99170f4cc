//! The world of one instruction of a slice.

use gisel_mir::{Inst, MemFlags, MemOperand, StackSlot};

use super::Slice;
use super::effects::{Effects, bytes};
use super::unknowns::{Key, Moment, Unknowns};
use crate::bits::Bits;
use crate::edit::Side;
use crate::meaning::World;
use crate::value::Value;

pub(super) struct Site<'a> {
    pub slice: &'a Slice<'a>,
    pub unknowns: &'a mut Unknowns,
    /// Those of its window, if it runs in one.
    pub effects: Option<&'a mut Effects>,
    pub side: Side,
    pub inst: Inst,
    pub moment: Moment,
    /// How many it has made.
    pub choices: u32,
    pub is_undefined: Bits,
}

impl World for Site<'_> {
    fn is_little_endian(&self) -> bool {
        self.slice.edit.before.is_little_endian
    }

    fn undefined(&mut self, width: u32) -> Bits {
        self.choices += 1;
        self.unknowns.get(Key::Choice(self.side, self.inst, self.moment, self.choices), &[], width)
    }

    fn undefined_if(&mut self, condition: &Bits) {
        self.is_undefined = &self.is_undefined | condition;
    }

    fn constant(&mut self, name: &str, width: u32) -> Bits {
        self.unknowns.get(Key::Named(name.into()), &[], width)
    }

    fn stack_address(&mut self, slot: StackSlot, width: u32) -> Bits {
        let object = self.slice.edit.function.stack_object(slot);
        if slot.index() < self.slice.edit.before.frame_objects {
            let align = object.align.max(1);
            return self.constant(&format!("{slot:?}"), width) & !Bits::new(width, align - 1);
        }
        // Nothing else knows of an object that the rewrite has added, so any free place will do.
        let address = (slot.index() as u64 + 1) << 32;
        self.unknowns.scratch.push(address..address.saturating_add(object.size));
        Bits::new(width, address)
    }

    fn symbol_address(&mut self, name: &str, width: u32) -> Bits {
        self.constant(name, width)
    }

    fn read(&mut self, address: &Bits, size: u32, access: &MemOperand) -> Bits {
        let byte = |at: Bits| match &self.effects {
            _ if access.flags.contains(MemFlags::INVARIANT) => {
                self.unknowns.get(Key::ConstantMemory, &[&at], 8)
            }
            Some(effects) => effects.byte(&at, self.unknowns),
            None => self.unknowns.get(Key::LoadMemory(self.inst, self.moment), &[&at], 8),
        };
        let data = Bits::join(&bytes(address, size).map(byte).collect::<Vec<_>>());
        if let Some(effects) = &mut self.effects {
            effects.access(address, size);
        }
        data
    }

    fn write(&mut self, address: &Bits, data: Bits) {
        if let Some(effects) = &mut self.effects {
            effects.store(address, data);
        }
    }

    fn observe(&mut self, what: &str, values: Vec<Value>, is_barrier: bool) {
        if let Some(effects) = &mut self.effects {
            effects.observe(what, values, is_barrier);
        }
    }
}
