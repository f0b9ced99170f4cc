//! Cheaper forms of integer arithmetic.

use gisel_combiner::prelude::*;

const NEGATION_FLAGS: Fix = Fix::new("fix-negation-flags").dropping(Flags::NUW);

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(mul_to_shl: Mul(_, factor @ PowerOfTwo) => fn(root, factor)),
        // 1 * -1 does not wrap as an unsigned product, but 0 - 1 does.
        rule!(mul_by_neg_one: Mul(x, -1) => Sub(0, x)).fix(NEGATION_FLAGS),
        rule!(sub_to_add: Sub(_, c @ Constant) => fn(root, c)),
    ]
}

/// `x * 2^k` → `x << k`
fn mul_to_shl(view: &View, mul: Inst, factor: Reg) -> Option<Rewrite> {
    let shift = view.int_through(factor)?.exact_log2()?;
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

/// `x - C` → `x + -C`
fn sub_to_add(view: &View, sub: Inst, c: &ApInt) -> Option<Rewrite> {
    let (negated, ty) = (-c, view.dst_ty(sub));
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
