//! Typed indices into a [`Function`](crate::Function)'s tables.

use std::fmt;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

macro_rules! handles {
    ($($(#[$doc:meta])* $visibility:vis $name:ident;)*) => {$(
        $(#[$doc])*
        // Stored plus one, so that an `Option` of it also takes four bytes.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        $visibility struct $name(NonZeroU32);

        impl $name {
            #[inline]
            pub(crate) fn new(index: usize) -> Self {
                Self(NonZeroU32::new(index as u32 + 1).expect("a table has under 2^32 entries"))
            }

            /// A small number, for side tables.
            #[inline]
            $visibility fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({})", stringify!($name), self.index())
            }
        }
    )*};
}

handles! {
    /// An instruction. The handle of an erased one is never used again.
    pub Inst;
    /// A virtual or physical register.
    pub Reg;
    /// A basic block. Blocks are numbered in layout order.
    pub Block;
    /// A stack object, fixed or not.
    pub StackSlot;
    /// A piece of text. Equal symbols of one function hold equal text.
    pub Symbol;
    /// An integer constant. Equal ids of one function hold equal values.
    pub IntId;
    /// A floating-point constant. Equal ids of one function hold equal bits.
    pub FloatId;
    /// A shuffle mask. Equal ids of one function hold equal masks.
    pub MaskId;
    /// An operand's place in the operand pool.
    pub(crate) Slot;
}

impl Reg {
    /// The first of every function, which no operand names. It has no type, definition or use.
    pub(crate) const NONE: Self = Self(NonZeroU32::MIN);
}

impl Slot {
    /// Where its link is. Link 0 is that of no slot, so that a list's ends need no branch.
    #[inline(always)]
    pub(crate) fn link(self) -> usize {
        self.0.get() as usize
    }
}
