//! Computes with numbers. Where some bits are undefined, the result covers every choice of them.

use gisel_mir::ApInt;

use super::{Bits, Op};

pub(super) fn compute(op: Op, width: u32, args: &[&Bits]) -> Bits {
    match args {
        [Bits::Known(a)] => exactly(op, width, a, a).into(),
        [Bits::Known(a), Bits::Known(b)] => exactly(op, width, a, b).into(),
        _ => roughly(op, width, args),
    }
}

/// Division by zero gives what it gives in SMT-LIB.
fn exactly(op: Op, width: u32, a: &ApInt, b: &ApInt) -> ApInt {
    let by_zero = |is_negative| ApInt::signed(width, if is_negative { 1 } else { -1 });
    match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Udiv => a.udivrem(b).map_or_else(|| by_zero(false), |both| both.0),
        Op::Sdiv => a.sdivrem(b).map_or_else(|| by_zero(a.is_negative()), |both| both.0),
        Op::Urem => a.udivrem(b).map_or_else(|| a.clone(), |both| both.1),
        Op::Srem => a.sdivrem(b).map_or_else(|| a.clone(), |both| both.1),
        Op::BitAnd => a & b,
        Op::BitOr => a | b,
        Op::BitXor => a ^ b,
        Op::Shl => a.shl(b.at_most(width)),
        Op::Lshr => a.lshr(b.at_most(width)),
        Op::Ashr => a.ashr(b.at_most(width)),
        Op::Eq => ApInt::new(1, (a == b).into()),
        Op::Ult => ApInt::new(1, a.ucmp(b).is_lt().into()),
        Op::Field(0) => a.trunc(width),
        Op::Field(low) => a.lshr(low).trunc(width),
        Op::Concat => a.zext(width).shl(b.bits()) | b.zext(width),
        Op::Sext => a.sext(width),
        Op::Pick | Op::Float(_) | Op::Unknown(..) => unreachable!("the caller computes these"),
    }
}

/// The least of the numbers that `bits` stands for, and its undefined bits.
fn parts(bits: &Bits) -> (ApInt, ApInt) {
    match bits {
        Bits::Partly { value, undefined } => (value.clone(), undefined.clone()),
        Bits::Known(value) => (value.clone(), ApInt::zero(value.bits())),
        Bits::Term(_) => unreachable!("formulas are built, not computed"),
    }
}

fn roughly(op: Op, width: u32, args: &[&Bits]) -> Bits {
    let inputs = &args[usize::from(op == Op::Pick)..];
    let ((a, in_a), (b, in_b)) = (parts(inputs[0]), parts(inputs[inputs.len() - 1]));
    let value = if op == Op::Pick { a.clone() } else { exactly(op, width, &a, &b) };
    let all_unless = |is_sure| ApInt::signed(width, if is_sure { 0 } else { -1 });
    let undefined = match op {
        Op::Pick => (&a ^ &b) | in_a | in_b,
        Op::BitAnd | Op::BitOr => exactly(op, width, &(a | in_a), &(b | in_b)) ^ &value,
        Op::BitXor => in_a | in_b,
        Op::Add | Op::Sub => ApInt::all_ones(width).shl((in_a | in_b).trailing_zeros()),
        Op::Mul => {
            let from_a = in_a.trailing_zeros() + (&b | &in_b).trailing_zeros();
            let from_b = in_b.trailing_zeros() + (&a | &in_a).trailing_zeros();
            ApInt::all_ones(width).shl(from_a.min(from_b))
        }
        Op::Shl | Op::Lshr | Op::Ashr if in_b.is_zero() => exactly(op, width, &in_a, &b),
        Op::Field(_) | Op::Concat | Op::Sext => exactly(op, width, &in_a, &in_b),
        Op::Eq => all_unless(!(a ^ b).is_subset_of(&(in_a | in_b))),
        Op::Ult => all_unless((&a | in_a).ucmp(&b).is_lt() || a.ucmp(&(b | in_b)).is_ge()),
        _ => all_unless(false),
    };
    match undefined.is_zero() {
        true => value.into(),
        false => Bits::Partly { value: value & !&undefined, undefined },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WIDTH: u32 = 3;

    /// Each set of three-bit numbers that a `Bits` can stand for, with its members.
    fn sets() -> impl Iterator<Item = (Bits, Vec<ApInt>)> {
        let pairs = (0..8).flat_map(|value| (0..8).map(move |undefined| (value, undefined)));
        pairs.filter(|(value, undefined)| value & undefined == 0).map(|(value, undefined)| {
            let members = (0..8).filter(|number| number & !undefined == value);
            let bits =
                Bits::undefined(WIDTH) & Bits::new(WIDTH, undefined) | Bits::new(WIDTH, value);
            (bits, members.map(|number| ApInt::new(WIDTH, number)).collect())
        })
    }

    #[test]
    fn a_result_covers_every_choice_of_undefined_bits() {
        use Op::*;
        let same_width = [Add, Sub, Mul, Udiv, Srem, BitAnd, BitOr, BitXor, Shl, Lshr, Ashr];
        let others = [(Eq, 1), (Ult, 1), (Concat, 6), (Sext, 5), (Field(1), 2)];
        for (op, width) in same_width.map(|op| (op, WIDTH)).into_iter().chain(others) {
            for ((a, all_a), (b, all_b)) in sets().flat_map(|a| sets().map(move |b| (a.clone(), b)))
            {
                let (value, undefined) = parts(&compute(op, width, &[&a, &b]));
                for (x, y) in all_a.iter().flat_map(|x| all_b.iter().map(move |y| (x, y))) {
                    assert_eq!(exactly(op, width, x, y) & !&undefined, value, "{op:?} {x} {y}");
                }
            }
        }
    }
}
