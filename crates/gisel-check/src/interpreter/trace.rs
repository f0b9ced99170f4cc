//! What can be seen of a run from outside, and when one run refines another.

use std::collections::{BTreeMap, BTreeSet};

use super::Inputs;
use crate::bits::Bits;
use crate::instruction::Instruction;
use crate::value::Value;

/// One run of a function.
#[non_exhaustive]
pub struct Trace {
    /// Its calls, its volatile and atomic accesses, and its return.
    pub events: Vec<Event>,
    /// Why it ended.
    pub ending: Ending,
    /// The bytes outside the frame that it read or wrote.
    pub(super) touched: BTreeSet<u64>,
    /// By block.
    pub(crate) visited: Vec<bool>,
    pub(crate) steps: usize,
}

/// Something that a function does to the outside.
#[non_exhaustive]
pub struct Event {
    /// The call or return as it is written, or the kind of access.
    pub what: String,
    /// The registers that it passes on, or the address and what is stored.
    pub values: Vec<Value>,
    pub(super) written: BTreeMap<u64, Written>,
    pub(super) period: u32,
}

#[derive(Clone)]
pub(super) struct Written {
    pub bits: Bits,
    pub is_in_frame: bool,
}

/// Why a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// It returned, made a tail call, or trapped.
    Returned,
    /// It left a block that has no successor, as after a call that never returns.
    Unreachable,
    /// The behaviour of this instruction was undefined.
    Undefined(String),
    /// The interpreter does not know what this opcode does with these operands.
    NoMeaning(String),
    /// It ran for as long as it was allowed to.
    OutOfSteps,
}

impl Ending {
    pub(super) fn no_meaning(inst: &Instruction) -> Self {
        Self::NoMeaning(inst.name.to_string())
    }
}

impl Event {
    /// The bytes that were stored since the last call, and those in the frame, by rising address.
    pub fn stores(&self) -> impl Iterator<Item = (u64, Value)> {
        self.written.iter().map(|(address, byte)| (*address, byte.bits.clone().into()))
    }

    fn forbids(&self, new: &Self, inputs: &mut Inputs) -> Option<String> {
        let what = &self.what;
        if (what, self.values.len()) != (&new.what, new.values.len()) {
            return Some(format!("`{what}` becomes `{}`", new.what));
        }
        let mut values = self.values.iter().zip(&new.values).zip(1..);
        if let Some(((old, new), place)) = values.find(|((old, new), _)| old.forbids(new).is_true())
        {
            let which =
                if self.values.len() > 1 { format!(" as value {place}") } else { String::new() };
            return Some(format!("`{what}` gets {new}{which}, and got {old}"));
        }
        self.written.iter().chain(&new.written).find_map(|(address, byte)| {
            let [old, new] = [self, new].map(|event| match event.written.get(address) {
                Some(written) => written.bits.clone(),
                None => inputs.byte(if byte.is_in_frame { 0 } else { self.period }, *address),
            });
            let differs = old.differs(&new).is_true();
            differs
                .then(|| format!("at `{what}`, the byte at {address:#x} is {new}, and was {old}"))
        })
    }
}

impl Trace {
    /// Whether the run was allowed, as far as it went.
    pub(crate) fn is_defined(&self) -> bool {
        match self.ending {
            Ending::Undefined(_) => false,
            Ending::Unreachable => !self.events.is_empty(),
            _ => true,
        }
    }

    /// How `new` fails to refine this run, which is defined, and was made with the same `inputs`
    /// and all choices.
    pub(crate) fn forbids(&self, new: &Self, inputs: &mut Inputs) -> Option<String> {
        let mut events = self.events.iter().zip(&new.events);
        if let Some(difference) = events.find_map(|(old, new)| old.forbids(new, inputs)) {
            return Some(difference);
        }
        let has_returned = self.ending == Ending::Returned;
        match &new.ending {
            Ending::Undefined(inst) if new.events.len() < self.events.len() => {
                Some(format!("the behaviour of `{inst}` is undefined, and all was defined"))
            }
            Ending::Unreachable if new.events.len() < self.events.len() => {
                Some("control leaves a block that has no successor, and did not".into())
            }
            Ending::Returned if has_returned => {
                let address = new.touched.difference(&self.touched).next()?;
                Some(format!("the byte at {address:#x} is accessed, and was not"))
            }
            _ => None,
        }
    }
}
