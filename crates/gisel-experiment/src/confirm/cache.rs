//! Measures cache policies with the subtarget probe.

use gisel_files::{Result, Source};
use gisel_llvm::cache::Cache;
use gisel_llvm::{CacheDesign, Gauge, ProbedRun, Tool, resumable};
use serde::Serialize;

use super::{Budget, Confirmation};
use crate::cache::{read_trace, replay_under};
use crate::corpus::llvm_pass;
use crate::pipeline::ask_each;
use crate::program::Program;
use crate::setup::Setup;

const DESIGNS: [(&str, CacheDesign); 5] = [
    ("keyed", CacheDesign::Stock),
    ("two-level", CacheDesign::LastHit),
    ("three-level", CacheDesign::ThreeLevel),
    ("attr-map", CacheDesign::AttrMap),
    ("best", CacheDesign::Best),
];

/// What `llc` executes to destroy a subtarget. The cost tables are Clang's, which destroys none.
const DESTRUCTION: u64 = 203_000;

/// `llc` on one program under two policies. Each pair is the old side and the new one.
#[derive(Clone, Debug, Serialize)]
pub struct ConfirmedCache {
    /// The program's name.
    pub input: String,
    /// Its `-O` level.
    pub level: u8,
    /// How many files both figures are of, and how many it has.
    pub files: [usize; 2],
    /// The instructions of the whole runs.
    pub measured_instructions: [u64; 2],
    /// The instructions of the cache alone, predicted from the queries of those runs.
    pub predicted_instructions: [u64; 2],
}

pub(super) fn confirm(
    programs: &[Program],
    setups: [&Setup; 2],
    budget: Budget,
    confirmation: &mut Confirmation,
) -> Result<()> {
    let designs = setups.map(|setup| {
        let name = setup.policy.name();
        let design = DESIGNS.iter().find(|known| known.0 == name).map(|known| known.1);
        design.ok_or_else(|| format!("cache={name}: the probe has no such policy"))
    });
    let [Ok(old), Ok(new)] = designs else {
        confirmation.unconfirmed.extend(designs.into_iter().filter_map(|side| side.err()));
        return Ok(());
    };
    Tool::Valgrind.path()?;
    let cache = &Cache::open()?;
    if confirmation.unless_missing(cache.subtarget_probe()).is_none() {
        return Ok(());
    }
    for program in programs {
        let what = format!("the cache on {}", program.name);
        let inputs = program.units.iter().filter_map(|unit| Some((unit, unit.mir.first()?)));
        let mut inputs: Vec<_> = inputs.filter(|(_, input)| !input.stages.is_empty()).collect();
        if inputs.is_empty() {
            confirmation.unconfirmed.push(format!("{what}: there is no code for LLVM to compile"));
            continue;
        }
        // Each file is a process of its own, so there is time for a few of the middle size.
        let all = inputs.len();
        let affordable =
            1.0 + budget.instructions(Gauge::Valgrind) / (2.0 * Budget::start_up(Gauge::Valgrind));
        let count = all.min(affordable as usize);
        inputs.sort_by_key(|(_, input)| input.text.bytes());
        let inputs = &inputs[(all - count) / 2..][..count];
        let answers = ask_each(program, inputs, cache, |unit, input, flags, mir| {
            let mut flags = flags.to_vec();
            let file = match &unit.bitcode {
                Some(bitcode) => bitcode.clone(),
                None => {
                    flags.push(format!("-start-before={}", llvm_pass(input.stages[0]).llc_name()));
                    cache.keep("mir", &resumable(Source::read(mir)?.text(), |_| false).0)?
                }
            };
            let run = ProbedRun { cache, flags: &flags, input: &file };
            let queries = read_trace(&run.trace()?)?;
            let predicted = setups.map(|setup| {
                let work = replay_under(setup, &queries);
                setup.cache_costs.predict(&work) + work.constructions * DESTRUCTION
            });
            let (old, new) = rayon::join(|| run.instructions(old), || run.instructions(new));
            Ok(([old?, new?], predicted))
        });
        if let Some(answers) = confirmation.unless_failed(&what, answers)? {
            confirmation.caches.push(ConfirmedCache {
                input: program.name.clone(),
                level: program.level,
                files: [count, all],
                measured_instructions: [0, 1].map(|side| answers.iter().map(|it| it.0[side]).sum()),
                predicted_instructions: [0, 1]
                    .map(|side| answers.iter().map(|it| it.1[side]).sum()),
            });
        }
    }
    Ok(())
}
