//! Shuffles that ignore a source, or move whole parts.

use gisel_combiner::prelude::*;

const UNDEF_SHUFFLE: Fix = Fix::new("fix-undef-shuffle");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(combine_shuffle_concat:
            cpp ShuffleVector(left @ def ConcatVectors, right @ def ConcatVectors, _)
                => fn(root, left, right)),
        rule!(combine_shuffle_undef_rhs:
            ShuffleVector(v, undef @ ImplicitDef, _) => fn(root, v, undef))
        .fix(UNDEF_SHUFFLE),
        rule!(combine_shuffle_disjoint_mask: cpp ShuffleVector => fn),
    ]
}

/// `shuffle(concat(a, b), concat(c, d))` that picks whole parts → `concat(d, undef, a, ...)`
fn combine_shuffle_concat(view: &View, shuffle: Inst, left: Inst, right: Inst) -> Option<Rewrite> {
    let (dst, part_ty) = (view.dst(shuffle), view.ty(view.src(left, 0)));
    let (mask, width) = (view.mask(shuffle), part_ty.lanes());
    require(view.ty(view.src(right, 0)) == part_ty && (mask.len() as u32).is_multiple_of(width))?;
    let sources: Vec<_> = view.inputs(left).chain(view.inputs(right)).collect();
    let mut parts = Vec::new();
    for piece in mask.chunks(width as usize) {
        let source = piece[0].map(|lane| lane / width);
        let whole = (0..width).map(|place| source.map(|source| source * width + place));
        require(whole.eq(piece.iter().copied()))?;
        parts.push(source.map(|source| sources[source as usize]));
    }
    let has_gaps = parts.contains(&None);
    require(!has_gaps || view.may_build(Opcode::ImplicitDef, &[part_ty]))?;
    require(view.may_build(Opcode::ConcatVectors, &[view.ty(dst), part_ty]))?;
    replace_root(move |r| {
        // With nothing but gaps, LLVM gives this no type. `propagate_undef_shuffle_mask` comes first.
        let undef = has_gaps.then(|| r.build_undef(part_ty));
        let opcode = if parts.len() == 1 { Opcode::Copy } else { Opcode::ConcatVectors };
        r.build(opcode, dst, parts.into_iter().filter_map(|part| part.or(undef)))
    })
}

/// `shuffle(v, undef, 0, 5)` → `shuffle(v, undef, 0, undef)`
fn combine_shuffle_undef_rhs(view: &View, shuffle: Inst, v: Reg, undef: Reg) -> Option<Rewrite> {
    let (mask, width) = (view.mask(shuffle), view.ty(v).lanes());
    require(mask.iter().flatten().any(|lane| *lane >= width))?;
    // A lane that the mask leaves out is poison, which is worse than undefined.
    require(!UNDEF_SHUFFLE.is_on(view))?;
    let mask: Vec<_> = mask.iter().map(|lane| lane.filter(|lane| *lane < width)).collect();
    replace_root(move |r| reshuffle(r, [v, undef], &mask))
}

/// `shuffle(v, w)` that picks only from `w` → `shuffle(w, undef)`, and likewise for `v`
fn combine_shuffle_disjoint_mask(view: &View, shuffle: Inst) -> Option<Rewrite> {
    let [dst, v, w] = view.regs(shuffle);
    require(!view.is_undef(v) && !view.is_undef(w))?;
    let (mask, ty) = (view.mask(shuffle), view.ty(v));
    let side = ShuffleMask::new(mask, ty.lanes()).single_source()?;
    require(view.may_build(Opcode::ShuffleVector, &[view.ty(dst), ty]))?;
    let mask: Vec<_> = mask.iter().map(|lane| lane.map(|lane| lane % ty.lanes())).collect();
    replace_root(move |r| {
        let undef = r.build_undef(ty);
        reshuffle(r, [[v, w][side as usize], undef], &mask);
    })
}

/// Defines the root's result as another shuffle.
fn reshuffle(r: &mut Rewriter, [v, w]: [Reg; 2], mask: &[Option<u32>]) {
    let (dst, mask) = (r.dst(r.root()), r.mask_operand(mask));
    r.insert(Opcode::ShuffleVector, &[dst.into()], &[v.into(), w.into(), mask], Flags::empty());
}
