//! What the legalizer hands to AArch64's own code, loads and stores apart.

use gisel_mir::Opcode::{self, *};
use gisel_mir::Ty;
use gisel_subtarget::Feature;

use super::Legalizer;
use crate::CodeModel;
use crate::types::*;

impl Legalizer<'_> {
    /// Whether it does so with an instruction of the types `a`, `b` and `c` that is not legal.
    pub(super) fn is_custom(self, opcode: Opcode, [a, b, c]: [Ty; 3]) -> bool {
        match opcode {
            Abs => a.is_scalar() && a.bits() < 128,
            Shl | Lshr | Ashr => a == S32 && b.bits() == 32,
            Fshl | Fshr => matches!((a, b), (S32, S32 | S64) | (S64, S64)),
            Rotr => a.is_scalar() && b.scalar_bits() < 64,
            Sbfx | Ubfx => is_word(a) && b == a,
            Cttz => is_word(a) && b.scalar_bits() == a.bits(),
            Ctpop => b == a && (is_word(a) || is_neon(a) || a == S128),
            Icmp => a.is_vector() && a.scalar_bits() >= b.scalar_bits() && is_comparable(b),

            Bitcast => a.is_scalar() && b.is_vector() && b.element() == Ty::S1,
            Fptrunc => {
                let has_lanes = |ty: Ty, bits| ty.is_fixed_vector() && ty.scalar_bits() == bits;
                has_lanes(a, 16) && has_lanes(b, 64) && b.lanes().is_power_of_two()
            }
            ExtractVectorElt => {
                let has_short_index = c.is_scalar() && c.bits() < 64;
                (is_neon(b) || matches!(b, V2S16 | V2P0)) && a == b.element() && !has_short_index
            }

            GlobalValue => self.code_model == CodeModel::Small,
            AtomicCmpxchg => (a, b) == (S128, P0) && !self.outlines_atomics(),
            Memset => self.has(Feature::MOPS) && [a, b, c] == [P0, S8, S64],
            Vaarg => matches!((a, b), (S8 | S16 | S32 | S64 | P0, P0)),
            Prefetch | DynStackalloc => true,
            _ => false,
        }
    }
}

/// Whether the legalizer has no way left to resize the inputs of a compare.
fn is_comparable(ty: Ty) -> bool {
    let is_pointers = ty.element().is_pointer() && ty.lanes() <= 2;
    let has_tiny_lanes = ty.is_vector() && ty.scalar_bits() < 8 && ty.bits().is_power_of_two();
    is_word(ty) || is_neon(ty) || ty.is_scalable() || is_pointers || has_tiny_lanes
}
