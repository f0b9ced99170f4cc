//! Floating-point operations on constants.

use gisel_combiner::prelude::*;
use gisel_mir::FloatFormat;

use crate::floats::{QUAD_CONSTANT, float_of};

const FMAD_ROUNDING: Fix = Fix::new("fix-fmad-rounding");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(constant_fold_fneg: Fneg(c @ Fconstant) => fn fold_unary(root, c)),
        rule!(constant_fold_fabs: Fabs(c @ Fconstant) => fn fold_unary(root, c)),
        rule!(constant_fold_fsqrt: Fsqrt(c @ Fconstant) => fn fold_unary(root, c)),
        rule!(constant_fold_flog2: Flog2(c @ Fconstant) => fn fold_unary(root, c)),
        rule!(constant_fold_fptrunc: Fptrunc(c @ Fconstant) => fn fold_unary(root, c)),
        rule!(constant_fold_fpext: Fpext(c @ Fconstant) => fn fold_unary(root, c)),
        rule!(itof_const_zero_fold_si: Sitofp(0) => fn replace_with_zero).fix(QUAD_CONSTANT),
        rule!(itof_const_zero_fold_ui: Uitofp(0) => fn replace_with_zero).fix(QUAD_CONSTANT),
        rule!(constant_fold_fp_binop:
            cpp (Fadd | Fsub | Fmul | Fdiv)(a @ def Fconstant, b @ def Fconstant) => fn(root, a, b)),
        rule!(constant_fold_fma:
            cpp (Fmad | Fma)(a @ def Fconstant, b @ def Fconstant, c @ def Fconstant)
                => fn(root, a, b, c))
        .fix(FMAD_ROUNDING),
    ]
}

/// `f(C)` → its value
fn fold_unary(view: &View, root: Inst, x: Float) -> Option<Rewrite> {
    // Like LLVM, this uses the host's doubles, even for `fp128`.
    let on_host = |f: fn(f64) -> f64| Float::from_f64(x.format, f(x.to_f64()));
    replace_with_float(match view.opcode(root) {
        Opcode::Fneg => x.negated(),
        Opcode::Fabs => x.abs(),
        Opcode::Fsqrt => on_host(f64::sqrt),
        Opcode::Flog2 => on_host(f64::log2),
        _ => x.convert(FloatFormat::of_size(view.dst_ty(root).bits())?),
    })
}

/// The root → `0.0`
pub(crate) fn replace_with_zero(view: &View, dst: Reg) -> Option<Rewrite> {
    replace_with_float(float_of(view, view.ty(dst), 0.0))
}

/// `A + B` → its value
fn constant_fold_fp_binop(view: &View, opcode: Opcode, a: Reg, b: Reg) -> Option<Rewrite> {
    replace_with_float(view.fold_float_binop(opcode, a, b)?)
}

/// `A * B + C` → its value, rounded once even for `G_FMAD`
fn constant_fold_fma(view: &View, opcode: Opcode, a: Float, b: Float, c: Float) -> Option<Rewrite> {
    FMAD_ROUNDING.requires(view, || opcode == Opcode::Fma)?;
    replace_with_float(a.mul_add(b, c))
}

fn replace_with_float(value: Float) -> Option<Rewrite> {
    replace_root(move |r| r.build_float(r.dst(r.root()), value))
}
