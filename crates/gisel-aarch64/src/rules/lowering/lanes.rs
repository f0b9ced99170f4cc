//! Building vectors and taking them apart, lane by lane.

use gisel_combiner::Dst;
use gisel_combiner::prelude::*;
use gisel_mir::{MemFlags, MemOperand, Pointee};
use gisel_rules::helpers::{POISON_INDEX, freeze_under};

use Opcode::*;

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule!(build_vector_to_dup: cpp BuildVector => fn),
        rule!(build_vector_to_vector_insert: BuildVector(..) => fn),
        rule!(vector_unmerge_lowering: cpp UnmergeValues => fn),
        rule!(unmerge_ext_to_unmerge: cpp UnmergeValues => fn),
        rule!(unmerge_duplane8: UnmergeValues(wide @ Duplane8) => fn unmerge_duplane(root, wide))
            .only_where(gives_two_halves),
        rule!(unmerge_duplane16: UnmergeValues(wide @ Duplane16) => fn unmerge_duplane(root, wide))
            .only_where(gives_two_halves),
        rule!(unmerge_duplane32: UnmergeValues(wide @ Duplane32) => fn unmerge_duplane(root, wide))
            .only_where(gives_two_halves),
        rule!(insertelt_nonconst: cpp InsertVectorElt => fn).fix(POISON_INDEX),
    ]
}

/// `[x, x, ...]` → `dup(x)`, but for all zeros and all ones, which the selector looks for
fn build_vector_to_dup(view: &View, build: Inst) -> Option<Rewrite> {
    let [dst, first] = view.regs(build);
    let is_constant = || view.int_splat(dst).is_some_and(|lane| lane.bits() <= 64);
    require(view.inputs(build).all(|lane| lane == first) || is_constant())?;
    require(!view.is_splat_of(dst, 0, false) && !view.is_splat_of(dst, -1, false))?;
    replace_root(move |r| r.build(Dup, dst, [first]))
}

/// `[x, y, ...]` → `insert(insert(undef, x, 0), y, 1)` and so on, unless all are constants
fn build_vector_to_vector_insert(view: &View, build: Inst) -> Option<Rewrite> {
    require(view.inputs(build).any(|lane| view.constant_through(lane, false).is_none()))?;
    replace_root(move |r| {
        let (dst, lanes) = (r.dst(build), Vec::from_iter(r.inputs(build)));
        let mut vector = r.build_undef(r.ty(dst));
        for (index, lane) in (0..).zip(lanes) {
            if r.def_with(lane, ImplicitDef).is_none() {
                let index = r.build_int(Ty::S64, index);
                vector = r.build(InsertVectorElt, r.ty(dst), [vector, lane, index]);
            }
        }
        r.build_copy(dst, vector)
    })
}

/// `x, y, ... = unmerge(v)` → `x = extract(v, 0)`, `y = extract(v, 1)` and so on
fn vector_unmerge_lowering(view: &View, unmerge: Inst) -> Option<Rewrite> {
    let v = view.src(unmerge, 0);
    let ty = view.ty(v);
    require(ty.is_fixed_vector() && matches!(ty.bits(), 64 | 128))?;
    require(view.result_count(unmerge) == ty.lanes() as usize)?;
    replace_root(move |r| {
        for (index, lane) in (0..).zip(Vec::from_iter(r.results(unmerge))) {
            let index = r.build_int(r.target().index_type(), index);
            r.build(ExtractVectorElt, lane, [v, index]);
        }
    })
}

/// `x, _ = unmerge(ext(v, undef, half))` → `_, x = unmerge(v)`
fn unmerge_ext_to_unmerge(view: &View, unmerge: Inst) -> Option<Rewrite> {
    require(view.result_count(unmerge) == 2)?;
    let [low, high, whole] = view.regs(unmerge);
    let ext = view.source_with(whole, Ext)?;
    let ([v, rest], bytes) = (view.srcs(ext), view.operands(ext)[3].reg()?);
    require(view.use_count(high) == 0 && view.ty(low).is_vector() && view.is_undef(rest))?;
    require(view.int_through(bytes)?.low_word() == view.ty(low).bytes().into())?;
    rewrite(move |r| {
        r.edit(unmerge, |unmerge| {
            (0..).zip([high, low, v]).for_each(|(index, reg)| unmerge.set_reg(index, reg));
        });
    })
}

/// `x, y = unmerge(duplane(v, n))` → `x = duplane(v, n)`, and `y` is `x`
fn unmerge_duplane(view: &View, unmerge: Inst, duplane: Inst) -> Option<Rewrite> {
    let ([low, high], [v, lane]) = (view.regs(unmerge), view.srcs(duplane));
    require(view.can_replace(high, low))?;
    replace_root(move |r| {
        r.declare(r.opcode(duplane), low, &[v.into(), lane.into()]);
        r.rename_reg(high, low);
    })
}

fn gives_two_halves(view: &View, unmerge: Inst) -> bool {
    view.result_count(unmerge) == 2 && view.dst_ty(unmerge).bits() == 64
}

/// `insert(v, x, i)` with a variable `i` → stores of `v` and `x` to the stack, and a load
fn insertelt_nonconst(view: &View, insert: Inst) -> Option<Rewrite> {
    let [dst, v, x, index] = view.regs(insert);
    require(view.int_through(index).is_none())?;
    let (ty, index_ty) = (view.ty(dst), view.ty(index));
    if ty.is_scalable() {
        // LLVM gives up only after it has matched.
        return rewrite(|_| ());
    }
    replace_root(move |r| {
        let slot = r.add_stack_object(ty.bytes().into(), 1 << ty.bytes().min(16).ilog2());
        let access = |flags, ty, align| {
            let mut access = MemOperand::new(flags, ty, align);
            access.pointee = Pointee::Stack(slot);
            access
        };
        let frame =
            r.insert(FrameIndex, &[Dst::Fresh(Ty::P0)], &[Operand::Stack(slot)], Flags::empty());
        let start = r.dst(frame);
        r.build_store(v, start, access(MemFlags::STORE, ty, 8));
        let index = freeze_under(POISON_INDEX, r, index);
        let last = r.build_int(index_ty, (ty.lanes() - 1).into());
        let index = r.build(And, index_ty, [index, last]);
        let step = r.build_int(index_ty, r.ty(x).bytes().into());
        let offset = r.build(Mul, index_ty, [index, step]);
        let place = r.build(PtrAdd, Ty::P0, [start, offset]);
        r.build_store(x, place, access(MemFlags::STORE, r.ty(x), 1));
        r.build_load(Load, dst, start, access(MemFlags::LOAD, ty, 8))
    })
}
