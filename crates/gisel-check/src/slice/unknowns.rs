//! A slice's free inputs and choices: variables of a formula, or numbers for one test.

use gisel_mir::{ApInt, Block, Inst, Reg};
use rustc_hash::FxHashMap;

use crate::bits::{Bits, Op};
use crate::sample::Sampler;

/// A frame is a moment of a run: 0 is now, and a phi's input is computed in an earlier one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    /// `side` is set if the two versions may differ in the register.
    Lane {
        reg: Reg,
        frame: u32,
        side: Option<usize>,
        lane: u32,
        is_poison: bool,
    },
    /// Whether a block was entered from a predecessor.
    Edge {
        from: Block,
        to: Block,
        frame: u32,
    },
    /// A window's memory after some barriers, or else the memory that never changes.
    Memory(Option<(Block, u32, u32)>),
    Choice {
        side: usize,
        inst: Inst,
        frame: u32,
        index: u32,
    },
    Address(String),
    Named(String),
}

/// Values of unknowns, by their numbers and arguments.
pub(crate) type Assignment = FxHashMap<(u32, Vec<ApInt>), ApInt>;

pub(crate) enum Mode {
    /// The old version may make any choice that justifies the new one.
    Quantified,
    /// The old version chooses as the new one did, which is a stronger claim and an easier one.
    Paired,
    /// Inputs come from the assignment, or are drawn and added to it. The flag allows poison.
    Numbers(Assignment, Sampler, bool),
}

pub(crate) struct Unknowns {
    /// Numbered in order of first use, so that equal slices give equal formulas.
    pub ids: FxHashMap<(Key, u32), u32>,
    pub names: Vec<String>,
    pub mode: Mode,
}

impl Unknowns {
    pub fn new() -> Self {
        Self { ids: FxHashMap::default(), names: Vec::new(), mode: Mode::Quantified }
    }

    pub fn get(&mut self, key: Key, args: &[&Bits], width: u32) -> Bits {
        let is_bound = matches!(key, Key::Choice { side: 0, .. });
        let is_poison = matches!(key, Key::Lane { is_poison: true, .. });
        match (&self.mode, &key) {
            (Mode::Numbers(..), _) if is_bound => return Bits::undefined(width),
            (Mode::Paired, &Key::Choice { side: 0, inst, frame, index }) => {
                let twin = (Key::Choice { side: 1, inst, frame, index }, width);
                return if self.ids.contains_key(&twin) {
                    self.get(twin.0, args, width)
                } else {
                    Bits::zero(width)
                };
            }
            _ => {}
        }
        let count = self.ids.len() as u32;
        let id = *self.ids.entry((key, width)).or_insert_with_key(|(key, _)| {
            self.names.extend(if let Key::Named(name) = key { Some(name.clone()) } else { None });
            count
        });
        let Mode::Numbers(assignment, sampler, may_be_poison) = &mut self.mode else {
            return Bits::term(Op::Unknown { id, is_bound }, width, args);
        };
        let Some(args) = args.iter().map(|arg| arg.known().cloned()).collect() else {
            return Bits::undefined(width);
        };
        let draw = || match is_poison {
            true => ApInt::new(1, (*may_be_poison && sampler.one_in(5)).into()),
            false => sampler.number(width),
        };
        assignment.entry((id, args)).or_insert_with(draw).clone().into()
    }
}
