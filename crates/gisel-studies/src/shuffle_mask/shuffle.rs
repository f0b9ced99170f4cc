//! A shuffle instruction, and the three ways in which it can answer.

use gisel_mir::{MaskPredicates, ShuffleMask};

use super::{Answer, Facts, Question, fused};
use crate::Work;

/// What a [`Shuffle`] keeps beside its mask. Its size is its cost in bytes.
pub trait Answers {
    /// Prepares for questions about `mask`.
    fn prepare(mask: &impl MaskPredicates) -> Self;

    /// The answer, if it needs no scan.
    fn stored(&self, question: Question) -> Option<Answer>;
}

/// Before: nothing is kept.
#[derive(Clone, Copy, Debug)]
pub struct OnDemand;

/// After, plainly: each predicate is called once.
#[derive(Clone, Copy, Debug)]
pub struct EachOnce(Facts);

/// After, as proposed: one scan finds all answers.
#[derive(Clone, Copy, Debug)]
pub struct Fused(Facts);

impl Answers for OnDemand {
    fn prepare(_: &impl MaskPredicates) -> Self {
        Self
    }

    fn stored(&self, _: Question) -> Option<Answer> {
        None
    }
}

impl Answers for EachOnce {
    fn prepare(mask: &impl MaskPredicates) -> Self {
        let mut facts = Facts::default();
        Question::ALL.into_iter().for_each(|question| facts.set(question, question.scan(mask)));
        Self(facts)
    }

    fn stored(&self, question: Question) -> Option<Answer> {
        Some(self.0.get(question))
    }
}

impl Answers for Fused {
    fn prepare(mask: &impl MaskPredicates) -> Self {
        Self(fused::facts(mask))
    }

    fn stored(&self, question: Question) -> Option<Answer> {
        Some(self.0.get(question))
    }
}

/// A mask with its answers. Every change of the mask renews them.
#[derive(Clone, Debug)]
pub struct Shuffle<A> {
    lanes: Vec<Option<u32>>,
    width: u32,
    answers: A,
}

impl<A: Answers> Shuffle<A> {
    /// A shuffle of two sources of `width` lanes. `None` is poison.
    pub fn new(lanes: &[Option<u32>], width: u32, work: &Work) -> Self {
        Self {
            lanes: lanes.to_vec(),
            width,
            answers: prepare(ShuffleMask::new(lanes, width), work),
        }
    }

    /// Replaces the mask.
    pub fn set_mask(&mut self, lanes: &[Option<u32>], width: u32, work: &Work) {
        *self = Self::new(lanes, width, work);
    }

    /// Adapts the mask to operands that have changed places.
    pub fn commute(&mut self, work: &Work) {
        for lane in self.lanes.iter_mut().flatten() {
            *lane = if *lane < self.width { *lane + self.width } else { *lane - self.width };
        }
        self.answers = prepare(self.mask(), work);
    }

    /// Answers `question` about the present mask.
    pub fn ask(&self, question: Question, work: &Work) -> Answer {
        match self.answers.stored(question) {
            Some(answer) => {
                work.look_up(1);
                answer
            }
            None if work.is_ignored() => question.scan(&self.mask()),
            None => question.scan(&Counted(self.mask(), work)),
        }
    }

    fn mask(&self) -> ShuffleMask<'_> {
        ShuffleMask::new(&self.lanes, self.width)
    }
}

fn prepare<A: Answers>(mask: ShuffleMask<'_>, work: &Work) -> A {
    if work.is_ignored() { A::prepare(&mask) } else { A::prepare(&Counted(mask, work)) }
}

/// A mask that counts the lanes that are read.
struct Counted<'a>(ShuffleMask<'a>, &'a Work);

impl MaskPredicates for Counted<'_> {
    fn length(&self) -> u32 {
        self.0.length()
    }

    fn width(&self) -> u32 {
        self.0.width()
    }

    fn lane(&self, place: u32) -> Option<u32> {
        self.1.step(1);
        self.0.lane(place)
    }
}
