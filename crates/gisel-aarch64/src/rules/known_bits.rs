//! What AArch64 gains from known bits.

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    vec![rule!(icmp_redundant_trunc:
            Icmp(_, narrow @ def Trunc(x), def Constant(0)) => fn(root, narrow, x))]
}

/// `trunc(x) == 0` → `x == 0`, if only copies of the sign were cut off; and so for `!=`
fn icmp_redundant_trunc(view: &View, icmp: Inst, narrow: Reg, x: Reg) -> Option<Rewrite> {
    require(view.predicate(icmp).is_equality())?;
    require(view.sign_bits(x) > view.ty(x).bits() - view.ty(narrow).bits())?;
    rewrite(move |r| {
        let zero = r.build_int(r.ty(x), 0);
        r.edit(icmp, |icmp| {
            icmp.set_src(1, x);
            icmp.set_src(2, zero);
        });
    })
}
