//! Sums in which a term is both added and subtracted.
//!
//! LLVM has several of these twice: once as a pattern, which looks through copies, and once in C++,
//! which does not.

use gisel_combiner::prelude::*;
use gisel_mir::Opcode::Sub;

use crate::constant_operands::{both_orders, small_int_or_splat};

/// In LLVM a difference keeps the sum's `nuw` and `nsw`, though they need not hold for it.
const SUM_FLAGS: Fix = Fix::new("fix-sum-flags").dropping(Flags::NUW.union(Flags::NSW));

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(ZeroMinusAPlusB: Add(Sub(0, a), b) => Sub(b, a)).fix(SUM_FLAGS),
        rule!(APlusZeroMinusB: Add(a, Sub(0, b)) => Sub(a, b)).fix(SUM_FLAGS),
        rule!(APlusBMinusB: Add(a, Sub(b, a)) => b),
        rule!(BMinusAPlusA: Add(Sub(b, a), a) => b),
        rule!(add_sub_reg: Add{a, Sub(b, a)} => b),
        rule!(AMinusBPlusCMinusA: Add(Sub(a, b), Sub(c, a)) => Sub(c, b)).fix(SUM_FLAGS),
        rule!(AMinusBPlusBMinusC: Add(Sub(a, b), Sub(b, c)) => Sub(a, c)).fix(SUM_FLAGS),
        rule!(APlusBMinusAplusC: Add(a, Sub(b, Add(a, c))) => Sub(b, c)).fix(SUM_FLAGS),
        rule!(APlusBMinusCPlusA: Add(a, Sub(b, Add(c, a))) => Sub(b, c)).fix(SUM_FLAGS),
        rule!(simplify_add_to_sub: cpp Add{def Sub(def Constant(0), y), x} => cpp Sub(x, y)),
        rule!(sub_add_reg:
            cpp Sub(def Add(a, b), y) => fn cancel_subtrahend(root, a, b, y);
            Sub(y, def Add(a, b)) => fn cancel_minuend(root, a, b, y)),
        rule!(simplify_neg_minmax:
            cpp Sub(def Constant(0), extreme @ def (Smin | Smax | Umin | Umax))
                => fn(root, extreme)),
    ]
}

/// `(x + y) - y` → `x`
fn cancel_subtrahend(view: &View, dst: Reg, a: Reg, b: Reg, y: Reg) -> Option<Rewrite> {
    let x = other_term([a, b], |term| is_same_term(view, term, y))?;
    replace_root(move |r| r.build_copy(dst, x))
}

/// `y - (x + y)` → `0 - x`
fn cancel_minuend(view: &View, dst: Reg, a: Reg, b: Reg, y: Reg) -> Option<Rewrite> {
    let x = other_term([a, b], |term| is_same_term(view, y, term))?;
    replace_root(move |r| r.build_neg(dst, x))
}

/// `0 - min(x, 0 - x)` → `max(x, 0 - x)`, and the reverse
fn simplify_neg_minmax(view: &View, dst: Reg, extreme: Inst) -> Option<Rewrite> {
    let opposite = match view.opcode(extreme) {
        Opcode::Smin => Opcode::Smax,
        Opcode::Smax => Opcode::Smin,
        Opcode::Umin => Opcode::Umax,
        _ => Opcode::Umin,
    };
    let pair = both_orders(view.srcs(extreme)).find(|[x, y]| negation_of(view, *y) == Some(*x))?;
    // LLVM counts debug uses here.
    require(
        view.all_uses(view.dst(extreme)).nth(1).is_none()
            && view.is_legal(opposite, &[view.ty(dst)]),
    )?;
    replace_root(move |r| r.build(opposite, dst, pair))
}

/// The `x` of a scalar `0 - x`.
fn negation_of(view: &View, reg: Reg) -> Option<Reg> {
    let [zero, x] = view.def_srcs(reg, Sub)?;
    view.int(zero)?.is_zero().then_some(x)
}

/// The term that is left when one cancels.
fn other_term([a, b]: [Reg; 2], cancels: impl Fn(Reg) -> bool) -> Option<Reg> {
    if cancels(b) { Some(a) } else { cancels(a).then_some(b) }
}

/// Whether they are one register, or equal constants of at most 64 bits.
fn is_same_term(view: &View, x: Reg, y: Reg) -> bool {
    x == y || small_int_or_splat(view, x).is_some_and(|value| view.is_int_or_splat_of(y, value))
}
