//! Shifts and masks that extract a run of bits: `ubfx(x, position, width)` and its signed twin.

use gisel_combiner::prelude::*;
use gisel_combiner::{Action, Query};

const LONG_FIELD: Fix = Fix::new("fix-long-field");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(bitfield_extract_from_sext_inreg:
            cpp SextInreg(def one_use (Ashr | Lshr)(x, position @ def Constant), _)
                => fn(root, x, position)),
        rule!(bitfield_extract_from_and:
            And(shifted @ Lshr(_, Constant), mask @ Constant) if one_use(shifted)
                => fn(root, shifted, mask))
        .fix(LONG_FIELD),
        rule!(bitfield_extract_from_shr:
            cpp (Ashr | Lshr)(def one_use Shl(x, left @ def Constant), right @ def Constant)
                => fn(root, x, left, right)),
        rule!(bitfield_extract_from_shr_and:
            cpp (Ashr | Lshr)(def one_use And{x, mask @ def Constant}, position @ def Constant)
                => fn(root, x, mask, position)),
    ]
}

/// `sext_inreg(x >> C, width)` → `sbfx(x, C, width)`
fn bitfield_extract_from_sext_inreg(
    view: &View,
    sext: Inst,
    x: Reg,
    position: Reg,
) -> Option<Rewrite> {
    let (dst, position) = (view.dst(sext), view.small_int(position)?);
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
fn bitfield_extract_from_and(view: &View, dst: Reg, shifted: Reg, mask: Reg) -> Option<Rewrite> {
    // LLVM's C++ matches all this again, and not through copies.
    let [x, position] = view.def_srcs(shifted, Opcode::Lshr)?;
    let position = view.small_int(position)?;
    let mask = view.int(mask).filter(|mask| mask.is_mask() || mask.is_zero())?;
    let ty = view.ty(dst);
    require((0..ty.scalar_bits().into()).contains(&position))?;
    require(can_extract(view, Opcode::Ubfx, ty))?;
    // LLVM counts the ones of a mask that it has sign-extended to 64 bits.
    let width = i64::from(mask.sext(64).trailing_ones());
    let room = i64::from(ty.scalar_bits()) - position;
    let width = if LONG_FIELD.is_on(view) { width.min(room) } else { width };
    extract(Opcode::Ubfx, dst, x, position, width)
}

/// `(x << C1) >> C2` → `ubfx(x, C2 - C1, size - C2)`, or `sbfx` for an arithmetic shift
fn bitfield_extract_from_shr(
    view: &View,
    shr: Inst,
    x: Reg,
    left: Reg,
    right: Reg,
) -> Option<Rewrite> {
    let (left, right) = (view.small_int(left)?, view.small_int(right)?);
    let (dst, ty) = (view.dst(shr), view.dst_ty(shr));
    let size = i64::from(ty.scalar_bits());
    let opcode = if view.opcode(shr) == Opcode::Ashr { Opcode::Sbfx } else { Opcode::Ubfx };
    require((0..=right).contains(&left) && right < size)?;
    // That one is left to become a `sext_inreg`.
    require(!(opcode == Opcode::Sbfx && left == right))?;
    require(can_extract(view, opcode, ty))?;
    extract(opcode, dst, x, right - left, size - right)
}

/// `(x & mask) >> C` → `ubfx(x, C, width)` if `mask >> C` is `2^width - 1`, or 0 if it is 0
fn bitfield_extract_from_shr_and(
    view: &View,
    shr: Inst,
    x: Reg,
    mask: Reg,
    position: Reg,
) -> Option<Rewrite> {
    let (dst, mask) = (view.dst(shr), view.small_int(mask)?);
    let ty = view.ty(dst);
    let size = ty.scalar_bits();
    let position = u32::try_from(view.small_int(position)?).ok().filter(|at| *at < size)?;
    require(can_extract(view, Opcode::Ubfx, ty))?;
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
