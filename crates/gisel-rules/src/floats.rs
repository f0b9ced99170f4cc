//! Cheaper forms of floating-point arithmetic.

use gisel_combiner::prelude::*;
use gisel_mir::FloatFormat;

pub(crate) const QUAD_CONSTANT: Fix = Fix::new("fix-quad-constant");
const REUSED_RECIPROCAL: Fix = Fix::new("fix-reused-reciprocal");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(right_identity_one_fp: Fmul(x, c @ Float) => fn(root, x, c)),
        rule!(right_identity_neg_zero_fp: Fadd(x, c @ Float) => fn(root, x, c)),
        rule!(right_identity_neg_zero_fp_nsz: Fadd.nsz(x, c @ Float) => fn(root, x, c)),
        rule!(right_identity_neg_one_fp: Fmul(x, c @ Float) => fn(root, x, c)),
        rule!(fneg_fneg_fold: Fneg(Fneg(x)) => x),
        rule!(fabs_fneg_fold: Fabs(Fneg(x)) => Fabs(x)),
        rule!(fptrunc_fpext_fold: Fptrunc(Fpext(x)) if same_type(root, x) => cpp x),
        rule!(fsub_to_fneg: cpp Fsub(zero @ Float, x) => fn(root, zero, x)),
        rule!(redundant_neg_operands:
            cpp Fadd{x, def Fneg(y)}
                | Fsub(x, def Fneg(y))
                | (Fmul | Fdiv | Fmad | Fma)(def Fneg(x), def Fneg(y), ..)
                => fn(root, x, y)),
        rule!(combine_minmax_nan:
            cpp (Fminnum | Fmaxnum | Fminimum | Fmaximum)(c @ def Fconstant, x)
                => fn minmax_of_nan(root, c, x);
            (Fminnum | Fmaxnum | Fminimum | Fmaximum)(x, c @ def Fconstant)
                => fn minmax_of_nan(root, c, x)),
        rule!(commute_fp_constant_to_rhs:
            cpp (Fadd | Fmul | Fminnum | Fmaxnum | FminnumIeee | FmaxnumIeee | Fminimum | Fmaximum)
                (x @ Float, y) => fn(root, x, y)),
        rule!(expand_const_fpowi: Fpowi(x, exponent @ Constant) => fn(root, x, exponent))
            .fix(QUAD_CONSTANT),
        rule!(fdiv_repeated_divison: Fdiv.arcp(_, divisor) if !one_use(divisor) => fn)
            .fix(REUSED_RECIPROCAL)
            .fix(QUAD_CONSTANT),
    ]
}

/// `x * 1` → `x`
fn right_identity_one_fp(view: &View, dst: Reg, x: Reg, c: Reg) -> Option<Rewrite> {
    right_identity(view, [dst, x, c], 1.0)
}

/// `x + -0` → `x`
fn right_identity_neg_zero_fp(view: &View, dst: Reg, x: Reg, c: Reg) -> Option<Rewrite> {
    right_identity(view, [dst, x, c], -0.0)
}

/// `x + 0` → `x`, if the sign of a zero does not matter
fn right_identity_neg_zero_fp_nsz(view: &View, dst: Reg, x: Reg, c: Reg) -> Option<Rewrite> {
    right_identity(view, [dst, x, c], 0.0)
}

fn right_identity(view: &View, [dst, x, c]: [Reg; 3], identity: f64) -> Option<Rewrite> {
    require(is_exactly(constant(view, c)?, identity) && view.can_replace(dst, x))?;
    replace_root(move |r| r.rename_reg(dst, x))
}

/// `x * -1` → `-x`
fn right_identity_neg_one_fp(view: &View, dst: Reg, x: Reg, c: Reg) -> Option<Rewrite> {
    require(is_exactly(constant(view, c)?, -1.0))?;
    replace_root(move |r| r.declare(Opcode::Fneg, dst, &[x.into()]))
}

/// `-0 - x` → `-canonicalize(x)`, and `0 - x` too if the sign of a zero does not matter
fn fsub_to_fneg(view: &View, fsub: Inst, zero: Reg, x: Reg) -> Option<Rewrite> {
    let dst = view.dst(fsub);
    let zero = constant(view, zero).filter(|value| value.is_zero())?;
    require(zero.is_negative() || view.flags(fsub).contains(Flags::NSZ))?;
    replace_root(move |r| {
        let canonical = r.build(Opcode::Fcanonicalize, r.ty(dst), [x]);
        r.build(Opcode::Fneg, dst, [canonical])
    })
}

/// `x + -y` → `x - y`, `x - -y` → `x + y`, and `-x * -y` → `x * y` in a product or quotient
fn redundant_neg_operands(view: &View, root: Inst, x: Reg, y: Reg) -> Option<Rewrite> {
    let opcode = match view.opcode(root) {
        Opcode::Fadd => Opcode::Fsub,
        Opcode::Fsub => Opcode::Fadd,
        opcode => opcode,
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
fn minmax_of_nan(view: &View, opcode: Opcode, c: Reg, x: Reg) -> Option<Rewrite> {
    require(view.float(c)?.is_nan())?;
    replace_with(if matches!(opcode, Opcode::Fminimum | Opcode::Fmaximum) { c } else { x })
}

/// `C + x` → `x + C`
fn commute_fp_constant_to_rhs(view: &View, binop: Inst, x: Reg, y: Reg) -> Option<Rewrite> {
    require(constant(view, x).is_some() && constant(view, y).is_none())?;
    rewrite(move |r| {
        r.edit(binop, |binop| {
            binop.set_src(0, y);
            binop.set_src(1, x);
        });
    })
}

/// `powi(x, 5)` → `x * (x²)²`, and `powi(x, -n)` → `1 / powi(x, n)`
fn expand_const_fpowi(view: &View, fpowi: Inst, x: Reg, exponent: &ApInt) -> Option<Rewrite> {
    let (dst, exponent) = (view.dst(fpowi), exponent.sext(64).to_i64()?);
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
                REUSED_RECIPROCAL.avoids_crash(r);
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
pub fn float_of(view: &View, ty: Ty, value: f64) -> Float {
    let format = match ty.scalar_bits() {
        32 => FloatFormat::Single,
        64 => FloatFormat::Double,
        // LLVM knows only three sizes here, and gives even `s128` a `half`.
        128 if QUAD_CONSTANT.is_on(view) => FloatFormat::Quad,
        _ => FloatFormat::Half,
    };
    Float::from_f64(format, value)
}
