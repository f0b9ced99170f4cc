//! How long real LLVM takes under two configurations.

use std::path::Path;
use std::time::Duration;

use gisel_files::{Error, Result};
use gisel_llvm::Oracle;
use gisel_llvm::cache::Cache;
use gisel_report::noise::{LANES, Race, lanes_in_turn};
use gisel_report::progress;
use serde::Serialize;

use crate::bridge::{Bridge, inexpressible};
use crate::comparison::Comparison;
use crate::confirm::Budget;
use crate::corpus::llvm_pass;
use crate::oracle_table::nearest_flags;
use crate::pipeline::ask_each;
use crate::program::Program;
use crate::setup::Setup;

/// Rounds come in sixes, which go through all orders of the lanes.
const ROUNDS: [usize; 2] = [6, 30];

/// How long two configurations take on each program.
#[derive(Serialize)]
pub struct Timing {
    /// One for each program that has a function.
    pub rows: Vec<TimingRow>,
    /// Of the combiners' drivers, or of whole runs if the sides are builds of LLVM.
    pub geometric_mean: Option<Race>,
    /// Of whole runs, if each row has them beside its combiners.
    pub whole_geometric_mean: Option<Race>,
}

/// One program's time under both configurations.
#[derive(Serialize)]
pub struct TimingRow {
    /// The program's name.
    pub input: String,
    /// Its `-O` level.
    pub level: u8,
    /// The time in the combiners' drivers, or of whole runs if the sides are builds of LLVM.
    #[serde(flatten)]
    pub race: Race,
    /// The time from bitcode to object, beside that of the drivers.
    pub whole: Option<Race>,
}

/// Runs one file on a side, and says how long the part of interest took, and then the whole run.
pub(crate) type Timer<'a> = Box<dyn Fn(usize) -> Result<Vec<Duration>> + Send + 'a>;

/// For each of a timer's figures, each lane's time in each round.
type Rounds = Vec<Vec<[Duration; 3]>>;

impl Timing {
    /// Refuses `setups` that LLVM cannot run.
    pub fn check(programs: &[Program], setups: [&Setup; 2]) -> Result<()> {
        let stages = Program::stages(programs);
        let mut inputs = programs.iter().flat_map(Program::inputs);
        let problem = setups.iter().find_map(|setup| inexpressible(setup, &stages)).or_else(|| {
            let policy = setups.iter().map(|it| it.policy.name()).find(|name| *name != "keyed");
            policy.map(|name| format!("LLVM 22 has no cache={name}, which --confirm can measure"))
        });
        let problem = problem.or_else(|| {
            let setup = setups.iter().find(|it| it.has_another_key())?;
            Some(format!("LLVM 22 lacks the cache key of {}", setup.config))
        });
        let several = inputs.any(|(_, input)| input.stages.len() > 1);
        match problem.or(several.then(|| "it runs one pass on a file of MIR".into())) {
            Some(problem) => Err(Error::Usage(format!("--time times LLVM, and {problem}"))),
            None => Ok(()),
        }
    }

    /// Times the oracle under the `setups` that `comparison` ran over `programs`.
    pub fn measure(
        programs: &[Program],
        setups: [&Setup; 2],
        comparison: &Comparison,
        budget: Budget,
    ) -> Result<Self> {
        Self::check(programs, setups)?;
        let cache = &Cache::open()?;
        let oracle = &Oracle::new(cache)?;
        let mut timers = Vec::new();
        for (program, (_, result)) in programs.iter().zip(comparison.pairs()) {
            let own = match Bridge::all(program, &result.loops) {
                Some(bridges) => bridges
                    .iter()
                    .map(|it| from_bitcode(oracle, it, setups))
                    .collect::<Result<_>>()?,
                None => from_mir(oracle, cache, program, setups)?,
            };
            timers.extend((result.functions() > 0).then_some((program, own)));
        }
        Self::race(&timers, budget)
    }

    /// The sides take turns on each file, so that they meet the same moods of the machine.
    pub(crate) fn race(programs: &[(&Program, Vec<Timer<'_>>)], budget: Budget) -> Result<Self> {
        let seconds = budget.shared_by(programs.len()).seconds();
        let all: Vec<_> =
            programs.iter().map(|(_, timers)| rounds(timers, seconds)).collect::<Result<_>>()?;
        let row = |((program, _), rounds): (&(&Program, _), &Rounds)| TimingRow {
            input: program.name.clone(),
            level: program.level,
            race: Race::of(&[&rounds[0]]),
            whole: rounds.get(1).map(|it| Race::of(&[it])),
        };
        let mean = |figure: usize| {
            let each: Option<Vec<_>> = all.iter().map(|it| Some(&it.get(figure)?[..])).collect();
            each.filter(|it| !it.is_empty()).map(|it| Race::of(&it))
        };
        let rows = programs.iter().zip(&all).map(row).collect();
        Ok(Self { rows, geometric_mean: mean(0), whole_geometric_mean: mean(1) })
    }
}

fn from_bitcode<'a>(
    oracle: &'a Oracle,
    bridge: &Bridge<'_>,
    setups: [&Setup; 2],
) -> Result<Timer<'a>> {
    let compiles = [bridge.nearest(setups[0])?, bridge.nearest(setups[1])?];
    let passes: Vec<_> = bridge.stages().map(llvm_pass).collect();
    Ok(Box::new(move |side| Ok(oracle.time(&compiles[side], &passes)?.into())))
}

fn from_mir<'a>(
    oracle: &'a Oracle,
    cache: &Cache,
    program: &Program,
    setups: [&Setup; 2],
) -> Result<Vec<Timer<'a>>> {
    let inputs: Vec<_> = program.inputs().filter(|(_, input)| !input.stages.is_empty()).collect();
    ask_each(program, &inputs, cache, |_, input, flags, mir: &Path| {
        let (stage, mir) = (input.stages[0], mir.to_owned());
        let [old, new] = setups.map(|setup| nearest_flags(setup.pass(stage)));
        let flags = [old?, new?].map(|own| [flags, &own].concat());
        let timer =
            move |side: usize| Ok(vec![oracle.time_alone(llvm_pass(stage), &flags[side], &mir)?]);
        Ok(Box::new(timer) as Timer<'_>)
    })
}

fn rounds(timers: &[Timer<'_>], seconds: f64) -> Result<Rounds> {
    let (start, mut rounds) = (std::time::Instant::now(), Rounds::new());
    let progress = progress::files(timers.len() * ROUNDS[0]);
    for round in 0..ROUNDS[1] {
        // Both sides have `seconds`. Six more rounds are run if they should fit.
        let expected = start.elapsed().as_secs_f64() * (round + ROUNDS[0]) as f64;
        if round > 0 && round % ROUNDS[0] == 0 {
            if expected > 2.0 * seconds * round as f64 {
                break;
            }
            progress.inc_length((timers.len() * ROUNDS[0]) as u64);
        }
        for timer in timers {
            for lane in lanes_in_turn(round) {
                let times = timer(LANES[lane] as usize)?;
                rounds.resize(times.len(), Vec::new());
                for (figure, time) in rounds.iter_mut().zip(times) {
                    figure.resize(round + 1, Default::default());
                    figure[round][lane] += time;
                }
            }
            progress.inc(1);
        }
    }
    Ok(rounds)
}
