//! Inserting one lane into a vector.

use gisel_combiner::prelude::*;

use crate::lane_reads::undef_past_end;
use crate::poison;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(insert_vector_element_idx_undef: InsertVectorElt(_, _, ImplicitDef) => ImplicitDef),
        rule!(insert_vector_element_elt_undef:
            InsertVectorElt(v, ImplicitDef, _) if can_replace(root, v) => fn(root, v)),
        rule!(insert_vector_elt_oob:
            cpp InsertVectorElt(v, _, i @ Int) if may_build(ImplicitDef, root)
                => fn undef_past_end(root, v, i)),
        rule!(insert_vector_element_extract_vector_element:
            InsertVectorElt(v, ExtractVectorElt(v, i), i) => v),
        rule!(combine_insert_vec_elts_build_vector: cpp InsertVectorElt(_, _, def Constant) => fn),
    ]
}

/// `insert(v, undef, i)` → `v`, if `v` is not poison
fn insert_vector_element_elt_undef(view: &View, dst: Reg, v: Reg) -> Option<Rewrite> {
    require(poison::is_never_poison(view, v))?;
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
