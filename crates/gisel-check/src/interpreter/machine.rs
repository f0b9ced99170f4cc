//! Memory and the outside world, during one run.

use std::collections::{BTreeMap, BTreeSet};

use gisel_mir::{Function, MemFlags, MemOperand, Operand, Reg, StackSlot, Ty};

use super::trace::{Event, Written};
use super::{Choices, Inputs};
use crate::bits::Bits;
use crate::meaning::World;
use crate::sample::Sampler;
use crate::value::Value;

pub(super) struct Machine<'a> {
    pub function: &'a Function,
    inputs: &'a mut Inputs,
    chooser: Option<Sampler>,
    is_little_endian: bool,
    period: u32,
    written: BTreeMap<u64, Written>,
    /// Where each stack object starts and ends. No callee changes them.
    frame: BTreeMap<u64, u64>,
    pub events: Vec<Event>,
    pub touched: BTreeSet<u64>,
    pub is_undefined: bool,
    /// The first result of the instruction that is running.
    pub destination: Option<Reg>,
}

impl<'a> Machine<'a> {
    pub fn new(
        function: &'a Function,
        inputs: &'a mut Inputs,
        choices: Choices,
        is_little_endian: bool,
    ) -> Self {
        Self {
            function,
            inputs,
            chooser: if let Choices::One(seed) = choices {
                Some(Sampler::new(seed, &[]))
            } else {
                None
            },
            is_little_endian,
            period: 0,
            written: BTreeMap::new(),
            frame: BTreeMap::new(),
            events: Vec::new(),
            touched: BTreeSet::new(),
            is_undefined: false,
            destination: None,
        }
    }

    pub fn incoming(&mut self, name: &str, ty: Ty) -> Value {
        self.inputs.register(self.period, name, ty, self.destination)
    }

    /// Leaves the function, whose frame then no longer matters.
    pub fn leave(&mut self, how: &str, values: Vec<Value>) {
        self.written.retain(|_, byte| !byte.is_in_frame);
        self.observe(how, values, true);
    }

    fn is_in_frame(&self, address: u64) -> bool {
        self.frame.range(..=address).next_back().is_some_and(|(_, end)| address < *end)
    }

    /// The addresses of the bytes of an access.
    fn access(&mut self, address: &Bits, bytes: u32) -> Vec<u64> {
        let start = address.known().map_or(0, |address| address.low_word());
        // Null, an undefined address, or one that wraps.
        self.is_undefined |= start == 0 || start.checked_add(bytes.into()).is_none();
        let addresses: Vec<_> =
            (0..bytes.into()).map(|offset| start.wrapping_add(offset)).collect();
        let outside: Vec<_> = addresses.iter().filter(|at| !self.is_in_frame(**at)).collect();
        self.touched.extend(outside);
        addresses
    }

    fn period_of(&self, address: u64) -> u32 {
        if self.is_in_frame(address) { 0 } else { self.period }
    }
}

impl World for Machine<'_> {
    fn is_little_endian(&self) -> bool {
        self.is_little_endian
    }

    fn undefined(&mut self, width: u32) -> Bits {
        self.chooser.as_mut().map_or_else(|| Bits::undefined(width), |it| it.uniform(width).into())
    }

    fn undefined_if(&mut self, condition: &Bits) {
        self.is_undefined |= !condition.is_false();
    }

    fn constant(&mut self, name: &str, width: u32) -> Bits {
        self.inputs.constant(name, width)
    }

    fn stack_address(&mut self, slot: StackSlot, width: u32) -> Bits {
        let (object, name) =
            (self.function.stack_object(slot), self.function.operand_text(Operand::Stack(slot)));
        let address = self.inputs.address(&name, object.size, object.align);
        if !object.is_fixed {
            self.frame.insert(address, address.saturating_add(object.size));
        }
        Bits::new(width, address)
    }

    fn symbol_address(&mut self, name: &str, width: u32) -> Bits {
        Bits::new(width, self.inputs.address(name, 1 << 16, 16))
    }

    fn read(&mut self, address: &Bits, bytes: u32, access: &MemOperand) -> Bits {
        let addresses = self.access(address, bytes);
        let is_invariant = access.flags.contains(MemFlags::INVARIANT);
        let period = if is_invariant { 0 } else { self.period_of(addresses[0]) };
        if is_invariant || !addresses.iter().all(|at| self.written.contains_key(at)) {
            self.inputs.draw_memory(period, addresses[0], bytes, self.destination);
        }
        let byte = |at: &u64| match self.written.get(at).filter(|_| !is_invariant) {
            Some(written) => written.bits.clone(),
            None => self.inputs.byte(if is_invariant { 0 } else { self.period_of(*at) }, *at),
        };
        Bits::join(&addresses.iter().map(byte).collect::<Vec<_>>())
    }

    fn write(&mut self, address: &Bits, data: Bits) {
        for (at, bits) in self.access(address, data.width() / 8).into_iter().zip(data.split(8)) {
            self.written.insert(at, Written { bits, is_in_frame: self.is_in_frame(at) });
        }
    }

    fn observe(&mut self, what: &str, values: Vec<Value>, is_barrier: bool) {
        let written = if is_barrier { self.written.clone() } else { BTreeMap::new() };
        self.events.push(Event { what: what.into(), values, written, period: self.period });
        if is_barrier {
            self.written.retain(|_, byte| byte.is_in_frame);
            self.period += 1;
        }
    }
}
