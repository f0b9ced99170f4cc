//! Cheaper forms of integer arithmetic.

use gisel_combiner::prelude::*;

use crate::Fix;

pub(crate) fn rules() -> Vec<Rule> {
    vec![rule!(mul_to_shl: Mul), rule!(mul_by_neg_one: Mul), rule!(sub_to_add: Sub)]
}

/// `x * 2^k` → `x << k`
fn mul_to_shl(view: &View, mul: Inst) -> Option<Rewrite> {
    let shift = view.int_through(view.src(mul, 1))?.exact_log2()?;
    rewrite(move |r| {
        let ty = r.dst_ty(mul);
        let amount = r.without_cse(|r| r.build_int(ty, shift.into()));
        r.edit(mul, |mul| {
            mul.set_opcode(Opcode::Shl);
            mul.set_src(1, amount);
            // 1 * INT_MIN does not overflow, but shifting a 1 into the sign bit does.
            if shift == ty.scalar_bits() - 1 {
                mul.clear_flags(Flags::NSW);
            }
        });
    })
}

/// `x * -1` → `0 - x`
fn mul_by_neg_one(view: &View, mul: Inst) -> Option<Rewrite> {
    let [dst, x, factor] = view.regs(mul);
    require(view.is_literal(factor, -1))?;
    replace_root(move |r| {
        let zero = r.declare_int(r.ty(dst), 0);
        // 1 * -1 does not wrap as an unsigned product, but 0 - 1 does.
        Fix::NegationFlags.declare(r, Opcode::Sub, [dst, zero, x], Flags::NUW)
    })
}

/// `x - C` → `x + -C`
fn sub_to_add(view: &View, sub: Inst) -> Option<Rewrite> {
    let negated = -view.int(view.source_reg(view.src(sub, 1)))?;
    let ty = view.dst_ty(sub);
    require(view.may_build(Opcode::Add, &[ty]) && view.may_build_constant(ty))?;
    // INT_MIN is its own negation, so adding it overflows where subtracting it did not.
    let lost = if negated.is_signed_min() { Flags::NUW | Flags::NSW } else { Flags::NUW };
    rewrite(move |r| {
        let negated = r.build_constant(ty, negated);
        r.edit(sub, |sub| {
            sub.set_opcode(Opcode::Add);
            sub.set_src(1, negated);
            sub.clear_flags(lost);
        });
    })
}
