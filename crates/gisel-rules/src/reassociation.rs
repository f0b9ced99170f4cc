//! Constants that are gathered, folded, or moved to the right.

use gisel_combiner::prelude::*;
use gisel_mir::Opcode::{Add, Sub};

use crate::constant_operands::COPIED_CONSTANT;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(APlusC1MinusC2:
            Sub(inner @ Add(a, c1 @ Constant), c2 @ Constant) if one_use(inner)
                => fn a_plus_c1_minus_c2(a, c1, c2))
        .fix(COPIED_CONSTANT),
        rule!(C2MinusAPlusC1:
            Sub(c2 @ Constant, inner @ Add(a, c1 @ Constant)) if one_use(inner)
                => fn c2_minus_a_plus_c1(a, c1, c2))
        .fix(COPIED_CONSTANT),
        rule!(AMinusC1MinusC2:
            Sub(inner @ Sub(a, c1 @ Constant), c2 @ Constant) if one_use(inner)
                => fn a_minus_c1_minus_c2(a, c1, c2))
        .fix(COPIED_CONSTANT),
        rule!(C1Minus2MinusC2:
            Sub(inner @ Sub(c1 @ Constant, a), c2 @ Constant) if one_use(inner)
                => fn c1_minus_a_minus_c2(a, c1, c2))
        .fix(COPIED_CONSTANT),
        rule!(AMinusC1PlusC2:
            Add(inner @ Sub(a, c1 @ Constant), c2 @ Constant) if one_use(inner)
                => fn a_minus_c1_plus_c2(a, c1, c2))
        .fix(COPIED_CONSTANT),
        rule!(reassoc_comm_binops:
            Add(inner @ def Add(x, c @ Int), y) => fn(root, inner, x, c, y);
            Add(y, inner @ def Add(x, c @ Int)) => fn(root, inner, x, c, y)),
        rule!(constant_fold_binop:
            cpp (Add | PtrAdd | Sub | Mul | Udiv | Sdiv | Urem | Srem | And | Or | Xor
                | Shl | Lshr | Ashr | Smin | Smax | Umin | Umax)
                (def (Constant | Fconstant), def (Constant | Fconstant)) => fn),
        rule!(commute_int_constant_to_rhs:
            cpp (Add | Mul | And | Or | Xor | Smin | Smax | Umin | Umax | Uaddo | Saddo
                | Umulo | Smulo | Umulh | Smulh | Uaddsat | Saddsat
                | Smulfix | Umulfix | Smulfixsat | Umulfixsat)
                (c @ def (Constant | ConstantFoldBarrier), x, ..) => fn(root, c, x)),
    ]
}

/// `(a + C1) - C2` → `a + (C1 - C2)`
fn a_plus_c1_minus_c2(_: &View, a: Reg, c1: &ApInt, c2: &ApInt) -> Option<Rewrite> {
    with_constant_right(Add, a, c1 - c2)
}

/// `C2 - (a + C1)` → `(C2 - C1) - a`
fn c2_minus_a_plus_c1(_: &View, a: Reg, c1: &ApInt, c2: &ApInt) -> Option<Rewrite> {
    subtracted_from(c2 - c1, a)
}

/// `(a - C1) - C2` → `a - (C1 + C2)`
fn a_minus_c1_minus_c2(_: &View, a: Reg, c1: &ApInt, c2: &ApInt) -> Option<Rewrite> {
    with_constant_right(Sub, a, c1 + c2)
}

/// `(C1 - a) - C2` → `(C1 - C2) - a`
fn c1_minus_a_minus_c2(_: &View, a: Reg, c1: &ApInt, c2: &ApInt) -> Option<Rewrite> {
    subtracted_from(c1 - c2, a)
}

/// `(a - C1) + C2` → `a + (C2 - C1)`
fn a_minus_c1_plus_c2(_: &View, a: Reg, c1: &ApInt, c2: &ApInt) -> Option<Rewrite> {
    with_constant_right(Add, a, c2 - c1)
}

/// `(x + C1) + C2` → `x + (C1 + C2)`, and `(x + C) + y` → `(x + y) + C`
fn reassoc_comm_binops(
    view: &View,
    dst: Reg,
    inner: Reg,
    x: Reg,
    c: Reg,
    y: Reg,
) -> Option<Rewrite> {
    let is_constant = |reg| view.int_through_or_splat(reg).is_some();
    // Two constants that did not fold would change places for ever.
    require(is_constant(c) && !is_constant(x))?;
    let ty = view.ty(dst);
    if is_constant(y) {
        return replace_root(move |r| {
            let constants = r.build(Add, ty, [c, y]);
            r.build(Add, dst, [x, constants])
        });
    }
    require(view.has_one_use(inner))?;
    replace_root(move |r| {
        let variables = r.build(Add, ty, [x, y]);
        r.build(Add, dst, [variables, c])
    })
}

/// `C1 op C2` → `C`
fn constant_fold_binop(view: &View, binop: Inst) -> Option<Rewrite> {
    let [dst, x, y] = view.regs(binop);
    let value = view.fold_int_binop(view.opcode(binop), x, y)?;
    replace_root(move |r| r.build_constant(dst, value))
}

/// `C op x` → `x op C`
fn commute_int_constant_to_rhs(view: &View, binop: Inst, c: Reg, x: Reg) -> Option<Rewrite> {
    require(!matches!(view.def_opcode(x), Some(Opcode::Constant | Opcode::ConstantFoldBarrier)))?;
    rewrite(move |r| {
        r.edit(binop, |binop| {
            binop.set_src(0, x);
            binop.set_src(1, c);
        });
    })
}

fn with_constant_right(opcode: Opcode, x: Reg, value: ApInt) -> Option<Rewrite> {
    replace_root(move |r| {
        let value = r.build_constant(r.ty(x), value);
        r.build(opcode, r.dst(r.root()), [x, value])
    })
}

fn subtracted_from(value: ApInt, x: Reg) -> Option<Rewrite> {
    replace_root(move |r| {
        let value = r.build_constant(r.ty(x), value);
        r.build(Sub, r.dst(r.root()), [value, x])
    })
}
