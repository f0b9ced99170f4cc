//! What a shuffle's mask does, answered as LLVM 22's `ShuffleVectorInst` answers it.

use std::ops::Range;

/// A mask over two sources of `width` lanes each. Ask it through [`MaskPredicates`].
///
/// ```
/// use gisel_mir::{MaskPredicates, ShuffleMask};
///
/// let mask = ShuffleMask::new(&[Some(7), None, Some(5), Some(4)], 4);
/// assert!(mask.is_reverse());
/// assert_eq!(mask.single_source(), Some(1));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ShuffleMask<'a> {
    lanes: &'a [Option<u32>],
    width: u32,
}

impl<'a> ShuffleMask<'a> {
    /// Each of `lanes` is below `2 * width`, or `None` for poison.
    pub fn new(lanes: &'a [Option<u32>], width: u32) -> Self {
        Self { lanes, width }
    }
}

impl MaskPredicates for ShuffleMask<'_> {
    #[inline]
    fn length(&self) -> u32 {
        self.lanes.len() as u32
    }

    #[inline]
    fn width(&self) -> u32 {
        self.width
    }

    #[inline]
    fn lane(&self, place: u32) -> Option<u32> {
        self.lanes[place as usize]
    }
}

/// The questions about a mask. Each scans it, and stops at the first lane that decides.
///
/// Poison fits any pattern unless noted. The examples have sources of 4 lanes.
pub trait MaskPredicates {
    /// The number of lanes of the result.
    fn length(&self) -> u32;

    /// The number of lanes of each source.
    fn width(&self) -> u32;

    /// The lane of the two sources, laid end to end, that goes to `place`.
    fn lane(&self, place: u32) -> Option<u32>;

    /// Whether it picks nothing.
    fn is_poison(&self) -> bool {
        picks(self).next().is_none()
    }

    /// The source, 0 or 1, if it picks from exactly one.
    fn single_source(&self) -> Option<u32> {
        source_of_all(self, |_, _| true)
    }

    /// One source unchanged: `4, 5, 6, 7`.
    fn is_identity(&self) -> bool {
        self.length() == self.width() && keeps_places(self)
    }

    /// One source, and then poison: `0, 1, 2, 3, -, -`.
    fn is_identity_with_padding(&self) -> bool {
        self.length() > self.width() && keeps_places(self)
    }

    /// The start of one source: `0, 1`.
    fn is_identity_with_extract(&self) -> bool {
        self.length() < self.width() && keeps_places(self)
    }

    /// Both sources in order. LLVM also requires that neither operand is undefined.
    fn is_concat(&self) -> bool {
        self.length() == 2 * self.width() && run_start(self, |_| true) == Some(0)
    }

    /// Lanes of both sources, each in its place: `0, 5, 6, 3`. LLVM counts all poison too.
    fn is_select(&self) -> bool {
        let width = self.width();
        let mut used = [false; 2];
        self.length() == width
            && picks(self).all(|(place, lane)| {
                used[usize::from(lane >= width)] = true;
                lane == place || lane == place + width
            })
            && used[0] == used[1]
    }

    /// One source of two or more lanes, backwards: `3, 2, 1, 0`.
    fn is_reverse(&self) -> bool {
        let width = self.width();
        self.length() == width
            && width > 1
            && source_of_all(self, |place, lane| place + lane == width - 1).is_some()
    }

    /// The first lane of one source, everywhere: `4, 4, 4, 4`.
    fn is_zero_splat(&self) -> bool {
        self.length() == self.width() && source_of_all(self, |_, lane| lane == 0).is_some()
    }

    /// The even or the odd lanes of both sources in turn, with no poison: `1, 5, 3, 7`.
    fn is_transpose(&self) -> bool {
        let width = self.width();
        let fits = |odd: u32| {
            (1..width).all(|place| self.lane(place) == Some(odd + (place & !1) + place % 2 * width))
        };
        self.length() == width
            && width > 1
            && width.is_power_of_two()
            && self.lane(0).is_some_and(|first| first < 2 && fits(first))
    }

    /// The start, in the first source, of a run as long as a source: 1 for `1, 2, 3, 4`.
    fn splice(&self) -> Option<u32> {
        (self.length() == self.width()).then(|| run_start(self, |start| start < self.width()))?
    }

    /// The start of a run within one source that is shorter than it: 2 for `6, 7`.
    ///
    /// LLVM overlooks leading lanes that would put the start below 0, so `-, 0, 3` gives 1.
    fn extracted_subvector(&self) -> Option<u32> {
        let slack = self.width().checked_sub(self.length()).filter(|slack| *slack > 0)?;
        let mut start = None;
        source_of_all(self, |place, lane| {
            let implied = lane.checked_sub(place);
            start = start.or(implied);
            start == implied
        })?;
        start.filter(|start| *start <= slack)
    }

    /// Where the start of one source replaces lanes of the other: `1..3` for `0, 4, 5, 3`.
    fn inserted_subvector(&self) -> Option<Range<u32>> {
        (self.length() >= self.width())
            .then(|| insertion(self, 1).or_else(|| insertion(self, 0)))?
    }

    /// How often each of lanes 0, 1, ... is repeated: 3 for `0, 0, 0, 1, 1, 1`. Where poison leaves
    /// a choice, it is the largest.
    fn replication_factor(&self) -> Option<u32> {
        let length = self.length();
        // Lane `n` cannot appear before `n` whole groups.
        let largest = match picks(self).find(|(_, lane)| *lane > 0) {
            Some((place, lane)) => place / lane,
            None => length,
        };
        let mut factors = (1..=largest).rev().filter(|factor| length.is_multiple_of(*factor));
        factors.find(|factor| picks(self).all(|(place, lane)| lane == place / factor))
    }
}

/// Each place that is not poison, with its lane.
fn picks(mask: &(impl MaskPredicates + ?Sized)) -> impl Iterator<Item = (u32, u32)> {
    (0..mask.length()).filter_map(|place| Some((place, mask.lane(place)?)))
}

/// The single source, if each place and its lane within that source `fit`.
fn source_of_all(
    mask: &(impl MaskPredicates + ?Sized),
    mut fit: impl FnMut(u32, u32) -> bool,
) -> Option<u32> {
    let mut only = None;
    let all_fit = picks(mask).all(|(place, lane)| {
        let source = u32::from(lane >= mask.width());
        *only.get_or_insert(source) == source && fit(place, lane - source * mask.width())
    });
    only.filter(|_| all_fit)
}

fn keeps_places(mask: &(impl MaskPredicates + ?Sized)) -> bool {
    source_of_all(mask, |place, lane| lane == place).is_some()
}

/// The lane at place 0, if it is `allowed` and the lanes count up from it.
fn run_start(mask: &(impl MaskPredicates + ?Sized), allowed: impl Fn(u32) -> bool) -> Option<u32> {
    let mut starts = picks(mask).map(|(place, lane)| lane.checked_sub(place));
    let start = starts.next()??;
    (allowed(start) && starts.all(|other| other == Some(start))).then_some(start)
}

/// The places that `source` takes, if it is inserted into the other.
fn insertion(mask: &(impl MaskPredicates + ?Sized), source: u32) -> Option<Range<u32>> {
    let width = mask.width();
    let (mut span, mut last_kept): (Option<Range<u32>>, _) = (None, None);
    for (place, lane) in picks(mask) {
        let fits = if u32::from(lane >= width) == source {
            let start = span.map_or(place, |span| span.start);
            span = Some(start..place + 1);
            // In a span longer than a source, LLVM lets the second source start over.
            last_kept < Some(start) && [place - start, place - start + width].contains(&lane)
        } else {
            last_kept = Some(place);
            lane == place + (1 - source) * width
        };
        if !fits {
            return None;
        }
    }
    last_kept.and(span)
}
