//! All facts about a mask from one scan. It shares no logic with the separate predicates.

use gisel_mir::MaskPredicates;

use super::{Answer, Facts, Question};

/// Reads each lane once, and stops when no pattern is left.
pub(super) fn facts(mask: &impl MaskPredicates) -> Facts {
    let mut scan = Scan::new(mask.length(), mask.width());
    for place in 0..mask.length() {
        match mask.lane(place) {
            Some(lane) => scan.pick(place, lane),
            None => scan.transposed = false,
        }
        if scan.is_settled() {
            break;
        }
    }
    scan.finish()
}

/// What the lanes so far allow.
struct Scan {
    length: u32,
    width: u32,
    sources: [Source; 2],
    reversed: bool,
    all_zero: bool,
    transposed: bool,
    /// The first lane, which says whether a transpose takes the odd ones.
    first: u32,
    /// Lane minus place, at the first pick, and whether all later ones have the same.
    run: Option<(i64, bool)>,
    /// Likewise within a source, from the first pick at which it is not negative.
    inner_run: Option<(i64, bool)>,
    /// The least and the greatest replication factor.
    factors: (u32, u32),
}

/// The picks from one source.
#[derive(Clone, Copy)]
struct Source {
    /// The first place, and one past the last.
    span: Option<(u32, u32)>,
    in_place: bool,
    /// Whether they count up from its lane 0, with none of the other source among them.
    is_prefix: bool,
}

impl Scan {
    fn new(length: u32, width: u32) -> Self {
        Self {
            length,
            width,
            sources: [Source { span: None, in_place: true, is_prefix: true }; 2],
            reversed: true,
            all_zero: true,
            transposed: length == width && width > 1 && width.is_power_of_two(),
            first: 0,
            run: None,
            inner_run: None,
            factors: (1, length),
        }
    }

    #[inline]
    fn pick(&mut self, place: u32, lane: u32) {
        let side = usize::from(lane >= self.width);
        let inner = lane - side as u32 * self.width;
        let other_end = self.sources[1 - side].span.map_or(0, |(_, end)| end);
        let source = &mut self.sources[side];
        let start = source.span.map_or(place, |(start, _)| start);
        source.span = Some((start, place + 1));
        source.in_place &= inner == place;
        source.is_prefix &= other_end <= start && (inner == place - start || lane == place - start);

        self.reversed &= inner + place + 1 == self.width;
        self.all_zero &= inner == 0;
        if place == 0 {
            self.first = lane;
        }
        self.transposed &=
            self.first < 2 && side as u32 == place % 2 && inner == self.first + place / 2 * 2;

        extend(&mut self.run, i64::from(lane) - i64::from(place));
        if inner >= place || self.inner_run.is_some() {
            extend(&mut self.inner_run, i64::from(inner) - i64::from(place));
        }
        // A factor f needs lane * f <= place < (lane + 1) * f. Most lanes need no division.
        let (least, greatest) = &mut self.factors;
        if *least <= *greatest {
            if u64::from(lane) * u64::from(*greatest) > u64::from(place) {
                *greatest = place / lane;
            }
            if u64::from(lane + 1) * u64::from(*least) <= u64::from(place) {
                *least = place / (lane + 1) + 1;
            }
        }
    }

    /// Whether every answer is "no", whatever follows.
    #[inline]
    fn is_settled(&self) -> bool {
        self.sources.iter().all(|source| source.span.is_some() && !source.in_place)
            && !self.transposed
            && steady(self.run).is_none()
            && self.factors.0 > self.factors.1
    }

    fn finish(self) -> Facts {
        let Self { length, width, sources: [left, right], .. } = self;
        let single = left.span.is_some() != right.span.is_some();
        let in_place = left.in_place && right.in_place;
        let same_length = length == width;
        let inserted = |part: Source, base: Source| {
            part.span.filter(|_| part.is_prefix && base.in_place && !single && length >= width)
        };
        let inserted = inserted(right, left).or(inserted(left, right));
        let extracted = steady(self.inner_run).filter(|start| start + length <= width);
        let mut factors = (self.factors.0..=self.factors.1).rev();

        let mut facts = Facts::default();
        facts.set(Question::SingleSource, single);
        facts.set(Question::Identity, single && in_place && same_length);
        facts.set(Question::IdentityWithPadding, single && in_place && length > width);
        facts.set(Question::IdentityWithExtract, single && in_place && length < width);
        facts.set(Question::Concat, length == 2 * width && steady(self.run) == Some(0));
        facts.set(Question::Select, !single && in_place && same_length);
        facts.set(Question::Reverse, single && self.reversed && same_length && width > 1);
        facts.set(Question::ZeroSplat, single && self.all_zero && same_length);
        facts.set(Question::Transpose, self.transposed);
        facts.set(Question::Splice, steady(self.run).filter(|start| same_length && *start < width));
        facts.set(Question::ExtractSubvector, extracted.filter(|_| single && length < width));
        facts.set(
            Question::InsertSubvector,
            inserted.map_or(Answer::No, |(start, end)| Answer::Span(start, end)),
        );
        facts.set(Question::Replication, factors.find(|factor| length.is_multiple_of(*factor)));
        facts
    }
}

#[inline]
fn extend(run: &mut Option<(i64, bool)>, offset: i64) {
    let (first, is_steady) = run.get_or_insert((offset, true));
    *is_steady &= *first == offset;
}

/// The offset that all picks share, unless it is negative.
fn steady(run: Option<(i64, bool)>) -> Option<u32> {
    run.filter(|(_, is_steady)| *is_steady).and_then(|(offset, _)| offset.try_into().ok())
}
