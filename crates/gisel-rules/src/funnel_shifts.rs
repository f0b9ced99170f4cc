//! Funnel shifts and rotates.

use gisel_combiner::prelude::*;

use crate::constant_operands::{both_orders, int_lanes, small_int_or_splat};

pub(crate) fn rules() -> Vec<Rule> {
    use Opcode::{Fshl, Fshr, Or};
    let from_or = |name, takes_constants| {
        Rule::new(name, &[Or], move |v, or| funnel_shift_from_or(v, or, takes_constants))
    };
    let absorbs = |name, funnel| {
        Rule::new(name, &[Or], move |v, or| funnel_shift_or_shift(v, or, funnel, 0))
            .or(&[Or], move |v, or| funnel_shift_or_shift(v, or, funnel, 1))
    };
    vec![
        from_or("funnel_shift_from_or_shift", false),
        from_or("funnel_shift_from_or_shift_constants_are_legal", true),
        absorbs("funnel_shift_or_shift_to_funnel_shift_left", Fshl),
        absorbs("funnel_shift_or_shift_to_funnel_shift_right", Fshr),
        Rule::new("funnel_shift_left_zero", &[Fshl], funnel_shift_by_zero),
        Rule::new("funnel_shift_right_zero", &[Fshr], funnel_shift_by_zero),
        rule!(funnel_shift_overshift: Fshl | Fshr),
        rule!(funnel_shift_to_rotate: Fshl | Fshr),
        rule!(rotate_out_of_range: Rotl | Rotr),
    ]
}

/// `(x << n) | (y >> (width - n))` → `fshl(x, y, n)`, or the like with `fshr`
///
/// With `takes_constants`, a scalar funnel shift by a constant counts as legal.
fn funnel_shift_from_or(view: &View, or: Inst, takes_constants: bool) -> Option<Rewrite> {
    let ([x, left], [y, right]) = both_orders(view.srcs(or)).find_map(|[high, low]| {
        Some((view.def_srcs(high, Opcode::Shl)?, view.def_srcs(low, Opcode::Lshr)?))
    })?;
    let (dst, ty) = (view.dst(or), view.dst_ty(or));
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

/// `fshl(x, y, n) | (x << n)` → `fshl(x, y, n)`, and the like with `fshr`, as the or's input `side`
fn funnel_shift_or_shift(view: &View, or: Inst, opcode: Opcode, side: usize) -> Option<Rewrite> {
    let (dst, funnel) = (view.dst(or), view.src(or, side));
    let [high, low, amount] = view.source_srcs(funnel, opcode)?;
    let (shift, x) = if opcode == Opcode::Fshl { (Opcode::Shl, high) } else { (Opcode::Lshr, low) };
    let [shifted, by] = view.source_srcs(view.src(or, 1 - side), shift)?;
    require(view.is_same_source(shifted, x) && view.is_same_source(by, amount))?;
    require(view.can_replace(dst, funnel))?;
    replace_root(move |r| r.rename_reg(dst, funnel))
}

/// `fshl(x, y, 0)` → `x`, and `fshr(x, y, 0)` → `y`
fn funnel_shift_by_zero(view: &View, funnel: Inst) -> Option<Rewrite> {
    let [dst, x, y, amount] = view.regs(funnel);
    require(view.is_literal(amount, 0))?;
    let kept = if view.opcode(funnel) == Opcode::Fshl { x } else { y };
    replace_root(move |r| r.declare(Opcode::Copy, dst, &[kept.into()]))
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
fn funnel_shift_to_rotate(view: &View, funnel: Inst) -> Option<Rewrite> {
    let [x, y] = view.srcs(funnel);
    let rotate = if view.opcode(funnel) == Opcode::Fshl { Opcode::Rotl } else { Opcode::Rotr };
    // LLVM asks about an amount of the value's type, whatever the amount's own.
    require(x == y && view.may_build(rotate, &[view.ty(x), view.ty(x)]))?;
    rewrite(move |r| {
        r.edit(funnel, |funnel| {
            funnel.set_opcode(rotate);
            funnel.remove_operand(2);
        });
    })
}

/// `rot(x, C)` → `rot(x, C % width)`
fn rotate_out_of_range(view: &View, rotate: Inst) -> Option<Rewrite> {
    let (amount, width) = (view.src(rotate, 1), view.dst_ty(rotate).scalar_bits());
    require(int_lanes(view, amount)?.any(|lane| lane.at_most(width) == width))?;
    rewrite(move |r| {
        let ty = r.ty(amount);
        let width = r.build_int(ty, width.into());
        let remainder = r.build(Opcode::Urem, ty, [amount, width]);
        r.replace_operand(rotate, 2, remainder);
    })
}
