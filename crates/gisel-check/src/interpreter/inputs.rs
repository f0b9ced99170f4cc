//! What a function gets from outside.

use std::collections::BTreeMap;

use gisel_mir::{ApInt, Reg, Ty};
use rustc_hash::FxHashMap;

use super::registers;
use crate::bits::Bits;
use crate::sample::Sampler;
use crate::value::{Lane, Value};

/// Arguments, memory, and all that callees do. Each is drawn when a run first needs it, and later
/// runs get the same.
///
/// Time passes in periods, which calls and atomic accesses divide. Each period has its own incoming
/// registers, and its own memory apart from the stack.
pub struct Inputs {
    sampler: Sampler,
    registers: FxHashMap<(u32, String), Value>,
    memory: FxHashMap<(u32, u64), u8>,
    addresses: BTreeMap<String, u64>,
    constants: BTreeMap<String, ApInt>,
    next_address: u64,
    /// What was drawn, and in which period.
    drawn: Vec<(Source, u32, Value)>,
    pub(crate) may_be_poison: bool,
    /// What to give the instruction that defines a register, if it reads a new input.
    pub(crate) wishes: FxHashMap<Reg, Value>,
}

/// Where an input comes from.
enum Source {
    Register(String),
    Memory(u64),
    Address(String),
    Constant(String),
}

impl Inputs {
    /// Inputs that depend on `seed`, often lie near `constants`, and are never poison.
    pub fn new(seed: u64, constants: &[ApInt]) -> Self {
        Self {
            sampler: Sampler::new(seed, constants),
            registers: FxHashMap::default(),
            memory: FxHashMap::default(),
            addresses: BTreeMap::new(),
            constants: BTreeMap::new(),
            next_address: 0x1000_0000,
            drawn: Vec::new(),
            may_be_poison: false,
            wishes: FxHashMap::default(),
        }
    }

    /// Sets the register `$name` on entry.
    pub fn set_register(&mut self, name: &str, value: ApInt) {
        self.registers.insert((0, registers::whole(name).0), value.into());
    }

    /// Sets memory on entry.
    pub fn set_memory(&mut self, address: u64, bytes: &[u8]) {
        let addresses = (0..).map(|offset| (0, address.wrapping_add(offset)));
        self.memory.extend(addresses.zip(bytes.iter().copied()));
    }

    /// Places a symbol, such as `@table` or `%stack.0`.
    pub fn set_address(&mut self, name: &str, address: u64) {
        self.addresses.insert(name.into(), address);
    }

    /// A description and the value of each input that was drawn, in order.
    pub fn drawn(&self) -> impl Iterator<Item = (String, &Value)> {
        self.drawn.iter().map(|(source, period, value)| {
            let what = match source {
                Source::Register(name) => format!("${name}"),
                Source::Memory(at) => {
                    format!("the {} bytes at {at:#x} (little-endian)", value.width() / 8)
                }
                Source::Address(name) => format!("the address of {name}"),
                Source::Constant(name) => name.clone(),
            };
            (if *period == 0 { what } else { format!("{what} after call {period}") }, value)
        })
    }

    fn wish(&self, destination: Option<Reg>) -> Option<&Value> {
        self.wishes.get(&destination?)
    }

    pub(super) fn register(
        &mut self,
        period: u32,
        name: &str,
        ty: Ty,
        destination: Option<Reg>,
    ) -> Value {
        let key = (period, registers::whole(name).0);
        if let Some(value) = self.registers.get(&key) {
            return value.clone();
        }
        let value = self.wish(destination).cloned().unwrap_or_else(|| {
            let lane = |_| Lane {
                bits: self.sampler.number(ty.scalar_bits()).into(),
                poison: Bits::truth(self.may_be_poison && self.sampler.one_in(6)),
            };
            (0..ty.lanes()).map(lane).collect()
        });
        self.drawn.push((Source::Register(name.into()), period, value.clone()));
        self.registers.insert(key, value.clone());
        value
    }

    /// Draws those of the `bytes` bytes at `address` that are still open.
    pub(super) fn draw_memory(
        &mut self,
        period: u32,
        address: u64,
        bytes: u32,
        destination: Option<Reg>,
    ) {
        let keys = (0..u64::from(bytes)).map(|offset| (period, address.wrapping_add(offset)));
        if keys.clone().all(|key| self.memory.contains_key(&key)) {
            return;
        }
        let wish = self.wish(destination).and_then(Value::to_int);
        let drawn =
            Bits::from(wish.unwrap_or_else(|| self.sampler.number(8 * bytes)).zext(8 * bytes));
        let bytes = keys.zip(drawn.split(8)).map(|(key, byte)| {
            let byte = byte.known().map_or(0, ApInt::low_word) as u8;
            Bits::new(8, (*self.memory.entry(key).or_insert(byte)).into())
        });
        let value = Bits::join(&bytes.collect::<Vec<_>>()).into();
        self.drawn.push((Source::Memory(address), period, value));
    }

    pub(super) fn byte(&mut self, period: u32, address: u64) -> Bits {
        if !self.memory.contains_key(&(period, address)) {
            self.draw_memory(period, address, 1, None);
        }
        Bits::new(8, self.memory[&(period, address)].into())
    }

    /// The address of an object, which is no more aligned than it has to be.
    pub(super) fn address(&mut self, name: &str, size: u64, align: u64) -> u64 {
        if let Some(address) = self.addresses.get(name) {
            return *address;
        }
        let align = align.clamp(1, 1 << 32);
        let address = self.next_address.next_multiple_of(2 * align) + align;
        self.next_address = address + size.min(1 << 32) + (1 << 16);
        self.drawn.push((Source::Address(name.into()), 0, ApInt::new(64, address).into()));
        self.addresses.insert(name.into(), address);
        address
    }

    pub(super) fn constant(&mut self, name: &str, width: u32) -> Bits {
        let draw = || {
            let number = self.sampler.number(width);
            self.drawn.push((Source::Constant(name.into()), 0, number.clone().into()));
            number
        };
        self.constants.entry(name.into()).or_insert_with(draw).clone().into()
    }
}
