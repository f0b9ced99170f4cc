//! Instructions with an undefined input, which may be taken to hold whatever suits.

use gisel_combiner::prelude::*;

use crate::float_constants::replace_with_zero;
use crate::floats::QUAD_CONSTANT;

const UNDEF_POINTER: Fix = Fix::new("fix-undef-pointer");
const VOLATILE_UNDEF: Fix = Fix::new("fix-volatile-undef");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(undef_to_fp_zero: cpp (Uitofp | Sitofp)(ImplicitDef) => fn replace_with_zero)
            .fix(QUAD_CONSTANT),
        rule!(undef_to_int_zero: cpp (And | Mul){ImplicitDef, _} => cpp 0),
        rule!(undef_to_negative_one: cpp Or{ImplicitDef, _} => cpp -1),
        rule!(binop_left_undef_to_zero: cpp (Shl | Udiv | Urem)(ImplicitDef, _) => cpp 0),
        rule!(binop_right_undef_to_undef: cpp (Shl | Ashr | Lshr)(_, ImplicitDef) => cpp ImplicitDef),
        rule!(unary_undef_to_zero: cpp Abs(ImplicitDef) => cpp 0),
        rule!(unary_undef_to_undef:
            (Trunc | Bitcast | Anyext | Fptosi | Fptoui)(ImplicitDef) => cpp ImplicitDef;
            (Ptrtoint | Inttoptr)(x @ ImplicitDef) => fn undef_pointer_cast(root, x))
        .fix(UNDEF_POINTER),
        rule!(propagate_undef_any_op: cpp (Add | Sub | Xor){ImplicitDef, _} => cpp ImplicitDef),
        rule!(propagate_undef_all_ops: cpp (ShuffleVector | BuildVector)(ImplicitDef, ..) => fn),
        rule!(propagate_undef_shuffle_mask: cpp ShuffleVector => fn),
        rule!(erase_undef_store: cpp Store(ImplicitDef, _) => fn).fix(VOLATILE_UNDEF),
    ]
}

/// `ptrtoint undef`, `inttoptr undef` → `undef`, in LLVM even if the cast adds zeros
fn undef_pointer_cast(view: &View, dst: Reg, x: Reg) -> Option<Rewrite> {
    UNDEF_POINTER.requires(view, || view.ty(dst).bits() <= view.ty(x).bits())?;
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
    VOLATILE_UNDEF.requires(view, || view.mem(store).is_unordered())?;
    erase_root()
}

fn replace_with_undef() -> Option<Rewrite> {
    replace_root(|r| r.build_undef(r.dst(r.root())))
}
