//! Casts of casts, and of constants.

use std::cmp::Ordering;

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    use Opcode::{Anyext, Sext, Trunc, Zext};
    let truncate_of =
        |name, inner| Rule::new(name, &[Trunc], move |v, root| truncate_of_ext(v, root, inner));
    let ext_of =
        |name, outer, inner| Rule::new(name, outer, move |v, root| ext_of_ext(v, root, inner));
    vec![
        truncate_of("truncate_of_zext", Zext),
        truncate_of("truncate_of_sext", Sext),
        truncate_of("truncate_of_anyext", Anyext),
        ext_of("zext_of_zext", &[Zext], Zext),
        ext_of("zext_of_anyext", &[Zext], Anyext),
        ext_of("sext_of_sext", &[Sext], Sext),
        ext_of("sext_of_anyext", &[Sext], Anyext),
        ext_of("anyext_of_anyext", &[Anyext], Anyext),
        ext_of("anyext_of_zext", &[Anyext], Zext),
        ext_of("anyext_of_sext", &[Anyext], Sext),
        rule!(sext_inreg_of_sext_inreg: SextInreg),
        rule!(anyext_trunc_fold: Anyext),
        rule!(sext_trunc: Sext),
        rule!(zext_trunc: Zext),
        rule!(bitcast_bitcast_fold: Bitcast),
        rule!(integer_of_truncate: Trunc),
        rule!(constant_fold_cast_op: Zext | Sext | Anyext),
        // It needs `isSExtCheaperThanZExt`, which AArch64 leaves at "no" for all types.
        Rule::inert("nneg_zext", &[Zext]),
    ]
}

/// `trunc(ext x)` → `x`, `ext x` or `trunc x`
fn truncate_of_ext(view: &View, trunc: Inst, extension: Opcode) -> Option<Rewrite> {
    let [dst, wide] = view.regs(trunc);
    let [wide, x] = view.regs(view.source_with(wide, extension)?);
    require(view.has_one_use(wide))?;
    resize(view, dst, x, (extension, Flags::empty()), Flags::empty())
}

/// `ext(ext x)` → `ext x`, of whichever kind defines the upper bits
fn ext_of_ext(view: &View, outer: Inst, inner_opcode: Opcode) -> Option<Rewrite> {
    let [dst, middle] = view.regs(outer);
    let inner = view.source_with(middle, inner_opcode)?;
    let [middle, x] = view.regs(inner);
    let kept = if inner_opcode == Opcode::Anyext { outer } else { inner };
    let opcode = view.opcode(kept);
    require(view.has_one_use(middle) && view.may_build(opcode, &[view.ty(dst), view.ty(x)]))?;
    let flags =
        if opcode == Opcode::Zext { view.flags(kept) & Flags::NNEG } else { Flags::empty() };
    replace_root(move |r| r.build_flagged(opcode, dst, [x], flags))
}

/// `sext_inreg(sext_inreg(x, a), b)` → `sext_inreg(x, min(a, b))`
fn sext_inreg_of_sext_inreg(view: &View, outer: Inst) -> Option<Rewrite> {
    let [dst, middle] = view.regs(outer);
    let inner = view.source_with(middle, Opcode::SextInreg)?;
    let [middle, x] = view.regs(inner);
    let bits = view.imm(outer, 2) as u32;
    if bits < view.imm(inner, 2) as u32 {
        return replace_root(move |r| r.build_sext_inreg(dst, x, bits));
    }
    require(view.can_replace(dst, middle))?;
    replace_root(move |r| r.rename_reg(dst, middle))
}

/// `anyext(trunc x)` → `x`
fn anyext_trunc_fold(view: &View, anyext: Inst) -> Option<Rewrite> {
    let [dst, narrow] = view.regs(anyext);
    let [x] = view.source_srcs(narrow, Opcode::Trunc)?;
    require(view.can_replace(dst, x))?;
    replace_with(x)
}

/// `sext(trunc x)` → `sext_inreg x`; or `x`, resized, if the truncation is `nsw`
fn sext_trunc(view: &View, sext: Inst) -> Option<Rewrite> {
    let [dst, narrow] = view.regs(sext);
    let trunc = view.source_with(narrow, Opcode::Trunc)?;
    let x = view.src(trunc, 0);
    if view.flags(trunc).contains(Flags::NSW) {
        return resize(view, dst, x, (Opcode::Sext, Flags::empty()), Flags::NSW);
    }
    let (ty, bits) = (view.ty(dst), view.dst_ty(trunc).scalar_bits());
    require(ty == view.ty(x) && bits >= 8 && view.may_build(Opcode::SextInreg, &[ty]))?;
    replace_root(move |r| r.build_sext_inreg(dst, x, bits))
}

/// `zext(trunc nuw x)` → `x`, resized
fn zext_trunc(view: &View, zext: Inst) -> Option<Rewrite> {
    let [dst, narrow] = view.regs(zext);
    let trunc = view.source_with(narrow, Opcode::Trunc)?;
    require(view.flags(trunc).contains(Flags::NUW))?;
    resize(view, dst, view.src(trunc, 0), (Opcode::Zext, Flags::NNEG), Flags::NUW)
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

/// `bitcast(bitcast x)` → `x`
fn bitcast_bitcast_fold(view: &View, outer: Inst) -> Option<Rewrite> {
    let [dst, middle] = view.regs(outer);
    let [x] = view.source_srcs(middle, Opcode::Bitcast)?;
    require(view.ty(x) == view.ty(dst))?;
    replace_with(x)
}

/// `trunc C` → a constant
fn integer_of_truncate(view: &View, trunc: Inst) -> Option<Rewrite> {
    let [dst, wide] = view.regs(trunc);
    let value = view.int(view.source_reg(wide))?.trunc(view.ty(dst).scalar_bits());
    require(view.may_build_constant(view.ty(dst)))?;
    replace_root(move |r| r.build_constant(dst, value))
}

/// `ext C` → a constant
fn constant_fold_cast_op(view: &View, ext: Inst) -> Option<Rewrite> {
    let [dst, narrow] = view.regs(ext);
    let extend = if view.opcode(ext) == Opcode::Sext { ApInt::sext } else { ApInt::zext };
    let value = extend(view.int(narrow)?, view.ty(dst).scalar_bits());
    replace_root(move |r| r.build_constant(dst, value))
}
