//! Operations that what is known of their inputs' bits makes needless, or simpler.

use gisel_combiner::Need::{self, Decisive, Known};
use gisel_combiner::prelude::*;

/// Known bits are dear to ask for, and no pattern says when they can help.
const KNOWN_INPUTS: &[&[Need]] = &[&[Known(0), Known(1)], &[Decisive(1), Known(1)]];

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(redundant_and: cpp And => fn).needs(KNOWN_INPUTS),
        rule!(redundant_or: cpp Or => fn),
        rule!(redundant_sext_inreg: cpp SextInreg => fn),
        rule!(sext_inreg_to_zext_inreg: SextInreg => fn),
        rule!(zext_trunc_fold:
            cpp Zext(narrow @ def Trunc(x)) if can_replace(root, x) => fn(narrow, x)),
        rule!(urem_pow2_to_mask: cpp Urem => fn),
        rule!(icmp_to_true_false_known_bits: cpp Icmp(_, x, y) => fn(root, x, y))
            .needs(KNOWN_INPUTS),
        rule!(icmp_to_lhs_known_bits:
            cpp Icmp(Ne, x, def Constant(0)) | Icmp(Eq, x, def Constant(1)) => fn(root, x)),
        rule!(trunc_shift:
            cpp Trunc(shift @ (Shl | Lshr | Ashr)(x, amount)) if one_use(shift)
                => fn(root, shift, x, amount)),
        rule!(reduce_shl_of_extend:
            Shl(def (Anyext | Zext | Sext)(x), amount @ Int) if target(NarrowShl, root)
                => fn(root, x, amount)),
    ]
}

/// `x & y` → `x`, if `y` has every bit that `x` can have; or the other way round
fn redundant_and(view: &View, and: Inst) -> Option<Rewrite> {
    let [dst, x, y] = view.regs(and);
    let of_y = view.known_bits(y);
    // To save time, LLVM misses `-1 & y` and `0 & y` here.
    require(!of_y.is_unknown())?;
    let of_x = view.known_bits(x);
    let kept = [(x, is_within(&of_x, &of_y)), (y, is_within(&of_y, &of_x))];
    replace_with_first(view, dst, kept)
}

/// `x | y` → `x`, if `x` has every bit that `y` can have; or the other way round
fn redundant_or(view: &View, or: Inst) -> Option<Rewrite> {
    let [dst, x, y] = view.regs(or);
    let (of_x, of_y) = (view.known_bits(x), view.known_bits(y));
    let kept = [(x, is_within(&of_y, &of_x)), (y, is_within(&of_x, &of_y))];
    replace_with_first(view, dst, kept)
}

fn is_within(inner: &KnownBits, outer: &KnownBits) -> bool {
    inner.max().is_subset_of(&outer.one)
}

/// Replaces `dst` with the first register that equals it and can stand for it.
fn replace_with_first(view: &View, dst: Reg, candidates: [(Reg, bool); 2]) -> Option<Rewrite> {
    let is_usable = |(reg, is_equal): &(Reg, bool)| *is_equal && view.can_replace(dst, *reg);
    replace_with(candidates.into_iter().find(is_usable)?.0)
}

/// `sext_inreg(x, n)` → `x`, if `x` already fits `n` signed bits
fn redundant_sext_inreg(view: &View, extend: Inst) -> Option<Rewrite> {
    let x = view.src(extend, 0);
    let width = view.imm(extend, 2) as u32;
    require(view.sign_bits(x) + width > view.ty(x).scalar_bits())?;
    replace_with(x)
}

/// `sext_inreg(x, n)` → `x & (2^n - 1)`, if bit `n - 1` of `x` is 0
fn sext_inreg_to_zext_inreg(view: &View, extend: Inst) -> Option<Rewrite> {
    let [dst, x] = view.regs(extend);
    let width = view.imm(extend, 2) as u32;
    require(view.known_bits(x).zero.bit(width - 1))?;
    replace_root(move |r| {
        let ty = r.ty(dst);
        let mask = r.build_constant(ty, ApInt::low_bits(ty.scalar_bits(), width));
        r.build(Opcode::And, dst, [x, mask])
    })
}

/// `zext(trunc(x))` → `x`, if only zeros were cut off
fn zext_trunc_fold(view: &View, narrow: Reg, x: Reg) -> Option<Rewrite> {
    require(view.known_bits(x).max().active_bits() <= view.ty(narrow).scalar_bits())?;
    replace_with(x)
}

/// `x % y` → `x & (y - 1)`, if `y` is a power of two
fn urem_pow2_to_mask(view: &View, urem: Inst) -> Option<Rewrite> {
    let [dst, x, y] = view.regs(urem);
    require(view.is_known_power_of_two(y))?;
    replace_root(move |r| {
        let ty = r.ty(dst);
        let minus_one = r.build_int(ty, -1);
        let mask = r.build(Opcode::Add, ty, [y, minus_one]);
        r.build(Opcode::And, dst, [x, mask])
    })
}

/// `x < y` → true or false, if their known bits decide it; and so for every predicate
fn icmp_to_true_false_known_bits(view: &View, icmp: Inst, x: Reg, y: Reg) -> Option<Rewrite> {
    let holds = view.known_compare(view.predicate(icmp), x, y)?;
    let dst = view.dst(icmp);
    let truth = if view.ty(dst).is_vector() { -1 } else { 1 };
    replace_root(move |r| r.build_int(dst, if holds { truth } else { 0 }))
}

/// `x != 0` or `x == 1` → `x`, if `x` can be 0 and 1 and nothing else
fn icmp_to_lhs_known_bits(view: &View, dst: Reg, x: Reg) -> Option<Rewrite> {
    let known = view.known_bits(x);
    require(known.min().is_zero() && known.max().is_one())?;
    replace_root(move |r| r.build_resize(Opcode::Zext, dst, x))
}

/// `trunc(x << n)` → `trunc(x) << n`; `trunc(x >> n)` → `trunc(trunc32(x) >> n)`; if `n` is small
fn trunc_shift(view: &View, dst: Reg, opcode: Opcode, x: Reg, amount: Reg) -> Option<Rewrite> {
    let ty = view.ty(dst);
    let (shift_ty, most) = match opcode {
        Opcode::Shl => (ty, ty.scalar_bits() - 1),
        _ => {
            require(ty.scalar_bits() < 32 && view.ty(x).scalar_bits() > 32)?;
            // A second truncation would hide the pattern of a truncating store.
            require(view.users(dst).all(|user| view.opcode(user) != Opcode::Store))?;
            (ty.with_scalar_bits(32), 32 - ty.scalar_bits())
        }
    };
    require(view.known_bits(amount).max().at_most(most + 1) <= most)?;
    require(view.may_build(opcode, &[shift_ty, shift_ty]))?;
    replace_root(move |r| {
        let narrow = r.build(Opcode::Trunc, shift_ty, [x]);
        let shifted = r.build(opcode, shift_ty, [narrow, amount]);
        if shift_ty == ty {
            r.replace_reg(dst, shifted);
        } else {
            r.build(Opcode::Trunc, dst, [shifted]);
        }
    })
}

/// `ext(x) << C` → `zext(x << C)`, if only zeros are shifted out of `x`
fn reduce_shl_of_extend(view: &View, shl: Inst, x: Reg, amount: Reg) -> Option<Rewrite> {
    let (ty, flags) = (view.ty(x), view.flags(shl) & Flags::NUW);
    let amount = view.int_through_or_splat(amount)?.at_most(ty.scalar_bits());
    require((1..ty.scalar_bits()).contains(&amount) && view.may_build(Opcode::Shl, &[ty, ty]))?;
    require(view.known_bits(x).min_leading_zeros() >= amount)?;
    replace_root(move |r| {
        let amount = r.build_int(ty, amount.into());
        let narrow = r.build_flagged(Opcode::Shl, ty, [x, amount], flags);
        r.build(Opcode::Zext, r.dst(shl), [narrow])
    })
}
