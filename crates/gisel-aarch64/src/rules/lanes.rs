//! Idioms that one NEON instruction does.

use gisel_combiner::prelude::*;

const PAIRWISE_ADD: Fix = Fix::new("fix-pairwise-add");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(extractvecelt_pairwise_add:
            cpp ExtractVectorElt(Fadd{other, shuffle @ ShuffleVector}, index @ Zero)
                => fn(root, other, shuffle, index))
        .fix(PAIRWISE_ADD),
        rule!(or_to_bsp:
            Or(def And(x, mask @ BuildVector), def And(y, other_mask @ BuildVector))
                if vector(root) => fn(root, x, mask, y, other_mask)),
    ]
}

/// `(v + shuffle(v, <1, ..>))[0]` → `v[0] + v[1]`, in floating point
fn extractvecelt_pairwise_add(
    view: &View,
    dst: Reg,
    other: Reg,
    shuffle: Inst,
    index: Reg,
) -> Option<Rewrite> {
    let ty = view.ty(dst);
    require(view.int_through(index)?.is_zero() && matches!(ty.bits(), 16 | 32 | 64))?;
    // LLVM compares definitions and takes the first result, which is wrong for an unmerge's others.
    let def = view.def(other)?;
    require(view.mask(shuffle)[0] == Some(1) && view.def(view.src(shuffle, 0)) == Some(def))?;
    let vector = view.dst(def);
    PAIRWISE_ADD.requires(view, || [other, view.src(shuffle, 0)] == [vector; 2])?;
    replace_root(move |r| {
        let lanes = [0, 1].map(|lane| {
            let index = r.build_int(Ty::S64, lane);
            r.build(Opcode::ExtractVectorElt, ty, [vector, index])
        });
        r.build(Opcode::Fadd, dst, lanes)
    })
}

/// `(x & C) | (y & ~C)` → `bsp(C, x, y)`
fn or_to_bsp(view: &View, dst: Reg, x: Reg, mask: Reg, y: Reg, other_mask: Reg) -> Option<Rewrite> {
    let lanes = |vector| view.lane_regs(vector).map(|lane| view.int_through(lane));
    let are_opposite = |pair| matches!(pair, (Some::<ApInt>(a), Some::<ApInt>(b)) if a == !&b);
    require(lanes(mask).zip(lanes(other_mask)).all(are_opposite))?;
    replace_root(move |r| r.build(Opcode::Bsp, dst, [mask, x, y]))
}
