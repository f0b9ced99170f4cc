//! Floating-point constants and their spelling.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

/// A floating-point constant. Two are equal when their formats and bits are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Float {
    /// How the bits are read.
    pub format: FloatFormat,
    /// The encoding.
    pub bits: u128,
}

/// The floating-point formats of AArch64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatFormat {
    /// `half`
    Half,
    /// `bfloat`
    BFloat,
    /// `float`
    Single,
    /// `double`
    Double,
    /// `fp128`
    Quad,
}

impl FloatFormat {
    const ALL: [Self; 5] = [Self::Half, Self::BFloat, Self::Single, Self::Double, Self::Quad];

    /// The IEEE format of `bits` bits.
    pub fn of_size(bits: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.bits() == bits)
    }

    /// The size of an encoding.
    pub fn bits(self) -> u32 {
        [16, 16, 32, 64, 128][self as usize]
    }

    /// The bits of the fraction, without the hidden one.
    pub fn fraction_bits(self) -> u32 {
        [10, 7, 23, 52, 112][self as usize]
    }

    fn keyword(self) -> &'static str {
        ["half", "bfloat", "float", "double", "fp128"][self as usize]
    }

    pub(crate) fn from_keyword(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.keyword() == word)
    }
}

/// Evaluates `$body` with `$soft` as the [`rustc_apfloat`] type of a [`FloatFormat`].
#[doc(hidden)]
#[macro_export]
macro_rules! with_soft_float {
    ($format:expr, $soft:ident => $body:expr) => {
        $crate::with_soft_float!($format, $soft => $body;
            Half Half, BFloat BFloat, Single Single, Double Double, Quad Quad)
    };
    ($format:expr, $soft:ident => $body:expr; $($variant:ident $type:ident),*) => {
        match $format {
            $($crate::FloatFormat::$variant => {
                type $soft = ::rustc_apfloat::ieee::$type;
                $body
            })*
        }
    };
}

impl Float {
    /// The value of `format` that is nearest to `value`.
    pub fn from_f64(format: FloatFormat, value: f64) -> Self {
        Self { format: FloatFormat::Double, bits: value.to_bits().into() }.convert(format)
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(FloatFormat::Double).bits as u64)
    }

    /// The nearest value of `format`. A signalling NaN becomes quiet if the format changes.
    #[must_use]
    pub fn convert(self, format: FloatFormat) -> Self {
        use rustc_apfloat::{Float as _, FloatConvert};
        if format == self.format {
            return self;
        }
        let bits = with_soft_float!(self.format, From => with_soft_float!(format, To => {
            FloatConvert::<To>::convert(From::from_bits(self.bits), &mut false).value.to_bits()
        }));
        Self { format, bits }
    }

    /// Whether the sign bit is set.
    pub fn is_negative(self) -> bool {
        self.bits & self.sign_bit() != 0
    }

    /// Whether it is zero, of either sign.
    pub fn is_zero(self) -> bool {
        self.abs().bits == 0
    }

    /// Whether it is not a number.
    pub fn is_nan(self) -> bool {
        self.abs().bits > self.infinity_bits()
    }

    /// Whether it is a NaN that raises an exception when used.
    pub fn is_signaling(self) -> bool {
        self.is_nan() && self.bits & self.quiet_bit() == 0
    }

    /// Whether it is infinite, of either sign.
    pub fn is_infinite(self) -> bool {
        self.abs().bits == self.infinity_bits()
    }

    /// The value with its sign cleared.
    #[must_use]
    pub fn abs(self) -> Self {
        Self { bits: self.bits & !self.sign_bit(), ..self }
    }

    /// The value with its sign flipped.
    #[must_use]
    pub fn negated(self) -> Self {
        Self { bits: self.bits ^ self.sign_bit(), ..self }
    }

    /// The value, made quiet if it is a signalling NaN.
    #[must_use]
    pub fn quieted(self) -> Self {
        if self.is_nan() { Self { bits: self.bits | self.quiet_bit(), ..self } } else { self }
    }

    /// The order of two numbers, or `None` if either is a NaN. The two zeros are equal.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        use rustc_apfloat::Float as _;
        let [x, y] = [self, other].map(|value| value.convert(FloatFormat::Quad).bits);
        let [x, y] = [x, y].map(rustc_apfloat::ieee::Quad::from_bits);
        x.partial_cmp(&y)
    }

    /// `self * factor + term`, rounded once.
    #[must_use]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        use rustc_apfloat::Float as _;
        let bits = with_soft_float!(self.format, Soft => {
            let [x, y, z] = [self, factor, term].map(|x| Soft::from_bits(x.convert(self.format).bits));
            x.mul_add(y, z).value.to_bits()
        });
        Self { bits, ..self }
    }

    fn sign_bit(self) -> u128 {
        1 << (self.format.bits() - 1)
    }

    fn quiet_bit(self) -> u128 {
        1 << (self.format.fraction_bits() - 1)
    }

    fn infinity_bits(self) -> u128 {
        self.sign_bit() - (self.quiet_bit() << 1)
    }

    /// As [`Self::convert`], but a signalling NaN stays one, as it must in text.
    fn respell(self, format: FloatFormat) -> Self {
        let mut converted = self.convert(format);
        if self.is_signaling() {
            converted.bits &= !converted.quiet_bit();
        }
        converted
    }

    /// Reads a literal of LLVM 22, or of a later version.
    pub(crate) fn parse(format: FloatFormat, literal: &str) -> Option<Self> {
        Self::parse_exact(format, literal).or_else(|| Self::parse_later(format, literal))
    }

    /// Reads what came after 22: `+inf`, `-qnan`, `+nan(0x1)`, `+snan(0x1)` and rounded decimals.
    fn parse_later(format: FloatFormat, literal: &str) -> Option<Self> {
        use rustc_apfloat::Float as _;
        let zero = Self { format, bits: 0 };
        let (infinity, quiet) = (zero.infinity_bits(), zero.quiet_bit());
        let payload = |text: &str| {
            u128::from_str_radix(text.strip_suffix(')')?, 16).ok().filter(|bits| *bits < quiet)
        };
        let magnitude = literal.strip_prefix(['+', '-']).unwrap_or(literal);
        let bits = match magnitude.split_once("(0x").unwrap_or((magnitude, "")) {
            ("inf", "") => infinity,
            ("qnan", "") => infinity | quiet,
            ("nan", digits) => infinity | quiet | payload(digits)?,
            ("snan", digits) => infinity | payload(digits).filter(|bits| *bits != 0)?,
            (decimal, "") if decimal.contains('.') && decimal.parse::<f64>().is_ok() => {
                let bits =
                    with_soft_float!(format, Soft => decimal.parse::<Soft>().ok()?.to_bits());
                Some(bits).filter(|bits| *bits < infinity)?
            }
            _ => return None,
        };
        let value = Self { format, bits };
        Some(if literal.starts_with('-') { value.negated() } else { value })
    }

    /// Reads a literal that is exact in `format`.
    fn parse_exact(format: FloatFormat, literal: &str) -> Option<Self> {
        let hex = |digits| u128::from_str_radix(digits, 16).ok();
        let raw =
            |bits: u128| (bits.unbounded_shr(format.bits()) == 0).then_some(Self { format, bits });
        let double = match (format, literal.split_at_checked(3)) {
            (FloatFormat::Half, Some(("0xH", digits))) => return raw(hex(digits)?),
            (FloatFormat::BFloat, Some(("0xR", digits))) => return raw(hex(digits)?),
            // The low half is written first.
            (FloatFormat::Quad, Some(("0xL", digits))) => return raw(hex(digits)?.rotate_left(64)),
            (_, Some(("f0x", digits))) => return raw(hex(digits)?),
            (FloatFormat::Quad, _) => return None,
            _ => match literal.strip_prefix("0x") {
                Some(digits) => u64::from_str_radix(digits, 16).ok()?,
                None => literal.parse::<f64>().ok().filter(|_| literal.contains('.'))?.to_bits(),
            },
        };
        let double = Self { format: FloatFormat::Double, bits: double.into() };
        let value = double.respell(format);
        (value.respell(FloatFormat::Double) == double).then_some(value)
    }
}

/// Shows the type and the value as LLVM does: `float 1.500000e+00`.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.format.keyword())?;
        match self.format {
            FloatFormat::Half => write!(f, "0xH{:04X}", self.bits),
            FloatFormat::BFloat => write!(f, "0xR{:04X}", self.bits),
            FloatFormat::Quad => write!(f, "0xL{:032X}", self.bits.rotate_left(64)),
            FloatFormat::Single | FloatFormat::Double => {
                let bits = self.respell(FloatFormat::Double).bits as u64;
                match short_decimal(f64::from_bits(bits)) {
                    Some(decimal) => f.write_str(&decimal),
                    None => write!(f, "0x{bits:X}"),
                }
            }
        }
    }
}

/// Six digits and a padding zero, if LLVM finds six that give the value back.
fn short_decimal(value: f64) -> Option<String> {
    let rounded = format!("{value:.5e}");
    let (digits, exponent) = rounded.split_once('e').filter(|_| rounded.parse() == Ok(value))?;
    let exponent: i32 = exponent.parse().ok()?;
    (value == 0.0 || !cuts_off_a_carry(value)).then(|| format!("{digits}0e{exponent:+03}"))
}

/// LLVM first cuts the exact digits down to about 20 bits. If just six are left it does not round,
/// so that the double just below 0.999 comes out as 0.998999.
fn cuts_off_a_carry(value: f64) -> bool {
    let (biased, fraction) =
        ((value.abs().to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
    let significand = fraction | u64::from(biased > 0) << 52;
    let exponent = biased.max(1) - 1075 + significand.trailing_zeros() as i32;
    let base = BigUint::from(if exponent < 0 { 5u8 } else { 2 });
    let exact = base.pow(exponent.unsigned_abs()) * (significand >> significand.trailing_zeros());
    let dropped = (exact.bits().saturating_sub(20) * 59 / 196) as usize;
    let digits = exact.to_string().into_bytes();
    dropped > 0 && digits.len() - dropped <= 6 && digits[digits.len() - dropped] >= b'5'
}
