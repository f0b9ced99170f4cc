//! Extracting one lane from a vector whose origin is known.
//!
//! Some of these ask a target whether it prefers a built vector's sources to its lanes. AArch64
//! always does.

use gisel_combiner::prelude::*;

const EXTRACT: &[Opcode] = &[Opcode::ExtractVectorElt];

pub(crate) fn rules() -> Vec<Rule> {
    let from_truncated = |name, lanes| {
        Rule::new(name, EXTRACT, move |view, root| extract_truncated(view, root, lanes))
    };
    vec![
        rule!(match_extract_of_element_undef_vector: ExtractVectorElt),
        rule!(match_extract_of_element_undef_index: ExtractVectorElt),
        rule!(match_extract_of_element: ExtractVectorElt),
        rule!(extract_vector_element_not_const: ExtractVectorElt),
        rule!(extract_vector_element_different_indices: ExtractVectorElt),
        rule!(extract_vector_element_build_vector: ExtractVectorElt),
        from_truncated("extract_vector_element_build_vector_trunc2", 2),
        from_truncated("extract_vector_element_build_vector_trunc3", 3),
        from_truncated("extract_vector_element_build_vector_trunc4", 4),
        from_truncated("extract_vector_element_build_vector_trunc5", 5),
        from_truncated("extract_vector_element_build_vector_trunc6", 6),
        from_truncated("extract_vector_element_build_vector_trunc7", 7),
        from_truncated("extract_vector_element_build_vector_trunc8", 8),
        rule!(extract_vector_element_shuffle_vector: ExtractVectorElt),
        rule!(extract_vec_elt_build_vec: ExtractVectorElt),
        rule!(extract_all_elts_from_build_vector: BuildVector),
        rule!(insert_extract_vec_elt_out_of_bounds: InsertVectorElt | ExtractVectorElt),
    ]
}

/// `undef[i]` → `undef`
fn match_extract_of_element_undef_vector(view: &View, extract: Inst) -> Option<Rewrite> {
    let [dst, vector] = view.regs(extract);
    require(view.is_undef(vector))?;
    replace_root(move |r| r.declare(Opcode::ImplicitDef, dst, &[]))
}

/// `v[undef]` → `undef`
fn match_extract_of_element_undef_index(view: &View, extract: Inst) -> Option<Rewrite> {
    let [dst, _, index] = view.regs(extract);
    require(view.is_undef(index))?;
    replace_root(move |r| r.declare(Opcode::ImplicitDef, dst, &[]))
}

/// `v[C]` → `undef`, if `C` is past the end
fn match_extract_of_element(view: &View, extract: Inst) -> Option<Rewrite> {
    let [dst, vector, index] = view.regs(extract);
    require(is_past_end(&view.int_through(index)?, view.ty(vector)))?;
    require(view.may_build(Opcode::ImplicitDef, &[view.ty(dst)]))?;
    replace_root(move |r| r.build_undef(dst))
}

/// `v[C]` or `insert(v, x, C)` → `undef`, if `C` is past the end
fn insert_extract_vec_elt_out_of_bounds(view: &View, access: Inst) -> Option<Rewrite> {
    let [dst, vector] = view.regs(access);
    require(is_past_end(view.int(view.inputs(access).next_back()?)?, view.ty(vector)))?;
    replace_root(move |r| r.build_undef(dst))
}

/// `insert(v, x, i)[i]` → `x`
fn extract_vector_element_not_const(view: &View, extract: Inst) -> Option<Rewrite> {
    let [dst, vector, index] = view.regs(extract);
    let [_, x, written] = view.source_srcs(vector, Opcode::InsertVectorElt)?;
    require(view.source_reg(index) == view.source_reg(written) && view.can_replace(dst, x))?;
    replace_root(move |r| r.rename_reg(dst, x))
}

/// `insert(v, x, C1)[C2]` → `v[C2]`
fn extract_vector_element_different_indices(view: &View, extract: Inst) -> Option<Rewrite> {
    let [dst, vector, index] = view.regs(extract);
    let [v, _, written] = view.source_srcs(vector, Opcode::InsertVectorElt)?;
    require(view.int_through(index)? != view.int_through(written)?)?;
    replace_root(move |r| r.build(Opcode::ExtractVectorElt, dst, [v, index]))
}

/// `<a, b>[1]` → `b`, if nothing else reads the vector
fn extract_vector_element_build_vector(view: &View, extract: Inst) -> Option<Rewrite> {
    let [dst, vector, index] = view.regs(extract);
    let built = view.source_with(vector, Opcode::BuildVector)?;
    let lane = input_at(view, built, view.int(view.source_reg(index))?)?;
    require(view.has_one_use(view.dst(built)))?;
    replace_root(move |r| r.build_copy(dst, lane))
}

/// `build_vector_trunc(a, b)[1]` → `trunc(b)`, if nothing else reads the vector
fn extract_truncated(view: &View, extract: Inst, lanes: usize) -> Option<Rewrite> {
    let [dst, vector, index] = view.regs(extract);
    let built = view.source_with(vector, Opcode::BuildVectorTrunc)?;
    require(view.input_count(built) == lanes && view.has_one_use(view.dst(built)))?;
    let lane = input_at(view, built, &view.int_through(index)?)?;
    require(view.may_build(Opcode::Trunc, &[view.ty(dst), view.ty(lane)]))?;
    replace_root(move |r| r.build(Opcode::Trunc, dst, [lane]))
}

/// `shuffle(v, w, mask)[C]` → `v[mask[C]]`, a lane of `w`, or `undef`
fn extract_vector_element_shuffle_vector(view: &View, extract: Inst) -> Option<Rewrite> {
    let [dst, vector, index] = view.regs(extract);
    let shuffle = view.source_with(vector, Opcode::ShuffleVector)?;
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
fn extract_vec_elt_build_vec(view: &View, extract: Inst) -> Option<Rewrite> {
    let [dst, vector, index] = view.regs(extract);
    let built = view.def(view.def_srcs(vector, Opcode::Trunc).map_or(vector, |[wide]| wide))?;
    require(matches!(view.opcode(built), Opcode::BuildVector | Opcode::BuildVectorTrunc))?;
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

/// Whether `index` is sure to name no lane of a `vector`.
pub(crate) fn is_past_end(index: &ApInt, vector: Ty) -> bool {
    vector.is_fixed_vector() && index.at_most(vector.lanes()) == vector.lanes()
}

/// What lane `index` was built from. Past the end, LLVM would read stray memory, were it not for
/// the rules that come first.
fn input_at(view: &View, built: Inst, index: &ApInt) -> Option<Reg> {
    let lane = index.at_most(u32::MAX) as usize;
    (lane < view.input_count(built)).then(|| view.src(built, lane))
}
