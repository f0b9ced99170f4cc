//! The number of questions at which storing pays, in lanes read.

use serde::Serialize;

use super::{Answers, EachOnce, Fused, Mix, OnDemand, Question, Shuffle};
use crate::Work;

/// What storing costs for one kind of mask.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct BreakEven {
    /// The design that stores.
    pub design: &'static str,
    /// The bytes that it adds to a shuffle.
    pub bytes: usize,
    /// The mean lanes that one question reads on demand.
    pub lanes_per_query: f64,
    /// The mean lanes that are read to store all answers.
    pub lanes_to_store: f64,
    /// The questions per mask at which both have read as many lanes.
    pub queries: f64,
}

/// The break-even point of each design that stores, for the masks of `mix` with `lanes` lanes.
pub fn break_even(mix: Mix, lanes: u32) -> [BreakEven; 2] {
    let lanes_per_query = mean_lanes::<OnDemand>(mix, lanes) / Question::ALL.len() as f64;
    let point = |design, bytes, lanes_to_store| BreakEven {
        design,
        bytes,
        lanes_per_query,
        lanes_to_store,
        queries: lanes_to_store / lanes_per_query,
    };
    [
        point("each-once", size_of::<EachOnce>(), mean_lanes::<EachOnce>(mix, lanes)),
        point("fused", size_of::<Fused>(), mean_lanes::<Fused>(mix, lanes)),
    ]
}

/// To make a shuffle and ask it every question.
fn mean_lanes<A: Answers>(mix: Mix, lanes: u32) -> f64 {
    let (masks, work) = (mix.masks(lanes), Work::default());
    for mask in &masks {
        let shuffle = Shuffle::<A>::new(&mask.lanes, mask.width, &work);
        Question::ALL.into_iter().for_each(|question| _ = shuffle.ask(question, &work));
    }
    work.steps() as f64 / masks.len() as f64
}
