//! Vectors that are built from the pieces of another value, or only to be taken apart.

use gisel_combiner::prelude::*;

use crate::{Fix, poison};

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(buildvector_identity_fold: BuildVector | BuildVectorTrunc),
        rule!(trunc_buildvector_fold: Trunc),
        rule!(trunc_lshr_buildvector_fold: Trunc),
        rule!(combine_use_vector_truncate: BuildVector),
        rule!(combine_build_unmerge: BuildVector),
    ]
}

/// `<trunc(bits(v)), trunc(bits(v) >> lane width)>` → `v`; the second lane may also be `undef`
fn buildvector_identity_fold(view: &View, built: Inst) -> Option<Rewrite> {
    require(view.input_count(built) == 2)?;
    let [dst, low, high] = view.regs(built);
    let truncates = view.opcode(built) == Opcode::BuildVectorTrunc;
    let widened = |lane| if truncates { Some([lane]) } else { view.def_srcs(lane, Opcode::Trunc) };
    let [v] = view.def_srcs(widened(low)?[0], Opcode::Bitcast)?;
    require(view.ty(v) == view.ty(dst))?;
    if truncates || view.def_opcode(high) != Some(Opcode::ImplicitDef) {
        let bits = shifted_down(view, widened(high)?[0], view.ty(dst).scalar_bits())?;
        require(view.def_srcs(bits, Opcode::Bitcast) == Some([v]))?;
    } else {
        Fix::UndefLane.requires(view, || poison::is_never_poison(view, v))?;
    }
    replace_with(v)
}

/// `trunc(bits(<a, b>))` → `a`
fn trunc_buildvector_fold(view: &View, trunc: Inst) -> Option<Rewrite> {
    let [a, _] = packed_pair(view, view.src(trunc, 0))?;
    require(view.ty(a) == view.dst_ty(trunc))?;
    replace_with(a)
}

/// `trunc(bits(<a, b>) >> lane width)` → `b`
fn trunc_lshr_buildvector_fold(view: &View, trunc: Inst) -> Option<Rewrite> {
    let ty = view.dst_ty(trunc);
    let [_, b] = packed_pair(view, shifted_down(view, view.src(trunc, 0), ty.bits())?)?;
    require(view.ty(b) == ty)?;
    replace_with(b)
}

/// `a, b = unmerge(v); <trunc(a), trunc(b), undef, undef>` → `trunc(concat(v, undef))`
fn combine_use_vector_truncate(view: &View, built: Inst) -> Option<Rewrite> {
    let untruncated = |lane| view.def_srcs(lane, Opcode::Trunc).map(|[wide]| wide);
    let unmerge = view.def_with(untruncated(view.src(built, 0))?, Opcode::UnmergeValues)?;
    let pieces = view.inputs(built).map_while(untruncated);
    let count = pieces.clone().count();
    require(count >= 2 && pieces.clone().all(|piece| view.def(piece) == Some(unmerge)))?;
    // LLVM looks at neither the order of the pieces nor their number.
    Fix::TruncateOrder.requires(view, || pieces.eq(view.results(unmerge)))?;
    let is_undef = |lane| view.def_opcode(lane) == Some(Opcode::ImplicitDef);
    require(view.inputs(built).skip(count).all(is_undef))?;

    let (dst, v) = (view.dst(built), view.src(unmerge, 0));
    let (ty, v_ty) = (view.ty(dst), view.ty(v));
    require(v_ty.element() == view.dst_ty(unmerge) && ty.lanes().is_multiple_of(v_ty.lanes()))?;
    let (wide_ty, parts) = (ty.with_element(v_ty), ty.lanes() / v_ty.lanes());
    require(parts == 1 || view.may_build(Opcode::ConcatVectors, &[wide_ty, v_ty]))?;
    require(view.may_build(Opcode::Trunc, &[ty, wide_ty]))?;
    replace_root(move |r| {
        let wide = if parts == 1 { v } else { build_padded(r, wide_ty, v) };
        r.build(Opcode::Trunc, dst, [wide])
    })
}

/// `a, b = unmerge(v); <a, b, undef, undef>` → `concat(v, undef)`
fn combine_build_unmerge(view: &View, built: Inst) -> Option<Rewrite> {
    let unmerge = view.source_with(view.src(built, 0), Opcode::UnmergeValues)?;
    let (dst, v, half) = (view.dst(built), view.src(unmerge, 0), view.result_count(unmerge));
    require(view.input_count(built) == 2 * half && view.ty(v).is_vector())?;
    require(view.inputs(built).take(half).eq(view.results(unmerge)))?;
    require(view.inputs(built).skip(half).all(|lane| view.is_undef(lane)))?;
    require(view.may_build(Opcode::ConcatVectors, &[view.ty(dst), view.ty(v)]))?;
    replace_root(move |r| {
        let undef = r.build_undef(r.ty(v));
        r.build(Opcode::ConcatVectors, dst, [v, undef])
    })
}

/// Builds `concat(vector, undef, ...)`, as long as `dst`.
fn build_padded(r: &mut Rewriter, dst: Ty, vector: Reg) -> Reg {
    let undef = r.build_undef(r.ty(vector));
    let padding = (1..dst.lanes() / r.ty(vector).lanes()).map(|_| undef);
    r.build(Opcode::ConcatVectors, dst, std::iter::once(vector).chain(padding))
}

/// The `x` of `x >> amount`.
fn shifted_down(view: &View, reg: Reg, amount: u32) -> Option<Reg> {
    let [x, shift] = view.def_srcs(reg, Opcode::Lshr)?;
    (view.int_through(shift)?.to_u64() == Some(amount.into())).then_some(x)
}

/// The lanes of `bitcast(<a, b>)`.
fn packed_pair(view: &View, reg: Reg) -> Option<[Reg; 2]> {
    let [vector] = view.def_srcs(reg, Opcode::Bitcast)?;
    require(view.ty(vector).lanes() == 2)?;
    view.def_srcs(vector, Opcode::BuildVector)
}
