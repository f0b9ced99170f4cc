//! Builds formulas. Every proof rests on these few identities, which keep formulas small and
//! addresses comparable, and settle most claims with no test and no solver.

use gisel_mir::ApInt;

use super::{Bits, Op};

pub(super) fn build(op: Op, width: u32, args: &[&Bits]) -> Bits {
    use Op::*;
    let simpler = match (op, args) {
        (Add | Mul | BitAnd | BitOr | BitXor | Eq, &[a, b]) if comes_after(a, b) => {
            Some(build(op, width, &[b, a]))
        }
        (Add | Sub, &[a, b]) => sum(op, a, b),
        (BitAnd | BitOr | BitXor, &[a, b]) => logic(op, a, b),
        (Eq, &[a, b]) => a.is_same(b).then(|| Bits::truth(true)),
        (Pick, &[_, yes, no]) if yes.is_same(no) => Some(yes.clone()),
        (Pick, &[condition, yes, no]) => inverse(condition).map(|other| other.pick(no, yes)),
        (Field(low), &[whole]) => field(whole, low, width),
        _ => None,
    };
    simpler.unwrap_or_else(|| Bits::term(op, width, args))
}

/// The order of a commutative operation's arguments, in which a number is last.
fn comes_after(a: &Bits, b: &Bits) -> bool {
    match (a, b) {
        (Bits::Term(a), Bits::Term(b)) => a.digest > b.digest,
        _ => matches!(b, Bits::Term(_)),
    }
}

/// The `x` and `C` of `x op C`.
fn with_constant(bits: &Bits, op: Op) -> Option<(&Bits, &ApInt)> {
    let Bits::Term(term) = bits else { return None };
    match &term.args[..] {
        [x, Bits::Known(constant)] if term.op == op => Some((x, constant)),
        _ => None,
    }
}

/// The `x` of `!x`.
fn inverse(bits: &Bits) -> Option<&Bits> {
    with_constant(bits, Op::BitXor).filter(|(_, mask)| mask.is_all_ones()).map(|(x, _)| x)
}

/// Brings the numbers in a sum or difference together, on the outside.
fn sum(op: Op, a: &Bits, b: &Bits) -> Option<Bits> {
    let zero = ApInt::zero(a.width());
    let [(x, first), (y, second)] =
        [a, b].map(|it| with_constant(it, Op::Add).unwrap_or((it, &zero)));
    match (op, b.known()) {
        (_, Some(number)) if number.is_zero() => Some(a.clone()),
        (Op::Sub, Some(number)) => Some(a + Bits::from(-number)),
        (Op::Add, Some(number)) => (!first.is_zero()).then(|| x + Bits::from(first + number)),
        (Op::Sub, _) if x.is_same(y) => Some((first - second).into()),
        _ if first.is_zero() && second.is_zero() => None,
        (Op::Sub, _) => Some(x - y + Bits::from(first - second)),
        _ => Some(x + y + Bits::from(first + second)),
    }
}

fn logic(op: Op, a: &Bits, b: &Bits) -> Option<Bits> {
    match op {
        Op::BitAnd if b.is_true() || a.is_same(b) => Some(a.clone()),
        Op::BitAnd => b.is_false().then(|| b.clone()),
        Op::BitOr if b.is_false() || a.is_same(b) => Some(a.clone()),
        Op::BitOr => b.is_true().then(|| b.clone()),
        _ if b.is_false() => Some(a.clone()),
        _ => {
            let ((x, first), second) = (with_constant(a, Op::BitXor)?, b.known()?);
            Some(x ^ Bits::from(first ^ second))
        }
    }
}

/// A field that lies within one part of `whole`.
fn field(whole: &Bits, low: u32, width: u32) -> Option<Bits> {
    let Bits::Term(term) = whole else { return None };
    match (term.op, &term.args[..]) {
        (Op::Field(start), [inner]) => Some(inner.field(start + low, width)),
        (Op::Concat | Op::Sext, [.., bottom]) if low + width <= bottom.width() => {
            Some(bottom.field(low, width))
        }
        (Op::Concat, [top, bottom]) => Some(top.field(low.checked_sub(bottom.width())?, width)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};
    use rand_pcg::Pcg64Mcg;

    use super::*;
    use crate::bits::Role;
    use crate::trial::Trial;

    const WIDTH: u32 = 3;

    /// One random step on formulas, and the same on the numbers that they stand for.
    fn step(rng: &mut Pcg64Mcg, pool: &[[Bits; 2]]) -> [Bits; 2] {
        let [a, b, c] = [(); 3].map(|()| pool.choose(rng).unwrap());
        let (kind, low) = (rng.random_range(0..12), rng.random_range(0..=WIDTH));
        [0, 1].map(|side| {
            let (a, b, c) = (&a[side], &b[side], &c[side]);
            match kind {
                0 | 1 => a + b,
                2 | 3 => a - b,
                4 => a * b,
                5 => a & b,
                6 => a | b,
                7 => a ^ b,
                8 => a.differs(b).pick(b, c),
                9 => a.above(b).field(low, WIDTH),
                10 => a.sext(2 * WIDTH).field(low, WIDTH),
                _ => a.field(low.min(1), 2).zext(WIDTH),
            }
        })
    }

    #[test]
    fn a_formula_has_the_value_of_what_it_was_built_from() {
        let mut rng = Pcg64Mcg::seed_from_u64(0);
        for _ in 0..2000 {
            let numbers = [(); 5].map(|()| ApInt::new(WIDTH, rng.random()));
            let leaf = |(id, number): (u32, &ApInt)| match id {
                0..3 => Bits::term(Op::Unknown(id, Role::Input), WIDTH, &[]),
                _ => number.clone().into(),
            };
            let mut pool: Vec<_> =
                (0..).zip(&numbers).map(|it| [leaf(it), it.1.clone().into()]).collect();
            for _ in 0..15 {
                pool.push(step(&mut rng, &pool));
            }
            let mut trial = Trial::new(&Bits::truth(true));
            trial.replay((0..).map(|id| (id, Vec::new())).zip(numbers).collect());
            for [formula, number] in &pool {
                assert!(trial.value(formula).is_same(number));
            }
        }
    }
}
