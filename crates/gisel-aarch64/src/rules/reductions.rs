//! Sums of extended lanes, which NEON computes without extending them first.

use gisel_combiner::Dst;
use gisel_combiner::prelude::*;

use crate::types::{V2S32, V2S64, V4S8, V4S16, V4S32, V8S8, V16S8};

const DOT_PRODUCT: Fix = Fix::new("fix-dot-product");
const LONG_SUM: Fix = Fix::new("fix-long-sum");
const ODD_LANES: Fix = Fix::new("fix-odd-lanes");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(ext_addv_to_udot_addv:
            cpp VecreduceAdd(terms @ (Zext | Sext | Mul)) => fn(root, terms))
        .with_feature("dotprod")
        .fix(DOT_PRODUCT),
        rule!(ext_uaddv_to_uaddlv: cpp VecreduceAdd(ext @ (Zext | Sext)(x)) => fn(root, ext, x))
            .fix(LONG_SUM)
            .fix(ODD_LANES),
    ]
}

/// `sum(ext x * ext y)` → `sum(dot(0, x, y))` for bytes, where a missing `y` is 1
fn ext_addv_to_udot_addv(view: &View, dst: Reg, terms: Reg) -> Option<Rewrite> {
    require(view.ty(dst).bits() == 32 && view.ty(terms).scalar_bits() == 32)?;
    let (extension, x, y) = match extended(view, terms) {
        Some((outer, narrow)) => extended_factors(view, narrow)
            .filter(|(inner, ..)| *inner == outer)
            .filter(|_| view.ty(narrow).scalar_bits() >= 16 || !DOT_PRODUCT.is_on(view))
            .unwrap_or((outer, narrow, None)),
        None => extended_factors(view, terms)?,
    };
    let ty = view.ty(x);
    require(ty.is_fixed_vector() && ty.scalar_bits() == 8 && ty.lanes().is_multiple_of(8))?;
    DOT_PRODUCT.requires(view, || y.is_none_or(|y| view.ty(y) == ty))?;

    let opcode = if extension == Opcode::Zext { Opcode::Udot } else { Opcode::Sdot };
    let dot = move |r: &mut Rewriter, ty: Ty, x, y| {
        let zero = r.build_int(ty, 0);
        r.build(opcode, ty, [zero, x, y])
    };
    replace_root(move |r| {
        let y = y.unwrap_or_else(|| r.build_int(ty, 1));
        let sums = match ty {
            V8S8 => dot(r, V2S32, x, y),
            V16S8 => dot(r, V4S32, x, y),
            _ => {
                let [xs, ys] = split_and_pad(r, [x, y]);
                let dots: Vec<_> =
                    xs.into_iter().zip(ys).map(|(x, y)| dot(r, V4S32, x, y)).collect();
                r.build(Opcode::ConcatVectors, Ty::vector(4 * dots.len() as u32, Ty::S32), dots)
            }
        };
        r.build(Opcode::VecreduceAdd, dst, [sums])
    })
}

/// `sum(ext x)` → `addlv x`, one register of `x` at a time
fn ext_uaddv_to_uaddlv(view: &View, dst: Reg, extension: Opcode, x: Reg) -> Option<Rewrite> {
    let (ty, bits) = (view.ty(x), view.ty(x).scalar_bits());
    require(ty.is_fixed_vector() && 2 * bits <= view.ty(dst).bits())?;
    require(match view.ty(dst).bits() {
        16 => ty.lanes().is_multiple_of(8) && ty.lanes() < 256,
        32 | 64 => ty.lanes().is_multiple_of(4),
        _ => false,
    })?;
    ODD_LANES.requires(view, || matches!(bits, 8 | 16 | 32))?;

    let opcode = if extension == Opcode::Zext { Opcode::Uaddlv } else { Opcode::Saddlv };
    // LLVM adds the parts in this type too, although their total may not fit in it.
    let sum_ty = Ty::scalar(2 * bits);
    LONG_SUM.requires(view, || sum_ty == view.ty(dst) || ty.lanes() <= 1 << bits.min(31))?;
    let sum_of = move |r: &mut Rewriter, part, lane| {
        let part = if r.ty(part) == V4S8 { r.build(extension, V4S16, [part]) } else { part };
        let sum = r.build(opcode, if bits <= 16 { V4S32 } else { V2S64 }, [part]);
        if matches!(bits, 16 | 32) {
            return r.build(Opcode::ExtractVectorElt, sum_ty, [sum, lane]);
        }
        let word = r.build(Opcode::ExtractVectorElt, Ty::S32, [sum, lane]);
        r.build(Opcode::Trunc, sum_ty, [word])
    };
    replace_root(move |r| {
        let parts = match bits {
            8 | 16 | 32 if ty.bits() > 128 => split(r, x, Ty::vector(128 / bits, ty.element())),
            _ => vec![x],
        };
        let lane = r.build_int(Ty::S64, 0);
        let sums: Vec<_> = parts.into_iter().map(|part| sum_of(r, part, lane)).collect();
        let add = |total, sum: &Reg| r.build(Opcode::Add, sum_ty, [total, *sum]);
        let total = sums[1..].iter().fold(sums[0], add);
        r.build(if r.ty(dst).bits() > 2 * bits { extension } else { Opcode::Copy }, dst, [total])
    })
}

/// The zero or sign extension that makes `reg`, and its input.
fn extended(view: &View, reg: Reg) -> Option<(Opcode, Reg)> {
    let def = view.source(reg)?;
    let opcode = view.opcode(def);
    matches!(opcode, Opcode::Zext | Opcode::Sext).then(|| (opcode, view.src(def, 0)))
}

/// The extension and inputs of a product, used once, of two values that are extended alike.
fn extended_factors(view: &View, product: Reg) -> Option<(Opcode, Reg, Option<Reg>)> {
    let [product, x, y] = view.regs(view.source_with(product, Opcode::Mul)?);
    let ((extension, x), (other, y)) = (extended(view, x)?, extended(view, y)?);
    (view.has_one_use(product) && extension == other).then_some((extension, x, Some(y)))
}

/// Each of two vectors as registers of 16 bytes, with zeros after a last 8.
fn split_and_pad(r: &mut Rewriter, vectors: [Reg; 2]) -> [Vec<Reg>; 2] {
    let mut parts = vectors.map(|vector| split(r, vector, V16S8));
    if !r.ty(vectors[0]).lanes().is_multiple_of(16) {
        let zeros = r.build_int(V8S8, 0);
        for last in parts.iter_mut().filter_map(|parts| parts.last_mut()) {
            *last = r.build(Opcode::ConcatVectors, V16S8, [*last, zeros]);
        }
    }
    parts
}

/// `vector` as several of `part`, and a shorter last one if lanes remain (`extractParts`).
fn split(r: &mut Rewriter, vector: Reg, part: Ty) -> Vec<Reg> {
    let lanes = r.ty(vector).lanes();
    let piece_lanes = match lanes % part.lanes() {
        0 => part.lanes(),
        rest if part.lanes().is_multiple_of(rest) => rest,
        _ => 1,
    };
    let piece = Ty::vector(piece_lanes, part.element());
    let pieces: Vec<_> = (0..lanes / piece_lanes).map(|_| r.new_reg(piece)).collect();
    let dsts: Vec<_> = pieces.iter().copied().map(Dst::Named).collect();
    r.emit(Opcode::UnmergeValues, &dsts, &[vector.into()], Flags::empty());

    let join = if piece.is_vector() { Opcode::ConcatVectors } else { Opcode::BuildVector };
    let groups = pieces.chunks((part.lanes() / piece_lanes) as usize);
    let joined = groups.map(|group| match group {
        [only] => *only,
        _ => r.build(join, Ty::vector(group.len() as u32 * piece_lanes, piece), group.to_vec()),
    });
    joined.collect()
}
