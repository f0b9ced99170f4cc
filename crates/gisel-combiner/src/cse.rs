//! The table in which the builder finds an equal instruction of the same block.

use std::hash::{BuildHasher, Hash, Hasher};

use gisel_mir::{Block, Constraint, Flags, Function, Inst, Opcode, Operand, Ty};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::worklist::Worklist;

pub(crate) struct CseTable {
    /// At `-O0`, only constants are shared.
    shares_all: bool,
    /// Instructions with their hashes. One that [`Self::hashes`] does not bear out has been removed.
    entries: HashTable<(u32, Inst)>,
    /// The hash under which each instruction is entered, or 0. An edit that is not reported leaves
    /// an entry under its old hash, as in LLVM.
    hashes: Vec<u32>,
    /// New and edited instructions. They enter at the next lookup, newest first.
    pub pending: Worklist<Inst>,
}

/// What makes two instructions equal.
pub(crate) struct Key<'a, Results> {
    pub block: Block,
    pub opcode: Opcode,
    pub flags: Flags,
    pub results: Results,
    pub inputs: &'a [Operand],
}

/// What matters of a result.
pub(crate) type ResultKind = (Ty, Constraint);

impl CseTable {
    /// Enters the instructions of `function` in layout order. The first of equal ones wins.
    pub fn new(function: &Function, shares_all: bool) -> Self {
        let mut table = Self {
            shares_all,
            entries: HashTable::with_capacity(function.inst_count() * 2 / 3),
            hashes: vec![0; function.inst_capacity() * 5 / 4],
            pending: Worklist::default(),
        };
        table.pending.reserve(table.hashes.len());
        for inst in function.insts() {
            if table.shares(function.opcode(inst)) {
                table.enter(function, inst);
            }
        }
        table
    }

    /// Whether instructions with `opcode` are shared.
    #[inline]
    pub fn shares(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        match opcode {
            Constant | Fconstant | ImplicitDef => true,
            Add | Sub | Mul | Udiv | Sdiv | Urem | Srem | And | Or | Xor | Shl | Lshr | Ashr
            | Zext | Sext | Anyext | Trunc | SextInreg | PtrAdd | Select | Extract
            | UnmergeValues | BuildVector | BuildVectorTrunc | Fadd | Fsub | Fmul | Fdiv | Fabs
            | Fminnum | Fmaxnum | FminnumIeee | FmaxnumIeee => self.shares_all,
            _ => false,
        }
    }

    /// The entry that equals `key`, or else the hash for [`Self::add`].
    #[inline]
    pub fn find(
        &mut self,
        function: &Function,
        key: &Key<'_, impl Iterator<Item = ResultKind> + Clone>,
    ) -> Result<Inst, u32> {
        while let Some(inst) = self.pending.pop() {
            self.enter(function, inst);
        }
        self.look_up(function, key)
    }

    #[inline(always)]
    fn look_up(
        &self,
        function: &Function,
        key: &Key<'_, impl Iterator<Item = ResultKind> + Clone>,
    ) -> Result<Inst, u32> {
        let hash = key.hash();
        let is_equal = |&(other, inst): &(u32, Inst)| {
            other == hash && self.hashes[inst.index()] == hash && key.describes(function, inst)
        };
        self.entries.find(widen(hash), is_equal).map(|entry| entry.1).ok_or(hash)
    }

    /// Whether `inst` is entered, and as it now is.
    pub fn finds(&self, function: &Function, inst: Inst) -> bool {
        let is_current = |hash: &u32| *hash != 0 && *hash == key_of(function, inst).hash();
        self.hashes.get(inst.index()).is_some_and(is_current)
    }

    /// Enters `inst`, unless an equal instruction is there.
    fn enter(&mut self, function: &Function, inst: Inst) {
        if let Err(hash) = self.look_up(function, &key_of(function, inst)) {
            self.add(hash, inst);
        }
    }

    /// Enters `inst`, which has no equal, now.
    #[inline]
    pub fn add(&mut self, hash: u32, inst: Inst) {
        self.pending.remove(inst);
        if inst.index() >= self.hashes.len() {
            self.hashes.resize(inst.index() * 3 / 2 + 1, 0);
        }
        let is_vacated =
            |entry: &(u32, Inst)| entry.0 == hash && self.hashes[entry.1.index()] != hash;
        self.entries.entry(widen(hash), is_vacated, |entry| widen(entry.0)).insert((hash, inst));
        self.hashes[inst.index()] = hash;
    }

    /// Takes `inst` out until the next lookup.
    #[inline(always)]
    pub fn requeue(&mut self, function: &Function, inst: Inst) {
        self.remove(inst);
        if self.shares(function.opcode(inst)) {
            self.pending.push(inst);
        }
    }

    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        self.pending.remove(inst);
        if let Some(hash) = self.hashes.get_mut(inst.index()) {
            *hash = 0;
        }
    }
}

/// The table takes its bucket from the low bits, and its tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[inline]
fn key_of(function: &Function, inst: Inst) -> Key<'_, impl Iterator<Item = ResultKind> + Clone> {
    let (results, inputs) = function.operands(inst).split_at(function.result_count(inst));
    let results = results.iter().filter_map(|result| result.reg());
    Key {
        block: function.block_of(inst),
        opcode: function.opcode(inst),
        flags: function.flags(inst),
        results: results.map(|reg| (function.ty(reg), function.constraint(reg))),
        inputs,
    }
}

/// An input without its register flags, such as `killed`.
fn bare(input: &Operand) -> Operand {
    input.reg().map_or(*input, Operand::from)
}

impl<Results: Iterator<Item = ResultKind> + Clone> Key<'_, Results> {
    /// Never 0.
    #[inline(always)]
    fn hash(&self) -> u32 {
        let mut hasher = FxBuildHasher.build_hasher();
        (self.block, self.opcode, self.flags).hash(&mut hasher);
        self.results.clone().for_each(|(ty, _)| ty.hash(&mut hasher));
        for input in self.inputs {
            match input {
                Operand::Reg(input) => input.reg.hash(&mut hasher),
                _ => input.hash(&mut hasher),
            }
        }
        (hasher.finish() as u32).max(1)
    }

    #[inline(never)]
    fn describes(&self, function: &Function, inst: Inst) -> bool {
        let other = key_of(function, inst);
        (self.block, self.opcode, self.flags) == (other.block, other.opcode, other.flags)
            && self.inputs.iter().map(bare).eq(other.inputs.iter().map(bare))
            && self.results.clone().eq(other.results)
    }
}
