//! Cheaper ways to multiply, after the legalizer.

use gisel_combiner::prelude::*;

use crate::types::{V2S64, is_neon};

const ZERO_FACTOR: Fix = Fix::new("fix-zero-factor");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(mul_const: cpp Mul(x, factor @ Int) => fn(root, x, factor)).fix(ZERO_FACTOR),
        rule!(combine_mul_cmlt:
            cpp Mul(And(Lshr(x, amount @ Int), mask @ Int), factor @ Int) if vector(root)
                => fn(root, x, amount, mask, factor)),
        rule!(extmultomull: Mul(x, y) if vector(root) => fn(root, x, y)),
    ]
}

/// A factor that lies next to a power of two, `2^n`.
#[derive(Clone, Copy)]
enum Factor {
    /// `(2^n + 1) * 2^m`
    Above,
    /// `2^n - 1`
    Below,
    /// `-(2^n - 1)`
    MinusBelow,
    /// `-(2^n + 1)`
    MinusAbove,
}

impl Factor {
    /// The form of `value`, and its `n`.
    fn of(value: &ApInt) -> Option<(Self, u32)> {
        let (one, zeros) = (ApInt::new(value.bits(), 1), value.trailing_zeros());
        let form = |form, power: ApInt| Some((form, power.exact_log2()?));
        if value.is_negative() {
            require(zeros == 0)?;
            form(Self::MinusBelow, &one - value).or_else(|| form(Self::MinusAbove, !value))
        } else {
            form(Self::Above, &value.ashr(zeros) - &one).or_else(|| form(Self::Below, value + &one))
        }
    }
}

/// `x * (2^n + 1)` → `(x << n) + x`, and likewise for each other [`Factor`]
fn mul_const(view: &View, dst: Reg, x: Reg, factor: Reg) -> Option<Rewrite> {
    use Opcode::{Add, Shl, Sub};
    let (ty, factor) = (view.ty(x), view.int_through(factor)?);
    let ((form, n), m) = (Factor::of(&factor)?, factor.trailing_zeros());
    require(m == 0 || !may_fuse(view, dst, x))?;
    // For 0, the last shift is by the whole width.
    ZERO_FACTOR.requires(view, || !factor.is_zero())?;
    replace_root(move |r| {
        let n = r.build_int(Ty::S64, n.into());
        let shifted = r.build(Shl, ty, [x, n]);
        let sum = match form {
            Factor::Above | Factor::MinusAbove => r.build(Add, ty, [shifted, x]),
            Factor::Below => r.build(Sub, ty, [shifted, x]),
            Factor::MinusBelow => r.build(Sub, ty, [x, shifted]),
        };
        match form {
            Factor::MinusAbove => r.build_neg(dst, sum),
            _ if m == 0 => r.build_copy(dst, sum),
            _ => {
                let m = r.build_int(Ty::S64, m.into());
                r.build(Shl, dst, [sum, m])
            }
        }
    })
}

/// Whether a multiply of `x` could become `smull` or `madd`, which beats three instructions.
fn may_fuse(view: &View, product: Reg, x: Reg) -> bool {
    use Opcode::{Add, PtrAdd, Sext, SextInreg, Sub, Zext};
    // LLVM looks at the first use, even if that is a debug one.
    let user = view.all_uses(product).next().map(|used| view.opcode(used.inst));
    (view.has_one_use(x) && matches!(view.def_opcode(x), Some(Sext | SextInreg | Zext)))
        || (view.has_one_use(product) && matches!(user, Some(Add | PtrAdd | Sub)))
}

/// `((x >> 15) & 0x10001) * 0xffff` → `x < 0`, in lanes of half the width
fn combine_mul_cmlt(
    view: &View,
    dst: Reg,
    x: Reg,
    amount: Reg,
    mask: Reg,
    factor: Reg,
) -> Option<Rewrite> {
    let (ty, half) = (view.ty(dst), view.ty(dst).scalar_bits() / 2);
    require(is_neon(ty) && half >= 8)?;
    let holds = |reg, value: u64| require(view.int_through_or_splat(reg)?.to_u64() == Some(value));
    holds(amount, (half - 1).into())?;
    holds(mask, (1 << half) + 1)?;
    holds(factor, (1 << half) - 1)?;
    let halves = Ty::vector(2 * ty.lanes(), Ty::scalar(half));
    replace_root(move |r| {
        let zero = r.build_int(halves, 0);
        let x = r.build(Opcode::Bitcast, halves, [x]);
        let is_negative = r.build_compare(Predicate::Slt, halves, [x, zero], Flags::empty());
        r.build(Opcode::Bitcast, dst, [is_negative])
    })
}

/// `x * y` → `umull(x, y)` or `smull(x, y)`, where both fit in lanes of half the width
fn extmultomull(view: &View, dst: Reg, x: Reg, y: Reg) -> Option<Rewrite> {
    use Opcode::{Sext, Zext};
    let (ty, bits) = (view.ty(dst), view.ty(dst).scalar_bits());
    require(!view.is_undef(x) && !view.is_undef(y))?;
    let is_narrow = |reg| 2 * view.ty(reg).scalar_bits() <= bits;
    let origin = |reg, extension| {
        let [origin] =
            view.source_srcs(reg, extension).or_else(|| view.source_srcs(reg, Opcode::Anyext))?;
        Some(origin)
    };
    let fits = |reg, extension| match extension {
        Zext => view.known_bits(reg).min_leading_zeros() >= bits / 2,
        _ => view.sign_bits(reg) > bits / 2,
    };
    let both_extended = |extension| {
        let inputs = [origin(x, extension)?, origin(y, extension)?];
        inputs.into_iter().all(is_narrow).then_some((extension, inputs))
    };
    let known_to_fit = |extension| {
        let inputs = match (origin(x, extension), origin(y, extension)) {
            (Some(x), _) if is_narrow(x) => fits(y, extension).then_some([x, y]),
            (None, Some(y)) if is_narrow(y) => fits(x, extension).then_some([x, y]),
            // NEON has no multiply of 64-bit lanes, so two truncations are worth their price.
            _ => (ty == V2S64 && fits(x, extension) && fits(y, extension)).then_some([x, y]),
        };
        Some((extension, inputs?))
    };
    let (extension, inputs) = ([Zext, Sext].into_iter().find_map(both_extended))
        .or_else(|| [Zext, Sext].into_iter().find_map(known_to_fit))?;
    let half = ty.with_scalar_bits(bits / 2);
    replace_root(move |r| {
        let inputs = inputs.map(|input| match 2 * r.ty(input).scalar_bits() == bits {
            true => input,
            false => r.build_resize(extension, half, input),
        });
        r.build(if extension == Zext { Opcode::Umull } else { Opcode::Smull }, dst, inputs)
    })
}
