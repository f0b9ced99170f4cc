//! Casts that move up through an operation, so that it works at another width.

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    use Opcode::{Add, And, Anyext, Mul, Or, Sub, Trunc, Xor, Zext};
    let narrow =
        |name, opcode| Rule::new(name, &[Trunc], move |v, root| narrow_binop(v, root, opcode));
    vec![
        Rule::new("select_of_zext", &[Zext], cast_of_select),
        Rule::new("select_of_anyext", &[Anyext], cast_of_select),
        Rule::new("select_of_truncate", &[Trunc], cast_of_select),
        rule!(buildvector_of_truncate: Trunc),
        narrow("narrow_binop_add", Add),
        narrow("narrow_binop_sub", Sub),
        narrow("narrow_binop_mul", Mul),
        narrow("narrow_binop_and", And),
        narrow("narrow_binop_or", Or),
        narrow("narrow_binop_xor", Xor),
        rule!(narrow_binop_feeding_and: And),
    ]
}

/// `cast(c ? x : y)` → `c ? cast x : cast y`, if the cast is free
fn cast_of_select(view: &View, cast: Inst) -> Option<Rewrite> {
    let [dst, selected] = view.regs(cast);
    let [selected, condition, x, y] = view.regs(view.source_with(selected, Opcode::Select)?);
    let (opcode, from, to) = (view.opcode(cast), view.ty(x), view.ty(dst));
    require(match opcode {
        Opcode::Trunc => view.target().is_truncate_free(from, to),
        _ => view.target().is_zext_free(from, to),
    })?;
    require(view.has_one_use(selected))?;
    require(view.may_build(Opcode::Select, &[to, view.ty(condition)]))?;
    replace_root(move |r| {
        let [x, y] = [x, y].map(|arm| r.build(opcode, to, [arm]));
        r.build(Opcode::Select, dst, [condition, x, y])
    })
}

/// `trunc <x, y, ...>` → `<trunc x, trunc y, ...>`
fn buildvector_of_truncate(view: &View, trunc: Inst) -> Option<Rewrite> {
    let [dst, wide] = view.regs(trunc);
    let vector = view.source_with(wide, Opcode::BuildVector)?;
    let (from, to) = (view.dst_ty(vector).element(), view.ty(dst).element());
    require(view.has_one_use(view.dst(vector)) && view.target().is_truncate_free(from, to))?;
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

/// `trunc(x op C)` → `trunc x op trunc C`
fn narrow_binop(view: &View, trunc: Inst, opcode: Opcode) -> Option<Rewrite> {
    let [dst, wide] = view.regs(trunc);
    let [wide, x, constant] = view.regs(view.source_with(wide, opcode)?);
    view.source_with(constant, Opcode::Constant)?;
    let ty = view.ty(dst);
    require(view.has_one_use(wide) && view.may_build(opcode, &[ty]))?;
    replace_root(move |r| {
        let inputs = [x, constant].map(|input| r.build(Opcode::Trunc, ty, [input]));
        r.build(opcode, dst, inputs)
    })
}

/// `(x op y) & mask` → `zext(trunc x op trunc y) & mask`, if casts to the mask's width are free
fn narrow_binop_feeding_and(view: &View, and: Inst) -> Option<Rewrite> {
    use Opcode::{Add, And, Mul, Or, Sub, Trunc, Xor, Zext};
    let [dst, masked, mask] = view.regs(and);
    let binop = view.source(masked)?;
    let opcode = view.opcode(binop);
    require(matches!(opcode, Add | Sub | Mul | And | Or | Xor) && view.has_one_use(masked))?;
    let mask = view.int_through(mask).filter(ApInt::is_mask)?;
    let (wide, narrow, target) = (view.ty(dst), Ty::scalar(mask.trailing_ones()), view.target());
    require(wide.is_scalar())?;
    require(target.is_truncate_free(wide, narrow) && target.is_zext_free(narrow, wide))?;
    require(view.may_build(Trunc, &[narrow, wide]) && view.may_build(Zext, &[wide, narrow]))?;
    rewrite(move |r| {
        let inputs = r.srcs::<2>(binop).map(|input| r.build(Trunc, narrow, [input]));
        let narrowed = r.build(opcode, narrow, inputs);
        let widened = r.build(Zext, wide, [narrowed]);
        r.replace_operand(and, 1, widened);
    })
}
