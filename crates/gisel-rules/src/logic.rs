//! And, or and exclusive or.

use gisel_combiner::prelude::*;

use crate::constant_operands::{both_orders, commuted_with_int};

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(hoist_logic_op_with_same_opcode_hands: And | Or | Xor),
        rule!(overlapping_and: And),
        rule!(and_or_disjoint_mask: And),
        rule!(xor_of_and_with_same_reg: Xor),
        rule!(neg_and_one_to_sext_inreg: Sub),
    ]
}

/// `f(x) op f(y)` → `f(x op y)`, where `f` is a cast, or a shift or mask by one value
fn hoist_logic_op_with_same_opcode_hands(view: &View, logic: Inst) -> Option<Rewrite> {
    use Opcode::{And, Anyext, Ashr, Lshr, Sext, Shl, Trunc, Zext};
    let [dst, left, right] = view.regs(logic);
    require(view.has_one_use(left) && view.has_one_use(right))?;
    let left = view.source(left)?;
    let hand = view.opcode(left);
    require(matches!(hand, Anyext | Sext | Zext | Trunc | And | Shl | Lshr | Ashr))?;
    let right = view.source_with(right, hand)?;
    let (x, y) = (view.src(left, 0), view.src(right, 0));
    let (opcode, ty) = (view.opcode(logic), view.ty(x));
    require(ty == view.ty(y))?;
    require(match hand {
        Anyext | Sext | Zext => true,
        // Nothing repays a wider operation where the casts are free.
        Trunc => {
            let (target, narrow) = (view.target(), view.ty(dst));
            !(target.is_truncate_free(ty, narrow) && target.is_zext_free(narrow, ty))
        }
        _ => view.is_same_value(view.src(left, 1), view.src(right, 1)),
    })?;
    require(view.may_build(opcode, &[ty]))?;
    let shared = view.inputs(left).nth(1);
    replace_root(move |r| {
        r.without_cse(|r| {
            let hoisted = r.build(opcode, ty, [x, y]);
            r.build(hand, dst, std::iter::once(hoisted).chain(shared))
        })
    })
}

/// `(x & C1) & C2` → `x & (C1 & C2)`, or 0
fn overlapping_and(view: &View, and: Inst) -> Option<Rewrite> {
    let (x, mask) = both_orders(view.srcs(and)).find_map(|[inner, outer_mask]| {
        let (x, inner_mask) = commuted_with_int(view, inner, Opcode::And)?;
        Some((x, inner_mask & view.small_int(outer_mask)?))
    })?;
    let dst = view.dst(and);
    replace_root(move |r| {
        let constant = r.build_int(r.ty(dst), mask);
        if mask == 0 {
            r.replace_reg(dst, constant);
        } else {
            r.build(Opcode::And, dst, [x, constant]);
        }
    })
}

/// `(x | C1) & C2` → `x & C2`, if `C1 & C2` is 0
fn and_or_disjoint_mask(view: &View, and: Inst) -> Option<Rewrite> {
    let (x, mask, overlap) = both_orders(view.srcs(and)).find_map(|[or, mask]| {
        let (x, set) = commuted_with_int(view, or, Opcode::Or)?;
        Some((x, mask, set & view.small_int(mask)?))
    })?;
    require(overlap == 0)?;
    rewrite(move |r| {
        r.edit(and, |and| {
            and.set_src(1, mask);
            and.set_src(0, x);
        });
    })
}

/// `(x & y) ^ y` → `~x & y`
fn xor_of_and_with_same_reg(view: &View, xor: Inst) -> Option<Rewrite> {
    // Of two ands, LLVM looks only at the left one.
    let (and, y) = both_orders(view.srcs(xor))
        .find_map(|[and, y]| Some((view.def_with(and, Opcode::And)?, y)))?;
    let [x, _] = both_orders(view.srcs(and)).find(|[_, shared]| *shared == y)?;
    require(view.has_one_use(view.dst(and)))?;
    rewrite(move |r| {
        let not_x = r.build_not(r.ty(x), x);
        r.edit(xor, |xor| {
            xor.set_opcode(Opcode::And);
            xor.set_src(0, not_x);
            xor.set_src(1, y);
        });
    })
}

/// `0 - (x & 1)` → `sext_inreg(x, 1)`
fn neg_and_one_to_sext_inreg(view: &View, sub: Inst) -> Option<Rewrite> {
    let [dst, zero, bit] = view.regs(sub);
    let [x, one] = view.source_srcs(bit, Opcode::And)?;
    require(view.is_literal(zero, 0) && view.is_literal(one, 1) && view.has_one_use(bit))?;
    require(view.may_build(Opcode::SextInreg, &[view.ty(x)]))?;
    replace_root(move |r| r.declare(Opcode::SextInreg, dst, &[x.into(), Operand::Imm(1)]))
}
