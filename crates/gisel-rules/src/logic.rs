//! And, or and exclusive or.

use gisel_combiner::prelude::*;

use crate::constant_operands::both_orders;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(hoist_logic_op_with_same_opcode_hands:
            cpp (And | Or | Xor)(
                left @ (Anyext | Sext | Zext | Trunc | And | Shl | Lshr | Ashr),
                right @ (Anyext | Sext | Zext | Trunc | And | Shl | Lshr | Ashr)
            ) if one_use(left) && one_use(right) => fn hoist_logic_op(root, left, right)),
        rule!(overlapping_and:
            cpp And{def And{x, inner @ def Constant}, outer @ def Constant}
                => fn(root, x, inner, outer)),
        rule!(and_or_disjoint_mask:
            cpp And{def Or{x, set @ def Constant}, mask @ def Constant} => fn(root, x, set, mask)),
        // Of two ands, LLVM looks only at the left one.
        rule!(xor_of_and_with_same_reg: cpp Xor{and @ def And, y} if one_use(and) => fn(root, and, y)),
        rule!(neg_and_one_to_sext_inreg:
            Sub(0, bit @ And(x, 1)) if one_use(bit) && may_build(SextInreg, x) => SextInreg(x, 1)),
    ]
}

/// `f(x) op f(y)` → `f(x op y)`, where `f` is a cast, or a shift or mask by one value
fn hoist_logic_op(view: &View, logic: Inst, left: Inst, right: Inst) -> Option<Rewrite> {
    use Opcode::{Anyext, Sext, Trunc, Zext};
    let (dst, hand) = (view.dst(logic), view.opcode(left));
    require(view.opcode(right) == hand)?;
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
fn overlapping_and(view: &View, dst: Reg, x: Reg, inner: Reg, outer: Reg) -> Option<Rewrite> {
    let mask = view.small_int(inner)? & view.small_int(outer)?;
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
fn and_or_disjoint_mask(view: &View, and: Inst, x: Reg, set: Reg, mask: Reg) -> Option<Rewrite> {
    require(view.small_int(set)? & view.small_int(mask)? == 0)?;
    rewrite(move |r| {
        r.edit(and, |and| {
            and.set_src(1, mask);
            and.set_src(0, x);
        });
    })
}

/// `(x & y) ^ y` → `~x & y`
fn xor_of_and_with_same_reg(view: &View, xor: Inst, and: Inst, y: Reg) -> Option<Rewrite> {
    let [x, _] = both_orders(view.srcs(and)).find(|[_, shared]| *shared == y)?;
    rewrite(move |r| {
        let not_x = r.build_not(r.ty(x), x);
        r.edit(xor, |xor| {
            xor.set_opcode(Opcode::And);
            xor.set_src(0, not_x);
            xor.set_src(1, y);
        });
    })
}
