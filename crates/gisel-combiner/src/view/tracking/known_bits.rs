//! The known bits of each opcode's result.

use gisel_mir::{ApInt, Inst, Opcode, Operand, Reg, Ty};

use super::Lanes;
use crate::{KnownBits, View};

impl View<'_> {
    /// The known bits of `lanes` of `reg`, going by `depth` levels of definitions. With none left,
    /// even a constant is unknown.
    #[inline]
    pub(super) fn bits_of(&self, reg: Reg, lanes: &Lanes, depth: u32) -> KnownBits {
        match self.takes_words(reg) && lanes.is_of_a_scalar() {
            true => self.word_of(reg, depth).widen(self.ty(reg).bits()),
            false => {
                self.count_node(reg, depth);
                self.bits_in_general(reg, lanes, depth)
            }
        }
    }

    /// The same for any type, once the node has been counted.
    pub(super) fn bits_in_general(&self, reg: Reg, lanes: &Lanes, depth: u32) -> KnownBits {
        let ty = self.ty(reg);
        let unknown = || KnownBits::unknown(ty.scalar_bits());
        if depth == 0 || !ty.is_valid() {
            return self.cached(reg, 0, unknown);
        }
        let Some((reg, def)) = self.past_copies(reg, |reg| self.count_node(reg, depth)) else {
            return unknown();
        };
        self.cached(reg, depth, || {
            self.bits_from(def, reg, lanes, depth - 1).unwrap_or_else(unknown)
        })
    }

    /// The same for the result `reg` of `def`, with `depth` levels left for its inputs.
    #[inline]
    fn bits_from(&self, def: Inst, reg: Reg, lanes: &Lanes, depth: u32) -> Option<KnownBits> {
        use Opcode::*;
        let ty = self.ty(reg);
        let bits = ty.scalar_bits();
        let operand = |index| self.bits_of(self.reg(def, index), lanes, depth);
        let of_lanes = |(reg, lanes): (Reg, Lanes)| self.bits_of(reg, &lanes, depth);
        let width = || self.imm(def, 2).clamp(1, bits.into()) as u32;
        let aligned =
            |align: u64| Some(KnownBits::with_zeros(ApInt::low_bits(bits, align.checked_ilog2()?)));
        let at_most = |max: u32| {
            KnownBits::with_zeros(!ApInt::low_bits(bits, u32::BITS - max.leading_zeros()))
        };

        Some(match self.opcode(def) {
            Constant => KnownBits::of(self.int(reg)?.zext(bits)),
            FrameIndex => match self.operands(def)[1] {
                Operand::Stack(slot) => aligned(self.stack_object(slot).align)?,
                _ => return None,
            },
            AssertAlign => aligned(self.imm(def, 2) as u64)?,

            PtrAdd | Inttoptr | Ptrtoint | Icmp | Fcmp | Sextload | Zextload if ty.is_vector() => {
                return None;
            }
            Load => self.bits_in_memory(def).anyext(bits),
            Sextload => self.bits_in_memory(def).sext(bits),
            Zextload => self.bits_in_memory(def).zext(bits),

            And => operand(1).and(&operand(2)),
            Or => operand(1).or(&operand(2)),
            Xor => operand(1).xor(&operand(2)),
            Add => operand(1).add(&operand(2)),
            PtrAdd => operand(1).add(&operand(2).anyext(bits)),
            Sub => operand(1).sub(&operand(2)),
            Mul => operand(1).mul(&operand(2)),
            Umulh => operand(1).mul_high(&operand(2), false),
            Smulh => operand(1).mul_high(&operand(2), true),
            Umin => operand(1).umin(&operand(2)),
            Umax => operand(1).umax(&operand(2)),
            Smin => operand(1).smin(&operand(2)),
            Smax => operand(1).smax(&operand(2)),
            Abs => {
                let KnownBits { zero, one } = operand(1).abs();
                let spare = self.sign_bits_of(self.reg(def, 1), lanes, depth).saturating_sub(1);
                KnownBits { zero: zero | ApInt::high_bits(bits, spare), one }
            }

            shift @ (Shl | Lshr | Ashr) => self.shifted_bits(shift, &operand(1), &operand(2)),
            Ubfx => operand(1).unsigned_field(&operand(2), &operand(3)),
            Sbfx => operand(1).signed_field(&operand(2), &operand(3)),
            Bswap => operand(1).map(ApInt::swap_bytes),
            Bitreverse => operand(1).map(ApInt::reverse_bits),
            Ctpop => at_most(operand(1).max().count_ones()),
            Ctlz | CtlzZeroUndef => at_most(operand(1).max_leading_zeros()),

            Zext | Trunc | Inttoptr | Ptrtoint => operand(1).zext(bits),
            Sext => operand(1).sext(bits),
            Anyext | SplatVector => operand(1).anyext(bits),
            SextInreg | AssertSext => operand(1).anyext(width()).sext(bits),
            AssertZext => operand(1).anyext(width()).zext(bits),

            Icmp | Fcmp => at_most(1),
            Uaddo | Saddo | Uadde | Sadde | Usubo | Ssubo | Usube | Ssube | Umulo | Smulo
                if reg != self.dst(def) =>
            {
                ty.is_scalar().then(|| at_most(1))?
            }
            Uaddo | Saddo => operand(2).add(&operand(3)),
            Uadde | Sadde => {
                let carry = operand(4).anyext(1).constant().map(ApInt::is_one);
                operand(2).add_with_carry(&operand(3), carry)
            }

            Select => common_bits([3, 2].into_iter().map(operand))?,
            Phi | SelectedPhi => {
                let incoming = self.operands(def).iter().skip(1).step_by(2);
                common_bits(incoming.map(|value| match self.whole_reg(*value) {
                    Some(value) => self.bits_of(value, lanes, depth).anyext(bits),
                    None => KnownBits::unknown(bits),
                }))?
            }

            MergeValues => self.inputs(def).rev().fold(KnownBits::unknown(bits), |high, piece| {
                let low = self.bits_of(piece, lanes, depth);
                let join = |high: ApInt, low: &ApInt| high.shl(low.bits()) | low.zext(bits);
                KnownBits { zero: join(high.zero, &low.zero), one: join(high.one, &low.one) }
            }),
            UnmergeValues => self.bits_of_piece(def, reg, lanes, depth)?,
            BuildVector | ConcatVectors if !ty.is_scalable() => {
                common_bits(self.pieces(def, lanes).map(of_lanes))?
            }
            ShuffleVector => common_bits(self.shuffled(def, lanes)?.into_iter().map(of_lanes))?,
            ExtractVectorElt => of_lanes(self.extracted(def, ty)?),
            _ => return None,
        })
    }

    fn bits_of_piece(&self, def: Inst, piece: Reg, lanes: &Lanes, depth: u32) -> Option<KnownBits> {
        let whole = self.src(def, 0);
        let (ty, whole_ty) = (self.ty(piece), self.ty(whole));
        let index = self.results(def).position(|result| result == piece)? as u32;
        if whole_ty.is_vector() {
            return (whole_ty.element() == ty.element())
                .then(|| self.bits_of(whole, &lanes.within(whole_ty, index), depth));
        }
        let bits = ty.scalar_bits();
        let known = self.bits_of(whole, &Lanes::all(whole_ty), depth);
        Some(known.map(|mask| mask.lshr(index * bits).trunc(bits)))
    }

    /// The vector that `extract` reads, and the lanes that it might take.
    fn extracted(&self, extract: Inst, ty: Ty) -> Option<(Reg, Lanes)> {
        let [vector, index] = self.srcs(extract);
        let vector_ty = self.ty(vector);
        let lanes = match self.int(index).map(|index| index.at_most(vector_ty.lanes())) {
            Some(index) if index < vector_ty.lanes() => Lanes::only(vector_ty, index),
            _ => Lanes::all(vector_ty),
        };
        (vector_ty.is_fixed_vector() && vector_ty.scalar_bits() == ty.scalar_bits())
            .then_some((vector, lanes))
    }
}

/// What all `values` share. It stops at the first that leaves nothing.
fn common_bits(mut values: impl Iterator<Item = KnownBits>) -> Option<KnownBits> {
    let mut common = values.next()?;
    while !common.is_unknown()
        && let Some(next) = values.next()
    {
        common = common.either(&next);
    }
    Some(common)
}
