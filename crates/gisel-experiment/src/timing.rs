//! Wall-clock time of the lab's own driver under two configurations.

use std::time::Duration;

use gisel_files::Result;
use gisel_report::noise::{LANES, Race, lanes_in_turn};
use serde::Serialize;

use crate::program::Program;
use crate::setup::Setup;
use crate::walk::{Subject, fold_files};
use crate::work::Merge;

const ROUNDS: usize = 18;

/// How long two configurations take on each program.
#[derive(Serialize)]
pub struct Timing {
    /// Each program that has a function.
    pub rows: Vec<TimingRow>,
    /// All of them together.
    pub geometric_mean: Option<Race>,
}

/// How long they take on one program.
#[derive(Serialize)]
pub struct TimingRow {
    /// The program's name.
    pub input: String,
    /// Its `-O` level.
    pub level: u8,
    /// The two sides on it.
    #[serde(flatten)]
    pub race: Race,
}

/// Each lane's time in each round, summed over functions.
#[derive(Default)]
struct Rounds([[Duration; 3]; ROUNDS]);

impl Merge for Rounds {
    fn absorb(&mut self, other: Self) {
        self.0
            .as_flattened_mut()
            .iter_mut()
            .zip(other.0.as_flattened())
            .for_each(|(sum, time)| *sum += *time);
    }
}

impl Timing {
    /// The sides take turns on each function, so that they meet the same moods of the machine.
    pub fn measure(programs: &[Program], setups: [&Setup; 2]) -> Result<Self> {
        let add = |total: &mut Rounds, subject: &Subject<'_>| {
            total.absorb(race(subject, setups).unwrap_or_default())
        };
        let totals = fold_files(programs, |file| file.fold_functions(add))?;
        let timed: Vec<_> =
            programs.iter().zip(&totals).filter(|(_, rounds)| !rounds.0[0][0].is_zero()).collect();
        let row = |(program, rounds): &(&Program, &Rounds)| TimingRow {
            input: program.name.clone(),
            level: program.level,
            race: Race::of(&[&rounds.0]),
        };
        let all: Vec<_> = timed.iter().map(|(_, rounds)| &rounds.0[..]).collect();
        Ok(Self {
            rows: timed.iter().map(row).collect(),
            geometric_mean: (!all.is_empty()).then(|| Race::of(&all)),
        })
    }
}

/// `None` if either side loops.
fn race(subject: &Subject<'_>, setups: [&Setup; 2]) -> Option<Rounds> {
    // This also warms the caches.
    setups.iter().try_for_each(|setup| subject.time(setup).map(drop))?;
    let mut rounds = Rounds::default();
    for (round, times) in rounds.0.iter_mut().enumerate() {
        for lane in lanes_in_turn(round) {
            times[lane] = subject.time(setups[LANES[lane] as usize])?;
        }
    }
    Some(rounds)
}
