//! Constants that are gathered, folded, or moved to the right.

use gisel_combiner::prelude::*;
use gisel_mir::Opcode::{Add, Sub};

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        Rule::new("APlusC1MinusC2", &[Sub], a_plus_c1_minus_c2),
        Rule::new("C2MinusAPlusC1", &[Sub], c2_minus_a_plus_c1),
        Rule::new("AMinusC1MinusC2", &[Sub], a_minus_c1_minus_c2),
        Rule::new("C1Minus2MinusC2", &[Sub], c1_minus_a_minus_c2),
        Rule::new("AMinusC1PlusC2", &[Add], a_minus_c1_plus_c2),
        rule!(reassoc_comm_binops: Add),
        rule!(constant_fold_binop:
            Add | PtrAdd | Sub | Mul | Udiv | Sdiv | Urem | Srem | And | Or | Xor | Shl | Lshr | Ashr
                | Smin | Smax | Umin | Umax),
        rule!(commute_int_constant_to_rhs:
            Add | Mul | And | Or | Xor | Smin | Smax | Umin | Umax | Uaddo | Saddo | Umulo | Smulo
                | Umulh | Smulh | Uaddsat | Saddsat | Smulfix | Umulfix | Smulfixsat | Umulfixsat),
    ]
}

/// `(a + C1) - C2` → `a + (C1 - C2)`
fn a_plus_c1_minus_c2(view: &View, sub: Inst) -> Option<Rewrite> {
    let [dst, inner, c2] = view.regs(sub);
    let [a, c1] = sole_use_srcs(view, inner, Add)?;
    with_constant_right(Add, dst, a, constant(view, c1)? - constant(view, c2)?)
}

/// `C2 - (a + C1)` → `(C2 - C1) - a`
fn c2_minus_a_plus_c1(view: &View, sub: Inst) -> Option<Rewrite> {
    let [dst, c2, inner] = view.regs(sub);
    let [a, c1] = sole_use_srcs(view, inner, Add)?;
    subtracted_from(dst, constant(view, c2)? - constant(view, c1)?, a)
}

/// `(a - C1) - C2` → `a - (C1 + C2)`
fn a_minus_c1_minus_c2(view: &View, sub: Inst) -> Option<Rewrite> {
    let [dst, inner, c2] = view.regs(sub);
    let [a, c1] = sole_use_srcs(view, inner, Sub)?;
    with_constant_right(Sub, dst, a, constant(view, c1)? + constant(view, c2)?)
}

/// `(C1 - a) - C2` → `(C1 - C2) - a`
fn c1_minus_a_minus_c2(view: &View, sub: Inst) -> Option<Rewrite> {
    let [dst, inner, c2] = view.regs(sub);
    let [c1, a] = sole_use_srcs(view, inner, Sub)?;
    subtracted_from(dst, constant(view, c1)? - constant(view, c2)?, a)
}

/// `(a - C1) + C2` → `a + (C2 - C1)`
fn a_minus_c1_plus_c2(view: &View, add: Inst) -> Option<Rewrite> {
    let [dst, inner, c2] = view.regs(add);
    let [a, c1] = sole_use_srcs(view, inner, Sub)?;
    with_constant_right(Add, dst, a, constant(view, c2)? - constant(view, c1)?)
}

/// `(x + C1) + C2` → `x + (C1 + C2)`, and `(x + C) + y` → `(x + y) + C`
fn reassoc_comm_binops(view: &View, add: Inst) -> Option<Rewrite> {
    let [dst, left, right] = view.regs(add);
    let is_constant = |reg| view.int_through_or_splat(reg).is_some();
    let pull_out = |inner, y| {
        let [x, c] = view.def_srcs(inner, Add)?;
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
    };
    pull_out(left, right).or_else(|| pull_out(right, left))
}

/// `C1 op C2` → `C`
fn constant_fold_binop(view: &View, binop: Inst) -> Option<Rewrite> {
    let [dst, x, y] = view.regs(binop);
    // A constant on the right is common, and one on the left is rare.
    require(matches!(view.def_opcode(x)?, Opcode::Constant | Opcode::Fconstant))?;
    let value = view.fold_int_binop(view.opcode(binop), x, y)?;
    replace_root(move |r| r.build_constant(dst, value))
}

/// `C op x` → `x op C`
fn commute_int_constant_to_rhs(view: &View, binop: Inst) -> Option<Rewrite> {
    let [c, x] = view.srcs(binop);
    let is_constant =
        |reg| matches!(view.def_opcode(reg), Some(Opcode::Constant | Opcode::ConstantFoldBarrier));
    require(is_constant(c) && !is_constant(x))?;
    rewrite(move |r| {
        r.edit(binop, |binop| {
            binop.set_src(0, x);
            binop.set_src(1, c);
        });
    })
}

/// The inputs of an `opcode` that only the root reads.
///
/// LLVM's patterns match through copies, here and in [`constant`], but its C++ then takes the copy
/// for the instruction behind it, and crashes or builds nonsense. We do what it meant.
fn sole_use_srcs(view: &View, reg: Reg, opcode: Opcode) -> Option<[Reg; 2]> {
    view.source_srcs(reg, opcode).filter(|_| view.has_one_use(reg))
}

fn constant<'v>(view: &'v View, reg: Reg) -> Option<&'v ApInt> {
    view.int(view.source_reg(reg))
}

fn with_constant_right(opcode: Opcode, dst: Reg, x: Reg, value: ApInt) -> Option<Rewrite> {
    replace_root(move |r| {
        let value = r.build_constant(r.ty(dst), value);
        r.build(opcode, dst, [x, value])
    })
}

fn subtracted_from(dst: Reg, value: ApInt, x: Reg) -> Option<Rewrite> {
    replace_root(move |r| {
        let value = r.build_constant(r.ty(dst), value);
        r.build(Sub, dst, [value, x])
    })
}
