//! The needs of the rules on vectors, and on values that are made of pieces.

use gisel_combiner::Need::*;
use gisel_combiner::Value::*;
use gisel_mir::Opcode::{self, *};

use super::{Table, UNDEF};

const INSERT: &[Opcode] = &[InsertVectorElt];

pub(super) const NEEDS: Table = table! {
    // built_vectors
    buildvector_identity_fold => [Def(0, &[Trunc, Bitcast])];
    trunc_buildvector_fold => [Def(0, &[Bitcast])];
    trunc_lshr_buildvector_fold => [Def(0, &[Lshr])];
    combine_use_vector_truncate => [Def(0, &[Trunc])];
    combine_build_unmerge => [Def(0, &[UnmergeValues])];

    // lane_reads
    match_extract_of_element_undef_vector => [Def(0, UNDEF)];
    match_extract_of_element_undef_index => [Def(1, UNDEF)];
    match_extract_of_element => [Const(1, Int)];
    extract_vector_element_not_const | extract_vector_element_different_indices => [Def(0, INSERT)];
    extract_vector_element_build_vector => [Def(0, &[BuildVector])];
    extract_vector_element_build_vector_trunc2 | extract_vector_element_build_vector_trunc3
        | extract_vector_element_build_vector_trunc4 | extract_vector_element_build_vector_trunc5
        | extract_vector_element_build_vector_trunc6 | extract_vector_element_build_vector_trunc7
        | extract_vector_element_build_vector_trunc8 => [Def(0, &[BuildVectorTrunc])];
    extract_vector_element_shuffle_vector => [Def(0, &[ShuffleVector])];
    extract_vec_elt_build_vec => [Def(0, &[Trunc, BuildVector, BuildVectorTrunc])];
    extract_all_elts_from_build_vector => [User(&[ExtractVectorElt])];
    insert_extract_vec_elt_out_of_bounds =>
        [Root(&[ExtractVectorElt]), Const(1, Int)] | [Root(INSERT), Const(2, Int)];

    // lane_writes
    insert_vector_element_idx_undef => [Def(2, UNDEF)];
    insert_vector_element_elt_undef => [Def(1, UNDEF)];
    insert_vector_element_extract_vector_element => [Def(1, &[ExtractVectorElt])];
    insert_vector_elt_oob | combine_insert_vec_elts_build_vector => [Const(2, Int)];

    // merges
    unmerge_anyext_build_vector => [Def(0, &[Anyext])];
    unmerge_merge => [Def(0, &[Bitcast, MergeValues, BuildVector, ConcatVectors])];
    unmerge_cst => [Def(0, &[Constant, Fconstant])];
    unmerge_undef => [Def(0, UNDEF)];
    unmerge_dead_to_trunc => [];
    unmerge_zext_to_zext => [Def(0, &[Zext])];
    merge_unmerge => [Def(0, &[UnmergeValues])];
    merge_of_x_and_undef => [Def(1, UNDEF)];
    merge_of_x_and_zero => [Const(1, Zero)];

    // saturation
    trunc_ssats => [Def(0, &[Smin, Smax])];
    trunc_ssatu => [Def(0, &[Smin, Smax, Umin])];
    trunc_usatu => [Def(0, &[Umin])];
    truncusatu_to_fptouisat => [Def(0, &[Fptoui])];

    // shuffles
    combine_shuffle_concat => [Def(0, &[ConcatVectors]), Def(1, &[ConcatVectors])];
    combine_shuffle_undef_rhs => [Def(1, UNDEF)];
    combine_shuffle_disjoint_mask => [];

    // vectors. A concatenation that is abandoned has such a first part too.
    combine_concat_vector => [Def(0, &[ImplicitDef, BuildVector])];
    shuffle_to_concat => [];

    // vscale
    add_of_vscale | mul_of_vscale | shl_of_vscale => [Def(0, &[Vscale])];
    sub_of_vscale => [Def(1, &[Vscale])];

    // AArch64's lanes
    extractvecelt_pairwise_add => [Def(0, &[Fadd])];
    or_to_bsp => [Def(0, &[And]), Def(1, &[And])];

    // AArch64's reductions
    ext_addv_to_udot_addv => [Def(0, &[Zext, Sext, Mul])];
    ext_uaddv_to_uaddlv => [Def(0, &[Zext, Sext])];
};
