//! Cheaper forms of floating-point arithmetic.

use gisel_combiner::prelude::*;
use gisel_mir::FloatFormat;

use crate::Fix;

pub(crate) fn rules() -> Vec<Rule> {
    use Opcode::{Fadd, Fmul, Fsub};
    vec![
        Rule::new("right_identity_one_fp", &[Fmul], |view, fmul| right_identity(view, fmul, 1.0)),
        Rule::new("right_identity_neg_zero_fp", &[Fadd], |view, fadd| {
            right_identity(view, fadd, -0.0)
        }),
        rule!(right_identity_neg_zero_fp_nsz: Fadd),
        rule!(right_identity_neg_one_fp: Fmul),
        rule!(fneg_fneg_fold: Fneg),
        rule!(fabs_fneg_fold: Fabs),
        rule!(fptrunc_fpext_fold: Fptrunc),
        rule!(fsub_to_fneg: Fsub),
        rule!(redundant_neg_operands: Fadd | Fsub | Fmul | Fdiv | Fmad | Fma),
        rule!(combine_minmax_nan: Fminnum | Fmaxnum | Fminimum | Fmaximum),
        rule!(commute_fp_constant_to_rhs:
            Fadd | Fmul | Fminnum | Fmaxnum | FminnumIeee | FmaxnumIeee | Fminimum | Fmaximum),
        rule!(expand_const_fpowi: Fpowi),
        rule!(fdiv_repeated_divison: Fdiv),
        // These ask whether fusing is fast, or `G_FMAD` legal, for a low-level type. AArch64
        // overrides neither hook, so whatever the flags and the processor, both answer no.
        Rule::inert("combine_fadd_fmul_to_fmad_or_fma", &[Fadd]),
        Rule::inert("combine_fadd_fpext_fmul_to_fmad_or_fma", &[Fadd]),
        Rule::inert("combine_fadd_fma_fmul_to_fmad_or_fma", &[Fadd]),
        Rule::inert("combine_fadd_fpext_fma_fmul_to_fmad_or_fma", &[Fadd]),
        Rule::inert("combine_fsub_fmul_to_fmad_or_fma", &[Fsub]),
        Rule::inert("combine_fsub_fneg_fmul_to_fmad_or_fma", &[Fsub]),
        Rule::inert("combine_fsub_fpext_fmul_to_fmad_or_fma", &[Fsub]),
        Rule::inert("combine_fsub_fpext_fneg_fmul_to_fmad_or_fma", &[Fsub]),
    ]
}

/// `x * 1` → `x`, and `x + -0` → `x`
fn right_identity(view: &View, binop: Inst, identity: f64) -> Option<Rewrite> {
    let [dst, x, y] = view.regs(binop);
    require(is_exactly(constant(view, y)?, identity) && view.can_replace(dst, x))?;
    replace_root(move |r| r.rename_reg(dst, x))
}

/// `x + 0` → `x`, if the sign of a zero does not matter
fn right_identity_neg_zero_fp_nsz(view: &View, fadd: Inst) -> Option<Rewrite> {
    require(view.flags(fadd).contains(Flags::NSZ))?;
    right_identity(view, fadd, 0.0)
}

/// `x * -1` → `-x`
fn right_identity_neg_one_fp(view: &View, fmul: Inst) -> Option<Rewrite> {
    let [dst, x, y] = view.regs(fmul);
    require(is_exactly(constant(view, y)?, -1.0))?;
    replace_root(move |r| r.declare(Opcode::Fneg, dst, &[x.into()]))
}

/// `-(-x)` → `x`
fn fneg_fneg_fold(view: &View, fneg: Inst) -> Option<Rewrite> {
    let [dst, negated] = view.regs(fneg);
    let [x] = view.source_srcs(negated, Opcode::Fneg)?;
    require(view.can_replace(dst, x))?;
    replace_root(move |r| r.rename_reg(dst, x))
}

/// `|-x|` → `|x|`
fn fabs_fneg_fold(view: &View, fabs: Inst) -> Option<Rewrite> {
    let [dst, negated] = view.regs(fabs);
    let [x] = view.source_srcs(negated, Opcode::Fneg)?;
    replace_root(move |r| r.declare(Opcode::Fabs, dst, &[x.into()]))
}

/// `fptrunc(fpext x)` → `x`
fn fptrunc_fpext_fold(view: &View, fptrunc: Inst) -> Option<Rewrite> {
    let [dst, wide] = view.regs(fptrunc);
    let [x] = view.source_srcs(wide, Opcode::Fpext)?;
    require(view.ty(x) == view.ty(dst))?;
    replace_with(x)
}

/// `-0 - x` → `-canonicalize(x)`, and `0 - x` too if the sign of a zero does not matter
fn fsub_to_fneg(view: &View, fsub: Inst) -> Option<Rewrite> {
    let [dst, zero, x] = view.regs(fsub);
    let zero = constant(view, zero).filter(|value| value.is_zero())?;
    require(zero.is_negative() || view.flags(fsub).contains(Flags::NSZ))?;
    replace_root(move |r| {
        let canonical = r.build(Opcode::Fcanonicalize, r.ty(dst), [x]);
        r.build(Opcode::Fneg, dst, [canonical])
    })
}

/// `x + -y` → `x - y`, `x - -y` → `x + y`, and `-x * -y` → `x * y` in a product or quotient
fn redundant_neg_operands(view: &View, root: Inst) -> Option<Rewrite> {
    let negated = |reg| view.def_srcs(reg, Opcode::Fneg).map(|[x]| x);
    let [left, right] = view.srcs(root);
    let (opcode, x, y) = match (view.opcode(root), negated(right)) {
        (Opcode::Fadd, Some(y)) => (Opcode::Fsub, left, y),
        (Opcode::Fadd, None) => (Opcode::Fsub, right, negated(left)?),
        (Opcode::Fsub, y) => (Opcode::Fadd, left, y?),
        (opcode, y) => (opcode, negated(left)?, y?),
    };
    require(opcode == view.opcode(root) || view.may_build(opcode, &[view.dst_ty(root)]))?;
    rewrite(move |r| {
        r.edit(root, |root| {
            root.set_opcode(opcode);
            root.set_src(0, x);
            root.set_src(1, y);
        });
    })
}

/// `fminnum(x, NaN)` → `x`, and `fminimum(x, NaN)` → `NaN`; likewise for maxima
fn combine_minmax_nan(view: &View, root: Inst) -> Option<Rewrite> {
    let [x, y] = view.srcs(root);
    let is_nan = |reg| view.float(reg).is_some_and(Float::is_nan);
    let (nan, other) = [(x, y), (y, x)].into_iter().find(|(nan, _)| is_nan(*nan))?;
    let keeps_nan = matches!(view.opcode(root), Opcode::Fminimum | Opcode::Fmaximum);
    replace_with(if keeps_nan { nan } else { other })
}

/// `C + x` → `x + C`
fn commute_fp_constant_to_rhs(view: &View, binop: Inst) -> Option<Rewrite> {
    let [x, y] = view.srcs(binop);
    require(constant(view, x).is_some() && constant(view, y).is_none())?;
    rewrite(move |r| {
        r.edit(binop, |binop| {
            binop.set_src(0, y);
            binop.set_src(1, x);
        });
    })
}

/// `powi(x, 5)` → `x * (x²)²`, and `powi(x, -n)` → `1 / powi(x, n)`
fn expand_const_fpowi(view: &View, fpowi: Inst) -> Option<Rewrite> {
    let [dst, x, exponent] = view.regs(fpowi);
    let exponent = view.int(view.source_reg(exponent))?.sext(64).to_i64()?;
    let (ty, magnitude) = (view.ty(dst), exponent.unsigned_abs());
    let one = float_of(view, ty, 1.0);
    // LLVM takes the logarithm of 0 to be huge, so that even `powi(x, 0)` is too long to save size.
    let top_bit = magnitude.checked_ilog2().unwrap_or(u64::BITS);
    require(!view.context().has_opt_size() || magnitude.count_ones() + top_bit < 7)?;
    if exponent == 0 {
        return replace_root(move |r| r.build_float(dst, one));
    }
    replace_root(move |r| {
        let (mut power, mut square) = (x, x);
        for bit in 0..=top_bit {
            if bit == magnitude.trailing_zeros() {
                power = square;
            } else if magnitude >> bit & 1 == 1 {
                power = r.build(Opcode::Fmul, ty, [power, square]);
            }
            // LLVM also builds the last square, which nothing reads.
            square = r.build(Opcode::Fmul, ty, [square, square]);
        }
        if exponent < 0 {
            let one = r.build_float(ty, one);
            power = r.build_flagged(Opcode::Fdiv, ty, [one, power], r.flags(fpowi));
        }
        r.build_copy(dst, power)
    })
}

/// `a / y, b / y, c / y` → `t = 1 / y, a * t, b * t, c * t`, within a block
fn fdiv_repeated_divison(view: &View, root: Inst) -> Option<Rewrite> {
    let may_multiply = |fdiv| view.flags(fdiv).contains(Flags::ARCP);
    require(may_multiply(root))?;
    let [dividend, divisor] = view.srcs(root);
    let dividend = view.float_through(dividend).or_else(|| view.float_splat(dividend, false));
    require(!dividend.is_some_and(|value| is_exactly(value.abs(), 1.0)))?;
    let others = view.users(divisor).filter(|&user| {
        user != root
            && view.opcode(user) == Opcode::Fdiv
            && view.block_of(user) == view.block_of(root)
            && view.src(user, 0) != divisor
            && may_multiply(user)
    });
    // The earliest is kept in front.
    let mut divisions = vec![root];
    for other in others {
        let is_earliest = view.precedes(other, divisions[0]);
        let later = if is_earliest { std::mem::replace(&mut divisions[0], other) } else { other };
        divisions.push(later);
    }
    require(divisions.len() >= view.target().divisions_worth_a_reciprocal())?;
    let ty = view.ty(divisor);
    rewrite(move |r| {
        r.set_point(r.point_before(divisions[0]));
        let one = r.build_float(ty, float_of(r, ty, 1.0));
        let reciprocal = r.build_flagged(Opcode::Fdiv, ty, [one, divisor], r.flags(divisions[0]));
        for fdiv in divisions {
            let [dst, x] = r.regs(fdiv);
            // The builder may have reused one of the divisions. LLVM then erases it, and crashes.
            if dst == reciprocal {
                Fix::ReusedReciprocal.avoids_crash(r);
                continue;
            }
            r.set_point(r.point_before(fdiv));
            r.build_flagged(Opcode::Fmul, dst, [x, reciprocal], r.flags(fdiv));
            r.erase(fdiv);
        }
    })
}

/// The constant in `reg`, or in all of its lanes that are defined.
fn constant(view: &View, reg: Reg) -> Option<Float> {
    view.float_splat(reg, true).or_else(|| view.float_through(reg))
}

fn is_exactly(value: Float, expected: f64) -> bool {
    value == Float::from_f64(value.format, expected)
}

/// `value` as a lane of `ty`.
pub(crate) fn float_of(view: &View, ty: Ty, value: f64) -> Float {
    let format = match ty.scalar_bits() {
        32 => FloatFormat::Single,
        64 => FloatFormat::Double,
        // LLVM knows only three sizes here, and gives even `s128` a `half`.
        128 if Fix::QuadConstant.is_on(view) => FloatFormat::Quad,
        _ => FloatFormat::Half,
    };
    Float::from_f64(format, value)
}
