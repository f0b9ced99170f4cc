//! Stored properties of shuffle masks (llvm-project pull request 115536).
//!
//! LLVM 22 scans a mask for each [`Question`]: [`OnDemand`]. The change stores the [`Facts`] when
//! the mask is set, either by asking each predicate once, [`EachOnce`], or from one scan, [`Fused`].
//! The predicates themselves are [`gisel_mir::MaskPredicates`].
//!
//! ```
//! use gisel_studies::Work;
//! use gisel_studies::shuffle_mask::{Answer, Fused, Question, Shuffle};
//!
//! let work = Work::default();
//! let mut shuffle = Shuffle::<Fused>::new(&[1, 2, 3, 4].map(Some), 4, &work);
//! assert_eq!(shuffle.ask(Question::Splice, &work), Answer::Number(1));
//! shuffle.commute(&work);
//! assert_eq!(shuffle.ask(Question::Splice, &work), Answer::No);
//! ```

mod break_even;
mod facts;
mod fused;
mod masks;
mod shuffle;

pub use break_even::{BreakEven, break_even};
pub use facts::{Answer, Facts, Question};
pub use masks::{Mask, Mix, arbitrary_mask};
use proptest::prelude::*;
pub use shuffle::{Answers, EachOnce, Fused, OnDemand, Shuffle};

use crate::{Design, Study, Work};

/// The study. Its sweep asks each of a set of masks the questions in turn.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ShuffleMasks {
    /// The masks of the sweep.
    pub mix: Mix,
    /// How often each is asked.
    pub queries: usize,
}

impl Default for ShuffleMasks {
    /// Patterned masks, each asked every question four times.
    fn default() -> Self {
        Self::new(Mix::Patterned, 4 * Question::ALL.len())
    }
}

impl ShuffleMasks {
    /// A study that asks `queries` questions of each mask of `mix`.
    pub fn new(mix: Mix, queries: usize) -> Self {
        Self { mix, queries }
    }
}

/// The life of one shuffle.
#[derive(Clone, Debug)]
pub struct Life {
    /// The mask that it is made with.
    pub mask: Mask,
    /// What happens to it then.
    pub events: Vec<Event>,
}

/// Something that happens to a shuffle.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// It is asked a question.
    Ask(Question),
    /// Its operands change places.
    Commute,
    /// It gets another mask.
    Set(Mask),
}

impl Study for ShuffleMasks {
    type Workload = Vec<Life>;
    type Answer = Vec<Answer>;
    const NAME: &str = "shuffle-mask";
    const SIZE: &str = "lanes";
    const STEPS: &str = "lanes read";
    const MAX_SIZE: usize = 65_536;

    fn designs(&self) -> Vec<Design<Self>> {
        vec![
            Design::new("on-demand", "LLVM 22: scans for each question", |it: &Vec<Life>, work| {
                replay::<OnDemand>(it, work)
            }),
            Design::new(
                "each-once",
                "Calls each predicate once, and stores",
                |it: &Vec<Life>, work| replay::<EachOnce>(it, work),
            ),
            Design::new("fused", "Stores what one scan finds", |it: &Vec<Life>, work| {
                replay::<Fused>(it, work)
            }),
        ]
    }

    fn sizes(&self) -> Vec<usize> {
        vec![4, 16, 64, 256, 1024, 4096]
    }

    fn workload(&self, size: usize) -> Vec<Life> {
        // Each mask comes once for each first question, so that all are asked equally often.
        let lives = |mask: Mask| {
            (0..Question::ALL.len()).map(move |first| {
                let questions = Question::ALL.into_iter().cycle().skip(first).take(self.queries);
                Life { mask: mask.clone(), events: questions.map(Event::Ask).collect() }
            })
        };
        self.mix.masks(size as u32).into_iter().flat_map(lives).collect()
    }

    fn arbitrary(&self) -> BoxedStrategy<Vec<Life>> {
        let mask = || arbitrary_mask(1..=9);
        let change = prop_oneof![Just(Event::Commute), mask().prop_map(Event::Set)];
        let life = (mask(), prop::collection::vec(change, 0..4)).prop_map(|(mask, changes)| {
            let questions = || Question::ALL.into_iter().map(Event::Ask);
            let later = changes.into_iter().flat_map(|it| [it].into_iter().chain(questions()));
            vec![Life { mask, events: questions().chain(later).collect() }]
        });
        life.boxed()
    }
}

fn replay<A: Answers>(lives: &[Life], work: &Work) -> Vec<Answer> {
    let mut answers = Vec::with_capacity(lives.iter().map(|life| life.events.len()).sum());
    for Life { mask, events } in lives {
        let mut shuffle = Shuffle::<A>::new(&mask.lanes, mask.width, work);
        for event in events {
            match event {
                Event::Ask(question) => answers.push(shuffle.ask(*question, work)),
                Event::Commute => shuffle.commute(work),
                Event::Set(mask) => shuffle.set_mask(&mask.lanes, mask.width, work),
            }
        }
    }
    answers
}
