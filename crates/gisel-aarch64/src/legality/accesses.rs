//! Which loads and stores are legal. Alignment never matters, even under `+strict-align`.

use gisel_mir::{AtomicOrdering, MemOperand, Opcode, Ty};

use crate::types::*;

/// Whether an access with these first two types is legal.
pub(super) fn is_legal(opcode: Opcode, types: [Ty; 2], access: &MemOperand) -> bool {
    use AtomicOrdering::{AcqRel, Release, SeqCst};
    use Opcode::*;
    let [value, address] = if opcode == IndexedStore { [types[1], types[0]] } else { types };
    if address != P0 {
        return false;
    }
    let is_plain = !access.is_atomic();
    let is_whole =
        access.ty.bits() == value.bits() && access.ty.is_scalable() == value.is_scalable();
    let sizes = (value, access.ty.bits());
    let fills_register = is_neon(value) || matches!(value, S8 | S16 | S32 | S64 | P0 | S128);
    let moves_whole =
        is_whole && (fills_register || is_packed_scalable(value)) && (is_plain || value != S128);
    let extends = matches!(sizes, (S32 | S64, 8 | 16 | 32) | (S64 | P0 | V2S32, 64));
    let releases = matches!(access.ordering, Some(Release | AcqRel | SeqCst));
    match opcode {
        Load => moves_whole || matches!(sizes, (S32, 8 | 16) | (S64, 32)),
        Store if releases && matches!(value, S8 | S16) => false,
        Store => moves_whole || matches!(sizes, (S16, 8) | (S32, 8 | 16) | (S64, 8 | 16 | 32)),
        Zextload => extends,
        Sextload => extends && is_plain,
        IndexedLoad => is_plain && (fills_register || value == V2P0),
        IndexedSextload | IndexedZextload => {
            is_plain
                && matches!((value, access.ty), (S16, S8) | (S32, S8 | S16) | (S64, S8 | S16 | S32))
        }
        IndexedStore => {
            (is_whole && (fills_register || value == V2P0)) || matches!(sizes, (S32, 8 | 16))
        }
        _ => false,
    }
}

/// Whether AArch64's own code takes an access of `value` that is not legal.
pub(super) fn is_custom(opcode: Opcode, value: Ty, access: &MemOperand) -> bool {
    match (opcode, value) {
        (Opcode::Load | Opcode::Store, S128) => access.is_atomic(),
        (Opcode::Load, V2P0) => access.ty.bits() >= 8 && access.ty.bits().is_power_of_two(),
        (Opcode::Store, V2P0) => !access.ty.is_scalable() && access.ty.bytes().is_power_of_two(),
        _ => false,
    }
}
