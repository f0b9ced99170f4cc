//! Vectors that are built from the pieces of another value, or only to be taken apart.

use gisel_combiner::prelude::*;

use crate::poison;

const TRUNCATE_ORDER: Fix = Fix::new("fix-truncate-order");
const UNDEF_LANE: Fix = Fix::new("fix-undef-lane");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(buildvector_identity_fold:
            cpp BuildVector(def Trunc(def Bitcast(v)), def ImplicitDef)
                if same_type(root, v) => fn keep_undefined_lane(v);
            BuildVector(def Trunc(def Bitcast(v)), def Trunc(def Lshr(def Bitcast(v), n)))
                | BuildVectorTrunc(def Bitcast(v), def Lshr(def Bitcast(v), n))
                if same_type(root, v) => fn if_shifted_by_a_lane(v, n))
        .fix(UNDEF_LANE),
        rule!(trunc_buildvector_fold:
            cpp Trunc(def Bitcast(def BuildVector(a, _))) if same_type(root, a) => cpp a),
        rule!(trunc_lshr_buildvector_fold:
            cpp Trunc(def Lshr(def Bitcast(def BuildVector(_, b)), n @ Int))
                if same_type(root, b) => fn if_shifted_by_a_lane(b, n)),
        rule!(combine_use_vector_truncate:
            BuildVector(def Trunc(unmerge @ def UnmergeValues), ..) => fn(root, unmerge))
        .fix(TRUNCATE_ORDER),
        rule!(combine_build_unmerge:
            BuildVector(unmerge @ source UnmergeValues(v), ..) => fn(root, unmerge, v)),
    ]
}

/// `<trunc(bits(v)), undef>` → `v`
fn keep_undefined_lane(view: &View, v: Reg) -> Option<Rewrite> {
    UNDEF_LANE.requires(view, || poison::is_never_poison(view, v))?;
    replace_with(v)
}

/// The root → `value`, if the shift by `n` brings down the second lane
fn if_shifted_by_a_lane(view: &View, value: Reg, n: Reg) -> Option<Rewrite> {
    require(view.int_through(n)?.to_u64() == Some(view.ty(value).scalar_bits().into()))?;
    replace_with(value)
}

/// `a, b = unmerge(v); <trunc(a), trunc(b), undef, undef>` → `trunc(concat(v, undef))`
fn combine_use_vector_truncate(view: &View, built: Inst, unmerge: Inst) -> Option<Rewrite> {
    let untruncated = |lane| view.def_srcs(lane, Opcode::Trunc).map(|[wide]| wide);
    let pieces = view.inputs(built).map_while(untruncated);
    let count = pieces.clone().count();
    require(count >= 2 && pieces.clone().all(|piece| view.def(piece) == Some(unmerge)))?;
    // LLVM looks at neither the order of the pieces nor their number.
    TRUNCATE_ORDER.requires(view, || pieces.eq(view.results(unmerge)))?;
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
fn combine_build_unmerge(view: &View, built: Inst, unmerge: Inst, v: Reg) -> Option<Rewrite> {
    let (dst, half) = (view.dst(built), view.result_count(unmerge));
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
