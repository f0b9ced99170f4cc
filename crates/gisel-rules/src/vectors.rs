//! Vectors that are put together from other vectors.

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    vec![rule!(combine_concat_vector: cpp ConcatVectors(def (ImplicitDef | BuildVector), ..) => fn)]
}

/// `concat(<a, b>, undef)` → `<a, b, undef, undef>`
fn combine_concat_vector(view: &View, concat: Inst) -> Option<Rewrite> {
    let ty = view.dst_ty(concat);
    let is_undef = |part: Reg| view.def_opcode(part) == Some(Opcode::ImplicitDef);
    let is_built = |part: Reg| view.def_opcode(part) == Some(Opcode::BuildVector);
    let is_flat = |part: &Reg| view.has_one_use(*part) && (is_undef(*part) || is_built(*part));
    let parts: Vec<_> = view.inputs(concat).take_while(is_flat).collect();
    let (has_undef, has_values) =
        (parts.iter().any(|p| is_undef(*p)), parts.iter().any(|p| is_built(*p)));
    if parts.len() < view.input_count(concat)
        || !view.may_build(Opcode::BuildVector, &[ty, ty.element()])
    {
        // LLVM builds the undefined lane as soon as it meets one.
        require(has_undef)?;
        return Rewrite::abandoned(move |r| _ = r.build_undef(ty.element()));
    }
    replace_root(move |r| {
        let undef = has_undef.then(|| r.build_undef(ty.element()));
        let mut lanes = Vec::new();
        for part in parts {
            match r.def_with(part, Opcode::BuildVector) {
                Some(vector) => lanes.extend(r.inputs(vector)),
                None => lanes.extend((0..r.ty(part).lanes()).filter_map(|_| undef)),
            }
        }
        let (opcode, lanes) =
            if has_values { (Opcode::BuildVector, lanes) } else { (Opcode::ImplicitDef, vec![]) };
        rebuild_root(r, opcode, lanes);
    })
}

/// `shuffle(x, y)` that picks whole sources → `concat(y, undef, x, ...)`
pub fn shuffle_to_concat(view: &View, shuffle: Inst) -> Option<Rewrite> {
    let sources: [Reg; 2] = view.srcs(shuffle);
    let (source_ty, mask) = (view.ty(sources[0]), view.mask(shuffle));
    let width = source_ty.lanes();
    require(mask.len() as u32 >= 2 * width && (mask.len() as u32).is_multiple_of(width))?;
    let mut parts = Vec::new();
    for piece in mask.chunks(width as usize) {
        let piece = ShuffleMask::new(piece, width);
        require(piece.is_identity() || piece.is_poison())?;
        parts.push(piece.single_source().map(|source| sources[source as usize]));
    }
    replace_root(move |r| {
        let undef = parts.contains(&None).then(|| r.build_undef(source_ty));
        rebuild_root(
            r,
            Opcode::ConcatVectors,
            parts.iter().filter_map(|part| part.or(undef)).collect(),
        );
    })
}

/// Builds the root's value in a new register, which takes the place of the old.
fn rebuild_root(r: &mut Rewriter, opcode: Opcode, inputs: Vec<Reg>) {
    let old = r.dst(r.root());
    let new = r.new_reg_like(old);
    r.build(opcode, new, inputs);
    r.replace_reg(old, new);
}
