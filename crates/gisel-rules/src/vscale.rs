//! Arithmetic on multiples of the length of scalable vectors. Each root must be `nsw`.

use gisel_combiner::prelude::*;

use crate::Fix;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(add_of_vscale: Add),
        rule!(mul_of_vscale: Mul),
        rule!(shl_of_vscale: Shl),
        rule!(sub_of_vscale: Sub),
    ]
}

/// `vscale(C1) + vscale(C2)` → `vscale(C1 + C2)`
fn add_of_vscale(view: &View, add: Inst) -> Option<Rewrite> {
    require(view.flags(add).contains(Flags::NSW))?;
    let [dst, x, y] = view.regs(add);
    let sum = sole_multiple(view, x)? + sole_multiple(view, y)?;
    replace_root(move |r| r.build_vscale(dst, sum))
}

/// `vscale(C1) * C2` → `vscale(C1 * C2)`
fn mul_of_vscale(view: &View, mul: Inst) -> Option<Rewrite> {
    require(view.flags(mul).contains(Flags::NSW))?;
    let [dst, x, factor] = view.regs(mul);
    let product = sole_multiple(view, x)? * view.int(factor)?;
    replace_root(move |r| r.build_vscale(dst, product))
}

/// `vscale(C1) << C2` → `vscale(C1 << C2)`
fn shl_of_vscale(view: &View, shl: Inst) -> Option<Rewrite> {
    require(view.flags(shl).contains(Flags::NSW))?;
    let [dst, x, amount] = view.regs(shl);
    let shifted = sole_multiple(view, x)?.shl(view.int(amount)?.at_most(view.ty(dst).bits()));
    require(view.may_build(Opcode::Vscale, &[view.ty(dst)]))?;
    replace_root(move |r| r.build_vscale(dst, shifted))
}

/// `x - vscale(C)` → `x + vscale(-C)`
fn sub_of_vscale(view: &View, sub: Inst) -> Option<Rewrite> {
    require(view.flags(sub).contains(Flags::NSW))?;
    let [dst, x, y] = view.regs(sub);
    let negated = -sole_multiple(view, y)?;
    require(view.may_build(Opcode::Add, &[view.ty(dst)]))?;
    replace_root(move |r| {
        let negated = r.build_vscale(r.ty(dst), negated);
        // LLVM keeps even `nuw`, which the sum does not have.
        let flags = if Fix::VscaleFlags.is_on(r) { Flags::empty() } else { r.flags(sub) };
        r.build_flagged(Opcode::Add, dst, [x, negated], flags)
    })
}

/// The `C` of a `vscale(C)` that has one use.
fn sole_multiple<'v>(view: &'v View, reg: Reg) -> Option<&'v ApInt> {
    view.vscale(reg).filter(|_| view.has_one_use(reg))
}
