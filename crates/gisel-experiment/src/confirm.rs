//! Measures two configurations in real LLVM, as far as the oracle and the probe can express them.

mod budget;
mod cache;
mod census;
mod figures;
mod passes;
mod sample;
mod whole;

use gisel_cost::CostModel;
use gisel_files::Result;
use gisel_llvm::cache::Cache;
use gisel_llvm::{Oracle, brief};
use gisel_report::progress;
use serde::Serialize;

pub use self::budget::Budget;
pub use self::cache::ConfirmedCache;
pub use self::figures::{Combiners, ConfirmedCompile, ConfirmedPass, Interval};
pub(crate) use self::sample::{Member, Sample};
use self::whole::Whole;
use crate::bridge::{Bridge, inexpressible};
use crate::comparison::{Comparison, Row};
use crate::complaint::complaint;
use crate::oracle_table::nearest_flags;
use crate::program::Program;
use crate::setup::Setup;

/// What real LLVM says of a [`Comparison`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Confirmation {
    /// Each program whose code generation was measured from start to end.
    pub compiles: Vec<ConfirmedCompile>,
    /// Each pass of each program that the oracle measured.
    pub passes: Vec<ConfirmedPass>,
    /// Each program whose cache the probe measured.
    pub caches: Vec<ConfirmedCache>,
    /// What could not be measured, and why.
    pub unconfirmed: Vec<String>,
}

impl Confirmation {
    /// Measures the `setups` that `comparison` ran over `programs`. It needs LLVM 22, and Valgrind
    /// unless the processor counts instructions.
    ///
    /// If they differ in the cache alone, the passes are not measured.
    pub fn measure(
        programs: &[Program],
        setups: [&Setup; 2],
        comparison: &Comparison,
        model: &CostModel,
        budget: Budget,
    ) -> Result<Self> {
        let (mut confirmation, budget) = (Self::default(), budget.shared_by(programs.len()));
        let (stages, [old, new]) = (Program::stages(programs), setups);
        let lacks: Vec<_> = setups.iter().filter_map(|it| inexpressible(it, &stages)).collect();
        let caches_differ = old.policy.name() != new.policy.name();
        let flags = |setup: &Setup| {
            stages.iter().map(|it| nearest_flags(setup.pass(*it))).collect::<Result<Vec<_>>>()
        };
        if !caches_differ || !lacks.is_empty() || flags(old)? != flags(new)? {
            let progress = progress::work(programs.len() as u64);
            let results = &comparison.sides()[1].programs;
            for ((program, row), result) in programs.iter().zip(comparison.rows()).zip(results) {
                progress.set_message(program.name.clone());
                match Bridge::all(program, &result.loops) {
                    _ if row.one_sided_loops.any() => {
                        confirmation.unconfirmed.push(format!("{}: one side loops", program.name))
                    }
                    Some(bridges) => {
                        let Some(oracle) =
                            &confirmation.unless_missing(Oracle::new(&Cache::open()?))
                        else {
                            break;
                        };
                        let (gauge, bridges, row) = (oracle.gauge()?, &bridges[..], &row);
                        let measured = Whole { oracle, gauge, program, bridges, setups, row }
                            .measure(model, budget);
                        if let Some(Some((compile, passes))) =
                            confirmation.unless_failed(&program.name, measured)?
                        {
                            confirmation.compiles.push(compile);
                            confirmation.passes.extend(passes);
                        }
                    }
                    None if lacks.is_empty() => confirmation.add_passes(program, setups, &row)?,
                    None => {}
                }
                progress.inc(1);
            }
        }
        if let Some(setup) = setups.iter().find(|it| it.has_another_key()) {
            let lack =
                format!("the cache under {}: the probe has only LLVM 22's key", setup.config);
            confirmation.unconfirmed.push(lack);
        } else if caches_differ {
            cache::confirm(programs, setups, budget, &mut confirmation)?;
        }
        confirmation.unconfirmed.extend(lacks);
        confirmation.unconfirmed.dedup();
        Ok(confirmation)
    }

    fn add_passes(&mut self, program: &Program, setups: [&Setup; 2], row: &Row) -> Result<()> {
        for stage in Program::stages(std::slice::from_ref(program)) {
            let what = format!("{} on {}", stage.key(), program.name);
            if program.inputs().any(|(_, input)| input.stages.len() > 1) {
                self.unconfirmed
                    .push(format!("{what}: the oracle measures one pass on a file at a time"));
                continue;
            }
            let Some(oracle) = &self.unless_missing(Oracle::new(&Cache::open()?)) else { break };
            let measured =
                self.unless_failed(&what, passes::measure(oracle, program, stage, setups, row))?;
            self.passes.extend(measured);
        }
        Ok(())
    }

    /// A probe, unless this LLVM cannot have it. That is noted, and the rest goes on.
    fn unless_missing<T>(&mut self, built: anyhow::Result<T>) -> Option<T> {
        built.map_err(|error| self.unconfirmed.push(brief(&error))).ok()
    }

    /// The answers, unless LLVM failed on a file. That is noted, and the other programs go on.
    fn unless_failed<T>(&mut self, what: &str, answers: Result<T>) -> Result<Option<T>> {
        match answers {
            Ok(answers) => Ok(Some(answers)),
            Err(error) => {
                self.unconfirmed.push(format!("{what}: {}", complaint(error)?));
                Ok(None)
            }
        }
    }
}
