//! A clamp and a truncation that together are one saturating truncation.

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(trunc_ssats: Trunc(clamped @ def (Smin | Smax)) => fn(root, clamped)),
        rule!(trunc_ssatu: Trunc(clamped @ def (Smin | Smax | Umin)) => fn(root, clamped)),
        rule!(trunc_usatu: Trunc(Umin(x, limit @ Int)) => fn(root, x, limit)),
        rule!(truncusatu_to_fptouisat:
            TruncUsatU(Fptoui(x)) if may_build(FptouiSat, root, x) => FptouiSat(x)),
    ]
}

/// `trunc(clamp(x, INT_MIN, INT_MAX))` → `trunc_ssat_s(x)`
fn trunc_ssats(view: &View, dst: Reg, clamped: Reg) -> Option<Rewrite> {
    use Opcode::*;
    require(view.is_legal(TruncSsatS, &[view.ty(dst), view.ty(clamped)]))?;
    let max = (1 << (view.ty(dst).scalar_bits() - 1)) - 1;
    let (floor, ceiling) = ((Smax, !max), (Smin, max));
    let x = unclamped(view, clamped, floor, ceiling)
        .or_else(|| unclamped(view, clamped, ceiling, floor))?;
    replace_root(move |r| r.build(TruncSsatS, dst, [x]))
}

/// `trunc(clamp(x, 0, UINT_MAX))` → `trunc_ssat_u(x)`
fn trunc_ssatu(view: &View, dst: Reg, clamped: Reg) -> Option<Rewrite> {
    use Opcode::*;
    require(view.is_legal(TruncSsatU, &[view.ty(dst), view.ty(clamped)]))?;
    let (floor, max) = ((Smax, 0), unsigned_max(view.ty(dst)));
    let x = unclamped(view, clamped, floor, (Smin, max))
        .or_else(|| unclamped(view, clamped, (Smin, max), floor))
        .or_else(|| unclamped(view, clamped, floor, (Umin, max)))?;
    replace_root(move |r| r.build(TruncSsatU, dst, [x]))
}

/// `trunc(umin(x, UINT_MAX))` → `trunc_usat_u(x)`, unless `x` is an `smax`
fn trunc_usatu(view: &View, dst: Reg, x: Reg, limit: Reg) -> Option<Rewrite> {
    // LLVM asks about the sibling of the opcode that it builds.
    require(view.is_legal(Opcode::TruncSsatU, &[view.ty(dst), view.ty(x)]))?;
    require(view.is_splat_of(limit, unsigned_max(view.ty(dst)), false))?;
    require(view.def_opcode(x) != Some(Opcode::Smax))?;
    replace_root(move |r| r.declare(Opcode::TruncUsatU, dst, &[x.into()]))
}

/// A minimum or maximum, and its constant. Saturation is legal only for vectors, and to at most 32
/// bits, so the constant is a splat and fits.
type Bound = (Opcode, i64);

/// The `x` of `outer(inner(x))`, with each constant on either side.
fn unclamped(view: &View, reg: Reg, inner: Bound, outer: Bound) -> Option<Reg> {
    unbounded(view, unbounded(view, reg, outer)?, inner)
}

fn unbounded(view: &View, reg: Reg, (opcode, limit): Bound) -> Option<Reg> {
    let [x, y] = view.def_srcs(reg, opcode)?;
    let is_limit = |reg| view.is_splat_of(reg, limit, false);
    if is_limit(y) { Some(x) } else { is_limit(x).then_some(y) }
}

fn unsigned_max(ty: Ty) -> i64 {
    (1 << ty.scalar_bits()) - 1
}
