//! Extracting one lane from a vector whose origin is known.
//!
//! Some of these ask a target whether it prefers a built vector's sources to its lanes. AArch64
//! always does.

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(match_extract_of_element_undef_vector:
            ExtractVectorElt(ImplicitDef, _) => ImplicitDef),
        rule!(match_extract_of_element_undef_index: ExtractVectorElt(_, ImplicitDef) => ImplicitDef),
        rule!(match_extract_of_element:
            cpp ExtractVectorElt(v, i @ Int) if may_build(ImplicitDef, root)
                => fn undef_past_end(root, v, i)),
        rule!(insert_extract_vec_elt_out_of_bounds:
            cpp ExtractVectorElt(v, i @ def Constant) | InsertVectorElt(v, _, i @ def Constant)
                => fn undef_past_end(root, v, i)),
        rule!(extract_vector_element_not_const: ExtractVectorElt(InsertVectorElt(_, x, i), i) => x),
        rule!(extract_vector_element_different_indices:
            ExtractVectorElt(InsertVectorElt(v, _, written), i @ Int) => fn(root, v, written, i)),
        rule!(extract_vector_element_build_vector:
            ExtractVectorElt(v @ one_use BuildVector, i @ Constant) => fn(root, v, i)),
        rule!(extract_vector_element_build_vector_trunc2:
            ExtractVectorElt(v @ one_use BuildVectorTrunc(_, _), i @ Int)
                => fn extract_truncated(root, v, i)),
        rule!(extract_vector_element_build_vector_trunc3:
            ExtractVectorElt(v @ one_use BuildVectorTrunc(_, _, _), i @ Int)
                => fn extract_truncated(root, v, i)),
        rule!(extract_vector_element_build_vector_trunc4:
            ExtractVectorElt(v @ one_use BuildVectorTrunc(_, _, _, _), i @ Int)
                => fn extract_truncated(root, v, i)),
        rule!(extract_vector_element_build_vector_trunc5:
            ExtractVectorElt(v @ one_use BuildVectorTrunc(_, _, _, _, _), i @ Int)
                => fn extract_truncated(root, v, i)),
        rule!(extract_vector_element_build_vector_trunc6:
            ExtractVectorElt(v @ one_use BuildVectorTrunc(_, _, _, _, _, _), i @ Int)
                => fn extract_truncated(root, v, i)),
        rule!(extract_vector_element_build_vector_trunc7:
            ExtractVectorElt(v @ one_use BuildVectorTrunc(_, _, _, _, _, _, _), i @ Int)
                => fn extract_truncated(root, v, i)),
        rule!(extract_vector_element_build_vector_trunc8:
            ExtractVectorElt(v @ one_use BuildVectorTrunc(_, _, _, _, _, _, _, _), i @ Int)
                => fn extract_truncated(root, v, i)),
        rule!(extract_vector_element_shuffle_vector:
            ExtractVectorElt(shuffle @ ShuffleVector, i @ Constant) => fn(root, shuffle, i)),
        rule!(extract_vec_elt_build_vec:
            cpp ExtractVectorElt(def Trunc(v @ def (BuildVector | BuildVectorTrunc)), i @ Int)
                | ExtractVectorElt(v @ def (BuildVector | BuildVectorTrunc), i @ Int)
                => fn(root, v, i)),
        rule!(extract_all_elts_from_build_vector: cpp BuildVector if used_by(ExtractVectorElt) => fn),
    ]
}

/// `v[C]` or `insert(v, x, C)` → `undef`, if `C` is past the end
pub(crate) fn undef_past_end(view: &View, dst: Reg, v: Reg, index: Reg) -> Option<Rewrite> {
    let ty = view.ty(v);
    require(ty.is_fixed_vector() && view.int_through(index)?.at_most(ty.lanes()) == ty.lanes())?;
    replace_root(move |r| r.build_undef(dst))
}

/// `insert(v, x, C1)[C2]` → `v[C2]`
fn extract_vector_element_different_indices(
    view: &View,
    dst: Reg,
    v: Reg,
    written: Reg,
    index: Reg,
) -> Option<Rewrite> {
    require(view.int_through(index)? != view.int_through(written)?)?;
    replace_root(move |r| r.build(Opcode::ExtractVectorElt, dst, [v, index]))
}

/// `<a, b>[1]` → `b`, if nothing else reads the vector
fn extract_vector_element_build_vector(
    view: &View,
    dst: Reg,
    built: Inst,
    index: &ApInt,
) -> Option<Rewrite> {
    let lane = input_at(view, built, index)?;
    replace_root(move |r| r.build_copy(dst, lane))
}

/// `build_vector_trunc(a, b)[1]` → `trunc(b)`, if nothing else reads the vector
fn extract_truncated(view: &View, dst: Reg, built: Inst, index: Reg) -> Option<Rewrite> {
    let lane = input_at(view, built, &view.int_through(index)?)?;
    require(view.may_build(Opcode::Trunc, &[view.ty(dst), view.ty(lane)]))?;
    replace_root(move |r| r.build(Opcode::Trunc, dst, [lane]))
}

/// `shuffle(v, w, mask)[C]` → `v[mask[C]]`, a lane of `w`, or `undef`
fn extract_vector_element_shuffle_vector(
    view: &View,
    dst: Reg,
    shuffle: Inst,
    index: Reg,
) -> Option<Rewrite> {
    let place = view.int(view.source_reg(index))?.at_most(u32::MAX);
    let Some(lane) = *view.mask(shuffle).get(place as usize)? else {
        require(view.may_build(Opcode::ImplicitDef, &[view.ty(dst)]))?;
        return replace_root(move |r| r.build_undef(dst));
    };
    let width = view.ty(view.src(shuffle, 0)).lanes();
    let (source, index_ty) = (view.src(shuffle, (lane / width) as usize), view.ty(index));
    require(view.may_build(Opcode::ExtractVectorElt, &[view.ty(dst), view.ty(source), index_ty]))?;
    require(view.may_build_constant(index_ty))?;
    replace_root(move |r| {
        let index = r.build_int(index_ty, (lane % width).into());
        r.build(Opcode::ExtractVectorElt, dst, [source, index])
    })
}

/// `<a, b>[1]` → `b`, and `trunc(<a, b>)[1]` → `trunc(b)`
fn extract_vec_elt_build_vec(view: &View, dst: Reg, built: Inst, index: Reg) -> Option<Rewrite> {
    let lane = input_at(view, built, &view.int_through(index)?)?;
    if view.ty(lane) == view.ty(dst) {
        return replace_with(lane);
    }
    replace_root(move |r| r.build(Opcode::Trunc, dst, [lane]))
}

/// `v = <a, b>; v[0]; v[1]` → `a; b`, if each lane is extracted and `v` has no other use
fn extract_all_elts_from_build_vector(view: &View, built: Inst) -> Option<Rewrite> {
    let lanes = view.input_count(built);
    let read = |user: Inst| {
        require(view.opcode(user) == Opcode::ExtractVectorElt)?;
        // LLVM keeps only 32 bits of the index.
        let lane = view.int(view.src(user, 1))?.low_word() as u32 as usize;
        (lane < lanes).then_some((user, lane))
    };
    let reads: Vec<_> = view.users(view.dst(built)).map(read).collect::<Option<_>>()?;
    let mut is_read = vec![false; lanes];
    reads.iter().for_each(|(_, lane)| is_read[*lane] = true);
    require(!is_read.contains(&false))?;
    replace_root(move |r| {
        for (extract, lane) in reads {
            r.replace_reg(r.dst(extract), r.src(built, lane));
            r.erase(extract);
        }
    })
}

/// What lane `index` was built from. Past the end, LLVM would read stray memory, were it not for
/// the rules that come first.
fn input_at(view: &View, built: Inst, index: &ApInt) -> Option<Reg> {
    let lane = index.at_most(u32::MAX) as usize;
    (lane < view.input_count(built)).then(|| view.src(built, lane))
}
