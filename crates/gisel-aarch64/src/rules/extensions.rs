//! Extensions that AArch64 gets for free.

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    use Opcode::{Add, Mul, Sext, Sub, Zext};
    let push = |name, root, extension| {
        Rule::new(name, root, move |view, root| push_through_extension(view, root, extension))
    };
    vec![
        rule!(mutate_anyext_to_zext: Anyext),
        rule!(fold_merge_to_zext: MergeValues),
        push("push_sub_through_zext", &[Sub], Zext),
        push("push_add_through_zext", &[Add], Zext),
        push("push_mul_through_zext", &[Mul], Zext),
        push("push_sub_through_sext", &[Sub], Sext),
        push("push_add_through_sext", &[Add], Sext),
        push("push_mul_through_sext", &[Mul], Sext),
    ]
}

/// `anyext(x < y)` → `zext(x < y)`
fn mutate_anyext_to_zext(view: &View, anyext: Inst) -> Option<Rewrite> {
    let [dst, condition] = view.regs(anyext);
    require(matches!(view.def_opcode(condition)?, Opcode::Icmp | Opcode::Fcmp))?;
    require(view.ty(dst).is_scalar())?;
    rewrite(move |r| r.edit(anyext, |inst| inst.set_opcode(Opcode::Zext)))
}

/// `merge(x, 0)` → `zext x`, for 32-bit halves
fn fold_merge_to_zext(view: &View, merge: Inst) -> Option<Rewrite> {
    let [low, high] = view.srcs(merge);
    require(view.input_count(merge) == 2 && view.ty(low) == Ty::S32 && view.int(high)?.is_zero())?;
    rewrite(move |r| {
        r.edit(merge, |inst| {
            inst.set_opcode(Opcode::Zext);
            inst.remove_operand(2);
        })
    })
}

/// `ext x + ext y` → `ext(ext x + ext y)`, adding in lanes of just twice the width, as `uaddl` does
fn push_through_extension(view: &View, root: Inst, extension: Opcode) -> Option<Rewrite> {
    let [dst, x, y] = view.regs(root);
    require(view.ty(dst).is_vector())?;
    let ([x], [y]) = (view.source_srcs(x, extension)?, view.source_srcs(y, extension)?);
    let narrow = view.ty(x);
    let widths = (narrow.scalar_bits(), view.ty(dst).scalar_bits());
    require(view.ty(y) == narrow && matches!(widths, (8, 32) | (8 | 16, 64)))?;
    let (opcode, doubled) = (view.opcode(root), narrow.with_scalar_bits(2 * narrow.scalar_bits()));
    replace_root(move |r| {
        let inputs = [x, y].map(|input| r.build(extension, doubled, [input]));
        let result = r.build(opcode, doubled, inputs);
        // Even a difference of unsigned numbers can be negative.
        r.build(if opcode == Opcode::Sub { Opcode::Sext } else { extension }, dst, [result])
    })
}
