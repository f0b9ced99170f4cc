//! Floats, lane by lane. Signs, classes and order are a matter of bits; arithmetic is computed
//! where its inputs are known, and is otherwise a function of which nothing is known.

use gisel_mir::Opcode::*;
use gisel_mir::{ApInt, Flags, FloatFormat, Opcode, Predicate};
use smallvec::{SmallVec, smallvec};

use super::{LaneStep, Results, Step, soft_float};
use crate::bits::{Bits, Op};
use crate::instruction::Detail;

/// Bits that are read as an IEEE number.
#[derive(Clone, Copy)]
struct Float<'a> {
    bits: &'a Bits,
    fraction_bits: u32,
}

impl<'a> Float<'a> {
    fn new(bits: &'a Bits) -> Option<Self> {
        Some(Self { bits, fraction_bits: FloatFormat::of_size(bits.width())?.fraction_bits() })
    }

    fn magnitude(self) -> Bits {
        self.bits & !Bits::sign_bit(self.bits.width())
    }

    fn infinity(self) -> Bits {
        ApInt::all_ones(self.bits.width() - 1)
            .shl(self.fraction_bits)
            .zext(self.bits.width())
            .into()
    }

    fn is_nan(self) -> Bits {
        self.infinity().ult(&self.magnitude())
    }

    fn is_signaling(self) -> Bits {
        self.is_nan() & !self.bits.field(self.fraction_bits - 1, 1)
    }

    fn is_infinite(self) -> Bits {
        self.magnitude().equals(&self.infinity())
    }

    fn is_zero(self) -> Bits {
        self.magnitude().is(0)
    }

    /// An unsigned number that orders floats, with -0 below +0.
    fn rank(self) -> Bits {
        self.bits ^ (self.bits.sign().sext(self.bits.width()) | Bits::sign_bit(self.bits.width()))
    }

    fn with_sign(self, sign: &Bits) -> Bits {
        sign.above(&self.bits.zext(self.bits.width() - 1))
    }

    /// Whether it is in one of the classes of `G_IS_FPCLASS`.
    fn is_in(self, classes: i64) -> Bits {
        let is_tiny = (self.bits & self.infinity()).is(0);
        let is_normal = !&is_tiny & self.magnitude().ult(&self.infinity());
        let kinds = [self.is_zero(), is_tiny & !self.is_zero(), is_normal, self.is_infinite()];
        let nans = [self.is_signaling(), self.is_nan() & !self.is_signaling()];
        let negative = kinds.iter().rev().map(|kind| kind & self.bits.sign());
        let positive = kinds.iter().map(|kind| kind & !self.bits.sign());
        let all = nans.into_iter().chain(negative).chain(positive).enumerate();
        Bits::any(all.filter(|(index, _)| classes >> index & 1 != 0).map(|(_, class)| class))
    }
}

/// Whether `nnan` or `ninf` makes poison of `bits`.
pub(super) fn breaks_flags(flags: Flags, bits: &Bits) -> Bits {
    let float = Float::new(bits);
    let nan = float.filter(|_| flags.contains(Flags::NNAN)).map(Float::is_nan);
    Bits::any(
        nan.into_iter()
            .chain(float.filter(|_| flags.contains(Flags::NINF)).map(Float::is_infinite)),
    )
}

pub(super) fn execute(step: &mut Step<'_>) -> Option<Results> {
    step.lanewise(|lane| {
        let (opcode, flags) = (lane.inst.opcode, lane.inst.flags);
        let mut result = bitwise(lane).or_else(|| extreme(lane)).or_else(|| computed(lane))?;
        if !matches!(opcode, Sitofp | Uitofp) {
            lane.poison_if(Bits::any(
                lane.inputs.iter().map(|input| breaks_flags(flags, &input.bits)),
            ));
        }
        let gives_truth = matches!(opcode, Fcmp | Fcmeq | Fcmge | Fcmgt | IsFpclass);
        if !gives_truth && !soft_float::gives_integer(opcode) {
            lane.poison_if(breaks_flags(flags, &result));
            // No sign of a zero input shows in its magnitude.
            if flags.contains(Flags::NSZ) && opcode != Fabs {
                let float = Float::new(&result)?;
                result = float.is_zero().pick(&float.with_sign(&lane.world.undefined(1)), &result);
            }
        }
        Some(smallvec![result])
    })
}

fn bitwise(lane: &mut LaneStep<'_>) -> Option<Bits> {
    let (a, b) = (Float::new(lane.input(0)?)?, Float::new(lane.input(1)?)?);
    Some(match (lane.inst.opcode, lane.inst.details.first()) {
        (Fneg, _) => a.bits ^ Bits::sign_bit(lane.width),
        (Fabs, _) => a.magnitude(),
        (Fcopysign, _) => a.with_sign(&b.bits.sign()),
        (IsFpclass, _) => lane.boolean(&a.is_in(lane.inst.number()), 0),
        (Fcmp, Some(Detail::Predicate(predicate))) => lane.boolean(&compare(*predicate, a, b), 0),
        (Fcmeq, _) => lane.boolean(&compare(Predicate::FOeq, a, b), 0),
        (Fcmge, _) => lane.boolean(&compare(Predicate::FOge, a, b), 0),
        (Fcmgt, _) => lane.boolean(&compare(Predicate::FOgt, a, b), 0),
        _ => return None,
    })
}

fn compare(predicate: Predicate, a: Float<'_>, b: Float<'_>) -> Bits {
    use Predicate::*;
    let unordered = a.is_nan() | b.is_nan();
    let equal = a.bits.equals(b.bits) | (a.is_zero() & b.is_zero());
    let (less, greater) = (!&equal & a.rank().ult(&b.rank()), !&equal & b.rank().ult(&a.rank()));
    let if_ordered = match predicate {
        FOeq | FUeq => equal,
        FOne | FUne => !equal,
        FOlt | FUlt => less,
        FOge | FUge => !less,
        FOgt | FUgt => greater,
        FOle | FUle => !greater,
        _ => Bits::truth(matches!(predicate, FOrd | FTrue)),
    };
    let if_unordered = matches!(predicate, FUno | FUeq | FUne | FUlt | FUge | FUgt | FUle | FTrue);
    unordered.pick(&Bits::truth(if_unordered), &if_ordered)
}

/// A NaN whose sign and payload the implementation chooses.
fn any_nan(lane: &mut LaneStep<'_>, like: Float<'_>) -> Bits {
    let nan = lane.world.undefined(lane.width) | like.infinity();
    let quiet = Bits::from(ApInt::one_bit(lane.width, like.fraction_bits - 1));
    Float { bits: &nan, ..like }.is_infinite().pick(&(&nan | quiet), &nan)
}

fn extreme(lane: &mut LaneStep<'_>) -> Option<Bits> {
    let opcode = lane.inst.opcode;
    let is_minimum = match opcode {
        Fminnum | FminnumIeee | Fminimum | Fminimumnum => true,
        Fmaxnum | FmaxnumIeee | Fmaximum | Fmaximumnum => false,
        _ => return None,
    };
    let (a, b) = (Float::new(lane.input(0)?)?, Float::new(lane.input(1)?)?);
    let (mut takes_a, mut is_nan) =
        (a.rank().ult(&b.rank()) ^ Bits::truth(!is_minimum), a.is_nan() & b.is_nan());
    let signals = a.is_signaling() | b.is_signaling();
    match opcode {
        Fminimum | Fmaximum => is_nan = a.is_nan() | b.is_nan(),
        FminnumIeee | FmaxnumIeee => is_nan = is_nan | signals,
        // These may take either zero, and may treat a signalling NaN as a quiet one.
        Fminnum | Fmaxnum => {
            takes_a = (a.is_zero() & b.is_zero()).pick(&lane.world.undefined(1), &takes_a);
            is_nan = is_nan | (signals & lane.world.undefined(1));
        }
        _ => {}
    }
    let number = (b.is_nan() | (!a.is_nan() & takes_a)).pick(a.bits, b.bits);
    Some(is_nan.pick(&any_nan(lane, a), &number))
}

/// The result of `width` bits, under one more bit that is set if a conversion is out of range.
pub(crate) fn arithmetic(opcode: Opcode, inputs: &[&Bits], width: u32) -> Option<Bits> {
    let number = |bits: &&Bits| bits.known().cloned().unwrap_or_else(|| ApInt::zero(bits.width()));
    let numbers: SmallVec<[_; 3]> = inputs.iter().map(number).collect();
    let outcome = soft_float::compute(opcode, &numbers, width)?;
    Some(match inputs.iter().find(|bits| bits.known().is_none()) {
        None => outcome.into(),
        Some(Bits::Partly { .. }) => Bits::undefined(width + 1),
        Some(_) => Bits::term(Op::Float(opcode), width + 1, inputs),
    })
}

fn computed(lane: &mut LaneStep<'_>) -> Option<Bits> {
    let (opcode, width) = (lane.inst.opcode, lane.width);
    let inputs: SmallVec<[&Bits; 3]> = lane.inputs.iter().map(|input| &input.bits).collect();
    let outcome = arithmetic(opcode, &inputs, width)?;
    let result = outcome.zext(width);
    match opcode {
        Fptosi | Fptoui => lane.poison_if(outcome.sign()),
        Uitofp => lane.promise(Flags::NNEG, || inputs[0].sign()),
        _ => {}
    }
    if soft_float::gives_integer(opcode) {
        return Some(result);
    }
    let float = Float::new(&result)?;
    Some(float.is_nan().pick(&any_nan(lane, float), &result))
}
