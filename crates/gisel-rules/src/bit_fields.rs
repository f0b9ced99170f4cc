//! Shifts and masks that extract a run of bits: `ubfx(x, position, width)` and its signed twin.

use gisel_combiner::prelude::*;
use gisel_combiner::{Action, Query};

use crate::Fix;
use crate::constant_operands::{commuted_with_int, one_use_shift};

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(bitfield_extract_from_sext_inreg: SextInreg),
        rule!(bitfield_extract_from_and: And),
        rule!(bitfield_extract_from_shr: Ashr | Lshr),
        rule!(bitfield_extract_from_shr_and: Ashr | Lshr),
    ]
}

/// `sext_inreg(x >> C, width)` → `sbfx(x, C, width)`
fn bitfield_extract_from_sext_inreg(view: &View, sext: Inst) -> Option<Rewrite> {
    let [dst, shifted] = view.regs(sext);
    let shift = view.def_opcode(shifted).filter(|op| matches!(op, Opcode::Ashr | Opcode::Lshr))?;
    let (x, position) = one_use_shift(view, shifted, shift)?;
    let (ty, width) = (view.ty(dst), view.imm(sext, 2));
    require(position >= 0 && position.wrapping_add(width) <= ty.scalar_bits().into())?;
    require(can_extract(view, Opcode::Sbfx, ty))?;
    // Unlike the other rules, this one builds the position first.
    replace_root(move |r| {
        let [position, width] = [position, width].map(|value| r.build_int(ty, value));
        r.build(Opcode::Sbfx, dst, [x, position, width])
    })
}

/// `(x >> C) & (2^width - 1)` → `ubfx(x, C, width)`
fn bitfield_extract_from_and(view: &View, and: Inst) -> Option<Rewrite> {
    let [dst, shifted, mask] = view.regs(and);
    let (x, position) = one_use_shift(view, shifted, Opcode::Lshr)?;
    let mask = view.int(mask).filter(|mask| mask.is_mask() || mask.is_zero())?;
    let ty = view.ty(dst);
    require((0..ty.scalar_bits().into()).contains(&position))?;
    require(can_extract(view, Opcode::Ubfx, ty))?;
    // LLVM counts the ones of a mask that it has sign-extended to 64 bits.
    let width = i64::from(mask.sext(64).trailing_ones());
    let room = i64::from(ty.scalar_bits()) - position;
    let width = if Fix::LongField.is_on(view) { width.min(room) } else { width };
    extract(Opcode::Ubfx, dst, x, position, width)
}

/// `(x << C1) >> C2` → `ubfx(x, C2 - C1, size - C2)`, or `sbfx` for an arithmetic shift
fn bitfield_extract_from_shr(view: &View, shr: Inst) -> Option<Rewrite> {
    let [dst, shifted, right] = view.regs(shr);
    let (x, left) = one_use_shift(view, shifted, Opcode::Shl)?;
    let (right, ty) = (view.small_int(right)?, view.ty(dst));
    let size = i64::from(ty.scalar_bits());
    let opcode = if view.opcode(shr) == Opcode::Ashr { Opcode::Sbfx } else { Opcode::Ubfx };
    require((0..=right).contains(&left) && right < size)?;
    // That one is left to become a `sext_inreg`.
    require(!(opcode == Opcode::Sbfx && left == right))?;
    require(can_extract(view, opcode, ty))?;
    extract(opcode, dst, x, right - left, size - right)
}

/// `(x & mask) >> C` → `ubfx(x, C, width)` if `mask >> C` is `2^width - 1`, or 0 if it is 0
fn bitfield_extract_from_shr_and(view: &View, shr: Inst) -> Option<Rewrite> {
    let [dst, masked, position] = view.regs(shr);
    let (x, mask) = commuted_with_int(view, masked, Opcode::And)?;
    let ty = view.ty(dst);
    let size = ty.scalar_bits();
    let position = u32::try_from(view.small_int(position)?).ok().filter(|at| *at < size)?;
    require(view.has_one_use(masked) && can_extract(view, Opcode::Ubfx, ty))?;
    let field = ApInt::signed(size, mask).lshr(position);
    if field.is_zero() {
        return replace_root(move |r| r.build_int(dst, 0));
    }
    // An arithmetic shift would spread the sign bit, if the mask kept it.
    require(field.is_mask() && (view.opcode(shr) == Opcode::Lshr || mask >= 0))?;
    extract(Opcode::Ubfx, dst, x, position.into(), field.trailing_ones().into())
}

/// Whether the target has the instruction. This is asked even before the legalizer.
fn can_extract(view: &View, opcode: Opcode, ty: Ty) -> bool {
    matches!(view.legality(&Query::new(opcode, &[ty, ty])), Action::Legal | Action::Custom)
}

fn extract(opcode: Opcode, dst: Reg, x: Reg, position: i64, width: i64) -> Option<Rewrite> {
    replace_root(move |r| {
        let [width, position] = [width, position].map(|value| r.build_int(r.ty(dst), value));
        r.build(opcode, dst, [x, position, width])
    })
}
