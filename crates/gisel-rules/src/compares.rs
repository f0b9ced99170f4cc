//! Compares, alone and in pairs.

mod range;

use gisel_combiner::prelude::*;

use range::Range;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(canonicalize_icmp: Icmp(_, Int, _) => fn),
        rule!(canonicalize_fcmp: Fcmp(_, Float, _) => fn),
        // LLVM commits to the first operation that it finds, even if the other side would do.
        rule!(redundant_binop_in_equality:
            cpp Icmp{_, x, binop @ def Sub} | Icmp{_, x, binop @ def (Add | Xor)}
                => fn(root, x, binop)),
        rule!(double_icmp_zero_and_combine:
            And(Icmp(Eq, x, 0), Icmp(Eq, y, 0)) if same_type(x, y) && !pointer(x)
                => Icmp(Eq, Or(x, y): x, 0: x)),
        rule!(double_icmp_zero_or_combine:
            Or(Icmp(Ne, x, 0), Icmp(Ne, y, 0)) if same_type(x, y) && !pointer(x)
                => Icmp(Ne, Or(x, y): x, 0: x)),
        rule!(match_ands:
            cpp And(a @ one_use Icmp, b @ one_use Icmp) => fn merge_ranges(root, a, b);
            And(a @ one_use Fcmp, b @ one_use Fcmp) => fn merge_outcomes(root, a, b)),
        rule!(match_ors:
            cpp Or(a @ one_use Icmp, b @ one_use Icmp) => fn merge_ranges(root, a, b);
            Or(a @ one_use Fcmp, b @ one_use Fcmp) => fn merge_outcomes(root, a, b)),
    ]
}

/// `C < x` → `x > C`, and `C < D` → its truth
fn canonicalize_icmp(view: &View, icmp: Inst) -> Option<Rewrite> {
    let holds = |x: ApInt, y: ApInt| view.predicate(icmp).compare(&x, &y);
    canonicalize(view, icmp, Flags::empty(), |reg| view.int_through(reg), holds)
}

/// `C < x` → `x > C`, and `C < D` → its truth
fn canonicalize_fcmp(view: &View, fcmp: Inst) -> Option<Rewrite> {
    let holds = |x: Float, y: Float| view.predicate(fcmp).holds_for(x.compare(y));
    canonicalize(view, fcmp, view.flags(fcmp), |reg| view.float_through(reg), holds)
}

fn canonicalize<T>(
    view: &View,
    compare: Inst,
    kept_flags: Flags,
    constant: impl Fn(Reg) -> Option<T>,
    holds: impl Fn(T, T) -> bool,
) -> Option<Rewrite> {
    let [dst, x, y] = view.regs(compare);
    let is_constant = |reg| match view.ty(reg).is_vector() {
        false => constant(reg).is_some(),
        true => view.source(reg).is_some_and(|def| {
            matches!(view.opcode(def), Opcode::BuildVector | Opcode::SplatVector)
                && view.inputs(def).all(|lane| constant(lane).is_some())
        }),
    };
    require(is_constant(x))?;
    if !is_constant(y) {
        let swapped = view.predicate(compare).swapped();
        return replace_root(move |r| r.build_compare(swapped, dst, [y, x], kept_flags));
    }
    // Two constant vectors are left alone.
    let truth = holds(constant(x)?, constant(y)?);
    require(view.may_build_constant(view.ty(dst)))?;
    replace_root(move |r| r.build_int(dst, truth.into()))
}

/// `x + y == x` → `y == 0`, and likewise for `-`, `^` and `!=`
fn redundant_binop_in_equality(view: &View, icmp: Inst, x: Reg, binop: Inst) -> Option<Rewrite> {
    let (dst, predicate) = (view.dst(icmp), view.predicate(icmp));
    require(predicate.is_equality())?;
    let y = match view.srcs(binop) {
        [first, y] if first == x => y,
        [y, second] if second == x && view.opcode(binop) != Opcode::Sub => y,
        _ => return None,
    };
    replace_root(move |r| {
        let zero = r.build_int(r.ty(y), 0);
        r.build_compare(predicate, dst, [y, zero], Flags::empty())
    })
}

/// `x < y || x == y` → `x <= y`, for any two floating-point predicates
fn merge_outcomes(view: &View, logic: Inst, first: Inst, second: Inst) -> Option<Rewrite> {
    let (dst, ty, [x, y]) = (view.dst(logic), view.dst_ty(first), view.srcs(first));
    let other = match view.srcs(second) {
        operands if operands == [y, x] => view.predicate(second).swapped(),
        operands if operands == [x, y] => view.predicate(second),
        _ => return None,
    };
    require(view.has_one_use(dst) && view.may_build(Opcode::Fcmp, &[ty, view.ty(x)]))?;
    let predicate = match view.opcode(logic) {
        Opcode::And => view.predicate(first).float_and(other),
        _ => view.predicate(first).float_or(other),
    };
    let flags = view.flags(first) | view.flags(second);
    replace_root(move |r| {
        let truth = if ty.is_vector() { -1 } else { 1 };
        let result = match predicate {
            Predicate::FFalse if r.may_build_constant(ty) => r.build_int(ty, 0),
            Predicate::FTrue if r.may_build_constant(ty) => r.build_int(ty, truth),
            _ => r.build_compare(predicate, ty, [x, y], flags),
        };
        r.build_resize(Opcode::Zext, dst, result)
    })
}

/// `x == 4 || x == 5` → `x - 4 < 2`, and `x == 4 || x == 6` → `x & ~2 == 4`, for any two ranges
fn merge_ranges(view: &View, logic: Inst, left: Inst, right: Inst) -> Option<Rewrite> {
    let (mut x, [first, second]) = tested_ranges(view, [left, right])?;
    let ty = view.ty(x);
    require(!ty.is_pointer() && view.may_build_constant(ty))?;
    require(view.may_build(Opcode::And, &[ty]) && view.may_build(Opcode::Add, &[ty]))?;
    // An `and` fails on the union of the ranges where its inputs fail.
    let flip = |range: Range| match view.opcode(logic) {
        Opcode::And => range.complement(),
        _ => range,
    };
    let (first, second) = (flip(first), flip(second));
    let (union, mask) = match first.union(&second) {
        Some(union) => (union, None),
        None => first.masked_union(&second).map(|(union, mask)| (union, Some(mask)))?,
    };
    let (offset, predicate, bound) = flip(union).as_compare();
    let (dst, flags, truth_ty) = (view.dst(logic), view.flags(logic), view.dst_ty(left));
    replace_root(move |r| {
        if let Some(mask) = mask {
            let mask = r.build_constant(ty, mask);
            x = r.build(Opcode::And, ty, [x, mask]);
        }
        if let Some(offset) = offset {
            let offset = r.build_constant(ty, offset);
            x = r.build_flagged(Opcode::Add, ty, [x, offset], flags);
        }
        let bound = r.build_constant(ty, bound);
        let result = r.build_compare(predicate, truth_ty, [x, bound], Flags::empty());
        r.build_resize(Opcode::Zext, dst, result)
    })
}

/// The `x` of two compares of `x` or `x + C` with a constant, and the `x`s for which each holds.
fn tested_ranges(view: &View, compares: [Inst; 2]) -> Option<(Reg, [Range; 2])> {
    let test = |icmp| {
        let [x, bound] = view.srcs(icmp);
        Some((x, Range::satisfying(view.predicate(icmp), view.int_through(bound)?)))
    };
    let through_add = |(sum, range): (Reg, Range)| {
        let terms = view.source_srcs(sum, Opcode::Add);
        match terms.and_then(|[x, offset]| Some((x, view.int_through(offset)?))) {
            Some((x, offset)) => (x, range.minus(&offset)),
            None => (sum, range),
        }
    };
    let tests = [test(compares[0])?, test(compares[1])?];
    let [(x, first), (y, second)] =
        if tests[0].0 == tests[1].0 { tests } else { tests.map(through_add) };
    (x == y).then_some((x, [first, second]))
}
