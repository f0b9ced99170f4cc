//! The known bits of shifts and bit fields. A shift that is always too far is taken to give 0.

use gisel_mir::ApInt;

use super::KnownBits;

impl KnownBits {
    pub(crate) fn shl(&self, amount: &Self) -> Self {
        let bits = self.bits();
        let by = |amount| Self { zero: !self.max().shl(amount), one: self.one.shl(amount) };
        match self.is_unknown() {
            true => by(amount.one.at_most(bits)),
            false => self.for_each_amount(amount, by),
        }
    }

    pub(crate) fn lshr(&self, amount: &Self) -> Self {
        let bits = self.bits();
        let by = |amount| Self { zero: !self.max().lshr(amount), one: self.one.lshr(amount) };
        match self.is_unknown() {
            true => by(amount.one.at_most(bits)),
            false => self.for_each_amount(amount, by),
        }
    }

    pub(crate) fn ashr(&self, amount: &Self) -> Self {
        if self.is_unknown() && amount.one.at_most(self.bits()) < self.bits() {
            return self.clone();
        }
        self.for_each_amount(amount, |amount| self.map(|mask| mask.ashr(amount)))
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
        self.lshr(offset).and(&Self { zero: !mask(width.max()), one: mask(width.min()) })
    }

    /// `width` bits from `offset` on, extended with their sign.
    pub(crate) fn signed_field(&self, offset: &Self, width: &Self) -> Self {
        let bits = self.bits();
        let spare = Self::of(ApInt::new(bits, bits.into())).sub(&width.anyext(bits));
        self.unsigned_field(offset, width).shl(&spare).ashr(&spare)
    }
}
