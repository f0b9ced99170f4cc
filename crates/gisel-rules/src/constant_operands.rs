//! Patterns with a constant operand, which the logic, shift and bit-field rules share.

use gisel_combiner::prelude::*;

/// Both orders of a commutative instruction's inputs, as LLVM tries them.
pub(crate) fn both_orders([x, y]: [Reg; 2]) -> impl Iterator<Item = [Reg; 2]> {
    [[x, y], [y, x]].into_iter()
}

/// `x` and `C`, if `reg` is `x op C` or `C op x`.
pub(crate) fn commuted_with_int(view: &View, reg: Reg, opcode: Opcode) -> Option<(Reg, i64)> {
    both_orders(view.def_srcs(reg, opcode)?).find_map(|[x, c]| Some((x, view.small_int(c)?)))
}

/// `x` and `C`, if `reg` is `x` shifted by `C` and has no other use.
pub(crate) fn one_use_shift(view: &View, reg: Reg, opcode: Opcode) -> Option<(Reg, i64)> {
    let [x, amount] = view.def_srcs(reg, opcode)?;
    require(view.has_one_use(reg))?;
    Some((x, view.small_int(amount)?))
}

/// A constant or splat of at most 64 bits, read as signed.
pub(crate) fn small_int_or_splat(view: &View, reg: Reg) -> Option<i64> {
    view.int_or_splat(reg).filter(|value| value.bits() <= 64)?.to_i64()
}

/// A constant, or the lanes of a vector built of nothing else, through copies.
pub(crate) fn int_lanes<'v>(view: &'v View, reg: Reg) -> Option<impl Iterator<Item = &'v ApInt>> {
    let values = move || view.lane_regs(reg).map(|lane| view.int(view.source_reg(lane)));
    values().all(|value| value.is_some()).then(|| values().flatten())
}
