//! Ways to read constant operands, which several families share.

use gisel_combiner::prelude::*;

/// For the rules whose C++ reads a copy as if it were the constant, or the sum, behind it.
pub(crate) const COPIED_CONSTANT: Fix = Fix::new("fix-copied-constant").seeing_through_copies(&[
    Opcode::Constant,
    Opcode::Add,
    Opcode::Sub,
]);

/// Both orders of a commutative instruction's inputs, as LLVM tries them.
pub fn both_orders([x, y]: [Reg; 2]) -> impl Iterator<Item = [Reg; 2]> {
    [[x, y], [y, x]].into_iter()
}

/// A constant or splat of at most 64 bits, read as signed.
pub fn small_int_or_splat(view: &View, reg: Reg) -> Option<i64> {
    view.int_or_splat(reg).filter(|value| value.bits() <= 64)?.to_i64()
}

/// A constant, or the lanes of a vector built of nothing else, through copies.
pub fn int_lanes<'v>(view: &'v View, reg: Reg) -> Option<impl Iterator<Item = &'v ApInt>> {
    let values = move || view.lane_regs(reg).map(|lane| view.int(view.source_reg(lane)));
    values().all(|value| value.is_some()).then(|| values().flatten())
}
