//! Loads that are merged into a wider one, or cut down to the part that is used.

use std::iter::successors;

use gisel_combiner::prelude::*;
use gisel_mir::{MemFlags, MemOperand, align_at};
use smallvec::{SmallVec, smallvec};

use crate::poison;

/// A load moves down across at most this many instructions.
const MAX_DISTANCE: usize = 20;
/// No type needs to be aligned to more bytes than this.
const MAX_NATURAL_ALIGN: u32 = 16;

const OVERLAPPING_LOADS: Fix = Fix::new("fix-overlapping-loads");
/// An index that may be poison is frozen before it becomes an address.
pub const POISON_INDEX: Fix = Fix::new("fix-poison-index");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(load_or_combine:
            cpp Or(x @ (Or | Shl | Zextload), y @ (Or | Shl | Zextload))
                if scalar(root) && one_use(x) && one_use(y) => fn)
        .fix(OVERLAPPING_LOADS),
        // Like LLVM, this overlooks the load's other users if a copy stands in between.
        rule!(combine_extracted_vector_load:
            cpp ExtractVectorElt(load @ Load, _) if one_use(load) => fn(root, load))
        .fix(POISON_INDEX),
    ]
}

/// One term of an `or`: `zextload(base + offset) << shift`.
#[derive(Clone, Copy)]
struct Piece {
    load: Inst,
    base: Reg,
    offset: i64,
    shift: i64,
}

/// `p[0] | p[1] << 8 | …` → `load p`, with a `bswap` if the bytes are in the other order
fn load_or_combine(view: &View, or: Inst) -> Option<Rewrite> {
    let (dst, ty) = (view.dst(or), view.dst_ty(or));
    require(ty.bits() >= 16 && ty.bits() % 8 == 0)?;
    let mut pieces = pieces_of(view, or)?;
    require(!pieces.is_empty() && pieces.len() % 2 == 0)?;
    pieces.sort_unstable_by_key(|piece| piece.offset);
    let is_little_endian = starts_with_low_bits(view, &pieces, ty)?;
    let swaps = is_little_endian != view.target().is_little_endian();
    let last = last_of_movable_loads(view, &pieces)?;

    let (address, access) = (view.src(pieces[0].load, 0), view.mem(pieces[0].load).retyped(ty));
    require(!swaps || view.may_build(Opcode::Bswap, &[ty]))?;
    require(view.may_build_access(Opcode::Load, &[ty, view.ty(address)], &access))?;
    require(is_fast(view, &access))?;
    replace_root(move |r| {
        r.move_to(last);
        let loaded = if swaps { r.new_reg_like(dst) } else { dst };
        r.build_load(Opcode::Load, loaded, address, access);
        if swaps {
            r.build(Opcode::Bswap, dst, [loaded]);
        }
    })
}

/// The terms of the tree of `or`s below `root`, if each is a piece that nothing else reads.
fn pieces_of(view: &View, root: Inst) -> Option<SmallVec<[Piece; 8]>> {
    let mut pieces = SmallVec::new();
    let mut ors: SmallVec<[Inst; 8]> = smallvec![root];
    // Like LLVM, this forgets the `or`s beyond as many as it takes to join single bytes.
    for _ in 1..view.dst_ty(root).bytes() {
        let Some(or) = ors.pop() else { break };
        for term in view.srcs::<2>(or) {
            require(view.has_one_use(term))?;
            match view.source_with(term, Opcode::Or) {
                Some(or) => ors.push(or),
                None => pieces.push(as_piece(view, term)?),
            }
        }
    }
    Some(pieces)
}

fn as_piece(view: &View, term: Reg) -> Option<Piece> {
    let with_constant = |reg, opcode| {
        let parts = view.def_srcs(reg, opcode).and_then(|[x, y]| Some((x, view.small_int(y)?)));
        parts.unwrap_or((reg, 0))
    };
    let (loaded, shift) = with_constant(term, Opcode::Shl);
    let load = view.source_with(loaded, Opcode::Zextload)?;
    let (base, offset) = with_constant(view.src(load, 0), Opcode::PtrAdd);
    view.mem(load).is_unordered().then_some(Piece { load, base, offset, shift })
}

/// Whether `pieces`, by rising address, fill a `ty` from its low end or its high end, if either.
fn starts_with_low_bits(view: &View, pieces: &[Piece], ty: Ty) -> Option<bool> {
    let (first, count) = (pieces[0], pieces.len() as u32);
    let bits = ty.bits() / count;
    // LLVM wants the pieces one byte apart, however wide they are.
    let stride = if OVERLAPPING_LOADS.is_on(view) { i64::from(bits / 8) } else { 1 };
    let is_in_a_row = pieces.iter().zip(0..).all(|(piece, index)| {
        let access = view.mem(piece.load);
        (piece.base, piece.offset.wrapping_sub(first.offset)) == (first.base, index * stride)
            && (access.ty.bits(), access.address_space)
                == (bits, view.mem(first.load).address_space)
    });
    require(is_in_a_row && bits.is_multiple_of(8))?;
    let shifts = pieces.iter().map(|piece| piece.shift);
    let rising = (0..count).map(|index| i64::from(index * bits));
    if shifts.clone().eq(rising.clone()) {
        return Some(true);
    }
    (shifts.rev().eq(rising) && ty.bits() / bits == count).then_some(false)
}

/// The last load of `pieces`, if the others can move down to it.
fn last_of_movable_loads(view: &View, pieces: &[Piece]) -> Option<Inst> {
    let mut loads: SmallVec<[Inst; 8]> = pieces.iter().map(|piece| piece.load).collect();
    require(loads.iter().all(|load| view.block_of(*load) == view.block_of(loads[0])))?;
    loads.sort_unstable_by(|a, b| view.precedes(*b, *a).cmp(&view.precedes(*a, *b)));
    let crossed = loads.windows(2).flat_map(|pair| between(view, pair[0], pair[1]));
    require(can_cross(view, crossed.filter(|inst| !view.is_debug(*inst)), MAX_DISTANCE))?;
    loads.last().copied()
}

/// `(load p)[i]` → `load(p + i * size)`
fn combine_extracted_vector_load(view: &View, extract: Inst, load: Inst) -> Option<Rewrite> {
    let [dst, vector, index] = view.regs(extract);
    let (ty, whole, base) = (view.ty(vector), view.mem(load), view.src(load, 0));
    let element = ty.element();
    require(whole.is_simple() && element.bits() % 8 == 0)?;
    require(view.block_of(load) == view.block_of(extract))?;
    // Here LLVM counts the load itself, and debug instructions too.
    require(can_cross(view, between(view, load, extract), MAX_DISTANCE - 1))?;
    let asked = MemOperand::new(whole.flags, element, whole.base_align);
    require(view.may_build_access(Opcode::Load, &[element, view.ty(base)], &asked))?;
    require(is_fast(view, &asked))?;

    let align = align_at(whole.align(), element.bytes().into());
    let mut access = MemOperand::new(MemFlags::LOAD, view.ty(dst), align);
    access.address_space = whole.address_space;
    replace_root(move |r| {
        let address = build_lane_address(r, base, ty, index);
        r.build_load(Opcode::Load, dst, address, access);
        r.erase(load);
    })
}

/// The address of lane `index` of the `vector` at `base`. An index out of range stays inside it.
fn build_lane_address(r: &mut Rewriter, base: Reg, vector: Ty, mut index: Reg) -> Reg {
    let lanes = vector.lanes();
    // A poison index gave poison, but a load through poison is undefined behaviour.
    index = poison::freeze_under(POISON_INDEX, r, index);
    // Like LLVM, this takes a negative constant to be in range.
    if r.small_int(index).is_none_or(|lane| lane >= lanes.into()) {
        let clamp = if lanes.is_power_of_two() { Opcode::And } else { Opcode::Umin };
        let last = r.build_int(r.ty(index), i64::from(lanes) - 1);
        index = r.build(clamp, r.ty(index), [index, last]);
    }
    let offset_ty = Ty::scalar(r.ty(base).bits());
    if r.ty(index) != offset_ty {
        index = r.build_resize(Opcode::Sext, offset_ty, index);
    }
    let size = r.build_int(offset_ty, vector.element().bytes().into());
    let offset = r.build(Opcode::Mul, offset_ty, [index, size]);
    r.build(Opcode::PtrAdd, r.ty(base), [base, offset])
}

/// The instructions after `first` and before `last`.
fn between(view: &View, first: Inst, last: Inst) -> impl Iterator<Item = Inst> {
    successors(view.next_inst(first), |inst| view.next_inst(*inst))
        .take_while(move |inst| *inst != last)
}

/// Whether a load can move across `insts`, and they are at most `limit`.
fn can_cross(view: &View, insts: impl Iterator<Item = Inst>, limit: usize) -> bool {
    insts.enumerate().all(|(index, inst)| index < limit && !view.is_load_barrier(inst))
}

fn is_fast(view: &View, access: &MemOperand) -> bool {
    let natural = access.ty.bytes().next_power_of_two().min(MAX_NATURAL_ALIGN);
    access.align() >= natural.into()
        || view.target().misaligned_access_is_fast(access.ty, access.align()) == Some(true)
}
