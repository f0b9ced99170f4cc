//! A load's `!range` metadata.

use gisel_mir::{ApInt, Inst, Opcode};

use crate::{KnownBits, View};

/// The values from `first` up to `last`, which may wrap around.
struct Range {
    first: ApInt,
    last: ApInt,
}

impl Range {
    fn span(&self) -> ApInt {
        &self.last - &self.first
    }

    fn unsigned_bounds(self) -> [ApInt; 2] {
        let bits = self.first.bits();
        match self.first.ucmp(&self.last).is_le() {
            true => [self.first, self.last],
            false => [ApInt::zero(bits), ApInt::all_ones(bits)],
        }
    }

    fn signed_bounds(self) -> [ApInt; 2] {
        let bits = self.first.bits();
        match self.first.scmp(&self.last).is_le() {
            true => [self.first, self.last],
            false => [ApInt::signed_min(bits), ApInt::signed_max(bits)],
        }
    }

    /// The shortest range that also covers `other`, which is either inside this one or apart.
    fn hull(self, other: Self) -> Self {
        if (&other.first - &self.first).ucmp(&self.span()).is_le() {
            return self;
        }
        let upwards = Self { first: self.first, last: other.last };
        let downwards = Self { first: other.first, last: self.last };
        if upwards.span().ucmp(&downwards.span()).is_lt() { upwards } else { downwards }
    }
}

impl View<'_> {
    /// The known bits of the value that `load` finds in memory.
    #[inline]
    pub(super) fn bits_in_memory(&self, load: Inst) -> KnownBits {
        let bits = self.mem(load).ty.scalar_bits();
        let common_prefix = |range: Range| {
            let [min, max] = range.unsigned_bounds();
            let prefix = ApInt::high_bits(bits, (min ^ &max).leading_zeros());
            KnownBits::within(max.zext(bits), prefix)
        };
        self.ranges(load)
            .and_then(|ranges| ranges.map(common_prefix).reduce(|all, next| all.either(&next)))
            .unwrap_or_else(|| KnownBits::unknown(bits))
    }

    /// The sign bits of the result of `load`, going by its range alone.
    pub(super) fn sign_bits_in_range(&self, load: Inst) -> u32 {
        let Some(range) = self.ranges(load).and_then(|all| all.reduce(Range::hull)) else {
            return 1;
        };
        let bits = self.dst_ty(load).scalar_bits();
        let is_extended = bits > range.first.bits();
        let [min, max] = match self.opcode(load) {
            Opcode::Zextload if is_extended => range.unsigned_bounds().map(|end| end.zext(bits)),
            Opcode::Sextload if is_extended => range.signed_bounds().map(|end| end.sext(bits)),
            _ => range.signed_bounds(),
        };
        min.sign_bits().min(max.sign_bits())
    }

    /// The ranges of a node such as `!{i8 0, i8 2}`, up to the first that is malformed.
    #[inline]
    fn ranges(&self, load: Inst) -> Option<impl Iterator<Item = Range>> {
        let number = self.text(self.mem(load).range?).strip_prefix('!')?.parse().ok()?;
        let node = self.context().module.metadata(number)?;
        let mut ends = node.split_once('{')?.1.split_once('}')?.0.split(',').map(typed_int);
        let mut width = None;
        Some(std::iter::from_fn(move || {
            let (first, end) = (ends.next()??, ends.next()??);
            let bits = *width.get_or_insert(first.bits());
            (first.bits() == bits && end.bits() == bits)
                .then(|| Range { first, last: end - ApInt::new(bits, 1) })
        }))
    }
}

/// Reads `i8 -3` or `i1 true`.
fn typed_int(text: &str) -> Option<ApInt> {
    let (bits, value) = text.trim().strip_prefix('i')?.split_once(' ')?;
    let bits =
        bits.parse().ok().filter(|bits| (1..=gisel_mir::Ty::MAX_SCALAR_BITS).contains(bits))?;
    match value.trim_start() {
        "true" => Some(ApInt::new(bits, 1)),
        "false" => Some(ApInt::zero(bits)),
        digits => ApInt::parse(bits, digits),
    }
}
