//! Division and remainder by a constant, as a multiplication.
//!
//! Each lane may have its own divisor, so every step is built whether it is needed or not. Other
//! rules remove the shifts by 0 and the products with 1.

use gisel_combiner::prelude::*;
use gisel_mir::Opcode::{Add, And, Ashr, BuildVector, Lshr, Mul, Select, Smulh, Sub, Umulh};

use super::magic;
use super::operands::{build_test, every_lane, is_exact, is_remainder};
use crate::constant_operands::int_lanes;

pub(super) const EXACT_REMAINDER: Fix = Fix::new("fix-exact-remainder");

/// `x /u C` → `umulh(x, M) >>u s`, and `x %u C` → `x - x /u C * C`
pub(super) fn unsigned(view: &View, root: Inst) -> Option<Rewrite> {
    let ty = view.dst_ty(root);
    let may_expand = || {
        view.may_build(Umulh, &[ty]) && view.may_build(Opcode::Icmp, &[ty.with_scalar_bits(1), ty])
    };
    expand(view, root, may_expand, Lshr, unsigned_quotient)
}

/// `x /s C` → `(smulh(x, M) ± x) >>s s`, rounded towards zero, and `x %s C` → `x - x /s C * C`
pub(super) fn signed(view: &View, root: Inst) -> Option<Rewrite> {
    let ty = view.dst_ty(root);
    // LLVM asks this even before the legalizer.
    let may_expand = || {
        let wide = ty.with_scalar_bits((2 * ty.scalar_bits()).min(Ty::MAX_SCALAR_BITS));
        view.is_legal(Smulh, &[ty])
            || view.is_legal(Mul, &[wide])
            || view.target().widens_product(wide)
    };
    expand(view, root, may_expand, Ashr, signed_quotient)
}

/// A dividend, and its constant divisor.
struct Division {
    ty: Ty,
    x: Reg,
    divisor: Reg,
    lanes: Vec<ApInt>,
}

fn expand(
    view: &View,
    root: Inst,
    may_expand: impl Fn() -> bool,
    shift_right: Opcode,
    quotient: fn(&mut Rewriter, &Division) -> Reg,
) -> Option<Rewrite> {
    let [dst, x, divisor] = view.regs(root);
    require(every_lane(view, divisor, |lane| !lane.is_zero()) && !view.context().has_min_size())?;
    let (ty, is_remainder) = (view.ty(dst), is_remainder(view, root));
    // LLVM gives the quotient even for a remainder that has the flag.
    let is_exact = is_exact(view, root) && !(is_remainder && EXACT_REMAINDER.is_on(view));
    if is_remainder || !is_exact {
        require(!ty.is_vector() || view.def_with(divisor, BuildVector).is_some())?;
        require(view.may_build(Mul, &[ty, ty]) && may_expand())?;
        require(!is_remainder || view.may_build(Sub, &[ty, ty]))?;
    }
    let lanes = int_lanes(view, divisor)?.cloned().collect();
    let division = Division { ty, x, divisor, lanes };
    replace_root(move |r| {
        let result = if is_exact {
            exact_quotient(r, &division, shift_right)
        } else if is_remainder {
            let quotient = quotient(r, &division);
            let multiple = r.build(Mul, ty, [quotient, divisor]);
            r.build(Sub, ty, [x, multiple])
        } else {
            quotient(r, &division)
        };
        r.replace_reg(dst, result);
    })
}

/// `x / (odd * 2^k)` → `(x >> k) * odd⁻¹`, if nothing remains
fn exact_quotient(r: &mut Rewriter, division: &Division, shift_right: Opcode) -> Reg {
    let Division { ty, x, .. } = *division;
    let [shift, inverse] = build_columns(
        r,
        ty,
        division.lanes.iter().map(|lane| {
            let k = lane.trailing_zeros();
            let odd = if shift_right == Ashr { lane.ashr(k) } else { lane.lshr(k) };
            [number(ty, k), magic::inverse(&odd)]
        }),
    );
    let has_even_lane = division.lanes.iter().any(|lane| !lane.bit(0));
    let x =
        if has_even_lane { r.build_flagged(shift_right, ty, [x, shift], Flags::EXACT) } else { x };
    r.build(Mul, ty, [x, inverse])
}

fn unsigned_quotient(r: &mut Rewriter, division: &Division) -> Reg {
    let Division { ty, x, divisor, .. } = *division;
    let bits = ty.scalar_bits();
    let known_zeros = r.known_bits(x).min_leading_zeros();
    let magics: Vec<_> =
        division.lanes.iter().map(|lane| magic::unsigned(lane, known_zeros)).collect();
    let [pre_shift, factor, half, post_shift] = build_columns(
        r,
        ty,
        magics.iter().map(|magic| {
            let half = if magic.is_wide { ApInt::signed_min(bits) } else { ApInt::zero(bits) };
            [number(ty, magic.pre_shift), magic.factor.clone(), half, number(ty, magic.post_shift)]
        }),
    );

    let shifted = r.build(Lshr, ty, [x, pre_shift]);
    let mut product = r.build(Umulh, ty, [shifted, factor]);
    if magics.iter().any(|magic| magic.is_wide) {
        // The mean of `x` and the product, without a carry. Lanes that do not need it add 0.
        let gap = r.build(Sub, ty, [x, product]);
        let half_gap = if ty.is_vector() {
            r.build(Umulh, ty, [gap, half])
        } else {
            let one = r.build_int(ty, 1);
            r.build(Lshr, ty, [gap, one])
        };
        product = r.build(Add, ty, [half_gap, product]);
    }
    let quotient = r.build(Lshr, ty, [product, post_shift]);

    let one = r.build_int(ty, 1);
    let is_one = build_test(r, Predicate::Eq, divisor, one);
    r.build(Select, ty, [is_one, x, quotient])
}

fn signed_quotient(r: &mut Rewriter, division: &Division) -> Reg {
    let Division { ty, x, .. } = *division;
    let int = |value| ApInt::signed(ty.scalar_bits(), value);
    let [factor, addend, shift, rounds] = build_columns(
        r,
        ty,
        division.lanes.iter().map(|lane| {
            let magic = magic::signed(lane);
            [
                magic.factor,
                int(magic.addend),
                number(ty, magic.shift),
                int(-i64::from(magic.rounds)),
            ]
        }),
    );

    let product = r.build(Smulh, ty, [x, factor]);
    let correction = r.build(Mul, ty, [x, addend]);
    let product = r.build(Add, ty, [product, correction]);
    let floor = r.build(Ashr, ty, [product, shift]);

    let sign_position = r.build_int(ty, i64::from(ty.scalar_bits() - 1));
    let is_negative = r.build(Lshr, ty, [floor, sign_position]);
    let rounding = r.build(And, ty, [is_negative, rounds]);
    r.build(Add, ty, [floor, rounding])
}

fn number(ty: Ty, value: u32) -> ApInt {
    ApInt::new(ty.scalar_bits(), value.into())
}

/// Builds `N` constants of type `ty` from a row for each lane: first the rows, then the vectors.
fn build_columns<const N: usize>(
    r: &mut Rewriter,
    ty: Ty,
    rows: impl Iterator<Item = [ApInt; N]>,
) -> [Reg; N] {
    let rows: Vec<_> =
        rows.map(|row| row.map(|value| r.build_constant(ty.element(), value))).collect();
    if !ty.is_vector() {
        return rows[0];
    }
    std::array::from_fn(|column| r.build(BuildVector, ty, rows.iter().map(|row| row[column])))
}
