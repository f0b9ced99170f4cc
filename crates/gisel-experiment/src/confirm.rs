//! Measures two configurations in real LLVM, as far as the oracle and the probe can express them.

mod cache;
mod passes;

use std::path::Path;

use gisel_files::Result;
use gisel_llvm::cache::Cache;
use gisel_report::progress;
use rayon::prelude::*;
use serde::Serialize;

use crate::comparison::Comparison;
use crate::complaint::complaint;
use crate::pipeline;
use crate::program::{MirInput, Program, Text, Unit};
use crate::setup::Setup;

pub use self::cache::ConfirmedCache;
pub use self::passes::ConfirmedPass;

/// What real LLVM says of a [`Comparison`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Confirmation {
    /// Each pass of each program that the oracle measured.
    pub passes: Vec<ConfirmedPass>,
    /// Each program whose cache the probe measured.
    pub caches: Vec<ConfirmedCache>,
    /// What could not be measured, and why.
    pub unconfirmed: Vec<String>,
}

impl Confirmation {
    /// Measures the `setups` that `comparison` ran over `programs`. It needs LLVM 22 and Valgrind.
    ///
    /// If they differ in the cache alone, the passes are not measured.
    pub fn measure(
        programs: &[Program],
        setups: [&Setup; 2],
        comparison: &Comparison,
    ) -> Result<Self> {
        let mut confirmation = Self::default();
        let [old, new] = setups;
        let switches = [&old.switches[..], &new.switches].concat().join(", ");
        if !switches.is_empty() {
            confirmation.unconfirmed.push(format!("LLVM 22 has no switch {switches}"));
            return Ok(confirmation);
        }
        let caches_differ = old.policy.name() != new.policy.name();
        let same =
            |stage| passes::oracle_flags(old.pass(stage)) == passes::oracle_flags(new.pass(stage));
        if !caches_differ || !Program::stages(programs).into_iter().all(same) {
            passes::confirm(programs, setups, comparison, &mut confirmation)?;
        }
        if caches_differ {
            cache::confirm(programs, setups, &mut confirmation)?;
        }
        Ok(confirmation)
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

/// What `ask` says of each of `inputs`, given `llc`'s flags and a file of its MIR.
fn ask_each<T: Send>(
    program: &Program,
    inputs: &[(&Unit, &MirInput)],
    cache: &Cache,
    ask: impl Fn(&Unit, &MirInput, &[String], &Path) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let progress = progress::files(inputs.len());
    let answer = |&(unit, input): &(&Unit, &MirInput)| {
        progress.set_message(format!("{} of {}", unit.name, program.name));
        let source = input.text.read()?;
        let flags = pipeline::llc_flags(program, unit, input, &source)?;
        let path = match &input.text {
            // The oracle knows MIR by its name, and reads no byte-order mark.
            Text::File(path) if unit.recorded.is_some() => path.clone(),
            _ => cache.keep("mir", source.text())?,
        };
        drop(source);
        ask(unit, input, &flags, &path).inspect(|_| progress.inc(1))
    };
    let answers: Vec<_> = inputs.par_iter().with_max_len(1).map(answer).collect();
    answers.into_iter().collect()
}
