//! Replays a program's subtarget queries.

use std::path::Path;

use gisel_files::{Result, Source};
use gisel_subtarget::{Costs, KeyFormat, Trace, Unit, Work, replay};
use serde::{Deserialize, Serialize};

use crate::setup::Setup;
use crate::work::Merge;

/// For a policy, the worst error of its predicted change from `keyed`, against the probe.
const CHANGE_ERRORS: [(&str, f64); 3] = [("keyed", 0.0), ("two-level", 0.002), ("attr-map", 0.13)];

/// What the subtarget cache did for one program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CacheResult {
    /// The policy's name.
    pub policy: String,
    /// Whether some of the queries are our model of a compile, for want of a trace.
    pub modelled: bool,
    /// Queries answered.
    pub queries: u64,
    /// Those that had the attribute set of the one before.
    pub last_hits: u64,
    /// String keys built and looked up.
    pub key_builds: u64,
    /// Subtargets built.
    pub constructions: u64,
    /// What LLVM would execute for all that.
    pub predicted_instructions: u64,
    /// The error of a difference between two such predictions, as a fraction of it, if known.
    pub change_error: Option<f64>,
}

impl CacheResult {
    pub(crate) fn new(setup: &Setup, work: Work, modelled: bool) -> Self {
        let is_llvms = setup.cache_costs == Costs::default() && setup.key_format == KeyFormat::Llvm;
        let checked = CHANGE_ERRORS.iter().find(|it| is_llvms && it.0 == setup.policy.name());
        Self {
            policy: setup.policy.name().into(),
            modelled,
            queries: work.queries,
            last_hits: work.last_hits,
            key_builds: work.key_builds,
            constructions: work.constructions,
            predicted_instructions: setup.cache_costs.predict(&work),
            change_error: checked.map(|it| it.1),
        }
    }
}

impl Merge for Work {
    fn absorb(&mut self, next: Self) {
        *self = *self + next;
    }
}

pub(crate) fn replay_under(setup: &Setup, units: &[Unit]) -> Work {
    replay(units, &setup.policy, setup.key_format)
}

pub(crate) fn read_trace(path: &Path) -> Result<Vec<Unit>> {
    parse_trace(&Source::read(path)?)
}

pub(crate) fn parse_trace(source: &Source) -> Result<Vec<Unit>> {
    Ok(source.text().parse::<Trace>().map_err(|error| source.error(&error))?.into_units())
}
