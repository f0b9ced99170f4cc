//! Counts the instructions that the back end spends on each function of some compiles.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::{Compile, Failure, Limits, Oracle, Pass, Scratch, Tool, run, valgrind};

/// How many sets of functions one run can tell apart. `probes/meter.h` has these too.
pub const SLOTS: usize = 256;
const KINDS: usize = 6;
const NO_COUNTER_STATUS: i32 = 4;

/// What counts instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Gauge {
    /// The processor's own counter.
    Processor,
    /// Valgrind, which is some tens of times slower.
    Valgrind,
}

/// The instructions spent on the functions of one slot.
#[derive(Clone, Copy, Debug, Default)]
pub struct Account([u64; KINDS]);

impl Account {
    /// Those of all passes over functions, from IR to machine code, without applying edits.
    pub fn total(&self) -> u64 {
        self.0[0] - self.0[1]
    }

    /// Those inside `Combiner::combineMachineInstrs` in `pass`.
    pub fn inside(&self, pass: Pass) -> u64 {
        self.0[2 + Pass::ALL.iter().position(|it| *it == pass).expect("each pass has a driver")]
    }
}

impl Oracle {
    /// The quickest gauge that this machine has.
    pub fn gauge(&self) -> Result<Gauge> {
        let scratch = Scratch::new()?;
        let mut oracle = Limits::default().command(&self.program)?;
        oracle.args(["-mtriple=aarch64", "-meter", "-counter"]).arg(scratch.join("counts"));
        let Err(error) = run(oracle.arg("/dev/null")) else { return Ok(Gauge::Processor) };
        match error.downcast_ref::<Failure>().and_then(|failure| failure.status.code()) {
            Some(NO_COUNTER_STATUS) => Tool::Valgrind.path().map(|_| Gauge::Valgrind),
            _ => Err(error),
        }
    }

    /// Runs `compiles`, which must settle, and returns an account for each slot of their plans.
    pub fn meter(&self, compiles: &[Compile], gauge: Gauge) -> Result<Vec<Account>> {
        let mut by_flags = BTreeMap::<_, Vec<_>>::new();
        compiles.iter().for_each(|it| by_flags.entry(&it.flags).or_default().push(it));
        let mut accounts = vec![Account::default(); SLOTS];
        for compiles in by_flags.values() {
            let keys = compiles.iter().map(|it| it.key()).collect::<Result<Vec<_>>>()?;
            let counts = self.cache.remember("meters", &format!("{gauge:?} {keys:?}"), || {
                self.counts_by_account(compiles, gauge)
            })?;
            for (number, count) in counts.lines().enumerate() {
                accounts[number / KINDS].0[number % KINDS] += count.parse::<u64>()?;
            }
        }
        Ok(accounts)
    }

    /// A line for each account. Valgrind takes seconds to get going, so all share one process.
    fn counts_by_account(&self, compiles: &[&Compile], gauge: Gauge) -> Result<String> {
        let scratch = Scratch::new()?;
        let mut oracle = self.command(compiles, &scratch)?;
        oracle.args(["-give-up=0", "-meter"]);
        if gauge == Gauge::Processor {
            run(Limits::default().apply(&oracle)?.arg("-counter").arg(scratch.join("counts")))?;
            return Ok(fs::read_to_string(scratch.join("counts"))?);
        }
        let mut counts = vec![0; SLOTS * KINDS];
        let calls = valgrind::profile(&oracle)?.numbered_calls("void account<");
        ensure!(!calls.is_empty(), "Callgrind saw no function being compiled");
        calls.into_iter().for_each(|(number, instructions)| counts[number] += instructions);
        Ok(counts.iter().map(|count| format!("{count}\n")).collect())
    }
}
