//! Sums in which a term is both added and subtracted.
//!
//! LLVM has several of these twice: once as a pattern, which looks through copies, and once in C++,
//! which does not.

use gisel_combiner::prelude::*;
use gisel_mir::Opcode::{Add, Sub};

use crate::Fix;
use crate::constant_operands::{both_orders, small_int_or_splat};
use crate::identities::rename_to;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        Rule::new("ZeroMinusAPlusB", &[Add], zero_minus_a_plus_b),
        Rule::new("APlusZeroMinusB", &[Add], a_plus_zero_minus_b),
        Rule::new("APlusBMinusB", &[Add], a_plus_b_minus_a),
        Rule::new("BMinusAPlusA", &[Add], b_minus_a_plus_a),
        Rule::new("add_sub_reg", &[Add], b_minus_a_plus_a).or(&[Add], a_plus_b_minus_a),
        Rule::new("AMinusBPlusCMinusA", &[Add], a_minus_b_plus_c_minus_a),
        Rule::new("AMinusBPlusBMinusC", &[Add], a_minus_b_plus_b_minus_c),
        Rule::new("APlusBMinusAplusC", &[Add], a_plus_b_minus_a_plus_c),
        Rule::new("APlusBMinusCPlusA", &[Add], a_plus_b_minus_c_plus_a),
        rule!(simplify_add_to_sub: Add),
        rule!(sub_add_reg: Sub),
        rule!(simplify_neg_minmax: Sub),
    ]
}

/// `(0 - a) + b` → `b - a`
fn zero_minus_a_plus_b(view: &View, add: Inst) -> Option<Rewrite> {
    let [dst, negated, b] = view.regs(add);
    let [zero, a] = view.source_srcs(negated, Sub)?;
    require(view.is_literal(zero, 0))?;
    declare_difference(dst, b, a)
}

/// `a + (0 - b)` → `a - b`
fn a_plus_zero_minus_b(view: &View, add: Inst) -> Option<Rewrite> {
    let [dst, a, negated] = view.regs(add);
    let [zero, b] = view.source_srcs(negated, Sub)?;
    require(view.is_literal(zero, 0))?;
    declare_difference(dst, a, b)
}

/// `a + (b - a)` → `b`
fn a_plus_b_minus_a(view: &View, add: Inst) -> Option<Rewrite> {
    let [dst, a, difference] = view.regs(add);
    let [b, also_a] = view.source_srcs(difference, Sub)?;
    require(view.is_same_source(a, also_a))?;
    rename_to(view, dst, b)
}

/// `(b - a) + a` → `b`
fn b_minus_a_plus_a(view: &View, add: Inst) -> Option<Rewrite> {
    let [dst, difference, a] = view.regs(add);
    let [b, also_a] = view.source_srcs(difference, Sub)?;
    require(view.is_same_source(a, also_a))?;
    rename_to(view, dst, b)
}

/// `(a - b) + (c - a)` → `c - b`
fn a_minus_b_plus_c_minus_a(view: &View, add: Inst) -> Option<Rewrite> {
    let [dst, left, right] = view.regs(add);
    let [a, b] = view.source_srcs(left, Sub)?;
    let [c, also_a] = view.source_srcs(right, Sub)?;
    require(view.is_same_source(a, also_a))?;
    declare_difference(dst, c, b)
}

/// `(a - b) + (b - c)` → `a - c`
fn a_minus_b_plus_b_minus_c(view: &View, add: Inst) -> Option<Rewrite> {
    let [dst, left, right] = view.regs(add);
    let [a, b] = view.source_srcs(left, Sub)?;
    let [also_b, c] = view.source_srcs(right, Sub)?;
    require(view.is_same_source(b, also_b))?;
    declare_difference(dst, a, c)
}

/// `a + (b - (a + c))` → `b - c`
fn a_plus_b_minus_a_plus_c(view: &View, add: Inst) -> Option<Rewrite> {
    let [dst, a, difference] = view.regs(add);
    let [b, sum] = view.source_srcs(difference, Sub)?;
    let [also_a, c] = view.source_srcs(sum, Add)?;
    require(view.is_same_source(a, also_a))?;
    declare_difference(dst, b, c)
}

/// `a + (b - (c + a))` → `b - c`
fn a_plus_b_minus_c_plus_a(view: &View, add: Inst) -> Option<Rewrite> {
    let [dst, a, difference] = view.regs(add);
    let [b, sum] = view.source_srcs(difference, Sub)?;
    let [c, also_a] = view.source_srcs(sum, Add)?;
    require(view.is_same_source(a, also_a))?;
    declare_difference(dst, b, c)
}

/// `(0 - y) + x`, `x + (0 - y)` → `x - y`
fn simplify_add_to_sub(view: &View, add: Inst) -> Option<Rewrite> {
    let terms = |[negated, x]: [Reg; 2]| Some([x, negation_of(view, negated)?]);
    let terms = both_orders(view.srcs(add)).find_map(terms)?;
    replace_root(move |r| r.build(Sub, r.dst(add), terms))
}

/// `(x + y) - y` → `x`, and `y - (x + y)` → `0 - x`
fn sub_add_reg(view: &View, sub: Inst) -> Option<Rewrite> {
    let [dst, left, right] = view.regs(sub);
    if let Some(terms) = view.def_srcs(left, Add)
        && let Some(x) = other_term(terms, |y| is_same_term(view, y, right))
    {
        return replace_root(move |r| r.build_copy(dst, x));
    }
    let x = other_term(view.def_srcs(right, Add)?, |y| is_same_term(view, left, y))?;
    replace_root(move |r| r.build_neg(dst, x))
}

/// `0 - min(x, 0 - x)` → `max(x, 0 - x)`, and the reverse
fn simplify_neg_minmax(view: &View, sub: Inst) -> Option<Rewrite> {
    let dst = view.dst(sub);
    let extreme = negation_of(view, dst)?;
    let def = view.def(extreme)?;
    let opposite = match view.opcode(def) {
        Opcode::Smin => Opcode::Smax,
        Opcode::Smax => Opcode::Smin,
        Opcode::Umin => Opcode::Umax,
        Opcode::Umax => Opcode::Umin,
        _ => return None,
    };
    let pair = both_orders(view.srcs(def)).find(|[x, y]| negation_of(view, *y) == Some(*x))?;
    // LLVM counts debug uses here.
    require(view.all_uses(extreme).nth(1).is_none() && view.is_legal(opposite, &[view.ty(dst)]))?;
    replace_root(move |r| r.build(opposite, dst, pair))
}

fn declare_difference(dst: Reg, x: Reg, y: Reg) -> Option<Rewrite> {
    // In LLVM it keeps the sum's `nuw` and `nsw`, though they need not hold for it.
    replace_root(move |r| Fix::SumFlags.declare(r, Sub, [dst, x, y], Flags::NUW | Flags::NSW))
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
