//! Values that are put together from pieces, or split into them.

use gisel_combiner::prelude::*;

use crate::Fix;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(unmerge_anyext_build_vector: UnmergeValues),
        rule!(unmerge_merge: UnmergeValues),
        rule!(unmerge_cst: UnmergeValues),
        rule!(unmerge_undef: UnmergeValues),
        rule!(unmerge_dead_to_trunc: UnmergeValues),
        rule!(unmerge_zext_to_zext: UnmergeValues),
        rule!(merge_unmerge: MergeValues),
        rule!(merge_of_x_and_undef: MergeValues).with_operand_count(3),
        rule!(merge_of_x_and_zero: MergeValues).with_operand_count(3),
    ]
}

/// `unmerge(anyext(<a, b, c, d>))` → `<anyext(a), anyext(b)>, <anyext(c), anyext(d)>`
fn unmerge_anyext_build_vector(view: &View, unmerge: Inst) -> Option<Rewrite> {
    let (wide, ty) = (view.src(unmerge, 0), view.dst_ty(unmerge));
    let [narrow] = view.def_srcs(wide, Opcode::Anyext)?;
    let built = view.def_with(narrow, Opcode::BuildVector)?;
    require(ty.is_fixed_vector() && view.has_one_use(wide) && view.has_one_use(narrow))?;
    require(view.input_count(built) == view.result_count(unmerge) * ty.lanes() as usize)?;
    require(view.may_build(Opcode::BuildVector, &[ty, ty.element()]))?;
    require(view.may_build(Opcode::Anyext, &[ty.element(), view.ty(narrow).element()]))?;
    let lanes: Vec<_> = view.inputs(built).collect();
    replace_root(move |r| {
        for (index, lanes) in lanes.chunks(ty.lanes() as usize).enumerate() {
            let extended: Vec<_> =
                lanes.iter().map(|lane| r.build(Opcode::Anyext, ty.element(), [*lane])).collect();
            r.build(Opcode::BuildVector, r.reg(unmerge, index), extended);
        }
    })
}

/// `unmerge(merge(a, b))` → `a, b`, also through bitcasts, and for built and joined vectors
fn unmerge_merge(view: &View, unmerge: Inst) -> Option<Rewrite> {
    use Opcode::*;
    let mut whole = view.src(unmerge, 0);
    while let Some([uncast]) = view.def_srcs(whole, Bitcast) {
        whole = uncast;
    }
    let merge = view.source(whole)?;
    require(matches!(view.opcode(merge), MergeValues | BuildVector | ConcatVectors))?;
    let (from, to) = (view.ty(view.src(merge, 0)), view.dst_ty(unmerge));
    require(from.bits() == to.bits())?;
    Fix::UnmergeCast
        .requires(view, || reinterpretation(from, to) == Bitcast || from.lanes() == to.lanes())?;
    let pairs: Vec<_> = view.results(unmerge).zip(view.inputs(merge)).collect();
    replace_root(move |r| {
        for (dst, piece) in pairs {
            let piece = constrained_like(r, piece, dst);
            if from == to {
                r.replace_reg(dst, piece);
            } else {
                r.build(reinterpretation(from, to), dst, [piece]);
            }
        }
    })
}

/// `unmerge(C)` → the pieces of `C`
fn unmerge_cst(view: &View, unmerge: Inst) -> Option<Rewrite> {
    let whole = view.constant_bits(view.src(unmerge, 0))?;
    let bits = view.dst_ty(unmerge).bits();
    replace_root(move |r| {
        for index in 0..r.result_count(unmerge) {
            r.build_constant(r.reg(unmerge, index), whole.lshr(index as u32 * bits).trunc(bits));
        }
    })
}

/// `unmerge(undef)` → `undef, undef`
fn unmerge_undef(view: &View, unmerge: Inst) -> Option<Rewrite> {
    view.def_with(view.src(unmerge, 0), Opcode::ImplicitDef)?;
    replace_root(move |r| {
        for index in 0..r.result_count(unmerge) {
            r.build_undef(r.reg(unmerge, index));
        }
    })
}

/// `low, _ = unmerge(x)` → `low = trunc(x)`
fn unmerge_dead_to_trunc(view: &View, unmerge: Inst) -> Option<Rewrite> {
    let (low, x) = (view.dst(unmerge), view.src(unmerge, 0));
    require(!view.ty(x).is_vector())?;
    require(view.results(unmerge).skip(1).all(|piece| view.use_count(piece) == 0))?;
    replace_root(move |r| r.build(Opcode::Trunc, low, [x]))
}

/// `unmerge(zext(x))` → `zext(x), 0`, if `x` fits the first piece
fn unmerge_zext_to_zext(view: &View, unmerge: Inst) -> Option<Rewrite> {
    let [x] = view.def_srcs(view.src(unmerge, 0), Opcode::Zext)?;
    let (low, ty) = (view.dst(unmerge), view.dst_ty(unmerge));
    require(!view.ty(x).is_vector() && view.ty(x).bits() <= ty.bits())?;
    replace_root(move |r| {
        if r.ty(x).bits() == ty.bits() {
            r.replace_reg(low, x);
        } else {
            r.build(Opcode::Zext, low, [x]);
        }
        let zero = r.build_int(ty, 0);
        for index in 1..r.result_count(unmerge) {
            r.replace_reg(r.reg(unmerge, index), zero);
        }
    })
}

/// `merge(unmerge(x))` → `x`
fn merge_unmerge(view: &View, merge: Inst) -> Option<Rewrite> {
    let unmerge = view.source_with(view.src(merge, 0), Opcode::UnmergeValues)?;
    require(view.inputs(merge).eq(view.results(unmerge)))?;
    replace_with(view.src(unmerge, 0))
}

/// `merge(x, undef)` → `anyext(x)`
fn merge_of_x_and_undef(view: &View, merge: Inst) -> Option<Rewrite> {
    require(view.is_undef(view.src(merge, 1)))?;
    extend_low_half(view, merge, Opcode::Anyext)
}

/// `merge(x, 0)` → `zext(x)`
fn merge_of_x_and_zero(view: &View, merge: Inst) -> Option<Rewrite> {
    require(view.int(view.source_reg(view.src(merge, 1)))?.is_zero())?;
    extend_low_half(view, merge, Opcode::Zext)
}

fn extend_low_half(view: &View, merge: Inst, extension: Opcode) -> Option<Rewrite> {
    let [dst, x] = view.regs(merge);
    require(view.may_build(extension, &[view.ty(dst), view.ty(x)]))?;
    replace_root(move |r| r.build(extension, dst, [x]))
}

/// `reg`, or a copy of it in the bank or class of `model`, if that has another.
fn constrained_like(r: &mut Rewriter, reg: Reg, model: Reg) -> Reg {
    let wanted = r.constraint(model);
    if wanted == gisel_mir::Constraint::None || wanted == r.constraint(reg) {
        return reg;
    }
    let copy = r.build_copy(r.ty(reg), reg);
    r.set_constraint(copy, wanted);
    copy
}

/// The cast between two types of one size.
fn reinterpretation(from: Ty, to: Ty) -> Opcode {
    match (from.element().is_pointer(), to.element().is_pointer()) {
        (true, _) => Opcode::Ptrtoint,
        (_, true) => Opcode::Inttoptr,
        _ => Opcode::Bitcast,
    }
}
