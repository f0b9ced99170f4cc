//! Arithmetic on multiples of the length of scalable vectors.

use gisel_combiner::prelude::*;

const VSCALE_FLAGS: Fix = Fix::new("fix-vscale-flags");
const ZERO_VSCALE: Fix = Fix::new("fix-zero-vscale");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        // LLVM's C++ matches these again, and not through copies.
        rule!(add_of_vscale: Add.nsw(x @ Vscale, y @ Vscale) => fn(root, x, y)).fix(ZERO_VSCALE),
        rule!(mul_of_vscale: Mul.nsw(x @ Vscale, c @ Constant) => fn(root, x, c)).fix(ZERO_VSCALE),
        rule!(shl_of_vscale: Shl.nsw(x @ Vscale, c @ Constant) => fn(root, x, c)).fix(ZERO_VSCALE),
        rule!(sub_of_vscale: Sub.nsw(x, y @ Vscale) => fn(root, x, y)).fix(VSCALE_FLAGS),
    ]
}

/// `vscale(C1) + vscale(C2)` → `vscale(C1 + C2)`
fn add_of_vscale(view: &View, dst: Reg, x: Reg, y: Reg) -> Option<Rewrite> {
    let sum = sole_multiple(view, x)? + sole_multiple(view, y)?;
    replace_with_multiple(dst, sum)
}

/// `vscale(C1) * C2` → `vscale(C1 * C2)`
fn mul_of_vscale(view: &View, dst: Reg, x: Reg, factor: Reg) -> Option<Rewrite> {
    let product = sole_multiple(view, x)? * view.int(factor)?;
    replace_with_multiple(dst, product)
}

/// `vscale(C1) << C2` → `vscale(C1 << C2)`
fn shl_of_vscale(view: &View, dst: Reg, x: Reg, amount: Reg) -> Option<Rewrite> {
    let shifted = sole_multiple(view, x)?.shl(view.int(amount)?.at_most(view.ty(dst).bits()));
    require(view.may_build(Opcode::Vscale, &[view.ty(dst)]))?;
    replace_with_multiple(dst, shifted)
}

/// `x - vscale(C)` → `x + vscale(-C)`
fn sub_of_vscale(view: &View, sub: Inst, x: Reg, y: Reg) -> Option<Rewrite> {
    let dst = view.dst(sub);
    let negated = -sole_multiple(view, y)?;
    require(view.may_build(Opcode::Add, &[view.ty(dst)]))?;
    replace_root(move |r| {
        let negated = r.build_vscale(r.ty(dst), negated);
        // LLVM keeps even `nuw`, which the sum does not have.
        let flags = if VSCALE_FLAGS.is_on(r) { Flags::empty() } else { r.flags(sub) };
        r.build_flagged(Opcode::Add, dst, [x, negated], flags)
    })
}

/// LLVM builds even `vscale(0)`, which its verifier refuses.
fn replace_with_multiple(dst: Reg, factor: ApInt) -> Option<Rewrite> {
    replace_root(move |r| {
        if factor.is_zero() && ZERO_VSCALE.is_on(r) {
            r.build_constant(dst, factor)
        } else {
            r.build_vscale(dst, factor)
        }
    })
}

/// The `C` of a `vscale(C)` that has one use.
fn sole_multiple<'v>(view: &'v View, reg: Reg) -> Option<&'v ApInt> {
    view.vscale(reg).filter(|_| view.has_one_use(reg))
}
