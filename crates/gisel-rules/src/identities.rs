//! Instructions that do nothing.

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    vec![rule!(copy_prop: Copy), rule!(idempotent_prop: Freeze | Fabs | Fcanonicalize)]
}

/// `copy x` → `x`
fn copy_prop(view: &View, copy: Inst) -> Option<Rewrite> {
    let [dst, x] = view.regs(copy);
    require(view.can_replace(dst, x))?;
    replace_with(x)
}

/// `f(f(x))` → `f(x)`
fn idempotent_prop(view: &View, outer: Inst) -> Option<Rewrite> {
    let [dst, inner] = view.regs(outer);
    view.source_with(inner, view.opcode(outer))?;
    require(view.can_replace(dst, inner))?;
    replace_root(move |r| r.rename_reg(dst, inner))
}
