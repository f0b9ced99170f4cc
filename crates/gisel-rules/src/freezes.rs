//! Freezes that are not needed, or that can move up to where poison comes from.

use gisel_combiner::prelude::*;

use crate::poison::{self, POISON_FLAGS, SHIFT_POISON};

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(freeze_of_non_undef_non_poison: Freeze(x) if can_replace(root, x) => fn(root, x))
            .fix(SHIFT_POISON),
        rule!(push_freeze_to_prevent_poison_from_propagating:
            Freeze(value) if one_use(value) => fn(root, value))
        .fix(SHIFT_POISON),
    ]
}

/// `freeze(x)` → `x`, if `x` is neither undefined nor poison
fn freeze_of_non_undef_non_poison(view: &View, dst: Reg, x: Reg) -> Option<Rewrite> {
    require(poison::is_well_defined(view, x))?;
    replace_root(move |r| r.rename_reg(dst, x))
}

/// `freeze(op(x, y))` → `op(freeze(x), y)`, if only `x` or the flags of `op` can make it poison
fn push_freeze_to_prevent_poison_from_propagating(
    view: &View,
    dst: Reg,
    value: Reg,
) -> Option<Rewrite> {
    let op = view.def(value)?;
    require(!view.opcode(op).is_phi())?;
    require(poison::only_propagates(view, op) && !poison::is_never_poison(view, value))?;
    // A predicate or a mask among the operands stops LLVM.
    require(view.inputs(op).count() == view.input_count(op))?;
    let mut suspects =
        view.inputs(op).enumerate().filter(|(_, input)| !poison::is_well_defined(view, *input));
    let suspect = suspects.next();
    require(suspects.next().is_none())?;
    replace_root(move |r| {
        r.edit(op, |op| op.clear_flags(POISON_FLAGS));
        let Some((index, x)) = suspect else {
            r.build_copy(dst, value);
            return;
        };
        r.set_point(r.point_before(op));
        let frozen = r.build(Opcode::Freeze, r.ty(x), [x]);
        r.edit(op, |op| op.set_src(index, frozen));
        r.replace_reg(dst, value);
    })
}
