//! Casts that move up through an operation, so that it works at another width.

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(select_of_zext: Zext(select @ one_use Select) => fn cast_of_select(root, select)),
        rule!(select_of_anyext: Anyext(select @ one_use Select) => fn cast_of_select(root, select)),
        rule!(select_of_truncate: Trunc(select @ one_use Select) => fn cast_of_select(root, select)),
        rule!(buildvector_of_truncate: Trunc(vector @ one_use BuildVector) => fn(root, vector)),
        rule!(narrow_binop_add:
            Trunc(one_use Add(x, c @ Constant)) if may_build(Add, root)
                => cpp Add(Trunc(x), Trunc(c))),
        rule!(narrow_binop_sub:
            Trunc(one_use Sub(x, c @ Constant)) if may_build(Sub, root)
                => cpp Sub(Trunc(x), Trunc(c))),
        rule!(narrow_binop_mul:
            Trunc(one_use Mul(x, c @ Constant)) if may_build(Mul, root)
                => cpp Mul(Trunc(x), Trunc(c))),
        rule!(narrow_binop_and:
            Trunc(one_use And(x, c @ Constant)) if may_build(And, root)
                => cpp And(Trunc(x), Trunc(c))),
        rule!(narrow_binop_or:
            Trunc(one_use Or(x, c @ Constant)) if may_build(Or, root)
                => cpp Or(Trunc(x), Trunc(c))),
        rule!(narrow_binop_xor:
            Trunc(one_use Xor(x, c @ Constant)) if may_build(Xor, root)
                => cpp Xor(Trunc(x), Trunc(c))),
        rule!(narrow_binop_feeding_and:
            cpp And(binop @ (Add | Sub | Mul | And | Or | Xor), mask @ Int)
                if scalar(root) && one_use(binop) => fn(root, binop, mask)),
    ]
}

/// `cast(c ? x : y)` → `c ? cast x : cast y`, if the cast is free
fn cast_of_select(view: &View, cast: Inst, select: Inst) -> Option<Rewrite> {
    let (dst, [condition, x, y]) = (view.dst(cast), view.srcs(select));
    let (opcode, from, to) = (view.opcode(cast), view.ty(x), view.ty(dst));
    require(match opcode {
        Opcode::Trunc => view.target().is_truncate_free(from, to),
        _ => view.target().is_zext_free(from, to),
    })?;
    require(view.may_build(Opcode::Select, &[to, view.ty(condition)]))?;
    replace_root(move |r| {
        let [x, y] = [x, y].map(|arm| r.build(opcode, to, [arm]));
        r.build(Opcode::Select, dst, [condition, x, y])
    })
}

/// `trunc <x, y, ...>` → `<trunc x, trunc y, ...>`
fn buildvector_of_truncate(view: &View, dst: Reg, vector: Inst) -> Option<Rewrite> {
    let (from, to) = (view.dst_ty(vector).element(), view.ty(dst).element());
    require(view.target().is_truncate_free(from, to))?;
    require(view.may_build(Opcode::BuildVector, &[view.ty(dst), to]))?;
    require(view.may_build(Opcode::Trunc, &[to, from]))?;
    let mut lanes: Vec<_> = view.inputs(vector).collect();
    replace_root(move |r| {
        for lane in &mut lanes {
            *lane = r.build(Opcode::Trunc, to, [*lane]);
        }
        r.build(Opcode::BuildVector, dst, lanes)
    })
}

/// `(x op y) & mask` → `zext(trunc x op trunc y) & mask`, if casts to the mask's width are free
fn narrow_binop_feeding_and(view: &View, and: Inst, binop: Inst, mask: Reg) -> Option<Rewrite> {
    use Opcode::{Trunc, Zext};
    let (dst, opcode) = (view.dst(and), view.opcode(binop));
    let mask = view.int_through(mask).filter(ApInt::is_mask)?;
    let (wide, narrow, target) = (view.ty(dst), Ty::scalar(mask.trailing_ones()), view.target());
    require(target.is_truncate_free(wide, narrow) && target.is_zext_free(narrow, wide))?;
    require(view.may_build(Trunc, &[narrow, wide]) && view.may_build(Zext, &[wide, narrow]))?;
    rewrite(move |r| {
        let inputs = r.srcs::<2>(binop).map(|input| r.build(Trunc, narrow, [input]));
        let narrowed = r.build(opcode, narrow, inputs);
        let widened = r.build(Zext, wide, [narrowed]);
        r.replace_operand(and, 1, widened);
    })
}
