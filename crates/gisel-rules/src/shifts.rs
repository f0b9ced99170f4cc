//! Shifts of shifts, and of what a shift can move through.
//!
//! LLVM does its sums of amounts in 64 bits or in an amount's own type, and lets them wrap. So do
//! these rules.

use gisel_combiner::Need::{Const, Decisive, Known};
use gisel_combiner::Value::Int;
use gisel_combiner::prelude::*;

use crate::constant_operands::{both_orders, int_lanes, small_int_or_splat};
use crate::poison::POISON_FLAGS;

const LONG_SHIFT: Fix = Fix::new("fix-long-shift");
const SATURATING_SHIFT: Fix = Fix::new("fix-saturating-shift");
const SHIFT_FLAGS: Fix = Fix::new("fix-shift-flags");
const SHIFT_LANES: Fix = Fix::new("fix-shift-lanes");
const WIDE_AMOUNT: Fix = Fix::new("fix-wide-amount");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(shifts_too_big: (Shl | Ashr | Lshr)(_, Int) => fn)
            .needs(&[&[Const(1, Int), Known(0)], &[Const(1, Int), Decisive(1)]])
            .fix(SHIFT_LANES),
        rule!(shl_ashr_to_sext_inreg:
            cpp Ashr(def Shl(x, left @ Int), right @ Int) => fn(root, x, left, right)),
        rule!(shift_immed_chain:
            cpp (Shl | Ashr | Lshr | Sshlsat | Ushlsat)
                (inner @ def (Shl | Ashr | Lshr | Sshlsat | Ushlsat)(_, Int), Int)
                => fn(root, inner))
        .fix(SHIFT_FLAGS),
        rule!(shift_of_shifted_logic_chain:
            cpp (Shl | Ashr | Lshr | Sshlsat | Ushlsat)
                (logic @ def one_use (And | Or | Xor), second @ Int) => fn(root, logic, second))
        .fix(SATURATING_SHIFT),
        rule!(commute_shift:
            cpp Shl(op @ def one_use (Add | Or)(x, c @ Int), amount @ Int)
                => fn(root, op, x, c, amount)),
        rule!(lshr_of_trunc_of_lshr: Lshr(Trunc(inner @ Lshr(_, Int)), Int) => fn(root, inner))
            .fix(LONG_SHIFT)
            .fix(WIDE_AMOUNT),
        rule!(bitreverse_shl:
            Bitreverse(Shl(Bitreverse(x), n)) if may_build(Lshr, x, n) => Lshr(x, n)),
        rule!(bitreverse_lshr:
            Bitreverse(Lshr(Bitreverse(x), n)) if may_build(Shl, x, n) => Shl(x, n)),
    ]
}

/// `x shift C` → `undef` if `C` reaches the width; 0 or -1 if no other bits of `x` are left
fn shifts_too_big(view: &View, shift: Inst) -> Option<Rewrite> {
    let [dst, x, amounts] = view.regs(shift);
    let width = view.ty(dst).scalar_bits();
    let amounts = int_lanes(view, amounts)?.map(|amount| amount.at_most(width));
    let (least, last) = amounts.fold((width, width), |(least, _), next| (least.min(next), next));
    if least == width {
        return replace_root(move |r| r.build_undef(dst));
    }
    let known = view.known_bits(x);
    let (fill, filled) = match view.opcode(shift) {
        Opcode::Shl => (0, known.min_trailing_zeros()),
        Opcode::Ashr if known.is_negative() => (-1, known.one.leading_ones()),
        _ => (0, known.min_leading_zeros()),
    };
    require(least + filled >= width)?;
    // LLVM lets the last lane decide for all, though `undef` is wrong for the others.
    if last == width && !SHIFT_LANES.is_on(view) {
        return replace_root(move |r| r.build_undef(dst));
    }
    replace_root(move |r| r.build_int(dst, fill))
}

/// `(x << C) ashr C` → `sext_inreg(x, width - C)`
fn shl_ashr_to_sext_inreg(view: &View, dst: Reg, x: Reg, left: Reg, right: Reg) -> Option<Rewrite> {
    let (amount, ty) = (small_int_or_splat(view, left)?, view.ty(x));
    require(small_int_or_splat(view, right)? == amount)?;
    require(view.may_build(Opcode::SextInreg, &[ty]))?;
    // LLVM does not check that this is in range.
    let bits = Operand::Imm(i64::from(ty.scalar_bits()).wrapping_sub(amount));
    replace_root(move |r| {
        r.emit(Opcode::SextInreg, &[dst.into()], &[x.into(), bits], Flags::empty())
    })
}

/// `(x shift C1) shift C2` → `x shift (C1 + C2)`
fn shift_immed_chain(view: &View, outer: Inst, inner: Inst) -> Option<Rewrite> {
    let ([dst, _, second], [x, first]) = (view.regs(outer), view.srcs(inner));
    let opcode = view.opcode(outer);
    require(view.opcode(inner) == opcode)?;
    let first = view.int_through(first)?;
    let sum = (view.int_through(second)?.zext(first.bits()) + first).low_word() as i64;
    let width = i64::from(view.ty(x).scalar_bits());
    // LLVM keeps the outer shift's flags, which say nothing of the bits that the inner one lost.
    let lost = if SHIFT_FLAGS.is_on(view) { !view.flags(inner) } else { Flags::empty() };
    match opcode {
        Opcode::Shl | Opcode::Lshr if sum >= width => replace_root(move |r| r.build_int(dst, 0)),
        Opcode::Ushlsat if sum >= width => None,
        _ => rewrite(move |r| {
            let amount = r.build_int(r.ty(second), sum.min(width - 1));
            r.edit(outer, |outer| {
                outer.set_src(0, x);
                outer.set_src(1, amount);
                outer.clear_flags(lost & POISON_FLAGS);
            });
        }),
    }
}

/// `((x shift C1) op y) shift C2` → `(x shift (C1 + C2)) op (y shift C2)`
fn shift_of_shifted_logic_chain(
    view: &View,
    outer: Inst,
    logic: Inst,
    second: Reg,
) -> Option<Rewrite> {
    let (dst, ty) = (view.dst(outer), view.dst_ty(outer));
    let (shift, op) = (view.opcode(outer), view.opcode(logic));
    let (inner, first, y) = both_orders(view.srcs(logic)).find_map(|[shifted, y]| {
        let inner = view.def_with(shifted, shift).filter(|_| view.has_one_use(shifted))?;
        Some((inner, view.int_through(view.src(inner, 1))?, y))
    })?;
    let added = view.int_through(second).filter(|amount| !amount.is_zero())?;
    let sum = first.sext(64).low_word().wrapping_add(added.low_word());
    require(sum < ty.scalar_bits().into())?;
    SATURATING_SHIFT.requires(view, || !matches!(shift, Opcode::Sshlsat | Opcode::Ushlsat))?;
    replace_root(move |r| {
        let sum = r.build_int(r.ty(second), sum as i64);
        let x = r.build(shift, ty, [r.src(inner, 0), sum]);
        // It goes now, or the next shift might reuse it.
        r.erase(inner);
        let y = r.build(shift, ty, [y, second]);
        r.build(op, dst, [x, y]);
        r.erase(logic);
    })
}

/// `(x op C1) << C2` → `(x << C2) op (C1 << C2)`, where `op` is `+` or `|`
fn commute_shift(
    view: &View,
    dst: Reg,
    opcode: Opcode,
    x: Reg,
    constant: Reg,
    amount: Reg,
) -> Option<Rewrite> {
    view.int_or_splat(constant).and(view.int_or_splat(amount))?;
    replace_root(move |r| {
        let inputs = [x, constant].map(|input| r.build(Opcode::Shl, r.ty(dst), [input, amount]));
        r.build(opcode, dst, inputs)
    })
}

/// `trunc(x >> C1) >> C2` → `trunc(x >> (C1 + C2))`, masked if the truncation dropped bits of `x`
fn lshr_of_trunc_of_lshr(view: &View, outer: Inst, inner: Inst) -> Option<Rewrite> {
    let ([dst, narrow, second], [wide, x, first]) = (view.regs(outer), view.regs(inner));
    let (ty, amount_ty) = (view.ty(wide), view.ty(first));
    let (first, second) = (view.int_or_splat(first)?, view.int_or_splat(second)?);
    let (width, bits) = (ty.scalar_bits(), first.bits().max(second.bits()));
    let narrow_width = ApInt::new(bits, view.ty(dst).scalar_bits().into());
    let sum = (first.zext(bits) + second.zext(bits)).at_most(width);
    require(sum < width)?;
    let needs_mask = (first.zext(bits) + &narrow_width).to_u64() != Some(width.into());
    // LLVM counts debug uses here, so `-g` changes the code.
    let is_used_once = |reg| view.all_uses(reg).nth(1).is_none();
    require(!needs_mask || (is_used_once(narrow) && is_used_once(wide)))?;
    let shifts_all_out = needs_mask && second.to_u64() > narrow_width.to_u64();
    LONG_SHIFT.requires(view, || !shifts_all_out)?;
    let kept = (narrow_width - second.zext(bits)).at_most(width);
    replace_root(move |r| {
        if shifts_all_out {
            LONG_SHIFT.avoids_crash(r);
        }
        // Where the outer amount is the wider, this constant is too wide for its type, as LLVM's is.
        let bits = if WIDE_AMOUNT.is_on(r) { amount_ty.scalar_bits() } else { bits };
        let sum = r.build_constant(amount_ty, ApInt::new(bits, sum.into()));
        let mut shifted = r.build(Opcode::Lshr, ty, [x, sum]);
        if needs_mask {
            let mask = r.build_constant(ty, ApInt::low_bits(width, kept));
            shifted = r.build(Opcode::And, ty, [shifted, mask]);
        }
        r.build(Opcode::Trunc, dst, [shifted])
    })
}
