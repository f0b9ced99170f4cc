//! The known bits of shifts and bit fields. A shift that is always too far is taken to give 0.

use gisel_mir::{ApInt, Opcode};

use super::KnownBits;

impl KnownBits {
    /// The result of the shift `opcode`. `tried` is called for each amount that has to be tried.
    pub(crate) fn shift(&self, opcode: Opcode, amount: &Self, tried: impl Fn()) -> Self {
        let by = |amount| match opcode {
            Opcode::Shl => Self { zero: !self.max().shl(amount), one: self.one.shl(amount) },
            Opcode::Lshr => Self { zero: !self.max().lshr(amount), one: self.one.lshr(amount) },
            _ => self.map(|mask| mask.ashr(amount)),
        };
        let least = amount.one.at_most(self.bits());
        if self.is_unknown() && least < self.bits() {
            return by(least);
        }
        self.for_each_amount(amount, |amount| {
            tried();
            by(amount)
        })
    }

    /// What all shifts by a possible amount below the width have in common.
    #[inline]
    fn for_each_amount(&self, amount: &Self, shifted: impl Fn(u32) -> Self) -> Self {
        let bits = self.bits();
        let least = amount.one.at_most(bits);
        if least == bits {
            return Self::of(ApInt::zero(bits));
        }
        let free = (!amount.known()).low_word() as u32;
        let mut common = shifted(least);
        let mut chosen = 0u32;
        loop {
            // The next greater subset of the free bits.
            chosen = chosen.wrapping_sub(free) & free;
            if chosen == 0 || least | chosen >= bits || common.is_unknown() {
                return common;
            }
            common = common.either(&shifted(least | chosen));
        }
    }

    /// `width` bits from `offset` on, extended with zeros.
    pub(crate) fn unsigned_field(&self, offset: &Self, width: &Self) -> Self {
        let bits = self.bits();
        let mask = |width: ApInt| ApInt::low_bits(bits, width.at_most(bits));
        self.shift(Opcode::Lshr, offset, || ())
            .and(&Self { zero: !mask(width.max()), one: mask(width.min()) })
    }

    /// `width` bits from `offset` on, extended with their sign.
    pub(crate) fn signed_field(&self, offset: &Self, width: &Self) -> Self {
        let bits = self.bits();
        let spare = Self::of(ApInt::new(bits, bits.into())).sub(&width.anyext(bits));
        let at_the_top = self.unsigned_field(offset, width).shift(Opcode::Shl, &spare, || ());
        at_the_top.shift(Opcode::Ashr, &spare, || ())
    }
}
