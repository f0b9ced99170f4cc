//! Compares, in the forms that `cmp` and `fcmeq` and their like take.

use gisel_combiner::prelude::*;

use super::immediates::{is_arithmetic, takes_one_move};
use Opcode::*;

const BOUND_SIGN: Fix = Fix::new("fix-bound-sign");

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule!(adjust_icmp_imm: Icmp(_, _, bound @ Int) if !vector(bound) => fn(root, bound))
            .fix(BOUND_SIGN),
        rule!(swap_icmp_operands:
            Icmp(_, source (Shl | Lshr | Ashr | And | SextInreg | Sub), _) => fn),
        rule!(lower_vector_fcmp: Fcmp if vector(root) => fn),
    ]
}

/// `x < C` → `x <= C - 1`, and the like, if the new constant is cheaper
fn adjust_icmp_imm(view: &View, icmp: Inst, bound: Reg) -> Option<Rewrite> {
    use Predicate::*;
    let (old, ty) = (view.int_through(bound)?.low_word(), view.ty(bound));
    require(!is_arithmetic(old))?;
    // LLVM knows the ends of two sizes only.
    let ones = if ty.bits() == 32 { u32::MAX.into() } else { u64::MAX };
    let is_end = |end| matches!(ty.bits(), 32 | 64) && old == end;
    let (predicate, step, end) = match view.predicate(icmp) {
        Slt => (Sle, -1, ones / 2 + 1),
        Sge => (Sgt, -1, ones / 2 + 1),
        Ult => (Ule, -1, 0),
        Uge => (Ugt, -1, 0),
        Sle => (Slt, 1, ones / 2),
        Sgt => (Sge, 1, ones / 2),
        Ule => (Ult, 1, ones),
        Ugt => (Uge, 1, ones),
        _ => return None,
    };
    let new = old.wrapping_add_signed(step) & ones;
    require(!is_end(end) && (is_arithmetic(new) || (takes_one_move(new) && !takes_one_move(old))))?;
    let mut flags = view.flags(icmp);
    if BOUND_SIGN.is_on(view) && (old > ones / 2) != (new > ones / 2) {
        flags.remove(Flags::SAMESIGN);
    }
    rewrite(move |r| {
        let bound = r.new_reg_like(bound);
        r.build_int(bound, new as i64);
        r.edit(icmp, |icmp| {
            icmp.set_reg(3, bound);
            icmp.set_flags(flags);
            icmp.set_operand(1, predicate);
        });
    })
}

/// `(x << C) < y` → `y > (x << C)`, since `cmp` can shift or extend only its second input
fn swap_icmp_operands(view: &View, icmp: Inst) -> Option<Rewrite> {
    let ([x, y], predicate) = (view.srcs(icmp), view.predicate(icmp));
    let saving =
        |input| folded_instructions(view, negated(view, input, predicate).unwrap_or(input));
    let gain = Some(saving(x)).filter(|gain| *gain > 0)?;
    let is_immediate = view.int_through(y).is_some_and(|it| is_arithmetic(it.sext(64).low_word()));
    require(!is_immediate && gain > saving(y))?;
    rewrite(move |r| {
        // LLVM does not report that the inputs lose a use.
        r.edit_unreported(icmp, |icmp| {
            icmp.set_operand(1, predicate.swapped());
            icmp.set_reg(2, y);
            icmp.set_reg(3, x);
        });
        r.report_changed(icmp);
    })
}

/// The `x` of `0 - x`, if `cmn` can compare with that.
fn negated(view: &View, reg: Reg, predicate: Predicate) -> Option<Reg> {
    let sub = view.source_with(reg, Sub)?;
    let [zero, x] = view.srcs(sub);
    let is_exact = predicate.is_signed() && view.flags(sub).contains(Flags::NSW);
    ((predicate.is_equality() || is_exact) && view.int_through(zero)?.low_word() == 0).then_some(x)
}

/// How many of the instructions that compute `reg` a compare could absorb.
fn folded_instructions(view: &View, reg: Reg) -> u32 {
    let is_extension = |inst| match view.opcode(inst) {
        SextInreg => true,
        And => view
            .int_through(view.src(inst, 1))
            .is_some_and(|mask| matches!(mask.low_word(), 0xff | 0xffff | 0xffff_ffff)),
        _ => false,
    };
    let of_shift = |shift| {
        let [dst, x, amount] = view.regs(shift);
        let (amount, bits) = (view.int_through(amount)?.low_word(), view.ty(dst).bits());
        Some(match view.source(x).is_some_and(is_extension) {
            true => 1 + u32::from(amount <= 4),
            false => u32::from(matches!(bits, 32 | 64) && amount < bits.into()),
        })
    };
    match view.source(reg).filter(|_| view.has_one_use(reg)) {
        Some(def) if matches!(view.opcode(def), Shl | Lshr | Ashr) => of_shift(def).unwrap_or(0),
        def => def.is_some_and(is_extension).into(),
    }
}

/// `fcmp` of vectors → `fcmeq`, `fcmge` or `fcmgt`, or two of them, perhaps inverted
fn lower_vector_fcmp(view: &View, fcmp: Inst) -> Option<Rewrite> {
    use Predicate::*;
    let [dst, x, y] = view.regs(fcmp);
    let (ty, has) = (view.ty(x), |feature| view.target().has_feature(feature));
    require(has("neon"))?;
    require(matches!(ty.scalar_bits(), 32 | 64) || (ty.scalar_bits() == 16 && has("fullfp16")))?;
    // The instructions give false for a NaN.
    let is_inverted = view.predicate(fcmp).holds_for(None);
    let ordered = if is_inverted { view.predicate(fcmp).inverse() } else { view.predicate(fcmp) };
    let (first, second) = match ordered {
        FOeq => ((Fcmeq, [x, y]), None),
        FOgt => ((Fcmgt, [x, y]), None),
        FOge => ((Fcmge, [x, y]), None),
        FOlt => ((Fcmgt, [y, x]), None),
        FOle => ((Fcmge, [y, x]), None),
        FOne => ((Fcmgt, [y, x]), Some((Fcmgt, [x, y]))),
        FOrd if view.is_splat_of(y, 0, false) => ((Fcmeq, [x, x]), None),
        FOrd => ((Fcmgt, [y, x]), Some((Fcmge, [x, y]))),
        _ => return None,
    };
    replace_root(move |r| {
        let second = second.map(|(opcode, inputs)| r.build(opcode, ty, inputs));
        let mut result = r.build(first.0, ty, first.1);
        if let Some(second) = second {
            result = r.build(Or, r.ty(dst), [result, second]);
        }
        if is_inverted {
            result = r.build_not(if ordered == FOeq { ty } else { r.ty(dst) }, result);
        }
        r.rename_reg_unreported(dst, result);
    })
}
