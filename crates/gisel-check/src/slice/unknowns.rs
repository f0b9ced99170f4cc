//! The variables of a slice's formula: its free inputs, and the choices of each version.

use std::ops::Range;

use gisel_mir::{Block, Inst, Reg, Ty};
use rustc_hash::FxHashMap;

use crate::bits::{Bits, Op, Role};
use crate::edit::Side;
use crate::value::{Lane, Value};

/// A moment of a run: 0 is now, and a phi's input is computed at an earlier one.
pub(super) type Moment = u32;

/// What a variable stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// The bits of a free register's lane, or whether it is poison.
    Lane(FreeRegister, u32, Role),
    /// Whether a block was entered from a predecessor.
    Edge { from: Block, to: Block, moment: Moment },
    /// The memory of a window, after that many barriers.
    WindowMemory(Block, Moment, usize),
    /// The memory that a load outside any window sees.
    LoadMemory(Inst, Moment),
    /// The memory that never changes.
    ConstantMemory,
    /// An instruction's `n`th choice of undefined bits.
    Choice(Side, Inst, Moment, u32),
    /// The address of a symbol, or another constant of the machine.
    Named(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FreeRegister {
    pub reg: Reg,
    pub moment: Moment,
    /// Set if the two versions may differ in it.
    pub side: Option<Side>,
}

/// The choices by which the old version may justify the new one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Excuses {
    /// Any at all, as refinement allows.
    Any,
    /// Those that the new version made. That claim is stronger, and easier.
    Copied,
}

pub(super) struct Unknowns {
    excuses: Excuses,
    /// Numbered in order of first use, so that slices that are equal up to names give one formula.
    ids: FxHashMap<(Key, u32), u32>,
    /// The new version's choices that the old one has yet to copy.
    uncopied: Vec<Bits>,
    /// Whether the old version has made a choice.
    pub has_excuses: bool,
    /// The registers that both versions take from outside, as they are now.
    pub free: Vec<(Reg, Value)>,
    /// The addresses of the stack objects that only the new version has.
    pub scratch: Vec<Range<u64>>,
}

impl Unknowns {
    pub fn new(excuses: Excuses) -> Self {
        let (ids, uncopied, free, scratch) = Default::default();
        Self { excuses, ids, uncopied, has_excuses: false, free, scratch }
    }

    pub fn id(&mut self, key: Key, width: u32) -> u32 {
        let next = self.ids.len() as u32;
        *self.ids.entry((key, width)).or_insert(next)
    }

    pub fn get(&mut self, key: Key, args: &[&Bits], width: u32) -> Bits {
        let role = match key {
            Key::Lane(.., role) => role,
            Key::Choice(Side::Old, ..) => Role::Excuse,
            _ => Role::Input,
        };
        self.has_excuses |= role == Role::Excuse;
        if let (&Key::Choice(Side::Old, inst, moment, index), Excuses::Copied) =
            (&key, self.excuses)
        {
            return self.copy(Key::Choice(Side::New, inst, moment, index), width);
        }
        let is_new_choice = matches!(key, Key::Choice(Side::New, ..));
        let unknown = Bits::term(Op::Unknown(self.id(key, width), role), width, args);
        self.uncopied.extend(is_new_choice.then(|| unknown.clone()));
        unknown
    }

    /// The new version's choice `twin` or, if it made no such, its next of that width, or else 0.
    fn copy(&mut self, twin: Key, width: u32) -> Bits {
        let twin = self.ids.get(&(twin, width));
        let twin = twin.map(|id| Bits::term(Op::Unknown(*id, Role::Input), width, &[]));
        let fits = |it: &Bits| twin.as_ref().map_or(it.width() == width, |twin| twin.is_same(it));
        let next = self.uncopied.iter().position(fits).map(|index| self.uncopied.remove(index));
        twin.or(next).unwrap_or_else(|| Bits::zero(width))
    }

    /// Any bits, or poison, in each lane.
    pub fn register(&mut self, register: FreeRegister, ty: Ty) -> Value {
        let count = self.ids.len();
        let lane = |lane| Lane {
            bits: self.get(Key::Lane(register, lane, Role::Input), &[], ty.scalar_bits()),
            poison: self.get(Key::Lane(register, lane, Role::Poison), &[], 1),
        };
        let value: Value = (0..ty.lanes()).map(lane).collect();
        if self.ids.len() > count && register.moment == 0 && register.side.is_none() {
            self.free.push((register.reg, value.clone()));
        }
        value
    }
}
