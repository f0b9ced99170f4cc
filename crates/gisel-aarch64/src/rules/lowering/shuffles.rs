//! `G_SHUFFLE_VECTOR` as AArch64's own permutations.

use gisel_combiner::prelude::*;

use super::masks::{self, Form};
use crate::types::is_neon;
use Opcode::*;

const REVERSED_UNDEF: Fix = Fix::new("fix-reversed-undef");

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule!(dup: cpp ShuffleVector => fn),
        rule!(form_duplane: cpp ShuffleVector(v, ..) if same_type(root, v) => fn),
        rule!(rev: cpp ShuffleVector => fn),
        rule!(ext: cpp ShuffleVector => fn),
        rule!(zip: cpp ShuffleVector => fn),
        rule!(uzp: cpp ShuffleVector => fn),
        rule!(trn: cpp ShuffleVector => fn),
        rule!(fullrev: ShuffleVector(_, ImplicitDef, ..) => fn).fix(REVERSED_UNDEF),
        rule!(shuf_to_ins: cpp ShuffleVector => fn),
    ]
}

/// `shuffle(insert(undef, x, 0), _, 0, 0, ...)` → `dup(x)`, and likewise a lane of a built vector
fn dup(view: &View, shuffle: Inst) -> Option<Rewrite> {
    let [dst, left, right] = view.regs(shuffle);
    let (lane, lanes) = (masks::splat_lane(view.mask(shuffle))?, view.ty(left).lanes());
    let inserted = || {
        let [rest, x, index] = view.source_srcs(left, InsertVectorElt)?;
        (lane == 0 && view.is_undef(rest) && view.int(index)?.is_zero()).then_some(x)
    };
    let built = || {
        let vector = view.source_with(if lane < lanes { left } else { right }, BuildVector)?;
        view.inputs(vector).nth((lane % lanes) as usize)
    };
    let x = inserted().or_else(built)?;
    replace_root(move |r| r.build(Dup, dst, [x]))
}

/// `shuffle(v, _, n, n, ...)` → `duplane(v, n)`, which reads a whole `q` register
fn form_duplane(view: &View, shuffle: Inst) -> Option<Rewrite> {
    let [dst, v] = view.regs(shuffle);
    let (lane, ty) = (masks::splat_lane(view.mask(shuffle))?, view.ty(v));
    require(lane < ty.lanes() && is_neon(ty.with_scalar_bits(ty.scalar_bits())))?;
    let opcode = [Duplane8, Duplane16, Duplane32, Duplane64][ty.scalar_bits().ilog2() as usize - 3];
    replace_root(move |r| {
        let (lane, mut whole) = (r.build_int(Ty::S64, lane.into()), v);
        if ty.bits() == 64 {
            let top = r.build_undef(ty);
            whole = r.build(ConcatVectors, Ty::vector(2 * ty.lanes(), ty), [v, top]);
        }
        r.build(opcode, dst, [whole, lane])
    })
}

/// `shuffle(v, _, 1, 0, 3, 2, ...)` → `rev(v)`, within blocks of 64, 32 or 16 bits
fn rev(view: &View, shuffle: Inst) -> Option<Rewrite> {
    let [dst, v] = view.regs(shuffle);
    let bits = view.ty(dst).scalar_bits();
    let (_, opcode) = [(64, Rev64), (32, Rev32), (16, Rev16)].into_iter().find(|(block, _)| {
        *block > bits
            && block % bits == 0
            && masks::reverses_blocks(view.mask(shuffle), block / bits)
    })?;
    replace_root(move |r| r.build(opcode, dst, [v]))
}

/// `shuffle(v, w, n, n + 1, ...)` → `ext(v, w, n lanes)`, and a rotation of `v` → `ext(v, v, n lanes)`
fn ext(view: &View, shuffle: Inst) -> Option<Rewrite> {
    let [dst, v, w] = view.regs(shuffle);
    let (mask, lanes) = (view.mask(shuffle), view.ty(dst).lanes());
    let (low, high, start) = match masks::window_start(mask) {
        Some(start) if start < lanes => (v, w, start),
        Some(start) => (w, v, start - lanes),
        None => (v, v, masks::rotation(mask).filter(|_| view.is_undef(w))?),
    };
    let bytes = i64::from(start) * i64::from(view.ty(v).scalar_bits() / 8);
    replace_root(move |r| match bytes {
        0 => r.build_copy(dst, low),
        _ => {
            let bytes = r.build_int(Ty::S32, bytes);
            r.build(Ext, dst, [low, high, bytes])
        }
    })
}

/// `shuffle(v, w, 0, n, 1, n + 1, ...)` → `zip1(v, w)`, and the upper halves → `zip2`
fn zip(view: &View, shuffle: Inst) -> Option<Rewrite> {
    one_of([Zip1, Zip2], masks::zip_form(view.mask(shuffle))?, view.regs(shuffle))
}

/// `shuffle(v, w, 0, 2, 4, ...)` → `uzp1(v, w)`, and the odd lanes → `uzp2`
fn uzp(view: &View, shuffle: Inst) -> Option<Rewrite> {
    one_of([Uzp1, Uzp2], masks::unzip_form(view.mask(shuffle))?, view.regs(shuffle))
}

/// `shuffle(v, w, 0, n, 2, n + 2, ...)` → `trn1(v, w)`, and the odd lanes → `trn2`
fn trn(view: &View, shuffle: Inst) -> Option<Rewrite> {
    one_of([Trn1, Trn2], masks::transpose_form(view.mask(shuffle))?, view.regs(shuffle))
}

fn one_of(opcodes: [Opcode; 2], form: Form, [dst, v, w]: [Reg; 3]) -> Option<Rewrite> {
    let inputs = if form.swaps_inputs { [w, v] } else { [v, w] };
    replace_root(move |r| r.build(opcodes[usize::from(form.is_second)], dst, inputs))
}

/// `shuffle(v, undef, n - 1, ..., 1, 0)` → `rev64(v)` with its halves swapped
fn fullrev(view: &View, shuffle: Inst) -> Option<Rewrite> {
    let [dst, v] = view.regs(shuffle);
    let (mask, ty) = (view.mask(shuffle), view.ty(dst));
    require(ShuffleMask::new(mask, ty.lanes()).is_reverse())?;
    let reads_v = || mask.iter().flatten().all(|lane| *lane < ty.lanes());
    REVERSED_UNDEF.requires(view, || ty.bits() == 128 && reads_v())?;
    replace_root(move |r| {
        let half = r.build_int(Ty::S32, 8);
        let reversed = r.build(Rev64, r.ty(dst), [v]);
        r.build(Ext, dst, [reversed, reversed, half])
    })
}

/// A shuffle that changes one lane of an input → `insert(input, extract(...), lane)`
fn shuf_to_ins(view: &View, shuffle: Inst) -> Option<Rewrite> {
    let [dst, v, w] = view.regs(shuffle);
    let (mask, ty) = (view.mask(shuffle), view.ty(dst));
    let changed = |(input, first)| Some((input, masks::only_stray_lane(mask, first)?));
    let (into, to) = [(v, 0), (w, ty.lanes())].into_iter().find_map(changed)?;
    let (source, from) = match mask[to as usize]? {
        lane if lane < ty.lanes() => (v, lane),
        lane => (w, lane - ty.lanes()),
    };
    replace_root(move |r| {
        let from = r.build_int(Ty::S64, from.into());
        let element = r.build(ExtractVectorElt, ty.element(), [source, from]);
        let to = r.build_int(Ty::S64, to.into());
        r.build(InsertVectorElt, dst, [into, element, to])
    })
}
