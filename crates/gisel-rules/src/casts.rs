//! Casts of casts, and of constants.

use std::cmp::Ordering;

use gisel_combiner::prelude::*;

use crate::constant_operands::COPIED_CONSTANT;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(truncate_of_zext: Trunc(ext @ one_use Zext(x)) => fn truncate_of_ext(root, ext, x)),
        rule!(truncate_of_sext: Trunc(ext @ one_use Sext(x)) => fn truncate_of_ext(root, ext, x)),
        rule!(truncate_of_anyext:
            Trunc(ext @ one_use Anyext(x)) => fn truncate_of_ext(root, ext, x)),
        rule!(zext_of_zext: Zext(zext @ one_use Zext(x)) => fn zext_like(root, zext, x)),
        rule!(zext_of_anyext: Zext(one_use Anyext(x)) => fn zext_like(root, root, x)),
        rule!(anyext_of_zext: Anyext(zext @ one_use Zext(x)) => fn zext_like(root, zext, x)),
        rule!(sext_of_sext: Sext(one_use Sext(x)) if may_build(Sext, root, x) => cpp Sext(x)),
        rule!(sext_of_anyext: Sext(one_use Anyext(x)) if may_build(Sext, root, x) => cpp Sext(x)),
        rule!(anyext_of_sext: Anyext(one_use Sext(x)) if may_build(Sext, root, x) => cpp Sext(x)),
        rule!(anyext_of_anyext:
            Anyext(one_use Anyext(x)) if may_build(Anyext, root, x) => cpp Anyext(x)),
        rule!(sext_inreg_of_sext_inreg: SextInreg(inner @ SextInreg, _) => fn(root, inner)),
        rule!(anyext_trunc_fold: cpp Anyext(Trunc(x)) if can_replace(root, x) => cpp x),
        rule!(sext_trunc: Sext(trunc @ Trunc(x)) => fn(root, trunc, x)),
        rule!(zext_trunc: Zext(Trunc.nuw(x)) => fn(root, x)),
        rule!(bitcast_bitcast_fold: Bitcast(Bitcast(x)) if same_type(root, x) => cpp x),
        rule!(integer_of_truncate: Trunc(c @ Constant) => fn(root, c)).fix(COPIED_CONSTANT),
        rule!(constant_fold_cast_op: cpp (Zext | Sext | Anyext)(c @ def Constant) => fn(root, c)),
        rule!(nneg_zext:
            Zext.nneg(x) if target(CheapSext, root) && may_build(Sext, root, x) => cpp Sext(x)),
    ]
}

/// `trunc(ext x)` → `x`, `ext x` or `trunc x`
fn truncate_of_ext(view: &View, dst: Reg, extension: Opcode, x: Reg) -> Option<Rewrite> {
    resize(view, dst, x, (extension, Flags::empty()), Flags::empty())
}

/// `ext(ext x)` → `zext x`, which is `nneg` if the `zext` among the two is
fn zext_like(view: &View, dst: Reg, zext: Inst, x: Reg) -> Option<Rewrite> {
    require(view.may_build(Opcode::Zext, &[view.ty(dst), view.ty(x)]))?;
    let flags = view.flags(zext) & Flags::NNEG;
    replace_root(move |r| r.build_flagged(Opcode::Zext, dst, [x], flags))
}

/// `sext_inreg(sext_inreg(x, a), b)` → `sext_inreg(x, min(a, b))`
fn sext_inreg_of_sext_inreg(view: &View, outer: Inst, inner: Inst) -> Option<Rewrite> {
    let (dst, [middle, x]) = (view.dst(outer), view.regs(inner));
    let bits = view.imm(outer, 2) as u32;
    if bits < view.imm(inner, 2) as u32 {
        return replace_root(move |r| r.build_sext_inreg(dst, x, bits));
    }
    require(view.can_replace(dst, middle))?;
    replace_root(move |r| r.rename_reg(dst, middle))
}

/// `sext(trunc x)` → `sext_inreg x`; or `x`, resized, if the truncation is `nsw`
fn sext_trunc(view: &View, dst: Reg, trunc: Inst, x: Reg) -> Option<Rewrite> {
    if view.flags(trunc).contains(Flags::NSW) {
        return resize(view, dst, x, (Opcode::Sext, Flags::empty()), Flags::NSW);
    }
    let (ty, bits) = (view.ty(dst), view.dst_ty(trunc).scalar_bits());
    require(ty == view.ty(x) && bits >= 8 && view.may_build(Opcode::SextInreg, &[ty]))?;
    replace_root(move |r| r.build_sext_inreg(dst, x, bits))
}

/// `zext(trunc nuw x)` → `x`, resized
fn zext_trunc(view: &View, dst: Reg, x: Reg) -> Option<Rewrite> {
    resize(view, dst, x, (Opcode::Zext, Flags::NNEG), Flags::NUW)
}

/// Replaces the root with the copy, `extension` or truncation that takes `x` to the type of `dst`.
fn resize(
    view: &View,
    dst: Reg,
    x: Reg,
    extension: (Opcode, Flags),
    trunc_flags: Flags,
) -> Option<Rewrite> {
    let types @ [to, from] = [view.ty(dst), view.ty(x)];
    let (opcode, flags) = match to.scalar_bits().cmp(&from.scalar_bits()) {
        Ordering::Equal => return replace_root(move |r| r.build_copy(dst, x)),
        Ordering::Greater => extension,
        Ordering::Less => (Opcode::Trunc, trunc_flags),
    };
    require(view.may_build(opcode, &types))?;
    replace_root(move |r| r.build_flagged(opcode, dst, [x], flags))
}

/// `trunc C` → a constant
fn integer_of_truncate(view: &View, dst: Reg, c: &ApInt) -> Option<Rewrite> {
    let value = c.trunc(view.ty(dst).scalar_bits());
    require(view.may_build_constant(view.ty(dst)))?;
    replace_root(move |r| r.build_constant(dst, value))
}

/// `ext C` → a constant
fn constant_fold_cast_op(view: &View, ext: Inst, c: &ApInt) -> Option<Rewrite> {
    let dst = view.dst(ext);
    let extend = if view.opcode(ext) == Opcode::Sext { ApInt::sext } else { ApInt::zext };
    let value = extend(c, view.ty(dst).scalar_bits());
    replace_root(move |r| r.build_constant(dst, value))
}
