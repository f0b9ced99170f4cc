//! The words that may stand before an opcode, a register or a memory access.

use serde::{Deserialize, Serialize};

/// Declares a set of flags with their keywords, in the order in which LLVM prints them.
macro_rules! keyword_flags {
    ($(#[$doc:meta])* $name:ident: $bits:ty { $($flag:ident = $bit:literal $keyword:literal,)* }) => {
        bitflags::bitflags! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
            pub struct $name: $bits {
                $(#[doc = concat!("`", $keyword, "`")] const $flag = 1 << $bit;)*
            }
        }

        impl $name {
            pub(crate) fn from_keyword(word: &str) -> Option<Self> {
                match word {
                    $($keyword => Some(Self::$flag),)*
                    _ => None,
                }
            }

            #[inline]
            pub(crate) fn keywords(self) -> impl Iterator<Item = &'static str> {
                const KEYWORDS: &[&str] = &[$($keyword),*];
                let mut bits = self.bits();
                std::iter::from_fn(move || {
                    let keyword = KEYWORDS.get(bits.trailing_zeros() as usize)?;
                    bits &= bits - 1;
                    Some(*keyword)
                })
            }
        }
    };
}

keyword_flags! {
    /// An instruction's flags.
    Flags: u32 {
        FRAME_SETUP = 0 "frame-setup",
        FRAME_DESTROY = 1 "frame-destroy",
        NNAN = 2 "nnan",
        NINF = 3 "ninf",
        NSZ = 4 "nsz",
        ARCP = 5 "arcp",
        CONTRACT = 6 "contract",
        AFN = 7 "afn",
        REASSOC = 8 "reassoc",
        NUW = 9 "nuw",
        NSW = 10 "nsw",
        EXACT = 11 "exact",
        NOFPEXCEPT = 12 "nofpexcept",
        NOMERGE = 13 "nomerge",
        UNPREDICTABLE = 14 "unpredictable",
        NOCONVERGENT = 15 "noconvergent",
        NNEG = 16 "nneg",
        DISJOINT = 17 "disjoint",
        NUSW = 18 "nusw",
        SAMESIGN = 19 "samesign",
        INBOUNDS = 20 "inbounds",
    }
}

keyword_flags! {
    /// How an operand uses its register. `implicit-def` is `IMPLICIT` with `DEF`.
    RegFlags: u8 {
        IMPLICIT = 0 "implicit",
        DEF = 1 "def",
        INTERNAL = 2 "internal",
        DEAD = 3 "dead",
        KILLED = 4 "killed",
        UNDEF = 5 "undef",
        EARLY_CLOBBER = 6 "early-clobber",
        RENAMABLE = 7 "renamable",
    }
}

keyword_flags! {
    /// What kind of access a memory operand describes.
    MemFlags: u8 {
        VOLATILE = 0 "volatile",
        NON_TEMPORAL = 1 "non-temporal",
        DEREFERENCEABLE = 2 "dereferenceable",
        INVARIANT = 3 "invariant",
        SUPPRESS_PAIR = 4 "\"aarch64-suppress-pair\"",
        STRIDED = 5 "\"aarch64-strided-access\"",
        LOAD = 6 "load",
        STORE = 7 "store",
    }
}
