//! The questions that generic rules ask of a target.

use gisel_ir::Global;
use gisel_mir::{MemOperand, Opcode, Ty};
use gisel_pattern::Hook;

/// One function's subtarget, as the rules see it.
///
/// True is 1 in a scalar and all ones in a vector's lane, on every target that the lab models.
pub trait Target {
    /// Whether the subtarget has the feature that `-mattr` calls `name`.
    fn has_feature(&self, name: &str) -> bool;

    /// Whether the object format and system are Apple's.
    fn is_darwin(&self) -> bool;

    /// Whether the lowest byte of a number comes first in memory.
    fn is_little_endian(&self) -> bool;

    /// What the legalizer would do to an instruction.
    fn legality(&self, query: &Query<'_>) -> Result<Action, Unanswerable>;

    /// Whether the legalizer would begin on a `G_MUL` of `ty` by widening that, or its lanes.
    fn widens_product(&self, ty: Ty) -> bool;

    /// The answer of `hook` for `ty`.
    fn says_yes(&self, hook: Hook, ty: Ty) -> bool;

    /// The type of a lane's index, where LLVM takes it from the data layout.
    fn index_type(&self) -> Ty;

    /// Whether truncating `from` to `to` takes no instruction.
    fn is_truncate_free(&self, from: Ty, to: Ty) -> bool;

    /// Whether zero-extending `from` to `to` takes no instruction.
    fn is_zext_free(&self, from: Ty, to: Ty) -> bool;

    /// Whether one load or store of `access` can compute `address`.
    fn is_legal_address(&self, address: Address, access: Ty) -> bool;

    /// Whether a load or store can also add `step` bytes to its base register; `None` is a variable.
    fn is_legal_index_step(&self, step: Option<i64>) -> bool;

    /// How many users of a pointer are searched for an addition that a load or store could do.
    fn post_index_use_threshold(&self) -> usize;

    /// The largest offset that can be part of the address of `global`: `None` if its size is not
    /// known, or its address is not a plain symbol.
    fn max_symbol_offset(&self, global: &Global) -> Option<u64>;

    /// Whether `ty` can be accessed at an address that is aligned to only `align` bytes: `None` if
    /// not, or else whether that is fast.
    fn misaligned_access_is_fast(&self, ty: Ty, align: u64) -> Option<bool>;

    /// How many divisions by one value are slower than its reciprocal and as many multiplications.
    fn divisions_worth_a_reciprocal(&self) -> usize;

    /// The widest type to use for `operation`, if the target prefers one.
    fn block_move_type(&self, operation: &BlockMove) -> Option<Ty>;

    /// The most stores that may replace a `G_MEMCPY`, `G_MEMMOVE` or `G_MEMSET`.
    fn block_move_limit(&self, opcode: Opcode) -> usize;
}

/// An instruction that a rule would like to build.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Query<'a> {
    /// Its opcode.
    pub opcode: Opcode,
    /// Its types, by the index that they have in the opcode's description.
    pub types: &'a [Ty],
    /// Its access, if it makes one.
    pub memory: Option<&'a MemOperand>,
}

impl<'a> Query<'a> {
    /// An instruction that does not access memory.
    pub fn new(opcode: Opcode, types: &'a [Ty]) -> Self {
        Self { opcode, types, memory: None }
    }

    /// The same instruction, with an access.
    #[must_use]
    pub fn accessing(self, memory: &'a MemOperand) -> Self {
        Self { memory: Some(memory), ..self }
    }

    /// Fails where LLVM's legalizer would read past the end of its rules or of the query.
    #[inline]
    pub fn check(&self) -> Result<(), Unanswerable> {
        let (opcode, given) = (self.opcode, self.types.len());
        let is_access = opcode.is_plain_or_indexed_access();
        // The type of an indexed access's offset decides nothing.
        let needed = if is_access { 2 } else { opcode.type_count() };
        if !opcode.is_generic() || opcode.is_hint() || opcode.is_aarch64() {
            Err(Unanswerable::NoRules(opcode))
        } else if given < needed {
            Err(Unanswerable::TooFewTypes { opcode, given, needed })
        } else if is_access && self.memory.is_none() {
            Err(Unanswerable::NoAccess(opcode))
        } else {
            Ok(())
        }
    }
}

/// What keeps a pass from having a result, other than a loop.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unanswerable {
    /// The legalizer has no rules for the opcode.
    #[error("a rule asks whether {0} is legal, but the legalizer never sees it; just build it")]
    NoRules(Opcode),
    /// A type is missing.
    #[error("a rule asks whether {opcode} is legal with {given} of its {needed} types")]
    TooFewTypes {
        /// The opcode in question.
        opcode: Opcode,
        /// How many types the query has.
        given: usize,
        /// How many the opcode has.
        needed: usize,
    },
    /// The memory operand of a load or store is missing.
    #[error("a rule asks whether {0} is legal without its access; use `may_build_access`")]
    NoAccess(Opcode),
    /// This rule from TableGen has come to C++ that the lab cannot run.
    #[error("{0} has C++ that only LLVM itself can run")]
    OnlyLlvm(&'static str),
    /// A rule from TableGen has built what LLVM's verifier would refuse.
    #[error("{rule} makes invalid MIR: {fault}")]
    InvalidResult {
        /// Its name.
        rule: &'static str,
        /// What is wrong.
        fault: String,
    },
}

/// The legalizer's first step, as far as rules tell steps apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It leaves the instruction alone.
    Legal,
    /// It calls the target's own code.
    Custom,
    /// Anything else.
    Other,
}

/// A base register plus something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Address {
    /// Plus a number of bytes.
    Offset(i64),
    /// Plus a second register.
    Indexed,
}

/// A copy or fill of a known number of bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BlockMove {
    /// How many bytes.
    pub size: u64,
    /// The alignment of the destination; `None` for a stack object, which can be realigned.
    pub dst_align: Option<u64>,
    /// The alignment of the source; `None` for a fill.
    pub src_align: Option<u64>,
}

impl BlockMove {
    /// A move of `size` bytes.
    pub fn new(size: u64, dst_align: Option<u64>, src_align: Option<u64>) -> Self {
        Self { size, dst_align, src_align }
    }

    /// Whether both ends are, or can be, aligned to `align` bytes.
    pub fn is_aligned(&self, align: u64) -> bool {
        self.dst_align.into_iter().chain(self.src_align).all(|end| end >= align)
    }
}
