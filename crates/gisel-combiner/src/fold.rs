//! Constant folding, for the builder and for rules.

use gisel_mir::{ApInt, Float, FloatFormat, Opcode, Operand, Predicate, Reg, Ty, with_soft_float};
use rustc_apfloat::Float as _;

use crate::{View, require};

/// The value of an instruction whose inputs are constant.
pub(crate) enum Folded {
    Int(ApInt),
    Float(Float),
    Lanes(Vec<ApInt>),
}

impl View<'_> {
    /// What the builder makes in place of an instruction, if anything.
    pub(crate) fn fold(&self, opcode: Opcode, ty: Ty, inputs: &[Operand]) -> Option<Folded> {
        use Opcode::*;
        let reg = |index: usize| inputs[index].reg();
        match (opcode, inputs) {
            (
                Add | PtrAdd | Sub | Mul | Udiv | Sdiv | Urem | Srem | And | Or | Xor | Shl | Lshr
                | Ashr | Smin | Smax | Umin | Umax,
                _,
            ) => self.fold_lanes([reg(0)?, reg(1)?], |[x, y]| self.fold_int_binop(opcode, x, y)),
            (
                Fadd | Fsub | Fmul | Fdiv | Frem | Fminnum | Fmaxnum | Fminimum | Fmaximum
                | Fcopysign,
                _,
            ) => self.fold_float_binop(opcode, reg(0)?, reg(1)?).map(Folded::Float),
            (Icmp, [Operand::Predicate(predicate), ..]) => {
                self.fold_compare(*predicate, ty, reg(1)?, reg(2)?)
            }
            (SextInreg, [_, Operand::Imm(bits)]) => {
                let value = self.int(reg(0)?)?;
                Some(Folded::Int(value.trunc(*bits as u32).sext(value.bits())))
            }
            (Sitofp | Uitofp, _) => self.fold_int_to_float(opcode, ty, reg(0)?).map(Folded::Float),
            (Ctlz | Cttz, _) => {
                let count =
                    if opcode == Ctlz { ApInt::leading_zeros } else { ApInt::trailing_zeros };
                let count =
                    |[x]: [Reg; 1]| Some(ApInt::new(ty.scalar_bits(), count(self.int(x)?).into()));
                self.fold_lanes([reg(0)?], count)
            }
            _ => None,
        }
    }

    /// Folds scalars, or each lane of `G_BUILD_VECTOR`s.
    fn fold_lanes<const N: usize>(
        &self,
        inputs: [Reg; N],
        fold: impl Fn([Reg; N]) -> Option<ApInt>,
    ) -> Option<Folded> {
        let ty = self.ty(inputs[0]);
        if !ty.is_vector() {
            return fold(inputs).map(Folded::Int);
        }
        let vectors = inputs.map(|input| self.source_with(input, Opcode::BuildVector));
        let vectors: Vec<_> = vectors.into_iter().collect::<Option<_>>()?;
        let lane = |lane| fold(std::array::from_fn(|input| self.src(vectors[input], lane)));
        (0..ty.lanes() as usize).map(lane).collect::<Option<_>>().map(Folded::Lanes)
    }

    fn fold_compare(&self, predicate: Predicate, ty: Ty, x: Reg, y: Reg) -> Option<Folded> {
        let truth = if ty.is_vector() { -1 } else { 1 };
        self.fold_lanes([x, y], |[x, y]| {
            let holds = predicate.compare(self.int(x)?, self.int(y)?);
            Some(ApInt::signed(ty.scalar_bits(), if holds { truth } else { 0 }))
        })
    }

    /// An integer operation on two scalars that are defined as constants (`ConstantFoldBinOp`).
    pub fn fold_int_binop(&self, opcode: Opcode, x: Reg, y: Reg) -> Option<ApInt> {
        use Opcode::*;
        let (y, x) = (self.constant_bits(y)?, self.constant_bits(x)?);
        let amount = y.at_most(x.bits());
        Some(match opcode {
            Add | PtrAdd => &x + y.sext(x.bits()),
            Sub => x - y,
            Mul => x * y,
            And => x & y,
            Or => x | y,
            Xor => x ^ y,
            Shl => x.shl(amount),
            Lshr => x.lshr(amount),
            Ashr => x.ashr(amount),
            Udiv => x.udivrem(&y)?.0,
            Urem => x.udivrem(&y)?.1,
            Sdiv => x.sdivrem(&y)?.0,
            Srem => x.sdivrem(&y)?.1,
            Smin => std::cmp::min_by(x, y, ApInt::scmp),
            Smax => std::cmp::max_by(x, y, ApInt::scmp),
            Umin => std::cmp::min_by(x, y, ApInt::ucmp),
            Umax => std::cmp::max_by(x, y, ApInt::ucmp),
            _ => return None,
        })
    }

    /// A floating-point operation on two `G_FCONSTANT`s (`ConstantFoldFPBinOp`).
    pub fn fold_float_binop(&self, opcode: Opcode, x: Reg, y: Reg) -> Option<Float> {
        let (y, x) = (self.float(y)?, self.float(x)?);
        match opcode {
            Opcode::Fcopysign => {
                return Some(if x.is_negative() == y.is_negative() { x } else { x.negated() });
            }
            Opcode::Fminnum | Opcode::Fmaxnum | Opcode::Fminimum | Opcode::Fmaximum => {
                return float_extreme(opcode, x, y);
            }
            _ => {}
        }
        let bits = with_soft_float!(x.format, Soft => {
            let (a, b) = (Soft::from_bits(x.bits), Soft::from_bits(y.convert(x.format).bits));
            match opcode {
                Opcode::Fadd => (a + b).value,
                Opcode::Fsub => (a - b).value,
                Opcode::Fmul => (a * b).value,
                Opcode::Fdiv => (a / b).value,
                Opcode::Frem => (a % b).value,
                _ => return None,
            }
            .to_bits()
        });
        Some(Float { format: x.format, bits })
    }

    fn fold_int_to_float(&self, opcode: Opcode, ty: Ty, x: Reg) -> Option<Float> {
        let (value, format) = (self.int(x)?, FloatFormat::of_size(ty.bits())?);
        let is_negative = opcode == Opcode::Sitofp && value.is_negative();
        let magnitude = if is_negative { -value } else { value.clone() };
        // Beyond 128 bits, all that matters to rounding is whether any lower bit is set.
        let dropped = magnitude.active_bits().saturating_sub(128);
        let top = magnitude.lshr(dropped).low_u128()
            | u128::from(dropped > 0 && magnitude.trailing_zeros() < dropped);
        let bits = with_soft_float!(format, Soft => Soft::from_u128(top).value.scalbn(dropped as i32).to_bits());
        let float = Float { format, bits };
        Some(if is_negative { float.negated() } else { float })
    }
}

/// A minimum or maximum, for which -0 is less than 0. The `num` forms pass over a quiet NaN, and
/// are not folded with a signalling one.
fn float_extreme(opcode: Opcode, x: Float, y: Float) -> Option<Float> {
    if matches!(opcode, Opcode::Fminnum | Opcode::Fmaxnum) {
        require(!x.is_signaling() && !y.is_signaling())?;
    } else if let Some(nan) = [x, y].into_iter().find(|value| value.is_nan()) {
        return Some(nan.quieted());
    }
    let takes_y = match x.compare(y).map(|order| order.then(y.is_negative().cmp(&x.is_negative())))
    {
        None => x.is_nan(),
        Some(order) if matches!(opcode, Opcode::Fminnum | Opcode::Fminimum) => order.is_gt(),
        Some(order) => order.is_lt(),
    };
    Some(if takes_y { y } else { x })
}
