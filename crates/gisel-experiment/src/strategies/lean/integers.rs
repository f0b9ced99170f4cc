//! The needs of the rules on integers.

use gisel_combiner::Need::*;
use gisel_combiner::Value::*;
use gisel_mir::Opcode::{self, *};

use super::{Table, UNDEF};

const ADD: &[Opcode] = &[Add];
const SUB: &[Opcode] = &[Sub];
const BITS: &[Opcode] = &[Constant, Fconstant];
const HANDS: &[Opcode] = &[Anyext, Sext, Zext, Trunc, And, Shl, Lshr, Ashr];

pub(super) const NEEDS: Table = table! {
    // arithmetic
    mul_to_shl => [Const(1, PowerOfTwo)];
    mul_by_neg_one => [Const(1, AllOnes)];
    sub_to_add => [Const(1, Int)];

    // bit_fields
    bitfield_extract_from_sext_inreg => [Def(0, &[Ashr, Lshr])];
    bitfield_extract_from_and => [Def(0, &[Lshr]), Const(1, Int)];
    bitfield_extract_from_shr => [Def(0, &[Shl]), Const(1, Int)];
    bitfield_extract_from_shr_and => [Def(0, &[And]), Const(1, Int)];

    // branches
    opt_brcond_by_inverting_cond => [Jumps, Previous(&[Brcond])];
    not_cmp_fold => [Def(0, &[Icmp, Fcmp, And, Or]), Const(1, Int)];

    // cancellation
    ZeroMinusAPlusB | BMinusAPlusA => [Def(0, SUB)];
    APlusZeroMinusB | APlusBMinusB | APlusBMinusAplusC | APlusBMinusCPlusA => [Def(1, SUB)];
    AMinusBPlusCMinusA | AMinusBPlusBMinusC => [Def(0, SUB), Def(1, SUB)];
    add_sub_reg | simplify_add_to_sub => [Def(0, SUB)] | [Def(1, SUB)];
    sub_add_reg => [Def(0, ADD)] | [Def(1, ADD)];
    simplify_neg_minmax => [Const(0, Zero), Def(1, &[Smin, Smax, Umin, Umax])];

    // casts
    truncate_of_zext | zext_of_zext | anyext_of_zext => [Def(0, &[Zext])];
    truncate_of_sext | sext_of_sext | anyext_of_sext => [Def(0, &[Sext])];
    truncate_of_anyext | zext_of_anyext | sext_of_anyext | anyext_of_anyext => [Def(0, &[Anyext])];
    sext_inreg_of_sext_inreg => [Def(0, &[SextInreg])];
    anyext_trunc_fold | sext_trunc | zext_trunc => [Def(0, &[Trunc])];
    bitcast_bitcast_fold => [Def(0, &[Bitcast])];
    integer_of_truncate | constant_fold_cast_op => [Def(0, &[Constant])];

    // compares
    canonicalize_icmp => [Const(0, Int)];
    canonicalize_fcmp => [Const(0, Float)];
    redundant_binop_in_equality => [Def(0, &[Add, Sub, Xor])] | [Def(1, &[Add, Sub, Xor])];
    double_icmp_zero_and_combine | double_icmp_zero_or_combine => [Def(0, &[Icmp]), Def(1, &[Icmp])];
    match_ands | match_ors => [Def(0, &[Icmp, Fcmp]), Def(1, &[Icmp, Fcmp])];

    // division
    div_rem_to_divrem => [SharedUse(0)];
    udiv_by_pow2 | mulh_to_lshr => [Const(1, PowerOfTwo)];
    sdiv_by_pow2 | udiv_by_const | urem_by_const | sdiv_by_const | srem_by_const => [Const(1, Int)];

    // freezes
    freeze_of_non_undef_non_poison => [];
    push_freeze_to_prevent_poison_from_propagating => [OneUse(0)];

    // funnel_shifts
    funnel_shift_from_or_shift | funnel_shift_from_or_shift_constants_are_legal =>
        [Def(0, &[Shl]), Def(1, &[Lshr])] | [Def(0, &[Lshr]), Def(1, &[Shl])];
    funnel_shift_or_shift_to_funnel_shift_left => [Def(0, &[Fshl])] | [Def(1, &[Fshl])];
    funnel_shift_or_shift_to_funnel_shift_right => [Def(0, &[Fshr])] | [Def(1, &[Fshr])];
    funnel_shift_left_zero | funnel_shift_right_zero => [Const(2, Zero)];
    funnel_shift_overshift => [Const(2, Int)];
    funnel_shift_to_rotate => [];
    rotate_out_of_range => [Const(1, Int)];

    // identities
    copy_prop => [Virtual];
    idempotent_prop => [Def(0, &[Freeze, Fabs, Fcanonicalize])];
    select_same_val | binop_same_val => [];
    right_identity_zero | binop_right_to_zero => [Const(1, Zero)];
    right_identity_one_int => [Const(1, One)];
    binop_left_to_zero => [Const(0, Zero)];

    // known_bits, generic and AArch64's. Almost any opcode can have known bits.
    redundant_and | redundant_or | redundant_sext_inreg | sext_inreg_to_zext_inreg => [];
    urem_pow2_to_mask | icmp_to_true_false_known_bits => [];
    zext_trunc_fold => [Def(0, &[Trunc])];
    icmp_to_lhs_known_bits => [Const(1, Zero)] | [Const(1, One)];
    trunc_shift => [Def(0, &[Shl, Lshr, Ashr])];
    icmp_redundant_trunc => [Def(0, &[Trunc]), Const(1, Zero)];

    // logic
    hoist_logic_op_with_same_opcode_hands => [Def(0, HANDS), Def(1, HANDS)];
    overlapping_and => [Def(0, &[And]), Const(1, Int)] | [Const(0, Int), Def(1, &[And])];
    and_or_disjoint_mask => [Def(0, &[Or]), Const(1, Int)] | [Const(0, Int), Def(1, &[Or])];
    xor_of_and_with_same_reg => [Def(0, &[And])] | [Def(1, &[And])];
    neg_and_one_to_sext_inreg => [Const(0, Zero), Def(1, &[And])];

    // narrowing
    select_of_zext | select_of_anyext | select_of_truncate => [Def(0, &[Select])];
    buildvector_of_truncate => [Def(0, &[BuildVector])];
    narrow_binop_add => [Def(0, ADD)];
    narrow_binop_sub => [Def(0, SUB)];
    narrow_binop_mul => [Def(0, &[Mul])];
    narrow_binop_and => [Def(0, &[And])];
    narrow_binop_or => [Def(0, &[Or])];
    narrow_binop_xor => [Def(0, &[Xor])];
    narrow_binop_feeding_and => [Def(0, &[Add, Sub, Mul, And, Or, Xor]), Const(1, Int)];

    // overflow
    mulo_by_2 => [Const(1, Int)];
    mulo_by_0 => [Const(1, Zero)];
    adde_to_addo => [Const(2, Zero)];
    match_addos | match_subo_no_overflow => [];

    // phis
    extend_through_phis => [User(&[Anyext, Sext, Zext])];

    // reassociation
    APlusC1MinusC2 => [Def(0, ADD), Const(1, Int)];
    C2MinusAPlusC1 => [Const(0, Int), Def(1, ADD)];
    AMinusC1MinusC2 | C1Minus2MinusC2 | AMinusC1PlusC2 => [Def(0, SUB), Const(1, Int)];
    reassoc_comm_binops => [Def(0, ADD)] | [Def(1, ADD)];
    constant_fold_binop => [Def(0, BITS), Def(1, BITS)];
    commute_int_constant_to_rhs => [Def(0, &[Constant, ConstantFoldBarrier])];

    // selects
    select_undef_cmp => [Def(0, UNDEF)];
    select_constant_cmp => [Const(0, Int)];
    select_to_iminmax => [Def(0, &[Icmp])];
    select_to_minmax => [Def(0, &[Fcmp, Trunc])];
    match_selects => [];
    fold_binop_into_select => [Def(0, &[Select])] | [Def(1, &[Select])];

    // shifts
    shifts_too_big => [Const(1, Int)];
    shl_ashr_to_sext_inreg => [Def(0, &[Shl]), Const(1, Int)];
    shift_immed_chain => [Def(0, &[Shl, Ashr, Lshr, Sshlsat, Ushlsat]), Const(1, Int)];
    shift_of_shifted_logic_chain => [Def(0, &[And, Or, Xor]), Const(1, Int)];
    commute_shift => [Def(0, &[Add, Or]), Const(1, Int)];
    lshr_of_trunc_of_lshr => [Def(0, &[Trunc]), Const(1, Int)];
    bitreverse_shl => [Def(0, &[Shl])];
    bitreverse_lshr => [Def(0, &[Lshr])];

    // undef
    undef_to_fp_zero | binop_left_undef_to_zero | erase_undef_store => [Def(0, UNDEF)];
    unary_undef_to_zero | unary_undef_to_undef | propagate_undef_all_ops => [Def(0, UNDEF)];
    binop_right_undef_to_undef => [Def(1, UNDEF)];
    undef_to_int_zero | undef_to_negative_one | propagate_undef_any_op =>
        [Def(0, UNDEF)] | [Def(1, UNDEF)];
    propagate_undef_shuffle_mask => [];

    // AArch64's extensions
    mutate_anyext_to_zext => [Def(0, &[Icmp, Fcmp])];
    fold_merge_to_zext => [Const(1, Zero)];
    push_add_through_zext | push_sub_through_zext | push_mul_through_zext =>
        [Def(0, &[Zext]), Def(1, &[Zext])];
    push_add_through_sext | push_sub_through_sext | push_mul_through_sext =>
        [Def(0, &[Sext]), Def(1, &[Sext])];

    // AArch64's multiplies
    mul_const => [Const(1, Int)];
    combine_mul_cmlt => [Def(0, &[And]), Const(1, Int)];
    extmultomull => [Vector];

    // AArch64's hand_written
    narrow_uaddo => [Def(0, &[Trunc]), Def(1, &[Trunc])];
};
