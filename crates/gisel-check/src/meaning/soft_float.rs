//! IEEE arithmetic on encodings. An `s16` is a `half`.

use gisel_mir::Opcode::*;
use gisel_mir::{ApInt, Opcode};
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

/// Evaluates `$body` with `$format` as the float of `$width` bits.
macro_rules! with_format {
    ($width:expr, $format:ident => $body:expr) => {
        with_format!($width, $format => $body; 16 Half, 32 Single, 64 Double, 128 Quad)
    };
    ($width:expr, $format:ident => $body:expr; $($bits:literal $ty:ty),*) => {
        match $width {
            $($bits => { type $format = $ty; $body })*
            _ => return None,
        }
    };
}

pub(super) fn gives_integer(opcode: Opcode) -> bool {
    matches!(opcode, Fptosi | Fptoui | FptosiSat | FptouiSat)
}

/// The result of `width` bits, under one more bit that is set if a conversion is out of range.
pub(super) fn compute(opcode: Opcode, inputs: &[ApInt], width: u32) -> Option<ApInt> {
    let first = inputs.first().filter(|first| first.bits().max(width) <= 128)?;
    if gives_integer(opcode) {
        let number = convert::<Quad>(first)?;
        let result = match opcode {
            Fptosi | FptosiSat => to_signed(number, width).map(|signed| signed as u128),
            _ => number.to_u128(width as usize),
        };
        let is_outside = ApInt::new(width + 1, result.status.contains(Status::INVALID_OP).into());
        return Some(is_outside.shl(width) | ApInt::from_u128(width, result.value).zext(width + 1));
    }
    let bits = with_format!(width, F => match opcode {
        Sitofp => F::from_i128(first.sext(128).low_u128() as i128).value,
        Uitofp => F::from_u128(first.low_u128()).value,
        Fpext | Fptrunc => convert::<F>(first)?,
        _ => arithmetic::<F>(opcode, inputs).or_else(|| library(opcode, inputs))?,
    }.to_bits());
    Some(ApInt::from_u128(width + 1, bits))
}

/// `to_i128` cannot give a single bit.
fn to_signed(number: Quad, width: u32) -> StatusAnd<i128> {
    let (wide, most) = (number.to_i128(128), i128::MAX >> (128 - width));
    let value = wide.value.clamp(!most, most);
    if value == wide.value { wide } else { Status::INVALID_OP.and(value) }
}

fn convert<F: Float>(number: &ApInt) -> Option<F>
where
    Quad: FloatConvert<F>,
{
    let exact: Quad = with_format!(number.bits(), From => FloatConvert::<Quad>::convert(From::from_bits(number.low_u128()), &mut false).value);
    Some(exact.convert(&mut false).value)
}

fn arithmetic<F: Float>(opcode: Opcode, inputs: &[ApInt]) -> Option<F> {
    let [a, b, c] =
        [0, 1, 2].map(|index| F::from_bits(inputs.get(index).map_or(0, ApInt::low_u128)));
    let result = match opcode {
        Fadd => a + b,
        Fsub => a - b,
        Fmul => a * b,
        Fdiv => a / b,
        Frem => a.c_fmod(b),
        Fma => a.mul_add(b, c),
        Fmad => (a * b).value + c,
        Ffloor => a.round_to_integral(Round::TowardNegative),
        Fceil => a.round_to_integral(Round::TowardPositive),
        IntrinsicTrunc => a.round_to_integral(Round::TowardZero),
        IntrinsicRound => a.round_to_integral(Round::NearestTiesToAway),
        IntrinsicRoundeven | Frint | Fnearbyint => a.round_to_integral(Round::NearestTiesToEven),
        Fcanonicalize => return Some(a),
        _ => return None,
    };
    Some(result.value)
}

/// What the host computes in double precision, which is too little for `fp128`.
fn library<F: Float>(opcode: Opcode, inputs: &[ApInt]) -> Option<F>
where
    Quad: FloatConvert<F>,
{
    let host = |number: &ApInt| {
        let number = convert::<Double>(number).filter(|_| F::BITS <= 64)?;
        Some(f64::from_bits(number.to_bits() as u64))
    };
    let (a, b) = (host(inputs.first()?)?, host(inputs.last()?)?);
    let result = match opcode {
        Fsqrt => a.sqrt(),
        Fexp => a.exp(),
        Fexp2 => a.exp2(),
        Flog => a.ln(),
        Flog2 => a.log2(),
        Flog10 => a.log10(),
        Fsin => a.sin(),
        Fcos => a.cos(),
        Ftan => a.tan(),
        Fpow => a.powf(b),
        _ => return None,
    };
    convert(&ApInt::new(64, result.to_bits()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The IR's reference: a signed bit holds -1 and 0, and `llvm.fptosi.sat` clamps to those.
    #[test]
    fn a_float_converts_to_one_signed_bit() {
        for (number, is_outside, bit) in [(0.5, 0, 0), (1.0, 1, 0), (-1.5, 0, 1), (-2.0, 1, 1)] {
            let input = ApInt::new(32, f32::to_bits(number).into());
            let expected = ApInt::new(2, is_outside << 1 | bit);
            assert_eq!(compute(FptosiSat, &[input], 1), Some(expected), "{number}");
        }
    }
}
