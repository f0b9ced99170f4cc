//! What decides how a global is addressed.

use crate::Triple;

/// A variable, function, alias or ifunc.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// What sort of global it is.
    pub kind: GlobalKind,
    /// Its linkage.
    pub linkage: Linkage,
    /// Marked `dso_local`, or implied to be by its linkage or visibility.
    pub is_dso_local: bool,
    /// Marked `dllimport`.
    pub is_dllimport: bool,
    /// Marked `thread_local`, with any model.
    pub is_thread_local: bool,
    /// A function without a body, or a variable without an initializer.
    pub is_declaration: bool,
    /// A variable marked `sanitize_memtag`.
    pub is_tagged: bool,
    pub(crate) size_with_32_bit_pointers: Option<u64>,
    pub(crate) size_with_64_bit_pointers: Option<u64>,
}

/// The sorts of [`Global`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GlobalKind {
    /// `global` or `constant`.
    Variable,
    /// `define` or `declare`.
    Function,
    /// `alias`.
    Alias,
    /// `ifunc`.
    IFunc,
}

/// How a global is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// `external`, or no keyword.
    External,
    /// `extern_weak`.
    ExternWeak,
    /// `available_externally`.
    AvailableExternally,
    /// `linkonce`.
    LinkOnce,
    /// `linkonce_odr`.
    LinkOnceOdr,
    /// `weak`.
    Weak,
    /// `weak_odr`.
    WeakOdr,
    /// `common`.
    Common,
    /// `appending`.
    Appending,
    /// `internal`.
    Internal,
    /// `private`.
    Private,
}

impl Global {
    /// The alloc size of the value type in bytes, if it has a fixed size.
    pub fn alloc_size(&self, triple: &Triple) -> Option<u64> {
        match triple.pointer_bits() {
            32 => self.size_with_32_bit_pointers,
            _ => self.size_with_64_bit_pointers,
        }
    }

    /// A definition with no keywords.
    pub(crate) fn new(kind: GlobalKind) -> Self {
        Self {
            kind,
            linkage: Linkage::External,
            is_dso_local: false,
            is_dllimport: false,
            is_thread_local: false,
            is_declaration: false,
            is_tagged: false,
            size_with_32_bit_pointers: None,
            size_with_64_bit_pointers: None,
        }
    }

    /// Takes note of a keyword that stands before the global's type. Linkage comes first in IR.
    pub(crate) fn apply_keyword(&mut self, keyword: &str) {
        match keyword {
            "dso_local" => self.is_dso_local = true,
            "dllimport" => self.is_dllimport = true,
            "thread_local" => self.is_thread_local = true,
            "hidden" | "protected" => self.is_dso_local |= self.linkage != Linkage::ExternWeak,
            _ => self.linkage = Linkage::from_keyword(keyword).unwrap_or(self.linkage),
        }
        self.is_dso_local |= matches!(self.linkage, Linkage::Internal | Linkage::Private);
    }
}

impl Linkage {
    /// Whether the linker may choose another definition, or none.
    pub fn is_weak_for_linker(self) -> bool {
        use Linkage::*;
        matches!(self, ExternWeak | LinkOnce | LinkOnceOdr | Weak | WeakOdr | Common)
    }

    fn from_keyword(keyword: &str) -> Option<Self> {
        Some(match keyword {
            "extern_weak" => Self::ExternWeak,
            "available_externally" => Self::AvailableExternally,
            "linkonce" => Self::LinkOnce,
            "linkonce_odr" => Self::LinkOnceOdr,
            "weak" => Self::Weak,
            "weak_odr" => Self::WeakOdr,
            "common" => Self::Common,
            "appending" => Self::Appending,
            "internal" => Self::Internal,
            "private" => Self::Private,
            _ => return None,
        })
    }
}
