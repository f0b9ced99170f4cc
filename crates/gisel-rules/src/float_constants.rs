//! Floating-point operations on constants.

use gisel_combiner::prelude::*;
use gisel_mir::FloatFormat;

use crate::Fix;
use crate::floats::float_of;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        Rule::new("constant_fold_fneg", &[Opcode::Fneg], fold_unary),
        Rule::new("constant_fold_fabs", &[Opcode::Fabs], fold_unary),
        Rule::new("constant_fold_fsqrt", &[Opcode::Fsqrt], fold_unary),
        Rule::new("constant_fold_flog2", &[Opcode::Flog2], fold_unary),
        Rule::new("constant_fold_fptrunc", &[Opcode::Fptrunc], fold_unary),
        Rule::new("constant_fold_fpext", &[Opcode::Fpext], fold_unary),
        Rule::new("itof_const_zero_fold_si", &[Opcode::Sitofp], fold_converted_zero),
        Rule::new("itof_const_zero_fold_ui", &[Opcode::Uitofp], fold_converted_zero),
        rule!(constant_fold_fp_binop: Fadd | Fsub | Fmul | Fdiv),
        rule!(constant_fold_fma: Fmad | Fma),
    ]
}

/// `f(C)` → its value
fn fold_unary(view: &View, root: Inst) -> Option<Rewrite> {
    let x = view.float(view.source_reg(view.src(root, 0)))?;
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

/// `itofp 0` → `0.0`
fn fold_converted_zero(view: &View, itofp: Inst) -> Option<Rewrite> {
    require(view.is_literal(view.src(itofp, 0), 0))?;
    replace_with_float(float_of(view, view.dst_ty(itofp), 0.0))
}

/// `A + B` → its value
fn constant_fold_fp_binop(view: &View, binop: Inst) -> Option<Rewrite> {
    let [x, y] = view.srcs(binop);
    replace_with_float(view.fold_float_binop(view.opcode(binop), x, y)?)
}

/// `A * B + C` → its value, rounded once even for `G_FMAD`
fn constant_fold_fma(view: &View, fma: Inst) -> Option<Rewrite> {
    let [x, y, z] = view.srcs(fma);
    let value = view.float(x)?.mul_add(view.float(y)?, view.float(z)?);
    Fix::FmadRounding.requires(view, || view.opcode(fma) == Opcode::Fma)?;
    replace_with_float(value)
}

fn replace_with_float(value: Float) -> Option<Rewrite> {
    replace_root(move |r| r.build_float(r.dst(r.root()), value))
}
