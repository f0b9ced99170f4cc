//! `--verify-fixpoint` and `--reduce`.

use std::path::Path;

use gisel_combiner::{Context, Pass, Unsettled};
use gisel_experiment::FunctionEntry;
use gisel_experiment::fixed_point::{Miss, explain};
use gisel_files::{Error, Result, output};
use gisel_mir::Function;
use gisel_report::table::counted;
use rayon::prelude::*;

use super::Job;
use crate::reduce;

/// The message names this many faults.
const MAX_SHOWN: usize = 10;

/// How the first pass to leave a function short of a fixed point does so.
enum Fault {
    Loop(Unsettled),
    /// The strategy stops, but further rounds never would.
    LateLoop(Unsettled),
    Misses(Vec<Miss>),
}

struct Finding<'a> {
    entry: &'a FunctionEntry,
    pass: &'a Pass,
    fault: Fault,
}

/// Fails if any function has a fault, after reducing the first if that is wanted.
pub(super) fn report(job: &Job<'_>) -> Result<()> {
    let findings = job.file.functions().par_iter().map(|entry| {
        let function = job.file.parse(entry).map_err(|error| job.source.error(&error))?;
        let found = job.file.with_context(entry, |context| find(job.passes, &function, context));
        Ok(found.map(|(pass, fault)| Finding { entry, pass, fault }))
    });
    let findings = findings.collect::<Vec<_>>().into_iter().filter_map(Result::transpose);
    let mut findings = findings.collect::<Result<Vec<_>>>()?;
    findings.sort_by_key(|finding| !matches!(finding.fault, Fault::Loop(_)));
    let Some(first) = findings.first() else { return Ok(()) };

    let mut lines: Vec<_> = findings.iter().flat_map(Finding::messages).collect();
    if lines.len() > MAX_SHOWN {
        let more = lines.drain(MAX_SHOWN..).len();
        lines.push(format!("and {}, which `gisel-lab explain` lists", counted(more, "other")));
    }
    if let Some(path) = &job.args.reduce {
        lines.push(first.reduce(job, path)?);
    }
    let error = if matches!(first.fault, Fault::Misses(_)) { Error::Miss } else { Error::Loop };
    Err(error(lines.join("\n")))
}

fn find<'a>(
    passes: &'a [Pass],
    function: &Function,
    context: Context<'_>,
) -> Option<(&'a Pass, Fault)> {
    let mut function = function.clone();
    passes.iter().find_map(|pass| {
        let explanation = explain(pass, &function, context);
        let fault = match (pass.run(&mut function, context, None), explanation) {
            (Err(cycle), _) => Fault::Loop(cycle),
            (_, Err(cycle)) => Fault::LateLoop(cycle),
            (_, Ok(explanation)) if explanation.misses.is_empty() => return None,
            (_, Ok(explanation)) => Fault::Misses(explanation.misses),
        };
        Some((pass, fault))
    })
}

impl Finding<'_> {
    fn messages(&self) -> Vec<String> {
        let (pass, function) = (self.pass.name, self.entry.name());
        match &self.fault {
            Fault::Loop(cycle) => vec![format!("{pass} does not settle on {function}: {cycle}")],
            Fault::LateLoop(cycle) => {
                vec![format!("further rounds of {pass} do not settle on {function}: {cycle}")]
            }
            Fault::Misses(misses) => {
                misses.iter().map(|miss| format!("in {function}, {pass} misses {miss}")).collect()
            }
        }
    }

    /// Writes a small file with the same fault to `path`, and says so.
    fn reduce(&self, job: &Job<'_>, path: &Path) -> Result<String> {
        let function = job.file.parse(self.entry).map_err(|error| job.source.error(&error))?;
        let recurs = |function: &Function, context: Context<'_>| match &self.fault {
            // Watching a loop to its end is slow, and tells nothing more.
            Fault::Loop(cycle) => {
                let mut function = function.clone();
                let mut runs = job.passes.iter().map(|it| it.run(&mut function, context, None));
                runs.find_map(|run| run.err()).is_some_and(|other| is_part_of(&other, cycle))
            }
            fault => {
                find(job.passes, function, context).is_some_and(|found| found.1.is_like(fault))
            }
        };
        let name = self.entry.name();
        let Some(text) = reduce::file(job.file, self.entry, &function, recurs) else {
            return Ok(format!("{name} cannot be reduced: the fault does not recur in its text"));
        };
        output::write_to(path, |out| out.write_all(text.as_bytes()))?;
        Ok(format!("{name} is reduced in {}, which takes the same flags", path.display()))
    }
}

impl Fault {
    /// Whether this is what is left of `original` in a smaller function.
    fn is_like(&self, original: &Self) -> bool {
        let kind =
            |miss: &Miss| (miss.rule, miss.reason, miss.enabled_by.as_ref().map(|it| it.rule));
        match (self, original) {
            (Self::LateLoop(cycle), Self::LateLoop(original)) => is_part_of(cycle, original),
            (Self::Misses(misses), Self::Misses(original)) => {
                kind(&misses[0]) == kind(&original[0])
            }
            _ => false,
        }
    }
}

/// A large function may have several cycles at once.
fn is_part_of(part: &Unsettled, whole: &Unsettled) -> bool {
    part.cycle.iter().all(|rule| whole.cycle.contains(rule))
}
