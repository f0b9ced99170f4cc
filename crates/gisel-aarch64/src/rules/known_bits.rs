//! What AArch64 gains from known bits.

use gisel_combiner::prelude::*;

pub(super) fn rules() -> Vec<Rule> {
    vec![rule!(icmp_redundant_trunc: Icmp)]
}

/// `trunc(x) == 0` → `x == 0`, if only copies of the sign were cut off; and so for `!=`
fn icmp_redundant_trunc(view: &View, icmp: Inst) -> Option<Rewrite> {
    let [narrow, zero] = view.srcs(icmp);
    let [x] = view.def_srcs(narrow, Opcode::Trunc)?;
    require(view.predicate(icmp).is_equality() && view.int(zero)?.is_zero())?;
    require(view.sign_bits(x) > view.ty(x).bits() - view.ty(narrow).bits())?;
    rewrite(move |r| {
        let zero = r.build_int(r.ty(x), 0);
        r.edit(icmp, |icmp| {
            icmp.set_src(1, x);
            icmp.set_src(2, zero);
        });
    })
}
