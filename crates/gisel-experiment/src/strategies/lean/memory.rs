//! The needs of the rules on addresses, loads and stores.

use gisel_combiner::Need::*;
use gisel_combiner::Value::*;
use gisel_mir::Opcode::{self, *};

use super::Table;

const LOADS: &[Opcode] = &[Load, Sextload, Zextload];
const TERMS: &[Opcode] = &[Or, Shl, Zextload];

pub(super) const NEEDS: Table = table! {
    // extending_loads
    extending_loads => [Scalar, User(&[Anyext, Sext, Zext])];
    load_and_mask => [Def(0, LOADS), Const(1, Int)];
    sext_inreg_of_load => [Def(0, &[Load])];
    sext_trunc_sextload => [Def(0, &[Trunc, Sextload])];

    // indexed_accesses
    combine_indexed_load_store => [Root(LOADS), SharedUse(0)] | [Root(&[Store]), SharedUse(1)];

    // pointers
    p2i_to_i2p => [Def(0, &[Ptrtoint])];
    i2p_to_p2i => [Def(0, &[Inttoptr])];
    add_p2i_to_ptradd => [Def(0, &[Ptrtoint])] | [Def(1, &[Ptrtoint])];
    const_ptradd_to_i2p => [Def(0, &[Inttoptr]), Const(1, Int)];
    ptr_add_with_zero => [Const(0, Zero)];
    ptr_add_immed_chain => [Def(0, &[PtrAdd]), Const(1, Int)];
    reassoc_ptradd =>
        [Def(0, &[PtrAdd]), Const(1, Int)] | [Def(0, &[PtrAdd]), OneUse(0)] | [Def(1, &[Add])];

    // resized_loads
    load_or_combine => [Def(0, TERMS), Def(1, TERMS)];
    combine_extracted_vector_load => [Def(0, &[Load])];

    // AArch64's memory
    fold_global_offset => [User(&[PtrAdd])];
    split_store_zero_128 => [Const(0, Zero)];

    // AArch64's hand_written
    expand_block_move => [Const(2, Int)];
    memset_to_bzero => [Const(1, Zero)];
};
