//! Instructions with an undefined input, which may be taken to hold whatever suits.

use gisel_combiner::prelude::*;

use crate::Fix;
use crate::floats::float_of;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(undef_to_fp_zero: Uitofp | Sitofp),
        rule!(undef_to_int_zero: And | Mul),
        rule!(undef_to_negative_one: Or),
        rule!(binop_left_undef_to_zero: Shl | Udiv | Urem),
        rule!(binop_right_undef_to_undef: Shl | Ashr | Lshr),
        rule!(unary_undef_to_zero: Abs),
        rule!(unary_undef_to_undef: Trunc | Bitcast | Anyext | Ptrtoint | Inttoptr | Fptosi | Fptoui),
        rule!(propagate_undef_any_op: Add | Sub | Xor),
        rule!(propagate_undef_all_ops: ShuffleVector | BuildVector),
        rule!(propagate_undef_shuffle_mask: ShuffleVector),
        rule!(erase_undef_store: Store),
    ]
}

/// `itofp undef` → `0.0`
fn undef_to_fp_zero(view: &View, cast: Inst) -> Option<Rewrite> {
    let [dst, x] = view.regs(cast);
    require(view.is_undef(x))?;
    let zero = float_of(view, view.ty(dst), 0.0);
    replace_root(move |r| r.build_float(dst, zero))
}

/// `x & undef`, `x * undef` → `0`
fn undef_to_int_zero(view: &View, binop: Inst) -> Option<Rewrite> {
    require(has_undef_side(view, binop))?;
    replace_with_int(0)
}

/// `x | undef` → `-1`
fn undef_to_negative_one(view: &View, or: Inst) -> Option<Rewrite> {
    require(has_undef_side(view, or))?;
    replace_with_int(-1)
}

/// `undef << x`, `undef / x`, `undef % x` → `0`
fn binop_left_undef_to_zero(view: &View, binop: Inst) -> Option<Rewrite> {
    require(view.is_undef(view.src(binop, 0)))?;
    replace_with_int(0)
}

/// `x << undef`, `x >> undef` → `undef`
fn binop_right_undef_to_undef(view: &View, shift: Inst) -> Option<Rewrite> {
    require(view.is_undef(view.src(shift, 1)))?;
    replace_with_undef()
}

/// `abs undef` → `0`
fn unary_undef_to_zero(view: &View, abs: Inst) -> Option<Rewrite> {
    require(view.is_undef(view.src(abs, 0)))?;
    replace_with_int(0)
}

/// `cast undef` → `undef`
fn unary_undef_to_undef(view: &View, cast: Inst) -> Option<Rewrite> {
    let [dst, x] = view.regs(cast);
    require(view.is_undef(x))?;
    let is_pointer_cast = || matches!(view.opcode(cast), Opcode::Ptrtoint | Opcode::Inttoptr);
    let adds_zeros = || is_pointer_cast() && view.ty(dst).bits() > view.ty(x).bits();
    Fix::UndefPointer.requires(view, || !adds_zeros())?;
    replace_with_undef()
}

/// `x + undef`, `x - undef`, `x ^ undef` → `undef`
fn propagate_undef_any_op(view: &View, binop: Inst) -> Option<Rewrite> {
    require(has_undef_side(view, binop))?;
    replace_with_undef()
}

/// `<undef, ..., undef>`, `shuffle(undef, undef)` → `undef`
fn propagate_undef_all_ops(view: &View, vector: Inst) -> Option<Rewrite> {
    require(view.inputs(vector).all(|input| view.is_undef(input)))?;
    replace_with_undef()
}

/// `shuffle(x, y, <undef, ..., undef>)` → `undef`
fn propagate_undef_shuffle_mask(view: &View, shuffle: Inst) -> Option<Rewrite> {
    let width = view.ty(view.src(shuffle, 0)).lanes();
    require(ShuffleMask::new(view.mask(shuffle), width).is_poison())?;
    replace_with_undef()
}

/// `store undef` → nothing
fn erase_undef_store(view: &View, store: Inst) -> Option<Rewrite> {
    require(view.is_undef(view.src(store, 0)))?;
    Fix::VolatileUndef.requires(view, || view.mem(store).is_unordered())?;
    erase_root()
}

fn has_undef_side(view: &View, binop: Inst) -> bool {
    let [x, y] = view.srcs(binop);
    view.is_undef(x) || view.is_undef(y)
}

fn replace_with_int(value: i64) -> Option<Rewrite> {
    replace_root(move |r| r.build_int(r.dst(r.root()), value))
}

fn replace_with_undef() -> Option<Rewrite> {
    replace_root(|r| r.build_undef(r.dst(r.root())))
}
