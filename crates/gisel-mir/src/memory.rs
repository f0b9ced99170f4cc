//! Memory operands: what follows `::`.

use serde::{Deserialize, Serialize};

use crate::{MemFlags, StackSlot, Symbol, Ty};

/// What is known of one access to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MemOperand {
    /// Load or store, volatile, and so on.
    pub flags: MemFlags,
    /// The type in memory; [`Ty::NONE`] for `unknown-size`.
    pub ty: Ty,
    /// The object that is accessed.
    pub pointee: Pointee,
    /// Bytes from the start of the object.
    pub offset: i64,
    /// The alignment of the object, in bytes.
    pub base_align: u64,
    /// The pointer's address space.
    pub address_space: u32,
    /// The ordering of an atomic access.
    pub ordering: Option<AtomicOrdering>,
    /// The ordering of a compare-and-exchange that fails.
    pub failure_ordering: Option<AtomicOrdering>,
    /// The quoted name in `syncscope()`.
    pub sync_scope: Option<Symbol>,
    /// Alias-analysis metadata as written, from its first comma: `, !tbaa !5`.
    pub alias_info: Option<Symbol>,
    /// The node after `!range`.
    pub range: Option<Symbol>,
}

/// The object that a [`MemOperand`] accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Pointee {
    /// Nothing is known.
    Unknown,
    /// What an IR value points to, as written: `%ir.p` or `@g`.
    Ir(Symbol),
    /// A stack object.
    Stack(StackSlot),
    /// Memory that the IR cannot name, as written: `got`, `stack` or `constant-pool`.
    Pseudo(Symbol),
}

/// How an atomic access is ordered among others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicOrdering {
    /// `unordered`
    Unordered,
    /// `monotonic`
    Monotonic,
    /// `acquire`
    Acquire,
    /// `release`
    Release,
    /// `acq_rel`
    AcqRel,
    /// `seq_cst`
    SeqCst,
}

impl AtomicOrdering {
    const ALL: [Self; 6] = {
        use AtomicOrdering::*;
        [Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst]
    };

    pub(crate) fn keyword(self) -> &'static str {
        ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"][self as usize]
    }

    pub(crate) fn from_keyword(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|ordering| ordering.keyword() == word)
    }
}

impl MemOperand {
    /// A plain access of an unknown object.
    pub fn new(flags: MemFlags, ty: Ty, base_align: u64) -> Self {
        Self {
            flags,
            ty,
            pointee: Pointee::Unknown,
            offset: 0,
            base_align,
            address_space: 0,
            ordering: None,
            failure_ordering: None,
            sync_scope: None,
            alias_info: None,
            range: None,
        }
    }

    /// The alignment of the access, in bytes.
    pub fn align(&self) -> u64 {
        align_at(self.base_align, self.offset)
    }

    /// Whether it is volatile.
    pub fn is_volatile(&self) -> bool {
        self.flags.contains(MemFlags::VOLATILE)
    }

    /// Whether it is atomic.
    pub fn is_atomic(&self) -> bool {
        self.ordering.is_some()
    }

    /// Whether it is neither volatile nor atomic.
    pub fn is_simple(&self) -> bool {
        !self.is_volatile() && !self.is_atomic()
    }

    /// Whether it is not volatile, and at most `unordered`.
    pub fn is_unordered(&self) -> bool {
        !self.is_volatile() && matches!(self.ordering, None | Some(AtomicOrdering::Unordered))
    }

    /// The access of a `ty` that lies `offset` bytes further on. Its range is unknown.
    #[must_use]
    pub fn part(&self, offset: i64, ty: Ty) -> Self {
        // LLVM keeps no offset from an unknown object, so the base's alignment must account for it.
        let base_align = match self.pointee {
            Pointee::Unknown => align_at(self.base_align, offset),
            _ => self.base_align,
        };
        Self { ty, offset: self.offset.wrapping_add(offset), base_align, range: None, ..*self }
    }

    /// The access of a `ty` at the same place, without metadata.
    #[must_use]
    pub fn retyped(&self, ty: Ty) -> Self {
        Self { ty, alias_info: None, range: None, ..*self }
    }
}

/// The alignment of an address `offset` bytes from one that is aligned to `align`.
pub fn align_at(align: u64, offset: i64) -> u64 {
    let both = align | offset as u64;
    both & both.wrapping_neg()
}
