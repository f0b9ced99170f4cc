//! Instructions whose result is one of their inputs.

use gisel_combiner::prelude::*;

use crate::Fix;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(copy_prop: Copy),
        rule!(idempotent_prop: Freeze | Fabs | Fcanonicalize),
        rule!(select_same_val: Select),
        rule!(right_identity_zero: Add | Sub | Or | Xor | Shl | Ashr | Lshr | PtrAdd | Rotl | Rotr),
        rule!(right_identity_one_int: Mul),
        rule!(binop_same_val: And | Or),
        rule!(binop_left_to_zero: Shl | Lshr | Ashr | Sdiv | Udiv | Srem | Urem),
        rule!(binop_right_to_zero: Mul),
    ]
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
    rename_to(view, dst, inner)
}

/// `c ? x : x` → `x`
fn select_same_val(view: &View, select: Inst) -> Option<Rewrite> {
    let [dst, _, x, y] = view.regs(select);
    require(view.is_same_value(x, y) && view.can_replace(dst, x))?;
    let flags = |arm| view.def(view.source_reg(arm)).map_or(Flags::empty(), |def| view.flags(def));
    Fix::TwinFlags.requires(view, || flags(y).contains(flags(x)))?;
    replace_with(x)
}

/// `x op 0` → `x`
fn right_identity_zero(view: &View, binop: Inst) -> Option<Rewrite> {
    let [dst, x, zero] = view.regs(binop);
    require(view.is_literal(zero, 0))?;
    rename_to(view, dst, x)
}

/// `x * 1` → `x`
fn right_identity_one_int(view: &View, mul: Inst) -> Option<Rewrite> {
    let [dst, x, one] = view.regs(mul);
    require(view.is_literal(one, 1))?;
    rename_to(view, dst, x)
}

/// `x & x`, `x | x` → `x`
fn binop_same_val(view: &View, binop: Inst) -> Option<Rewrite> {
    let [dst, x, y] = view.regs(binop);
    require(view.is_same_source(x, y))?;
    rename_to(view, dst, x)
}

/// `0 op x` → `0`
fn binop_left_to_zero(view: &View, binop: Inst) -> Option<Rewrite> {
    let [dst, zero] = view.regs(binop);
    let value = view.int_through_or_splat(zero)?;
    require(value.is_zero() && value.bits() <= 64 && view.can_replace(dst, zero))?;
    replace_with(zero)
}

/// `x * 0` → `0`
fn binop_right_to_zero(view: &View, mul: Inst) -> Option<Rewrite> {
    let [dst, _, zero] = view.regs(mul);
    require(view.is_literal(zero, 0))?;
    rename_to(view, dst, zero)
}

/// Replaces the root's result `dst` with `reg` as a declarative rule does, if their classes allow.
pub(crate) fn rename_to(view: &View, dst: Reg, reg: Reg) -> Option<Rewrite> {
    require(view.can_replace(dst, reg))?;
    replace_root(move |r| r.rename_reg(dst, reg))
}
