//! AArch64's answers to the rules' questions.

mod globals;

use gisel_combiner::{Action, Address, BlockMove, Hook, Query, Target, Unanswerable};
use gisel_ir::{Attr, Attrs, Global, Triple};
use gisel_mir::{Opcode, Ty};
use gisel_subtarget::{Feature, Subtarget};

use crate::legality::Legalizer;

/// The target as one function sees it.
#[derive(Clone, Copy)]
pub struct AArch64<'a> {
    triple: &'a Triple,
    options: CodegenOptions,
    subtarget: &'a Subtarget,
    attrs: &'a Attrs,
}

/// The flags of `llc` that change the target's answers. `None` leaves it to the triple and module.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CodegenOptions {
    /// `-relocation-model`
    pub relocation_model: Option<RelocationModel>,
    /// `-code-model`
    pub code_model: Option<CodeModel>,
    /// `-force-legal-indexing`
    pub forces_legal_indexing: bool,
    /// `-post-index-use-threshold`
    pub post_index_use_threshold: Option<u32>,
}

/// Whether code must work at any address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelocationModel {
    /// `static`
    Static,
    /// `pic`
    Pic,
    /// `dynamic-no-pic`
    DynamicNoPic,
}

/// How far apart code and data may lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CodeModel {
    /// `tiny`
    Tiny,
    /// `small`
    Small,
    /// `large`
    Large,
}

impl<'a> AArch64<'a> {
    /// The target of a function with `attrs`, for which the cache gave `subtarget`.
    pub fn new(
        triple: &'a Triple,
        options: CodegenOptions,
        subtarget: &'a Subtarget,
        attrs: &'a Attrs,
    ) -> Self {
        Self { triple, options, subtarget, attrs }
    }

    fn has(&self, feature: Feature) -> bool {
        self.subtarget.has(feature)
    }

    fn legalizer(&self) -> Legalizer<'a> {
        let code_model = self.options.code_model.unwrap_or(CodeModel::Small);
        Legalizer { subtarget: self.subtarget, code_model }
    }
}

impl Target for AArch64<'_> {
    fn has_feature(&self, name: &str) -> bool {
        Feature::from_name(name).is_some_and(|feature| self.has(feature))
    }

    fn is_darwin(&self) -> bool {
        self.triple.is_darwin()
    }

    fn is_little_endian(&self) -> bool {
        self.triple.is_little_endian()
    }

    fn legality(&self, query: &Query<'_>) -> Result<Action, Unanswerable> {
        query.check().map(|()| self.legalizer().action(query))
    }

    fn widens_product(&self, ty: Ty) -> bool {
        self.legalizer().widens_product(ty)
    }

    fn says_yes(&self, hook: Hook, _: Ty) -> bool {
        match hook {
            // AArch64 answers these for SelectionDAG's types, and leaves the defaults for LLTs.
            Hook::FastFma | Hook::AggressiveFma | Hook::FoldableFpext | Hook::CheapSext => false,
            Hook::NarrowShl => false,
        }
    }

    fn index_type(&self) -> Ty {
        Ty::scalar(self.triple.pointer_bits())
    }

    fn is_truncate_free(&self, from: Ty, to: Ty) -> bool {
        !from.is_vector() && !to.is_vector() && from.bits() > to.bits()
    }

    fn is_zext_free(&self, from: Ty, to: Ty) -> bool {
        // Writing a W register clears the upper half of its X register.
        !from.is_vector() && !to.is_vector() && (from.bits(), to.bits()) == (32, 64)
    }

    fn is_legal_address(&self, address: Address, access: Ty) -> bool {
        let Address::Offset(offset) = address else {
            return !access.is_scalable() || access.scalar_bits() == 8;
        };
        // Nine signed bits, or twelve unsigned ones in units of the access.
        let unit = i64::from(access.bits() / 8);
        let is_scaled = access.bits().is_power_of_two() && unit > 0 && offset % unit == 0;
        match access.is_scalable() {
            true => offset == 0,
            false => {
                (-256..256).contains(&offset) || (is_scaled && (0..4096).contains(&(offset / unit)))
            }
        }
    }

    fn is_legal_index_step(&self, step: Option<i64>) -> bool {
        self.options.forces_legal_indexing
            || step.is_some_and(|step| step != 0 && (-256..256).contains(&step))
    }

    fn post_index_use_threshold(&self) -> usize {
        self.options.post_index_use_threshold.unwrap_or(32) as usize
    }

    fn max_symbol_offset(&self, global: &Global) -> Option<u64> {
        let is_plain = !global.is_thread_local
            && !self.has(Feature::TAGGED_GLOBALS)
            && !self.needs_got(global);
        // COFF's relocations hold the least: 21 signed bits.
        is_plain.then_some(global.alloc_size(self.triple)?.min((1 << 20) - 1))
    }

    fn misaligned_access_is_fast(&self, ty: Ty, align: u64) -> Option<bool> {
        // Code that gives a vector an alignment of 1 or 2 asks for it not to be split.
        let is_slow = self.has(Feature::SLOW_MISALIGNED_128STORE)
            && ty.bytes() == 16
            && align > 2
            && ty != Ty::vector(2, Ty::S64);
        (!self.has(Feature::STRICT_ALIGN)).then_some(!is_slow)
    }

    fn divisions_worth_a_reciprocal(&self) -> usize {
        3
    }

    fn block_move_type(&self, operation: &BlockMove) -> Option<Ty> {
        let is_fill = operation.src_align.is_none();
        // A short fill would not repay moving its pattern to a vector register.
        let uses_vectors =
            !self.attrs.has(Attr::NoImplicitFloat) && (!is_fill || operation.size >= 32);
        let candidates = [
            (Ty::vector(2, Ty::S64), uses_vectors && is_fill && self.has(Feature::NEON)),
            (Ty::S128, uses_vectors && self.has(Feature::FP_ARMV8)),
            (Ty::S64, operation.size >= 8),
            (Ty::S32, operation.size >= 4),
        ];
        let fits = |ty: Ty| {
            operation.is_aligned(ty.bytes().into())
                || self.misaligned_access_is_fast(ty, 1) == Some(true)
        };
        candidates.into_iter().find(|(ty, is_offered)| *is_offered && fits(*ty)).map(|(ty, _)| ty)
    }

    fn block_move_limit(&self, opcode: Opcode) -> usize {
        // On Darwin, `-Os` must not cost speed.
        let saves_size =
            self.attrs.has(Attr::MinSize) || (self.attrs.has(Attr::OptSize) && !self.is_darwin());
        let stores = if saves_size || self.has(Feature::STRICT_ALIGN) { 4 } else { 16 };
        if opcode == Opcode::Memset { 2 * stores } else { stores }
    }
}
