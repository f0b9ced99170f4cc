//! What follows the post-legalizer combiner: stores to adjacent places that are too far from their
//! base for `stp` get a nearer base.

use gisel_combiner::prelude::*;

/// `stp` takes an offset of up to this many of its elements.
const MAX_PAIR_INDEX: i64 = 63;

/// A store of a whole register to `base + offset`, an address that nothing else reads.
#[derive(Clone, Copy)]
struct Store {
    inst: Inst,
    ty: Ty,
    base: Reg,
    offset: i64,
}

/// `p + C`, `p + (C + n)`, … → `q = p + C`, `q + 0`, `q + n`, …, in each run of stores
pub(crate) fn rebase(r: &mut Rewriter) {
    let (mut stores, mut run) = (Vec::new(), Vec::new());
    for block in r.blocks() {
        stores.extend(r.insts_in(block).filter_map(|inst| as_store(r, inst)));
        for (index, store) in stores.drain(..).enumerate() {
            if !continues(r, &run, store, index == 1) {
                rebase_run(r, &run);
                run.clear();
            }
            run.push(store);
        }
        rebase_run(r, &run);
        run.clear();
    }
}

fn as_store(view: &View, inst: Inst) -> Option<Store> {
    require(view.opcode(inst) == Opcode::Store)?;
    let [value, address] = view.regs(inst);
    let ty = view.ty(value);
    require(ty.bits() >= 32 && ty.bits() == view.mem(inst).ty.bits() && !ty.is_scalable())?;
    let [base, offset] = view.def_srcs(address, Opcode::PtrAdd)?;
    require(view.has_one_use(address))?;
    Some(Store { inst, ty, base, offset: view.small_int(offset)? })
}

/// Whether `next` could pair up with the last store of `run`, but only from a nearer base.
fn continues(view: &View, run: &[Store], next: Store, is_second_in_block: bool) -> bool {
    let (Some(first), Some(last)) = (run.first(), run.last()) else { return false };
    let size = i64::from(next.ty.bytes());
    let reach = MAX_PAIR_INDEX * size;
    // A value that is loaded between two stores keeps them apart. At a block's first store, LLVM
    // does not forget the loads above it.
    let comes_late = |load| {
        view.block_of(load) == view.block_of(next.inst)
            && (is_second_in_block || view.precedes(last.inst, load))
    };
    (next.base, next.ty, next.offset) == (last.base, last.ty, last.offset.wrapping_add(size))
        && next.offset >= reach
        && next.offset - first.offset <= reach
        && !view.def_with(view.src(next.inst, 0), Opcode::Load).is_some_and(comes_late)
}

fn rebase_run(r: &mut Rewriter, run: &[Store]) {
    let [first, _, _, ..] = run else { return };
    // Each pair saves an instruction, and a base that no single `add` can reach costs one.
    if run.len() / 2 <= usize::from(!is_add_immediate(first.offset)) {
        return;
    }
    let base = r.src(first.inst, 1);
    for store in run {
        r.move_to(store.inst);
        let distance = r.build_int(Ty::S64, store.offset - first.offset);
        let address = r.build(Opcode::PtrAdd, r.ty(base), [base, distance]);
        r.replace_operand(store.inst, 1, address);
    }
}

/// Twelve bits, which may be shifted up by twelve.
fn is_add_immediate(value: i64) -> bool {
    [0xfff_u64, 0xfff << 12].iter().any(|field| value.unsigned_abs() & !field == 0)
}
