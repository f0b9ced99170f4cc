//! Funnel shifts and rotates.

use gisel_combiner::prelude::*;

use crate::constant_operands::{int_lanes, small_int_or_splat};

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(funnel_shift_from_or_shift:
            cpp Or{shl @ def Shl, lshr @ def Lshr} => fn(root, shl, lshr)),
        rule!(funnel_shift_from_or_shift_constants_are_legal:
            cpp Or{shl @ def Shl, lshr @ def Lshr} => fn takes_constants(root, shl, lshr)),
        rule!(funnel_shift_or_shift_to_funnel_shift_left:
            Or{funnel @ Fshl(x, _, n), Shl(x, n)} => funnel),
        rule!(funnel_shift_or_shift_to_funnel_shift_right:
            Or{funnel @ Fshr(_, x, n), Lshr(x, n)} => funnel),
        rule!(funnel_shift_left_zero: Fshl(x, _, 0) => Copy(x)),
        rule!(funnel_shift_right_zero: Fshr(_, y, 0) => Copy(y)),
        rule!(funnel_shift_overshift: cpp (Fshl | Fshr)(_, _, Int) => fn),
        rule!(funnel_shift_to_rotate: cpp (Fshl | Fshr)(x, x, _) => fn(root, x)),
        rule!(rotate_out_of_range: cpp (Rotl | Rotr)(_, amount @ Int) => fn(root, amount)),
    ]
}

/// `(x << n) | (y >> (width - n))` → `fshl(x, y, n)`, or the like with `fshr`
fn funnel_shift_from_or_shift(view: &View, dst: Reg, shl: Inst, lshr: Inst) -> Option<Rewrite> {
    funnel_shift_from_or(view, dst, [shl, lshr], false)
}

/// The same, and a scalar funnel shift by a constant counts as legal
fn takes_constants(view: &View, dst: Reg, shl: Inst, lshr: Inst) -> Option<Rewrite> {
    funnel_shift_from_or(view, dst, [shl, lshr], true)
}

fn funnel_shift_from_or(
    view: &View,
    dst: Reg,
    [shl, lshr]: [Inst; 2],
    takes_constants: bool,
) -> Option<Rewrite> {
    let ([x, left], [y, right], ty) = (view.srcs(shl), view.srcs(lshr), view.ty(dst));
    let width = i64::from(ty.scalar_bits());
    let is_width_minus = |difference, n| {
        view.def_srcs(difference, Opcode::Sub)
            .is_some_and(|[a, b]| b == n && view.is_int_or_splat_of(a, width))
    };
    let constants = [left, right].map(|amount| small_int_or_splat(view, amount));
    let (opcode, amount) = match constants {
        [Some(left), Some(rest)] if left.wrapping_add(rest) == width => (Opcode::Fshr, right),
        _ if is_width_minus(right, left) => (Opcode::Fshl, left),
        _ if is_width_minus(left, right) => (Opcode::Fshr, right),
        _ => return None,
    };
    let is_taken = takes_constants && ty.is_scalar() && constants[0].is_some_and(|left| left != 0);
    require(is_taken || view.may_build(opcode, &[ty, view.ty(amount)]))?;
    replace_root(move |r| r.build(opcode, dst, [x, y, amount]))
}

/// `fsh(x, y, C)` → `fsh(x, y, C % width)`
fn funnel_shift_overshift(view: &View, funnel: Inst) -> Option<Rewrite> {
    let [dst, x, y, amount] = view.regs(funnel);
    let (value, ty) = (view.int_through(amount)?, view.ty(dst));
    require(value.at_most(ty.bits()) == ty.bits())?;
    let (_, remainder) = value.udivrem(&ApInt::new(value.bits(), ty.scalar_bits().into()))?;
    replace_root(move |r| {
        let amount = r.build_constant(r.ty(amount), remainder);
        r.build(r.opcode(funnel), dst, [x, y, amount])
    })
}

/// `fshl(x, x, n)` → `rotl(x, n)`, and `fshr(x, x, n)` → `rotr(x, n)`
fn funnel_shift_to_rotate(view: &View, funnel: Inst, x: Reg) -> Option<Rewrite> {
    let rotate = if view.opcode(funnel) == Opcode::Fshl { Opcode::Rotl } else { Opcode::Rotr };
    // LLVM asks about an amount of the value's type, whatever the amount's own.
    require(view.may_build(rotate, &[view.ty(x), view.ty(x)]))?;
    rewrite(move |r| {
        r.edit(funnel, |funnel| {
            funnel.set_opcode(rotate);
            funnel.remove_operand(2);
        });
    })
}

/// `rot(x, C)` → `rot(x, C % width)`
fn rotate_out_of_range(view: &View, rotate: Inst, amount: Reg) -> Option<Rewrite> {
    let width = view.dst_ty(rotate).scalar_bits();
    require(int_lanes(view, amount)?.any(|lane| lane.at_most(width) == width))?;
    rewrite(move |r| {
        let ty = r.ty(amount);
        let width = r.build_int(ty, width.into());
        let remainder = r.build(Opcode::Urem, ty, [amount, width]);
        r.replace_operand(rotate, 2, remainder);
    })
}
