//! What it means for a cache policy to be right, checked on one [`Scenario`] at a time.
//!
//! `gisel_lab::properties` runs these checks on generated scenarios.

use std::fmt;

use gisel_ir::{Attrs, Context};
use rustc_hash::FxHashMap;

use crate::{Cache, Key, KeyFormat, Machine, NamedPolicy, Query, Subtarget, Unit};

/// All that happens to one machine and its cache.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scenario {
    /// The machine that is asked.
    pub machine: Machine,
    /// What happens, in order.
    pub events: Vec<Event>,
}

/// A step in a [`Scenario`]. Contexts are numbered, and each is created on first use.
#[derive(Clone)]
#[non_exhaustive]
pub enum Event {
    /// A function's subtarget is asked for.
    Query {
        /// The context that holds the function.
        context: u8,
        /// The function's number.
        function: u32,
        /// Its attributes at this moment.
        attrs: Attrs,
    },
    /// A context dies, and its memory is free for the next.
    DropContext(u8),
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Query { context, function, attrs } => {
                write!(f, "query function {function} of context {context} with {{ {attrs} }}")
            }
            Self::DropContext(context) => write!(f, "drop context {context}"),
        }
    }
}

impl From<&Unit> for Scenario {
    fn from(unit: &Unit) -> Self {
        let events = unit.runs.iter().flat_map(|run| {
            let attrs = Attrs::clone(&run.attrs);
            let query = Event::Query { context: 0, function: run.function, attrs };
            std::iter::repeat_n(query, run.count as usize)
        });
        Self { machine: unit.machine.clone(), events: events.collect() }
    }
}

/// The first query at which a check failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at event {event}, {problem}")]
#[non_exhaustive]
pub struct Violation {
    /// The position in [`Scenario::events`].
    pub event: usize,
    /// What went wrong.
    pub problem: String,
}

/// Checks that each answer of `policy` equals a subtarget built afresh for that query.
///
/// It must hold with the exact key always, and with LLVM's key unless that collides in `scenario`.
pub fn check_answers(policy: &NamedPolicy, scenario: &Scenario) -> Result<(), Violation> {
    check_answers_with_key(policy, scenario, KeyFormat::Exact)?;
    if scenario.collides() {
        return Ok(());
    }
    check_answers_with_key(policy, scenario, KeyFormat::Llvm)
}

fn check_answers_with_key(
    policy: &NamedPolicy,
    scenario: &Scenario,
    key_format: KeyFormat,
) -> Result<(), Violation> {
    let machine = &scenario.machine;
    let mut cache = Cache::new(machine, policy.cold(), key_format);
    scenario.play(|query| {
        let answer = cache.lookup(query);
        let answer = cache.subtarget(answer);
        let fresh = Subtarget::new(&machine.triple, &machine.request(query.attrs));
        (*answer != fresh).then(|| format!("`{policy:?}` answers {answer:?} and not {fresh:?}"))
    })
}

/// Checks that two policies share subtargets identically, with either key: two queries get the very
/// same subtarget from one if, and only if, they do from the other.
pub fn check_sharing(policies: [&NamedPolicy; 2], scenario: &Scenario) -> Result<(), Violation> {
    [KeyFormat::Exact, KeyFormat::Llvm].into_iter().try_for_each(|key_format| {
        let mut sides = policies.map(|policy| {
            (Cache::new(&scenario.machine, policy.cold(), key_format), FxHashMap::default())
        });
        scenario.play(|query| {
            // An id can be reused, so a subtarget is known by the query that had it built.
            let [first, second] = sides.each_mut().map(|(cache, births)| {
                let before = cache.work().constructions;
                let answer = cache.lookup(query);
                if cache.work().constructions > before {
                    births.insert(answer, cache.work().queries);
                }
                births.get(&answer).copied()
            });
            (first != second).then(|| format!("{policies:?} share subtargets differently"))
        })
    })
}

impl Scenario {
    /// These events, at `machine`.
    pub fn new(machine: Machine, events: Vec<Event>) -> Self {
        Self { machine, events }
    }

    /// Whether two different requests have the same key in LLVM's format.
    fn collides(&self) -> bool {
        let mut requests = FxHashMap::default();
        self.events.iter().any(|event| {
            let Event::Query { attrs, .. } = event else { return false };
            let request = self.machine.request(attrs);
            *requests.entry(Key::new(&request, KeyFormat::Llvm)).or_insert(request) != request
        })
    }

    /// Passes each query to `problem`, until that finds one.
    fn play(&self, mut problem: impl FnMut(Query<'_>) -> Option<String>) -> Result<(), Violation> {
        let mut contexts = FxHashMap::<u8, Context>::default();
        for (position, event) in self.events.iter().enumerate() {
            match *event {
                Event::Query { context, function, ref attrs } => {
                    let attrs = contexts.entry(context).or_default().intern(attrs);
                    if let Some(problem) = problem(Query { function, attrs: &attrs }) {
                        return Err(Violation { event: position, problem });
                    }
                }
                Event::DropContext(context) => _ = contexts.remove(&context),
            }
        }
        Ok(())
    }
}
