//! Vector arithmetic that NEON does in another way, or not at all.

use gisel_combiner::Dst;
use gisel_combiner::prelude::*;

use crate::types::V2S64;
use Opcode::*;

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule!(vashr_vlshr_imm: cpp (Ashr | Lshr)(_, def (BuildVector | BuildVectorTrunc | Dup)) => fn),
        rule!(vector_sext_inreg_to_shift: cpp SextInreg if vector(root) => fn),
        rule!(lower_mulv2s64: Mul if vector(root) => fn),
    ]
}

/// `v >> [C, C, ...]` → `vashr(v, C)` or `vlshr(v, C)`
fn vashr_vlshr_imm(view: &View, shift: Inst) -> Option<Rewrite> {
    let [dst, v, amounts] = view.regs(shift);
    let amount = match view.def_srcs(amounts, Dup) {
        Some([amount]) => view.constant_through(amount, false)?.0,
        None => view.int_splat(amounts).filter(|it| it.bits() <= 64)?.clone(),
    };
    let ty = view.ty(v);
    let amount = amount.to_i64().filter(|it| (1..=ty.scalar_bits().into()).contains(it))?;
    require(ty.is_vector())?;
    let opcode = if view.opcode(shift) == Ashr { Vashr } else { Vlshr };
    replace_root(move |r| {
        r.insert(opcode, &[dst.into()], &[v.into(), Operand::Imm(amount)], Flags::empty())
    })
}

/// `sext_inreg(v, n)` → `(v << (size - n)) >> (size - n)`
fn vector_sext_inreg_to_shift(view: &View, sext: Inst) -> Option<Rewrite> {
    let [dst, v] = view.regs(sext);
    let ty = view.ty(dst);
    let amount = i64::from(ty.scalar_bits()) - view.imm(sext, 2);
    replace_root(move |r| {
        let raised = r.new_reg(ty);
        let amount = r.build_int(ty, amount);
        r.build(Shl, raised, [v, amount]);
        r.build(Ashr, dst, [raised, amount])
    })
}

/// `v * w` with 64-bit lanes → `[v[0] * w[0], v[1] * w[1]]`
fn lower_mulv2s64(view: &View, mul: Inst) -> Option<Rewrite> {
    let [dst, v, w] = view.regs(mul);
    require(view.ty(dst) == V2S64)?;
    replace_root(move |r| {
        let [left, right] = [v, w].map(|whole| {
            let lanes = [Dst::Fresh(Ty::S64); 2];
            let unmerge = r.insert(UnmergeValues, &lanes, &[whole.into()], Flags::empty());
            r.regs::<2>(unmerge)
        });
        let lanes =
            [0, 1].map(|i| r.build_flagged(Mul, Ty::S64, [left[i], right[i]], r.flags(mul)));
        r.build(BuildVector, dst, lanes)
    })
}
