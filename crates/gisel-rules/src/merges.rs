//! Values that are put together from pieces, or split into them.

use gisel_combiner::prelude::*;

const UNMERGE_CAST: Fix = Fix::new("fix-unmerge-cast");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(unmerge_anyext_build_vector:
            cpp UnmergeValues(def one_use Anyext(built @ def one_use BuildVector))
                => fn(root, built)),
        rule!(unmerge_merge:
            cpp UnmergeValues((Bitcast | MergeValues | BuildVector | ConcatVectors)) => fn)
        .fix(UNMERGE_CAST),
        rule!(unmerge_cst: cpp UnmergeValues(c @ def (Constant | Fconstant)) => fn(root, c)),
        rule!(unmerge_undef: cpp UnmergeValues(def ImplicitDef) => fn),
        rule!(unmerge_dead_to_trunc: cpp UnmergeValues(x) if !vector(x) => fn(root, x)),
        rule!(unmerge_zext_to_zext: cpp UnmergeValues(def Zext(x)) if !vector(x) => fn(root, x)),
        rule!(merge_unmerge: cpp MergeValues(unmerge @ UnmergeValues(x), ..) => fn(root, unmerge, x)),
        rule!(merge_of_x_and_undef:
            MergeValues(x, ImplicitDef) if may_build(Anyext, root, x) => cpp Anyext(x)),
        rule!(merge_of_x_and_zero:
            MergeValues(x, Constant(0)) if may_build(Zext, root, x) => cpp Zext(x)),
    ]
}

/// `unmerge(anyext(<a, b, c, d>))` → `<anyext(a), anyext(b)>, <anyext(c), anyext(d)>`
fn unmerge_anyext_build_vector(view: &View, unmerge: Inst, built: Inst) -> Option<Rewrite> {
    let ty = view.dst_ty(unmerge);
    require(ty.is_fixed_vector())?;
    require(view.input_count(built) == view.result_count(unmerge) * ty.lanes() as usize)?;
    require(view.may_build(Opcode::BuildVector, &[ty, ty.element()]))?;
    require(view.may_build(Opcode::Anyext, &[ty.element(), view.dst_ty(built).element()]))?;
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
    UNMERGE_CAST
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
fn unmerge_cst(view: &View, unmerge: Inst, c: Reg) -> Option<Rewrite> {
    let whole = view.constant_bits(c)?;
    let bits = view.dst_ty(unmerge).bits();
    replace_root(move |r| {
        for index in 0..r.result_count(unmerge) {
            r.build_constant(r.reg(unmerge, index), whole.lshr(index as u32 * bits).trunc(bits));
        }
    })
}

/// `unmerge(undef)` → `undef, undef`
fn unmerge_undef(_: &View, unmerge: Inst) -> Option<Rewrite> {
    replace_root(move |r| {
        for index in 0..r.result_count(unmerge) {
            r.build_undef(r.reg(unmerge, index));
        }
    })
}

/// `low, _ = unmerge(x)` → `low = trunc(x)`
fn unmerge_dead_to_trunc(view: &View, unmerge: Inst, x: Reg) -> Option<Rewrite> {
    require(view.results(unmerge).skip(1).all(|piece| view.use_count(piece) == 0))?;
    replace_root(move |r| r.build(Opcode::Trunc, r.dst(unmerge), [x]))
}

/// `unmerge(zext(x))` → `zext(x), 0`, if `x` fits the first piece
fn unmerge_zext_to_zext(view: &View, unmerge: Inst, x: Reg) -> Option<Rewrite> {
    let (low, ty) = (view.dst(unmerge), view.dst_ty(unmerge));
    require(view.ty(x).bits() <= ty.bits())?;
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
fn merge_unmerge(view: &View, merge: Inst, unmerge: Inst, x: Reg) -> Option<Rewrite> {
    require(view.inputs(merge).eq(view.results(unmerge)))?;
    replace_with(x)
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
