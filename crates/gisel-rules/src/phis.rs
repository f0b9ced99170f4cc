//! Operations that move from below a phi to its inputs.

use gisel_combiner::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use Opcode::{Anyext, Constant, Load, PtrAdd, Sext, Trunc, Zext};

/// With more distinct inputs than this, their extensions would likely make the code grow.
const MAX_EXTENDED_INPUTS: usize = 2;

pub(crate) fn rules() -> Vec<Rule> {
    vec![rule!(extend_through_phis:
            cpp Phi if used_by(Anyext | Sext | Zext) && one_use(root) && !vector(root) => fn)]
}

/// `ext(phi(x, y))` → `phi(ext x, ext y)`, if the new extensions are likely to be free
fn extend_through_phis(view: &View, phi: Inst) -> Option<Rewrite> {
    let extension = view.only_user(view.dst(phi))?;
    let is_free = || !is_an_offset(view, view.dst(extension)) && inputs_can_extend(view, phi);
    require(view.opcode(extension) == Anyext || is_free())?;
    rewrite(move |r| {
        let (opcode, wide) = (r.opcode(extension), r.dst(extension));
        let mut inputs = r.operands(phi)[1..].to_vec();
        // Like LLVM, this takes all results of one instruction for the first that it meets.
        let mut extended = FxHashMap::default();
        for input in &mut inputs {
            let Some((reg, def)) = input.reg().and_then(|reg| Some((reg, r.def(reg)?))) else {
                continue;
            };
            let extend = || {
                move_below(r, def);
                r.build(opcode, r.ty(wide), [reg])
            };
            *input = Operand::from(*extended.entry(def).or_insert_with(extend));
        }
        r.move_to(phi);
        r.insert(Opcode::Phi, &[wide.into()], &inputs, Flags::empty());
        r.erase(extension);
    })
}

/// Whether `reg` is only added to a pointer, where an addressing mode can extend it.
fn is_an_offset(view: &View, reg: Reg) -> bool {
    view.has_one_use(reg) && view.users(reg).all(|user| view.opcode(user) == PtrAdd)
}

/// Whether the inputs of `phi` are few, and of kinds that merge with an extension.
fn inputs_can_extend(view: &View, phi: Inst) -> bool {
    let mut distinct = SmallVec::<[Inst; MAX_EXTENDED_INPUTS + 1]>::new();
    view.inputs(phi).all(|input| {
        let Some(source) = view.source(input) else { return false };
        if !distinct.contains(&source) {
            distinct.push(source);
        }
        distinct.len() <= MAX_EXTENDED_INPUTS
            && matches!(view.opcode(source), Load | Trunc | Sext | Zext | Anyext | Constant)
    })
}

/// Builds from now on at the first place where the results of `def` can be read.
fn move_below(r: &mut Rewriter, def: Inst) {
    let is_phi = r.opcode(def).is_phi();
    r.set_point(if is_phi { r.point_after_phis(r.block_of(def)) } else { r.point_after(def) });
}
