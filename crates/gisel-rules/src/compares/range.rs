//! The sets of integers that one compare can test for.

use gisel_combiner::prelude::{ApInt, Predicate};

/// Consecutive integers of one width, which may wrap around.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Range {
    /// All integers of `bits` bits, or none.
    Trivial { bits: u32, is_full: bool },
    /// From `start` up to but not including `end`. The two differ.
    Span { start: ApInt, end: ApInt },
}

impl Range {
    /// The `x`s for which `x predicate bound` holds.
    pub(super) fn satisfying(predicate: Predicate, bound: ApInt) -> Self {
        use Predicate::*;
        let bits = bound.bits();
        let least = if predicate.is_signed() { ApInt::signed_min(bits) } else { ApInt::zero(bits) };
        let above = &bound + ApInt::new(bits, 1);
        let (start, end) = match predicate {
            Eq => (bound, above),
            Ult | Slt => (least, bound),
            Ugt | Sgt => (above, least),
            _ => return Self::satisfying(predicate.inverse(), bound).complement(),
        };
        if start == end {
            Self::Trivial { bits, is_full: false }
        } else {
            Self::Span { start, end }
        }
    }

    /// All other integers.
    pub(super) fn complement(self) -> Self {
        match self {
            Self::Trivial { bits, is_full } => Self::Trivial { bits, is_full: !is_full },
            Self::Span { start, end } => Self::Span { start: end, end: start },
        }
    }

    /// Each member less `offset`.
    pub(super) fn minus(self, offset: &ApInt) -> Self {
        match self {
            Self::Trivial { .. } => self,
            Self::Span { start, end } => Self::Span { start: start - offset, end: end - offset },
        }
    }

    /// The members of either, if they form one range.
    pub(super) fn union(&self, other: &Self) -> Option<Self> {
        self.extended_by(other).or_else(|| other.extended_by(self))
    }

    /// The union, if `self` is trivial or `other` starts within it or just after.
    fn extended_by(&self, other: &Self) -> Option<Self> {
        let (start, end) = match self {
            Self::Trivial { is_full, .. } => {
                return Some(if *is_full { self } else { other }.clone());
            }
            Self::Span { start, end } => (start, end),
        };
        let (other_start, other_end) = other.bounds()?;
        let comes_before = |x: &ApInt, y: &ApInt| (x - start).ucmp(&(y - start)).is_lt();
        if comes_before(end, other_start) {
            None
        } else if comes_before(other_end, other_start) {
            Some(Self::Trivial { bits: start.bits(), is_full: true })
        } else {
            let end = if comes_before(end, other_end) { other_end } else { end };
            Some(Self::Span { start: start.clone(), end: end.clone() })
        }
    }

    /// For two ranges with no [`Self::union`] that differ in one bit: a range and a mask, such that
    /// `x` is in either of them exactly when `x & mask` is in that range.
    pub(super) fn masked_union(&self, other: &Self) -> Option<(Self, ApInt)> {
        let extremes = |range: &Self| {
            let (start, end) = range.bounds()?;
            let last = end - ApInt::new(end.bits(), 1);
            start.ucmp(&last).is_le().then(|| (start.clone(), last))
        };
        let ((first, last), (other_first, other_last)) = (extremes(self)?, extremes(other)?);
        let bit = &first ^ &other_first;
        let are_twins = bit.is_power_of_two()
            && bit == &last ^ &other_last
            && last - &first == other_last - other_first;
        let lower = if first.intersects(&bit) { other } else { self };
        are_twins.then(|| (lower.clone(), !bit))
    }

    /// The test for a member `x`, as `x + offset predicate bound`.
    pub(super) fn as_compare(&self) -> (Option<ApInt>, Predicate, ApInt) {
        use Predicate::*;
        let (start, end) = match self.clone() {
            Self::Trivial { bits, is_full } => {
                return (None, if is_full { Uge } else { Ult }, ApInt::zero(bits));
            }
            Self::Span { start, end } => (start, end),
        };
        match &end - &start {
            size if size.is_one() => (None, Eq, start),
            size if size.is_all_ones() => (None, Ne, end),
            _ if start.is_signed_min() => (None, Slt, end),
            _ if start.is_zero() => (None, Ult, end),
            _ if end.is_signed_min() => (None, Sge, start),
            _ if end.is_zero() => (None, Uge, start),
            size => (Some(-start), Ult, size),
        }
    }

    fn bounds(&self) -> Option<(&ApInt, &ApInt)> {
        match self {
            Self::Trivial { .. } => None,
            Self::Span { start, end } => Some((start, end)),
        }
    }
}

/// Each property is checked for every range of up to four bits, against its set of members.
#[cfg(test)]
mod tests {
    use super::*;

    fn values(bits: u32) -> impl Iterator<Item = ApInt> + Clone {
        (0..1 << bits).map(move |value| ApInt::new(bits, value))
    }

    fn set_of(bits: u32, has: impl Fn(ApInt) -> bool) -> u32 {
        values(bits).filter(|x| has(x.clone())).map(|x| 1 << x.low_word()).sum()
    }

    fn contains(range: &Range, x: ApInt) -> bool {
        match range {
            Range::Trivial { is_full, .. } => *is_full,
            Range::Span { start, end } => {
                let [start, end, x] = [start, end, &x].map(ApInt::low_word);
                if start < end { start <= x && x < end } else { start <= x || x < end }
            }
        }
    }

    /// Every range, with its members.
    fn ranges(bits: u32) -> Vec<(Range, u32)> {
        let pairs =
            values(bits).flat_map(|start| values(bits).map(move |end| (start.clone(), end)));
        let spans = pairs.filter(|(x, y)| x != y).map(|(start, end)| Range::Span { start, end });
        let all = spans.chain([false, true].map(|is_full| Range::Trivial { bits, is_full }));
        all.map(|range| (range.clone(), set_of(bits, |x| contains(&range, x)))).collect()
    }

    #[test]
    fn a_compare_and_its_range_agree() {
        use Predicate::*;
        for bound in (1..=4).flat_map(values) {
            for predicate in [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle] {
                let range = Range::satisfying(predicate, bound.clone());
                for x in values(bound.bits()) {
                    assert_eq!(predicate.compare(&x, &bound), contains(&range, x), "{range:?}");
                }
            }
        }
    }

    #[test]
    fn a_moved_range_is_tested_by_its_compare() {
        for bits in 1..=4 {
            for (range, members) in ranges(bits) {
                let step = ApInt::new(bits, 3);
                let (offset, predicate, bound) = range.clone().minus(&step).as_compare();
                let offset = offset.unwrap_or(ApInt::zero(bits)) - step;
                let passing = set_of(bits, |x| predicate.compare(&(x + &offset), &bound));
                assert_eq!(passing, members, "{range:?}");
            }
        }
    }

    #[test]
    fn unions_are_exact_and_never_missed() {
        let mut masked = 0;
        for bits in 1..=4 {
            let all = ranges(bits);
            for ((a, in_a), (b, in_b)) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
                let expected = all.iter().find(|(_, members)| *members == in_a | in_b);
                assert_eq!(a.union(b).as_ref(), expected.map(|(range, _)| range), "{a:?} {b:?}");
                if let (None, Some((range, mask))) = (expected, a.masked_union(b)) {
                    assert_eq!(set_of(bits, |x| contains(&range, x & &mask)), in_a | in_b);
                    masked += 1;
                }
            }
        }
        assert!(masked > 0);
    }
}
