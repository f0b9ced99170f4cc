//! The equivalence property.

use std::fmt;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestError, TestRunner};
use serde::Serialize;

use super::{Study, Work};

const CASES: u32 = 2000;

/// Why a design did not pass the equivalence property.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum CheckError {
    /// The study has no design of this name.
    #[error("there is no design `{0}`")]
    UnknownDesign(String),
    /// The study's generator rejected too many workloads.
    #[error("the workloads ran out: {0}")]
    NoWorkloads(String),
    /// The design answers differently.
    #[error("{} on:\n{}", .0.difference, .0.workload)]
    Differs(Counterexample),
}

// `unwrap` prints this, so it is for reading too.
impl fmt::Debug for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A shrunk workload on which a design and the reference disagree.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Counterexample {
    /// Both answers, or a panic's message.
    pub difference: String,
    /// The workload, as LLVM IR if it has that form.
    pub workload: String,
}

pub(super) fn check<S: Study>(study: &S, name: &str) -> Result<u32, CheckError> {
    let designs = study.designs();
    let design = designs.iter().find(|design| design.description.name == name);
    let design = design.ok_or_else(|| CheckError::UnknownDesign(name.into()))?;
    let reference = &designs[0];

    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    config.max_shrink_iters = 100_000;
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = CASES;
    }
    let cases = config.cases;
    let difference = |workload: &S::Workload| {
        let [expected, found] = [reference, design].map(|it| (it.run)(workload, &Work::default()));
        let reference = reference.description.name;
        (expected != found)
            .then(|| format!("{name} answers {found:?} and {reference} answers {expected:?}"))
    };
    let outcome = TestRunner::new(config).run(&study.arbitrary(), |workload| {
        difference(&workload).map_or(Ok(()), |reason| Err(TestCaseError::fail(reason)))
    });
    let mut failure = match outcome {
        Ok(()) => return Ok(cases),
        Err(TestError::Abort(reason)) => return Err(CheckError::NoWorkloads(reason.to_string())),
        Err(TestError::Fail(reason, workload)) => (reason.to_string(), workload),
    };
    let still_fails = |workload| Some((difference(&workload)?, workload));
    while let Some(smaller) = study.smaller(&failure.1).into_iter().find_map(still_fails) {
        failure = smaller;
    }
    let (difference, workload) = failure;
    let workload = study.to_ir(&workload).unwrap_or_else(|| format!("{workload:#?}"));
    Err(CheckError::Differs(Counterexample { difference, workload }))
}

/// Values of `strategy` without end, the same on every run.
///
/// # Panics
///
/// If the strategy rejects too many values.
pub fn samples<S: Strategy>(strategy: S) -> impl Iterator<Item = S::Value> {
    let mut runner = TestRunner::deterministic();
    std::iter::repeat_with(move || {
        strategy.new_tree(&mut runner).expect("the strategy yields values").current()
    })
}
