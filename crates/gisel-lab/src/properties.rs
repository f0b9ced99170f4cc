//! Properties that an idea must have before its figures mean anything. Call them from a test.
//!
//! ```
//! use gisel_lab::properties::cache_equivalence;
//! use gisel_lab::subtarget::NamedPolicy;
//! use gisel_lab::subtarget::policies::{AttrMap, LastHit};
//!
//! cache_equivalence(&NamedPolicy::new("mine", LastHit::<AttrMap>::default))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The cases are the same on every run. `PROPTEST_CASES` sets their number, and
//! `PROPTEST_RNG_SEED` chooses others.

mod refinement;
mod same_output;

use std::cell::{Cell, RefCell};
use std::fmt;

use gisel_aarch64::PASSES;
use gisel_combiner::{Context, Pass, Stage, Unsettled};
use gisel_experiment::stream_for;
use gisel_experiment::{MirFile, TargetOptions};
use gisel_mir::Function;
use gisel_subtarget::NamedPolicy;
use gisel_subtarget::equivalence::{self, Scenario, Violation};
use gisel_synth::queries::strategies;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::reduce;

pub use refinement::refinement;
pub use same_output::same_output;

/// A small input on which a property fails, and how it fails.
#[derive(thiserror::Error)]
#[error("{0}")]
pub struct Counterexample(String);

// `unwrap` prints this, so it is for reading too.
impl fmt::Debug for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Each answer of `policy` equals the uncached one, whatever the queries.
///
/// It must hold with the exact key always, and with LLVM's unless that collides.
pub fn cache_equivalence(policy: &NamedPolicy) -> Result<(), Counterexample> {
    for_all_scenarios(|scenario| equivalence::check_answers(policy, scenario))
}

/// The two policies share subtargets between exactly the same queries.
pub fn identical_sharing(first: &NamedPolicy, second: &NamedPolicy) -> Result<(), Counterexample> {
    for_all_scenarios(|scenario| equivalence::check_sharing([first, second], scenario))
}

/// One more round applies no rule to what `pass` makes of a synthetic function, either at once or
/// after printing and reading it. The round is `pass` without its policy and screening.
///
/// A function on which the rules never settle has no fixed point. LLVM's own have a few such, so
/// those fail it only if they are over one in twenty. One in which another rule has a part always does.
///
/// ```
/// use gisel_lab::combiner::Stage;
/// use gisel_lab::{Registry, properties};
///
/// properties::fixed_point(&Registry::builtin().pass(Stage::Unoptimized, "tracked")?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn fixed_point(pass: &Pass) -> Result<(), Counterexample> {
    let is_optimized = pass.stage != Stage::Unoptimized;
    let mut stream = stream_for(pass.stage, 0);
    (stream.size, stream.idiom_percent) = (Some(50), 80);
    let options = TargetOptions::default().optimizing(is_optimized);
    let mut pass = pass.clone();
    pass.epilogue = None;
    let stock = PASSES.map(|pass| pass.build());
    let is_new =
        |name| stock.iter().flat_map(|pass| pass.rules.iter()).all(|it| it.1.name() != name);
    let (cases, loops): (_, RefCell<Vec<Unsettled>>) = (Cell::new(0), RefCell::new(Vec::new()));
    for_all(any::<u64>().no_shrink(), |&number| {
        cases.set(cases.get() + 1);
        let text = stream.module(number / 2..number / 2 + 1);
        let file = MirFile::read(&text, &options).expect("synthetic MIR is valid");
        let entry = &file.functions()[0];
        let function = file.parse(entry).expect("synthetic MIR is valid");
        let late_rule = |function: &Function, context: Context<'_>| {
            let mut function = function.clone();
            pass.run(&mut function, context, None)
                .map_err(|it| loops.borrow_mut().push(it))
                .ok()?;
            gisel_experiment::fixed_point::next_rule(&pass, &function, context)
        };
        let Some(rule) = file.with_context(entry, |it| late_rule(&function, it)) else {
            return match loops.borrow().last().filter(|it| it.cycle.iter().any(|it| is_new(it.1))) {
                Some(cycle) => Err(format!("{cycle}, given:\n{text}")),
                None => Ok(()),
            };
        };
        let small = reduce::file(&file, entry, &function, |f, it| late_rule(f, it) == Some(rule));
        let rule = pass.rules.rule(rule).name();
        Err(format!("one more round applies {rule}, given:\n{}", small.as_ref().unwrap_or(&text)))
    })?;
    match &loops.into_inner()[..] {
        all @ [first, ..] if all.len() * 20 > cases.get() => {
            Err(Counterexample(format!("in {} of {} functions, {first}", all.len(), cases.get())))
        }
        _ => Ok(()),
    }
}

fn for_all_scenarios(
    check: impl Fn(&Scenario) -> Result<(), Violation>,
) -> Result<(), Counterexample> {
    let compiles = strategies::units().prop_map(|units| Scenario::from(&units[0]));
    for_all(prop_oneof![7 => strategies::scenario(), 1 => compiles], check)
}

/// Runs `check` on seeded inputs, and shrinks the first one that fails.
fn for_all<S: Strategy, E: fmt::Display>(
    inputs: S,
    check: impl Fn(&S::Value) -> Result<(), E>,
) -> Result<(), Counterexample> {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    let case = |input| check(&input).map_err(|error| TestCaseError::fail(error.to_string()));
    TestRunner::new(config).run(&inputs, case).map_err(|error| Counterexample(error.to_string()))
}
