//! The answers to guards.

use gisel_mir::{Inst, Ty};
use gisel_pattern::{Condition, Guard, Name};
use smallvec::SmallVec;

use super::bindings::Bindings;
use crate::View;

#[inline(always)]
pub(super) fn all_hold(guards: &[Guard], view: &View<'_>, root: Inst, bindings: &Bindings) -> bool {
    guards.iter().all(|guard| answer(&guard.condition, view, root, bindings) == guard.holds)
}

fn answer(condition: &Condition, view: &View<'_>, root: Inst, bindings: &Bindings) -> bool {
    let reg = |name: &Name| bindings.reg(*name);
    let ty = |name: &Name| view.ty(reg(name));
    match condition {
        Condition::OneUse(name) => view.has_one_use(reg(name)),
        Condition::CanReplace(old, new) => view.can_replace(reg(old), reg(new)),
        Condition::SameType(first, second) => ty(first) == ty(second),
        Condition::Scalar(name) => ty(name).is_scalar(),
        Condition::Vector(name) => ty(name).is_vector(),
        Condition::Pointer(name) => ty(name).element().is_pointer(),
        Condition::MayBuild(opcode, names) => {
            view.may_build(*opcode, &SmallVec::<[Ty; 4]>::from_iter(names.iter().map(ty)))
        }
        Condition::Target(hook, name) => view.target().says_yes(*hook, ty(name)),
        Condition::UsedBy(opcodes) => {
            let mut users = view.results(root).take(1).flat_map(|result| view.users(result));
            users.any(|user| opcodes.contains(&view.opcode(user)))
        }
        Condition::Follows(opcodes) => {
            view.previous_inst(root).is_some_and(|inst| opcodes.contains(&view.opcode(inst)))
        }
        Condition::Jumps => view.jumps(root),
    }
}
