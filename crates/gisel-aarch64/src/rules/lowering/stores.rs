//! What a store makes needless.

use gisel_combiner::prelude::*;
use gisel_mir::Traits;

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule!(form_truncstore: Store(def Trunc(x), _) if scalar(x) => fn(root, x)),
        rule!(fconstant_to_constant: Fconstant => fn),
    ]
}

/// `store(trunc x)` → a truncating store of `x`
fn form_truncstore(view: &View, store: Inst, x: Reg) -> Option<Rewrite> {
    require(view.ty(x).bits() <= 64)?;
    rewrite(move |r| r.replace_operand(store, 0, x))
}

/// A float that is only stored → its bits, which a general register can hold
fn fconstant_to_constant(view: &View, fconstant: Inst) -> Option<Rewrite> {
    let dst = view.dst(fconstant);
    require(matches!(view.ty(dst).bits(), 16 | 32 | 64))?;
    require(view.users(dst).all(|user| view.traits(user).contains(Traits::STORES)))?;
    let bits = view.constant_bits(dst)?;
    replace_root(move |r| r.build_constant(dst, bits))
}
