//! Instructions whose result is one of their inputs.

use gisel_combiner::prelude::*;

const TWIN_FLAGS: Fix = Fix::new("fix-twin-flags");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(copy_prop: Copy(x) if can_replace(root, x) => cpp x),
        rule!(idempotent_prop:
            Freeze(x @ Freeze) | Fabs(x @ Fabs) | Fcanonicalize(x @ Fcanonicalize) => x),
        rule!(select_same_val: cpp Select(_, x, y) if can_replace(root, x) => fn(x, y))
            .fix(TWIN_FLAGS),
        rule!(right_identity_zero:
            (Add | Sub | Or | Xor | Shl | Ashr | Lshr | PtrAdd | Rotl | Rotr)(x, 0) => x),
        rule!(right_identity_one_int: Mul(x, 1) => x),
        rule!(binop_same_val: (And | Or)(x, x) => x),
        rule!(binop_left_to_zero:
            cpp (Shl | Lshr | Ashr | Sdiv | Udiv | Srem | Urem)(zero @ Zero, _)
                if can_replace(root, zero) => fn(zero)),
        rule!(binop_right_to_zero: Mul(_, zero @ 0) => zero),
    ]
}

/// `c ? x : x` → `x`
fn select_same_val(view: &View, x: Reg, y: Reg) -> Option<Rewrite> {
    require(view.is_same_value(x, y))?;
    let flags = |arm| view.def(view.source_reg(arm)).map_or(Flags::empty(), |def| view.flags(def));
    TWIN_FLAGS.requires(view, || flags(y).contains(flags(x)))?;
    replace_with(x)
}

/// `0 op x` → `0`
fn binop_left_to_zero(view: &View, zero: Reg) -> Option<Rewrite> {
    let value = view.int_through_or_splat(zero)?;
    require(value.is_zero() && value.bits() <= 64)?;
    replace_with(zero)
}
