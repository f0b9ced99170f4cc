//! Freezes that are not needed, or that can move up to where poison comes from.

use gisel_combiner::prelude::*;

use crate::poison::{self, POISON_FLAGS};

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(freeze_of_non_undef_non_poison: Freeze),
        rule!(push_freeze_to_prevent_poison_from_propagating: Freeze),
    ]
}

/// `freeze(x)` → `x`, if `x` is neither undefined nor poison
fn freeze_of_non_undef_non_poison(view: &View, freeze: Inst) -> Option<Rewrite> {
    let [dst, x] = view.regs(freeze);
    require(poison::is_well_defined(view, x) && view.can_replace(dst, x))?;
    replace_root(move |r| r.rename_reg(dst, x))
}

/// `freeze(op(x, y))` → `op(freeze(x), y)`, if only `x` or the flags of `op` can make it poison
fn push_freeze_to_prevent_poison_from_propagating(view: &View, freeze: Inst) -> Option<Rewrite> {
    let [dst, value] = view.regs(freeze);
    let op = view.def(value)?;
    require(view.has_one_use(value) && !view.opcode(op).is_phi())?;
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
