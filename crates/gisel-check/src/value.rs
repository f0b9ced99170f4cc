//! What a register holds.

use std::fmt;

use gisel_mir::{ApInt, Ty};
use smallvec::{SmallVec, smallvec};

use crate::bits::Bits;

/// A scalar, or one element of a vector.
#[derive(Clone)]
pub(crate) struct Lane {
    pub bits: Bits,
    pub poison: Bits,
}

impl Lane {
    pub fn poisoned_if(self, condition: &Bits) -> Self {
        Self { bits: self.bits, poison: self.poison | condition }
    }

    pub fn map(&self, change: impl FnOnce(&Bits) -> Bits) -> Self {
        Self { bits: change(&self.bits), poison: self.poison.clone() }
    }

    pub fn pick(condition: &Bits, yes: &Self, no: &Self) -> Self {
        let poison = condition.pick(&yes.poison, &no.poison);
        Self { bits: condition.pick(&yes.bits, &no.bits), poison }
    }

    /// Whether `new` may not stand in for `self`.
    fn forbids(&self, new: &Self) -> Bits {
        let is_poison =
            if self.poison.is_same(&new.poison) { &Bits::truth(false) } else { &new.poison };
        !&self.poison & (is_poison | self.bits.differs(&new.bits))
    }
}

impl From<Bits> for Lane {
    fn from(bits: Bits) -> Self {
        Self { bits, poison: Bits::truth(false) }
    }
}

/// An integer, pointer, float or vector. Each lane can be poison, and each bit undefined.
#[derive(Clone)]
pub struct Value {
    pub(crate) lanes: SmallVec<[Lane; 1]>,
    /// Whether it is a `G_IMPLICIT_DEF`, of which even two copies of one lane may differ.
    pub(crate) is_implicit: bool,
}

impl Value {
    /// Its bits, with lane 0 lowest, unless any of them is poison or undefined.
    pub fn to_int(&self) -> Option<ApInt> {
        let whole = self.packed(true);
        whole.bits.known().filter(|_| whole.poison.is_false()).cloned()
    }

    /// Whether any lane is poison, or may be.
    pub(crate) fn has_poison(&self) -> bool {
        self.lanes.iter().any(|lane| !lane.poison.is_false())
    }

    pub(crate) fn width(&self) -> u32 {
        self.lanes.len() as u32 * self.lanes[0].bits.width()
    }

    /// All lanes as one number.
    pub(crate) fn packed(&self, first_is_lowest: bool) -> Lane {
        let mut parts: SmallVec<[_; 4]> = self.lanes.iter().map(|lane| lane.bits.clone()).collect();
        if !first_is_lowest {
            parts.reverse();
        }
        Lane { bits: Bits::join(&parts), poison: Bits::any(self.lanes.iter().map(|it| &it.poison)) }
    }

    /// The same bits in lanes of `width`, which divides the whole. Poison spreads no further than
    /// to the lanes that it overlaps.
    pub(crate) fn regrouped(&self, width: u32, first_is_lowest: bool) -> Self {
        let old_width = self.lanes[0].bits.width();
        if width == old_width {
            return self.clone();
        }
        let lane = |start: u32| {
            let (first, last) = (start / old_width, (start + width - 1) / old_width);
            let sources =
                Self::from_iter(self.lanes[first as usize..=last as usize].iter().cloned());
            let skipped = start - first * old_width;
            let low = if first_is_lowest { skipped } else { sources.width() - skipped - width };
            sources.packed(first_is_lowest).map(|bits| bits.field(low, width))
        };
        (0..self.width() / width).map(|index| lane(index * width)).collect()
    }

    /// `bits` as a `ty`, with lane 0 lowest.
    pub(crate) fn of_type(bits: Bits, ty: Ty) -> Self {
        Self::from(bits).regrouped(ty.scalar_bits(), true)
    }

    pub(crate) fn pick(condition: &Bits, yes: &Self, no: &Self) -> Self {
        yes.lanes.iter().zip(&no.lanes).map(|(yes, no)| Lane::pick(condition, yes, no)).collect()
    }

    /// Whether `new` fails to refine `self`.
    pub(crate) fn forbids(&self, new: &Self) -> Bits {
        if self.width() != new.width() {
            return Bits::truth(true);
        }
        let new = new.regrouped(self.lanes[0].bits.width(), true);
        Bits::any(self.lanes.iter().zip(&new.lanes).map(|(old, new)| old.forbids(new)))
    }
}

impl FromIterator<Lane> for Value {
    fn from_iter<T: IntoIterator<Item = Lane>>(lanes: T) -> Self {
        Self { lanes: lanes.into_iter().collect(), is_implicit: false }
    }
}

impl From<Lane> for Value {
    fn from(lane: Lane) -> Self {
        Self { lanes: smallvec![lane], is_implicit: false }
    }
}

impl From<Bits> for Value {
    fn from(bits: Bits) -> Self {
        Lane::from(bits).into()
    }
}

impl From<ApInt> for Value {
    fn from(number: ApInt) -> Self {
        Bits::from(number).into()
    }
}

/// Shows `7`, `0xff??`, `poison` or `<1, poison>`. A `?` is a digit that has an undefined bit.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |lane: &Lane| match lane.poison.is_false() {
            true => lane.bits.to_string(),
            false => "poison".into(),
        };
        match &self.lanes[..] {
            [only] => f.write_str(&show(only)),
            lanes => write!(f, "<{}>", lanes.iter().map(show).collect::<Vec<_>>().join(", ")),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
