//! The needs of the rules on floating-point numbers.

use gisel_combiner::Need::*;
use gisel_combiner::Value::*;
use gisel_mir::Opcode::*;

use super::Table;

pub(super) const NEEDS: Table = table! {
    // float_constants
    constant_fold_fneg | constant_fold_fabs | constant_fold_fsqrt => [Const(0, Float)];
    constant_fold_flog2 | constant_fold_fptrunc | constant_fold_fpext => [Const(0, Float)];
    itof_const_zero_fold_si | itof_const_zero_fold_ui => [Const(0, Zero)];
    constant_fold_fp_binop | constant_fold_fma => [Const(0, Float), Const(1, Float)];

    // floats
    right_identity_one_fp | right_identity_neg_one_fp => [Const(1, Float)];
    right_identity_neg_zero_fp | right_identity_neg_zero_fp_nsz => [Const(1, Float)];
    fneg_fneg_fold | fabs_fneg_fold => [Def(0, &[Fneg])];
    fptrunc_fpext_fold => [Def(0, &[Fpext])];
    fsub_to_fneg | commute_fp_constant_to_rhs => [Const(0, Float)];
    redundant_neg_operands => [Def(0, &[Fneg])] | [Def(1, &[Fneg])];
    combine_minmax_nan => [Const(0, Float)] | [Const(1, Float)];
    expand_const_fpowi => [Const(1, Int)];
    fdiv_repeated_divison => [SharedUse(1)];
};
