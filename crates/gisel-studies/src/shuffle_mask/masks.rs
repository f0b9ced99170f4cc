//! Masks to ask about.

use std::fmt::{self, Write};
use std::ops::RangeInclusive;

use proptest::prelude::*;
use proptest::sample::Index;
use serde::Serialize;

use super::{Answers, Question, Shuffle};
use crate::{Work, samples};

/// A mask with the width of its sources. Its text is the width and then the lanes, -1 for poison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mask {
    /// The lanes of each source.
    pub width: u32,
    /// Each below `2 * width`, or `None` for poison.
    pub lanes: Vec<Option<u32>>,
}

/// A set of masks. How soon a scan can stop depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mix {
    /// One mask of each pattern that the predicates know.
    Patterned,
    /// Lanes drawn evenly from both sources, so that every scan stops early.
    Random,
}

const PATTERNS: u32 = 12;

impl Mix {
    /// Its masks of `length` lanes, the same on every run.
    pub fn masks(self, length: u32) -> Vec<Mask> {
        match self {
            Self::Patterned => (0..PATTERNS).map(|it| pattern(it, length, length / 4)).collect(),
            Self::Random => {
                let lanes = prop::collection::vec((0..2 * length).prop_map(Some), length as usize);
                let masks = samples(lanes).map(|lanes| Mask { width: length, lanes });
                masks.take(PATTERNS as usize).collect()
            }
        }
    }
}

/// A mask of the pattern numbered `kind`. Where that has a start or a factor, `shift` sets it.
fn pattern(kind: u32, length: u32, shift: u32) -> Mask {
    let half = length.div_ceil(2);
    let width = match kind {
        7 | 8 => 2 * length,
        9 | 10 => half,
        _ => length,
    };
    let lane = |place: u32| match kind {
        1 => Some(length - 1 - place),
        2 => Some(0),
        3 => Some(place + place % 2 * width),
        4 => Some(place / 2 * 2 + shift % 2 + place % 2 * width),
        5 | 7 => Some(place + shift),
        6 if (shift..shift + half).contains(&place) => Some(width + place - shift),
        10 => (place < width).then_some(place),
        11 => Some(place / (shift % 4 + 1).next_power_of_two().max(2)),
        _ => Some(place),
    };
    Mask { width, lanes: (0..length).map(|it| lane(it).map(|lane| lane % (2 * width))).collect() }
}

/// Masks with one of `lengths`: patterns, commuted, with poison, nearly right, and random.
pub fn arbitrary_mask(lengths: RangeInclusive<u32>) -> impl Strategy<Value = Mask> {
    let edits = prop::collection::vec((any::<Index>(), prop::option::of(any::<Index>())), 0..3);
    let poison = prop::collection::vec(any::<(Index, Index)>(), 0..3);
    let shape = (lengths.clone(), any::<bool>(), 0..PATTERNS, any::<Index>(), any::<bool>());
    let patterned = (shape, poison, edits).prop_map(|(shape, poison, edits)| {
        let (length, is_power_of_two, kind, shift, commuted) = shape;
        let length = if is_power_of_two { 1 << length.ilog2() } else { length };
        let Mask { width, mut lanes } = pattern(kind, length, shift.index(length as usize) as u32);
        for lane in lanes.iter_mut().flatten().filter(|_| commuted) {
            *lane = (*lane + width) % (2 * width);
        }
        for (start, count) in poison {
            let rest = &mut lanes[start.index(length as usize)..];
            let count = count.index(rest.len() + 1);
            rest[..count].fill(None);
        }
        for (place, lane) in edits {
            *place.get_mut(&mut lanes) = lane.map(|lane| lane.index(2 * width as usize) as u32);
        }
        Mask { width, lanes }
    });
    let random = (lengths.clone(), lengths).prop_flat_map(|(width, length)| {
        let lanes = prop::collection::vec(prop::option::of(0..2 * width), length as usize);
        lanes.prop_map(move |lanes| Mask { width, lanes })
    });
    prop_oneof![4 => patterned, 1 => random]
}

impl Mask {
    /// The answers of the design `A` to [`Question::ALL`], with spaces between.
    pub fn answers<A: Answers>(&self) -> String {
        let work = Work::ignored();
        let shuffle = Shuffle::<A>::new(&self.lanes, self.width, &work);
        let mut line = String::with_capacity(32);
        Question::ALL.into_iter().for_each(|it| _ = write!(line, "{} ", shuffle.ask(it, &work)));
        line.pop();
        line
    }

    /// Every mask of `length` lanes over sources of `width` lanes.
    pub fn all(width: u32, length: u32) -> impl Iterator<Item = Self> {
        let choices = u64::from(2 * width + 1);
        (0..choices.pow(length)).map(move |number| {
            let digit = |place| (number / choices.pow(place) % choices) as u32;
            Self { width, lanes: (0..length).map(|place| digit(place).checked_sub(1)).collect() }
        })
    }
}

impl fmt::Display for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.width)?;
        self.lanes.iter().try_for_each(|lane| write!(f, " {}", lane.map_or(-1, i64::from)))
    }
}
