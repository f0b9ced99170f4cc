//! The queries of a translation unit, and their replay.

use gisel_ir::{AttrSet, Attrs, Context};

use crate::{Cache, KeyFormat, Machine, NamedPolicy, Query, Work};

/// The most queries that one input may hold. A few bytes can ask for any number, and every one is
/// really replayed.
pub const MAX_QUERIES: u64 = 1 << 28;

/// How often LLVM asks about a function at `-O0`.
pub const QUERIES_PER_FUNCTION: u32 = 9;

/// The queries of one translation unit, in order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unit {
    /// The machine that is asked.
    pub machine: Machine,
    /// The queries.
    pub runs: Vec<Run>,
}

/// Equal queries in a row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// The function's number.
    pub function: u32,
    /// The function's attributes.
    pub attrs: AttrSet,
    /// How many queries there are.
    pub count: u32,
    /// The byte of the input from which the run comes, for messages. Without an input it is 0.
    pub offset: usize,
}

impl Run {
    /// `count` queries about `function`, which come from no input.
    pub fn new(function: u32, attrs: AttrSet, count: u32) -> Self {
        Self { function, attrs, count, offset: 0 }
    }

    /// Each of the run's queries.
    #[inline]
    pub fn query(&self) -> Query<'_> {
        Query { function: self.function, attrs: &self.attrs }
    }
}

impl Unit {
    /// These queries, put to `machine`.
    pub fn new(machine: Machine, runs: Vec<Run>) -> Self {
        Self { machine, runs }
    }

    /// Models `llc` compiling a file that records no queries: each function in turn is asked about
    /// `count` times. A function is its attributes as written, and its [`Run::offset`].
    pub fn modelled<'a>(
        machine: Machine,
        functions: impl IntoIterator<Item = (&'a Attrs, usize)>,
        count: u32,
    ) -> Self {
        let mut context = Context::new();
        let runs = functions.into_iter().zip(0..).map(|((attrs, offset), function)| {
            let attrs = context.intern(&machine.attrs_under_llc(attrs));
            Run { function, attrs, count, offset }
        });
        Self { runs: runs.collect(), machine }
    }

    /// The number of queries.
    pub fn queries(&self) -> u64 {
        self.runs.iter().map(|run| u64::from(run.count)).sum()
    }
}

/// Puts every query to `policy`, with a cold cache for each unit, and adds up the work.
///
/// It counts the switches itself, and a query for which the policy counts nothing as a set lookup.
pub fn replay(units: &[Unit], policy: &NamedPolicy, key_format: KeyFormat) -> Work {
    let replay_unit = |unit: &Unit| {
        let mut cache = Cache::new(&unit.machine, policy.cold(), key_format);
        let (mut previous, mut switches) = (None, 0);
        for run in &unit.runs {
            for _ in 0..run.count {
                let answer = cache.lookup(run.query());
                switches += u64::from(previous.replace(answer).is_some_and(|it| it != answer));
            }
        }
        Work { switches, ..cache.work() }.with_no_free_query()
    };
    units.iter().map(replay_unit).sum()
}
