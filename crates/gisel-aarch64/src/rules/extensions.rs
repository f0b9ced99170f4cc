//! Extensions that AArch64 gets for free.

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(mutate_anyext_to_zext: cpp Anyext(def (Icmp | Fcmp)) if scalar(root) => fn),
        rule!(fold_merge_to_zext: cpp MergeValues(low, def Constant(0)) => fn(root, low)),
        rule!(push_sub_through_zext:
            Sub(ext @ Zext(x), Zext(y)) if vector(root) && same_type(x, y)
                => fn push_through_extension(root, ext, x, y)),
        rule!(push_add_through_zext:
            Add(ext @ Zext(x), Zext(y)) if vector(root) && same_type(x, y)
                => fn push_through_extension(root, ext, x, y)),
        rule!(push_mul_through_zext:
            Mul(ext @ Zext(x), Zext(y)) if vector(root) && same_type(x, y)
                => fn push_through_extension(root, ext, x, y)),
        rule!(push_sub_through_sext:
            Sub(ext @ Sext(x), Sext(y)) if vector(root) && same_type(x, y)
                => fn push_through_extension(root, ext, x, y)),
        rule!(push_add_through_sext:
            Add(ext @ Sext(x), Sext(y)) if vector(root) && same_type(x, y)
                => fn push_through_extension(root, ext, x, y)),
        rule!(push_mul_through_sext:
            Mul(ext @ Sext(x), Sext(y)) if vector(root) && same_type(x, y)
                => fn push_through_extension(root, ext, x, y)),
    ]
}

/// `anyext(x < y)` → `zext(x < y)`
fn mutate_anyext_to_zext(_: &View, anyext: Inst) -> Option<Rewrite> {
    rewrite(move |r| r.edit(anyext, |inst| inst.set_opcode(Opcode::Zext)))
}

/// `merge(x, 0)` → `zext x`, for 32-bit halves
fn fold_merge_to_zext(view: &View, merge: Inst, low: Reg) -> Option<Rewrite> {
    require(view.ty(low) == Ty::S32)?;
    rewrite(move |r| {
        r.edit(merge, |inst| {
            inst.set_opcode(Opcode::Zext);
            inst.remove_operand(2);
        })
    })
}

/// `ext x + ext y` → `ext(ext x + ext y)`, adding in lanes of just twice the width, as `uaddl` does
fn push_through_extension(
    view: &View,
    root: Inst,
    extension: Opcode,
    x: Reg,
    y: Reg,
) -> Option<Rewrite> {
    let (dst, narrow) = (view.dst(root), view.ty(x));
    let widths = (narrow.scalar_bits(), view.ty(dst).scalar_bits());
    require(matches!(widths, (8, 32) | (8 | 16, 64)))?;
    let (opcode, doubled) = (view.opcode(root), narrow.with_scalar_bits(2 * narrow.scalar_bits()));
    replace_root(move |r| {
        let inputs = [x, y].map(|input| r.build(extension, doubled, [input]));
        let result = r.build(opcode, doubled, inputs);
        // Even a difference of unsigned numbers can be negative.
        r.build(if opcode == Opcode::Sub { Opcode::Sext } else { extension }, dst, [result])
    })
}
