//! Divisions that are paired, or that become shifts.

mod by_constant;
mod magic;
mod operands;

use gisel_combiner::prelude::*;
use gisel_mir::Opcode::{Add, Ashr, Lshr, Or, Select, Sub};

use self::by_constant::{EXACT_REMAINDER, signed, unsigned};
use self::operands::{build_test, every_lane, is_exact, is_remainder};

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(div_rem_to_divrem:
            cpp (Sdiv | Udiv | Srem | Urem)(x, y) if !one_use(x) => fn(root, x, y)),
        rule!(udiv_by_pow2: Udiv(x, divisor @ PowerOfTwo) => fn(root, x, divisor)),
        rule!(sdiv_by_pow2: Sdiv(x, divisor @ Int) => fn(root, x, divisor)),
        rule!(mulh_to_lshr: cpp Umulh(x, factor @ PowerOfTwo) => fn(root, x, factor)),
        rule!(udiv_by_const: Udiv(_, Int) => fn unsigned),
        rule!(urem_by_const: Urem(_, Int) => fn unsigned).fix(EXACT_REMAINDER),
        rule!(sdiv_by_const: Sdiv(_, Int) => fn signed),
        rule!(srem_by_const: Srem(_, Int) => fn signed).fix(EXACT_REMAINDER),
    ]
}

/// `x / y`, `x % y` in one block → `divrem(x, y)`
fn div_rem_to_divrem(view: &View, root: Inst, x: Reg, y: Reg) -> Option<Rewrite> {
    let (partner_opcode, divrem) = match view.opcode(root) {
        Opcode::Sdiv => (Opcode::Srem, Opcode::Sdivrem),
        Opcode::Srem => (Opcode::Sdiv, Opcode::Sdivrem),
        Opcode::Udiv => (Opcode::Urem, Opcode::Udivrem),
        _ => (Opcode::Udiv, Opcode::Udivrem),
    };
    let partner = view.users(x).find(|&user| {
        view.opcode(user) == partner_opcode
            && view.block_of(user) == view.block_of(root)
            && view.is_same_value(y, view.src(user, 1))
            && view.is_same_value(x, view.src(user, 0))
    })?;
    require(view.may_build(divrem, &[view.ty(x)]))?;
    let pair = if is_remainder(view, root) { [partner, root] } else { [root, partner] };
    let first = if view.precedes(root, partner) { root } else { partner };
    rewrite(move |r| {
        r.move_to(first);
        let inputs = r.srcs::<2>(first).map(Operand::from);
        r.emit(divrem, &pair.map(|inst| r.dst(inst).into()), &inputs, Flags::empty());
        r.erase(root);
        r.erase(partner);
    })
}

/// `x /u 2^k` → `x >>u k`
fn udiv_by_pow2(view: &View, udiv: Inst, x: Reg, divisor: Reg) -> Option<Rewrite> {
    let dst = view.dst(udiv);
    require(!is_exact(view, udiv) && every_lane(view, divisor, ApInt::is_power_of_two))?;
    replace_root(move |r| {
        let k = r.build(Opcode::Cttz, r.ty(dst), [divisor]);
        r.build(Lshr, dst, [x, k])
    })
}

/// `x /s ±2^k` → `±((x + (x < 0 ? 2^k - 1 : 0)) >>s k)`
fn sdiv_by_pow2(view: &View, sdiv: Inst, x: Reg, divisor: Reg) -> Option<Rewrite> {
    let dst = view.dst(sdiv);
    require(
        !is_exact(view, sdiv) && every_lane(view, divisor, |lane| lane.abs().is_power_of_two()),
    )?;
    replace_root(move |r| {
        let ty = r.ty(dst);
        let bits = i64::from(ty.scalar_bits());
        let zero = r.build_int(ty, 0);
        let width = r.build_int(ty, bits);
        let k = r.build(Opcode::Cttz, ty, [divisor]);
        let upper_bits = r.build(Sub, ty, [width, k]);
        let sign_position = r.build_int(ty, bits - 1);
        let sign = r.build(Ashr, ty, [x, sign_position]);
        let bias = r.build(Lshr, ty, [sign, upper_bits]);
        let biased = r.build(Add, ty, [x, bias]);
        let shifted = r.build(Ashr, ty, [biased, k]);

        // Where k is 0, the bias was shifted by the whole width, and means nothing.
        let units = [1, -1].map(|unit| r.build_int(ty, unit));
        let is_unit = units.map(|unit| build_test(r, Predicate::Eq, divisor, unit));
        let is_unit = r.build(Or, ty.with_scalar_bits(1), is_unit);
        let quotient = r.build(Select, ty, [is_unit, x, shifted]);

        let negated = r.build_neg(ty, quotient);
        let is_negative = build_test(r, Predicate::Slt, divisor, zero);
        r.build(Select, dst, [is_negative, negated, quotient])
    })
}

/// `umulh(x, 2^k)` → `x >>u (width - k)`, for `k > 0`
fn mulh_to_lshr(view: &View, dst: Reg, x: Reg, factor: Reg) -> Option<Rewrite> {
    let ty = view.ty(dst);
    require(every_lane(view, factor, |lane| lane.is_power_of_two() && !lane.is_one()))?;
    require(view.may_build(Lshr, &[ty, ty]) && view.may_build(Opcode::Ctlz, &[ty, ty]))?;
    replace_root(move |r| {
        let bits = i64::from(ty.scalar_bits());
        let leading_zeros = r.build(Opcode::Ctlz, ty, [factor]);
        let top_position = r.build_int(ty, bits - 1);
        let k = r.build(Sub, ty, [top_position, leading_zeros]);
        let width = r.build_int(ty, bits);
        let amount = r.build(Sub, ty, [width, k]);
        let amount = r.build_copy(ty, amount);
        r.build(Lshr, dst, [x, amount])
    })
}
