//! Inserting one lane into a vector.

use gisel_combiner::prelude::*;

use crate::lane_reads::is_past_end;
use crate::poison;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(insert_vector_element_idx_undef: InsertVectorElt),
        rule!(insert_vector_element_elt_undef: InsertVectorElt),
        rule!(insert_vector_elt_oob: InsertVectorElt),
        rule!(insert_vector_element_extract_vector_element: InsertVectorElt),
        rule!(combine_insert_vec_elts_build_vector: InsertVectorElt),
    ]
}

/// `insert(v, x, undef)` → `undef`
fn insert_vector_element_idx_undef(view: &View, insert: Inst) -> Option<Rewrite> {
    let [dst, _, _, index] = view.regs(insert);
    require(view.is_undef(index))?;
    replace_root(move |r| r.declare(Opcode::ImplicitDef, dst, &[]))
}

/// `insert(v, undef, i)` → `v`, if `v` is not poison
fn insert_vector_element_elt_undef(view: &View, insert: Inst) -> Option<Rewrite> {
    let [dst, v, x] = view.regs(insert);
    require(view.is_undef(x) && poison::is_never_poison(view, v) && view.can_replace(dst, v))?;
    replace_root(move |r| r.rename_reg(dst, v))
}

/// `insert(v, x, C)` → `undef`, if `C` is past the end
fn insert_vector_elt_oob(view: &View, insert: Inst) -> Option<Rewrite> {
    let [dst, _, _, index] = view.regs(insert);
    require(is_past_end(&view.int_through(index)?, view.ty(dst)))?;
    require(view.may_build(Opcode::ImplicitDef, &[view.ty(dst)]))?;
    replace_root(move |r| r.build_undef(dst))
}

/// `insert(v, v[i], i)` → `v`
fn insert_vector_element_extract_vector_element(view: &View, insert: Inst) -> Option<Rewrite> {
    let [dst, v, x, index] = view.regs(insert);
    let [read_vector, read_index] = view.source_srcs(x, Opcode::ExtractVectorElt)?;
    let is_same = |a, b| view.source_reg(a) == view.source_reg(b);
    require(is_same(v, read_vector) && is_same(index, read_index) && view.can_replace(dst, v))?;
    replace_root(move |r| r.rename_reg(dst, v))
}

/// `insert(insert(v, a, 0), b, 1)` → `<a, b, ...>`, if the lanes that remain of `v` are known
fn combine_insert_vec_elts_build_vector(view: &View, insert: Inst) -> Option<Rewrite> {
    let (dst, ty) = (view.dst(insert), view.dst_ty(insert));
    require(ty.is_fixed_vector() && !is_mid_chain(view, dst))?;
    let mut lanes = vec![None; ty.lanes() as usize];
    let mut base = dst;
    while let Some([vector, x, index]) = view.def_srcs(base, Opcode::InsertVectorElt) {
        lanes.get_mut(usize::try_from(view.small_int(index)?).ok()?)?.get_or_insert(x);
        base = vector;
    }
    if let Some(built) = view.def_with(base, Opcode::BuildVector) {
        for (lane, old) in lanes.iter_mut().zip(view.inputs(built)) {
            lane.get_or_insert(old);
        }
    }
    let has_gaps = lanes.contains(&None);
    require(!has_gaps || view.def_opcode(base) == Some(Opcode::ImplicitDef))?;
    replace_root(move |r| {
        let undef = has_gaps.then(|| r.build_undef(ty.element()));
        r.build(Opcode::BuildVector, dst, lanes.into_iter().filter_map(|lane| lane.or(undef)))
    })
}

/// Whether only another insertion reads `vector`. LLVM counts debug uses here, so `-g` matters.
fn is_mid_chain(view: &View, vector: Reg) -> bool {
    let mut readers = view.all_uses(vector).map(|used| view.opcode(used.inst));
    readers.next() == Some(Opcode::InsertVectorElt) && readers.next().is_none()
}
