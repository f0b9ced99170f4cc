//! What the rules on divisions ask about one, and the compares that they build.

use gisel_combiner::prelude::*;

use crate::constant_operands::int_lanes;

pub(super) fn is_remainder(view: &View, inst: Inst) -> bool {
    matches!(view.opcode(inst), Opcode::Srem | Opcode::Urem)
}

pub(super) fn is_exact(view: &View, inst: Inst) -> bool {
    view.flags(inst).contains(Flags::EXACT)
}

pub(super) fn every_lane(view: &View, reg: Reg, test: impl Fn(&ApInt) -> bool) -> bool {
    int_lanes(view, reg).is_some_and(|mut lanes| lanes.all(test))
}

/// A compare with one bit for each lane.
pub(super) fn build_test(r: &mut Rewriter, predicate: Predicate, x: Reg, y: Reg) -> Reg {
    r.build_compare(predicate, r.ty(x).with_scalar_bits(1), [x, y], Flags::empty())
}
