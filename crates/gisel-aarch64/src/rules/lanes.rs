//! Idioms that one NEON instruction does.

use gisel_combiner::prelude::*;
use gisel_rules::Fix;

pub(crate) fn rules() -> Vec<Rule> {
    vec![rule!(extractvecelt_pairwise_add: ExtractVectorElt), rule!(or_to_bsp: Or)]
}

/// `(v + shuffle(v, <1, ..>))[0]` → `v[0] + v[1]`, in floating point
fn extractvecelt_pairwise_add(view: &View, extract: Inst) -> Option<Rewrite> {
    let [dst, sum, index] = view.regs(extract);
    let [x, y] = view.source_srcs(sum, Opcode::Fadd)?;
    let ty = view.ty(dst);
    require(view.int_through(index)?.is_zero() && matches!(ty.bits(), 16 | 32 | 64))?;
    let shuffled = |reg, other| Some((view.source_with(reg, Opcode::ShuffleVector)?, other));
    let (shuffle, other) = shuffled(y, x).or_else(|| shuffled(x, y))?;
    // LLVM compares definitions and takes the first result, which is wrong for an unmerge's others.
    let def = view.def(other)?;
    require(view.mask(shuffle)[0] == Some(1) && view.def(view.src(shuffle, 0)) == Some(def))?;
    let vector = view.dst(def);
    Fix::PairwiseAdd.requires(view, || [other, view.src(shuffle, 0)] == [vector; 2])?;
    replace_root(move |r| {
        let lanes = [0, 1].map(|lane| {
            let index = r.build_int(Ty::S64, lane);
            r.build(Opcode::ExtractVectorElt, ty, [vector, index])
        });
        r.build(Opcode::Fadd, dst, lanes)
    })
}

/// `(x & C) | (y & ~C)` → `bsp(C, x, y)`
fn or_to_bsp(view: &View, or: Inst) -> Option<Rewrite> {
    let [dst, left, right] = view.regs(or);
    require(view.ty(dst).is_vector())?;
    let [x, mask] = view.def_srcs(left, Opcode::And)?;
    let [y, other_mask] = view.def_srcs(right, Opcode::And)?;
    let lanes = |reg| {
        let vector = view.source_with(reg, Opcode::BuildVector)?;
        Some(view.inputs(vector).map(|lane| view.int_through(lane)))
    };
    let are_opposite = |pair| matches!(pair, (Some::<ApInt>(a), Some::<ApInt>(b)) if a == !&b);
    require(lanes(mask)?.zip(lanes(other_mask)?).all(are_opposite))?;
    replace_root(move |r| r.build(Opcode::Bsp, dst, [mask, x, y]))
}
