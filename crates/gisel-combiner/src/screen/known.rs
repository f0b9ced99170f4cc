//! Cheap tests that stand before a query of known bits. Each may say yes in vain, but never no.

use std::iter::successors;

use gisel_mir::{Inst, Opcode, Reg};

use crate::View;

/// The most levels of definitions that LLVM reads for a query.
const DEPTH: u32 = 6;

/// Whether LLVM might know any bit of `reg`. Each definition that is read adds to `tests`.
pub(super) fn may_know(view: &View<'_>, reg: Reg, tests: &mut u64) -> bool {
    view.tracking.sees_further() || may_know_within(view, reg, DEPTH, tests)
}

fn may_know_within(view: &View<'_>, reg: Reg, depth: u32, tests: &mut u64) -> bool {
    use Opcode::*;
    let defs = successors(view.def(reg).filter(|_| depth > 0), |def| {
        (view.opcode(*def) == Copy).then(|| view.def(view.src(*def, 0)))?
    });
    let Some(def) = defs.inspect(|_| *tests += 1).last() else { return false };
    let mut knows_all = |skipped| {
        view.inputs(def).skip(skipped).all(|input| may_know_within(view, input, depth - 1, tests))
    };
    match view.opcode(def) {
        // Of a physical register.
        Copy => false,
        // One input of which nothing is known spoils every bit of these.
        Add | Sub | PtrAdd | Xor | Phi | Trunc | Sext | Anyext => knows_all(0),
        Select => knows_all(1),
        Load => view.mem(def).range.is_some(),
        _ => true,
    }
}

/// Whether `input` might settle the result of `root` though nothing is known of its other input.
pub(super) fn may_be_decisive(view: &View<'_>, root: Inst, input: Reg) -> bool {
    let predicate = (view.opcode(root) == Opcode::Icmp).then(|| view.predicate(root));
    if predicate.is_some_and(|it| it.is_equality()) {
        return false;
    }
    let Some(value) = view.int(input) else { return true };
    match view.opcode(root) {
        Opcode::Shl | Opcode::Lshr | Opcode::Ashr => {
            let width = view.ty(view.dst(root)).scalar_bits();
            value.at_most(width) == width
        }
        _ if predicate.is_some_and(|it| it.is_signed()) => {
            value.is_signed_min() || (!value).is_signed_min()
        }
        _ => value.is_zero() || value.is_all_ones(),
    }
}
