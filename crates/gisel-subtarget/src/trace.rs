//! Queries recorded from a real compile, with the answers that LLVM gave.

mod reader;

use std::str::FromStr;

use gisel_ir::InputError;
use rustc_hash::FxHashMap;

use crate::policies::Keyed;
use crate::{Cache, KeyFormat, Subtarget, Unit};

const FORMAT: &str = "subtarget-trace";

/// A parsed trace file.
#[derive(Clone, Debug)]
pub struct Trace {
    units: Vec<Unit>,
    /// One for each unit.
    answers: Vec<Answers>,
}

#[derive(Clone, Debug, Default)]
struct Answers {
    subtargets: Vec<RecordedSubtarget>,
    /// For each run, a position in `subtargets`.
    by_run: Vec<usize>,
}

#[derive(Clone, Debug)]
struct RecordedSubtarget {
    cpu: String,
    tune_cpu: String,
    enabled: String,
}

impl Trace {
    /// Whether `text` starts as a trace does, of any version.
    pub fn is_trace(text: &str) -> bool {
        let mut lines =
            text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim_ascii);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
        first.is_some_and(|line| line.starts_with(FORMAT))
    }

    /// The translation units.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// The translation units, without LLVM's answers.
    pub fn into_units(self) -> Vec<Unit> {
        self.units
    }

    /// Checks that `keyed` builds the subtargets that LLVM built, with the same CPUs and features,
    /// and gives each query the same one. The error points at the first query that differs.
    pub fn check_keyed(&self) -> Result<(), InputError> {
        self.units.iter().zip(&self.answers).try_for_each(|(unit, answers)| answers.check(unit))
    }
}

impl FromStr for Trace {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        reader::read(text)
    }
}

impl Answers {
    fn check(&self, unit: &Unit) -> Result<(), InputError> {
        let mut cache = Cache::new(&unit.machine, Keyed::default(), KeyFormat::Llvm);
        let mut ours_for_theirs = vec![None; self.subtargets.len()];
        let mut theirs_for_ours = FxHashMap::default();
        for (run, &theirs) in unit.runs.iter().zip(&self.by_run) {
            let ours = cache.lookup(run.query());
            let difference = match (ours_for_theirs[theirs], theirs_for_ours.insert(ours, theirs)) {
                (None, None) => self.subtargets[theirs].difference(cache.subtarget(ours)),
                (Some(paired), _) if paired == ours => None,
                _ => Some("shares its subtarget with other queries"),
            };
            if let Some(difference) = difference {
                let message = format!("in the trace this query {difference} than under `keyed`");
                return Err(InputError::new(run.offset, message));
            }
            ours_for_theirs[theirs] = Some(ours);
        }
        Ok(())
    }
}

impl RecordedSubtarget {
    fn difference(&self, ours: &Subtarget) -> Option<&'static str> {
        // LLVM records an empty name as it was written, not as what it stands for.
        let same_name = |theirs: &str, ours| theirs.is_empty() || theirs == ours;
        if !same_name(&self.cpu, ours.cpu()) || !same_name(&self.tune_cpu, ours.tune_cpu()) {
            return Some("has another CPU");
        }
        (self.enabled != ours.features().to_string()).then_some("has other features")
    }
}
