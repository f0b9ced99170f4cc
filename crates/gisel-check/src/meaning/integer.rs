//! Integers and pointers, lane by lane.

use gisel_mir::Opcode::*;
use gisel_mir::{ApInt, Flags, Opcode, Predicate};
use smallvec::smallvec;

use super::{LaneResults, LaneStep, Results, Step, any_extended};
use crate::bits::Bits;
use crate::instruction::Detail;

pub(super) fn execute(step: &mut Step<'_>) -> Option<Results> {
    step.lanewise(|lane| {
        let (a, b) = (lane.input(0)?, lane.input(1)?);
        let single = arithmetic(lane, a, b)
            .or_else(|| cast(lane, a))
            .or_else(|| shift(lane, a, b))
            .or_else(|| comparison(lane, a, b))
            .or_else(|| count(lane, a));
        single
            .map(|bits| smallvec![bits])
            .or_else(|| division(lane, a, b))
            .or_else(|| overflow(lane, a, b))
    })
}

fn is_signed(opcode: Opcode) -> bool {
    matches!(opcode, Sdiv | Srem | Sdivrem | Smin | Smax | Smulh | Abds | Savgfloor | Savgceil)
        || matches!(opcode, Saddo | Sadde | Ssubo | Ssube | Smulo | Saddsat | Ssubsat | Sshlsat)
        || matches!(opcode, Scmp | Sbfx | Ashr | Vashr | Smull)
}

/// The result of `opcode`, in enough bits that it cannot wrap.
fn exact(opcode: Opcode, a: &Bits, b: &Bits, is_signed: bool) -> Bits {
    let width = if matches!(opcode, Mul | Umulo | Smulo) { a.width() * 2 } else { a.width() + 2 };
    let (a, b) = (a.extend(width, is_signed), b.extend(width, is_signed));
    match opcode {
        Mul | Umulo | Smulo => a * b,
        Sub | Usubo | Ssubo | Usube | Ssube | Usubsat | Ssubsat => a - b,
        _ => a + b,
    }
}

fn does_not_fit(number: &Bits, width: u32, is_signed: bool) -> Bits {
    number.zext(width).extend(number.width(), is_signed).differs(number)
}

/// The nearest number of `width` bits to the signed `number`.
fn saturated(number: &Bits, width: u32, is_signed: bool) -> Bits {
    let least = if is_signed { Bits::sign_bit(width) } else { Bits::zero(width) };
    does_not_fit(number, width, is_signed)
        .pick(&number.sign().pick(&least, &!&least), &number.zext(width))
}

/// The operations that a reduction repeats.
pub(super) fn combine(opcode: Opcode, a: &Bits, b: &Bits) -> Option<Bits> {
    Some(match opcode {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Smin | Umin => a.less(b, opcode == Smin).pick(a, b),
        Smax | Umax => a.less(b, opcode == Smax).pick(b, a),
        _ => return None,
    })
}

fn arithmetic(lane: &mut LaneStep<'_>, a: &Bits, b: &Bits) -> Option<Bits> {
    let (opcode, width) = (lane.inst.opcode, lane.width);
    let signed = is_signed(opcode);
    Some(match opcode {
        Add | Sub | Mul => {
            lane.promise(Flags::NUW, || does_not_fit(&exact(opcode, a, b, false), width, false));
            lane.promise(Flags::NSW, || does_not_fit(&exact(opcode, a, b, true), width, true));
            combine(opcode, a, b)?
        }
        PtrAdd => {
            let b = b.sext(width);
            let wraps = |offset: Bits| does_not_fit(&(a.zext(width + 2) + offset), width, false);
            lane.promise(Flags::NUW, || wraps(b.zext(width + 2)));
            lane.promise(Flags::NUSW | Flags::INBOUNDS, || wraps(b.sext(width + 2)));
            // An object lies in one half of the address space, so no distance in it overflows.
            lane.promise(Flags::INBOUNDS, || a.sign() ^ (a + &b).sign());
            a + &b
        }
        Or => {
            lane.promise(Flags::DISJOINT, || !(a & b).is(0));
            a | b
        }
        // IR has no such and. One comes from inverting a disjoint or, and may be inverted again.
        And => {
            lane.promise(Flags::DISJOINT, || !(!a & !b).is(0));
            a & b
        }
        Ptrmask => a & b.zext(width),
        Abs => a.sign().pick(&(Bits::zero(width) - a), a),
        Abds | Abdu => a.less(b, signed).pick(&(b - a), &(a - b)),
        Umulh | Smulh => exact(Mul, a, b, signed).field(width, width),
        Umull | Smull => a.extend(width, signed) * b.extend(width, signed),
        Uavgfloor | Savgfloor => exact(Add, a, b, signed).field(1, width),
        Uavgceil | Savgceil => (exact(Add, a, b, signed) + Bits::new(width + 2, 1)).field(1, width),
        Uaddsat | Saddsat | Usubsat | Ssubsat => {
            saturated(&exact(opcode, a, b, signed), width, signed)
        }
        Bsp => (a & b) | (!a & lane.input(2)?),
        _ => combine(opcode, a, b)?,
    })
}

fn cast(lane: &mut LaneStep<'_>, a: &Bits) -> Option<Bits> {
    let width = lane.width;
    let kept = || lane.inst.number().clamp(1, width.into()) as u32;
    Some(match lane.inst.opcode {
        Anyext => any_extended(a, width, lane.world),
        Sext => a.sext(width),
        Zext => {
            lane.promise(Flags::NNEG, || a.sign());
            a.zext(width)
        }
        Trunc => {
            lane.promise(Flags::NUW, || does_not_fit(a, width, false));
            lane.promise(Flags::NSW, || does_not_fit(a, width, true));
            a.zext(width)
        }
        Ptrtoint | Inttoptr | AddrspaceCast => a.zext(width),
        SextInreg => a.zext(kept()).sext(width),
        AssertSext | AssertZext => {
            lane.poison_if(does_not_fit(a, kept(), lane.inst.opcode == AssertSext));
            a.clone()
        }
        AssertAlign => {
            lane.poison_if(!(a & Bits::new(width, lane.inst.number().max(1) as u64 - 1)).is(0));
            a.clone()
        }
        TruncSsatS => saturated(a, width, true),
        TruncSsatU => saturated(a, width, false),
        TruncUsatU => saturated(&a.zext(a.width() + 1), width, false),
        _ => return None,
    })
}

fn shift(lane: &mut LaneStep<'_>, a: &Bits, b: &Bits) -> Option<Bits> {
    let (opcode, width) = (lane.inst.opcode, lane.width);
    let right = |x: &Bits, by: &Bits, signed| if signed { x.ashr(by) } else { x.lshr(by) };
    let signed = is_signed(opcode);
    Some(match opcode {
        Shl | Ushlsat | Sshlsat => {
            lane.poison_if(!b.is_below(width.into()));
            let (by, result) = (b.zext(width), a.shl(&b.zext(width)));
            let loses_bits = |signed| right(&result, &by, signed).differs(a);
            if opcode != Shl {
                let most = if signed {
                    a.sign().sext(width) ^ !Bits::sign_bit(width)
                } else {
                    Bits::ones(width)
                };
                return Some(loses_bits(signed).pick(&most, &result));
            }
            lane.promise(Flags::NUW, || loses_bits(false));
            lane.promise(Flags::NSW, || loses_bits(true));
            result
        }
        Lshr | Ashr => {
            lane.poison_if(!b.is_below(width.into()));
            let result = right(a, &b.zext(width), signed);
            lane.promise(Flags::EXACT, || result.shl(&b.zext(width)).differs(a));
            result
        }
        Vlshr | Vashr => right(a, &Bits::new(width, lane.inst.number() as u64), signed),
        Rotl | Rotr => funnel(a, a, b, opcode == Rotl),
        Fshl | Fshr => funnel(a, b, lane.input(2)?, opcode == Fshl),
        Ubfx | Sbfx => {
            let length = lane.input(2)?;
            let end = exact(Add, b, length, false);
            lane.poison_if(!end.is_below(u64::from(width) + 1) | !b.is_below(width.into()));
            let all = Bits::new(width, width.into());
            right(&a.shl(&(&all - end.zext(width))), &(all - length.zext(width)), signed)
        }
        _ => return None,
    })
}

fn funnel(high: &Bits, low: &Bits, amount: &Bits, is_left: bool) -> Bits {
    let (width, wide) = (high.width(), amount.width().max(32));
    let amount = match width.is_power_of_two() {
        true => amount.zext(wide) & Bits::new(wide, u64::from(width) - 1),
        false => amount.zext(wide).urem(&Bits::new(wide, width.into())),
    };
    let (both, amount) = (high.above(low), amount.zext(2 * width));
    if is_left { both.shl(&amount).field(width, width) } else { both.lshr(&amount).field(0, width) }
}

fn comparison(lane: &mut LaneStep<'_>, a: &Bits, b: &Bits) -> Option<Bits> {
    match (lane.inst.opcode, lane.inst.details.first()) {
        (Icmp, Some(Detail::Predicate(predicate))) => {
            use Predicate::*;
            let signed = matches!(predicate, Slt | Sle | Sgt | Sge);
            let holds = match predicate {
                Eq => a.equals(b),
                Ne => a.differs(b),
                Slt | Ult => a.less(b, signed),
                Sgt | Ugt => b.less(a, signed),
                Sge | Uge => !a.less(b, signed),
                Sle | Ule => !b.less(a, signed),
                _ => return None,
            };
            lane.promise(Flags::SAMESIGN, || a.sign() ^ b.sign());
            Some(lane.boolean(&holds, 0))
        }
        (opcode @ (Scmp | Ucmp), _) => {
            let signed = is_signed(opcode);
            Some(b.less(a, signed).zext(lane.width) - a.less(b, signed).zext(lane.width))
        }
        _ => None,
    }
}

fn count(lane: &mut LaneStep<'_>, a: &Bits) -> Option<Bits> {
    if matches!(lane.inst.opcode, CttzZeroUndef | CtlzZeroUndef) {
        lane.poison_if(a.is(0));
    }
    let trailing_zeros = |x: &Bits| ones(&(!x & (x - Bits::new(x.width(), 1))));
    let result = match lane.inst.opcode {
        Ctpop => ones(a),
        Cttz | CttzZeroUndef => trailing_zeros(a),
        Ctlz | CtlzZeroUndef => trailing_zeros(&a.reversed(1)),
        Bitreverse => a.reversed(1),
        Bswap if a.width().is_multiple_of(8) => a.reversed(8),
        _ => return None,
    };
    Some(result.zext(lane.width))
}

/// How many bits are set, in just enough bits.
fn ones(bits: &Bits) -> Bits {
    let (half, width) = (bits.width() / 2, bits.width().ilog2() + 1);
    match bits.known() {
        Some(number) => ApInt::new(width, number.count_ones().into()).into(),
        None if half == 0 => bits.clone(),
        None => {
            ones(&bits.field(0, half)).zext(width)
                + ones(&bits.field(half, bits.width() - half)).zext(width)
        }
    }
}

fn division(lane: &mut LaneStep<'_>, a: &Bits, b: &Bits) -> Option<LaneResults> {
    let opcode = lane.inst.opcode;
    if !matches!(opcode, Udiv | Sdiv | Urem | Srem | Udivrem | Sdivrem) {
        return None;
    }
    lane.world.undefined_if(&(&lane.inputs[1].poison | b.is(0)));
    let (quotient, remainder) = if is_signed(opcode) {
        let is_least = &lane.inputs[0].poison | a.equals(&Bits::sign_bit(lane.width));
        lane.world.undefined_if(&(is_least & b.equals(&Bits::ones(lane.width))));
        (a.sdiv(b), a.srem(b))
    } else {
        (a.udiv(b), a.urem(b))
    };
    lane.promise(Flags::EXACT, || !remainder.is(0));
    Some(if matches!(opcode, Urem | Srem) {
        smallvec![remainder]
    } else {
        smallvec![quotient, remainder]
    })
}

fn overflow(lane: &mut LaneStep<'_>, a: &Bits, b: &Bits) -> Option<LaneResults> {
    let (opcode, width) = (lane.inst.opcode, lane.width);
    let signed = is_signed(opcode);
    let carry = || lane.input(2).map(|carry| carry.field(0, 1).zext(width + 2));
    let result = match opcode {
        Uaddo | Saddo | Usubo | Ssubo | Umulo | Smulo => exact(opcode, a, b, signed),
        Uadde | Sadde => exact(opcode, a, b, signed) + carry()?,
        Usube | Ssube => exact(opcode, a, b, signed) - carry()?,
        _ => return None,
    };
    Some(smallvec![result.zext(width), lane.boolean(&does_not_fit(&result, width, signed), 1)])
}
