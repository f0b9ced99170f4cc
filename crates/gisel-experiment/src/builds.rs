//! Sets two builds of LLVM side by side: each `llc` compiles a corpus's bitcode.

use std::path::Path;

use gisel_files::{Error, Result};
use gisel_llvm::cache::Cache;
use gisel_llvm::{Code, Gauge, Llc};
use gisel_report::progress;
use rayon::prelude::*;
use serde::Serialize;

use crate::bridge::Bridge;
use crate::change::percent;
use crate::confirm::{Budget, Combiners, ConfirmedCompile, Interval, Member, Sample};
use crate::pipeline::bitcode_flags;
use crate::program::Program;
use crate::timing::{Timer, Timing};

/// `llc`'s instructions for a byte of bitcode without debug information, at `-O0` and above.
const COST_OF_A_BYTE: [f64; 2] = [2_000.0, 8_000.0];

/// The old build and the new one, and the programs that they compile.
pub struct Builds<'a> {
    llcs: [Llc; 2],
    programs: Vec<(&'a Program, Vec<File<'a>>)>,
}

/// The executable bytes of one program.
#[derive(Clone, Debug, Serialize)]
pub struct BuiltSize {
    /// From the old build and the new one.
    pub text_bytes: [u64; 2],
    /// Their change, in percent.
    pub change: Option<f64>,
}

struct File<'a> {
    bitcode: &'a Path,
    flags: Vec<String>,
}

impl<'a> Builds<'a> {
    /// A side without a directory is the LLVM 22 that the lab uses.
    pub fn new(directories: [Option<&Path>; 2], programs: &'a [Program]) -> Result<Self> {
        let files = |program: &'a Program| {
            let bridges = Bridge::all(program, &[]).ok_or_else(|| {
                Error::Usage(format!(
                    "a build of LLVM compiles bitcode, and {} has none: import it",
                    program.name
                ))
            })?;
            let file = |it: Bridge<'a>| File {
                bitcode: it.bitcode,
                flags: bitcode_flags(program, it.unit),
            };
            Ok((program, bridges.into_iter().map(file).collect()))
        };
        let programs = programs.iter().map(files).collect::<Result<_>>()?;
        let [old, new] = directories.map(|it| Llc::new(it, Cache::open_for_any_llvm()?));
        Ok(Self { llcs: [old?, new?], programs })
    }

    /// The line of each side's `--version`.
    pub fn versions(&self) -> [&str; 2] {
        self.llcs.each_ref().map(Llc::version_line)
    }

    /// The size of each program.
    pub fn sizes(&self) -> Result<Vec<BuiltSize>> {
        let size = |(_, files): &(_, Vec<File<'_>>)| {
            let codes =
                self.ask(&Vec::from_iter(files), |llc, it| Ok(llc.code(&it.flags, it.bitcode)?))?;
            let text_bytes = [0, 1].map(|side| {
                let mut linked = Code::default();
                codes.iter().for_each(|code| linked.link(&code[side]));
                linked.bytes()
            });
            Ok(BuiltSize { text_bytes, change: percent(text_bytes[0], text_bytes[1]) })
        };
        self.programs.iter().map(size).collect()
    }

    /// The instructions of each program's runs of `llc`, from a sample of its files.
    pub fn instructions(&self, budget: Budget) -> Result<Vec<ConfirmedCompile>> {
        let (gauge, budget) = (Llc::gauge()?, budget.shared_by(self.programs.len()));
        self.programs
            .iter()
            .map(|(program, files)| self.measure(program, files, gauge, budget))
            .collect()
    }

    fn measure(
        &self,
        program: &Program,
        files: &[File<'_>],
        gauge: Gauge,
        budget: Budget,
    ) -> Result<ConfirmedCompile> {
        // A file is a process of its own, which has to get going.
        let (cost, start_up) =
            (COST_OF_A_BYTE[usize::from(program.level > 0)], Budget::start_up(gauge));
        let bytes =
            |file: &File<'_>| file.bitcode.metadata().map_or(1, |it| it.len().max(1)) as f64;
        let members: Vec<_> = files
            .iter()
            .map(|it| Member { size: bytes(it), is_reached: false, is_volatile: false })
            .collect();
        let mean_cost = members.iter().map(|it| it.size * cost).sum::<f64>() / files.len() as f64;
        let count = (budget.instructions(gauge) + start_up) / (mean_cost + start_up);
        let sample = Sample::choose(&members, count * mean_cost / cost, count as usize);

        let chosen: Vec<_> = sample.chosen().collect();
        let counts = self
            .ask(&Vec::from_iter(chosen.iter().map(|it| &files[*it])), |llc, it| {
                Ok(llc.instructions(&it.flags, it.bitcode, gauge)? as f64)
            })?;
        let total = |figure: &dyn Fn([f64; 2]) -> f64| {
            let position = |it| chosen.iter().position(|own| *own == it).expect("it was chosen");
            sample.total(|it| figure(counts[position(it)]), |_| 0.0)
        };
        let (old, difference) = (total(&|[old, _]| old).value, total(&|[old, new]| new - old));
        let spread =
            total(&|[old_part, new]| new - old_part * (1.0 + difference.value / old)).error;
        let share = |error: f64, of: f64| Interval {
            percent: 100.0 * difference.value / of,
            error: Some(100.0 * error / of),
        };
        Ok(ConfirmedCompile {
            input: program.name.clone(),
            level: program.level,
            gauge,
            functions: None,
            files: Some([chosen.len(), files.len()]),
            combiners: Combiners::Measured,
            instructions: [old, old + difference.value].map(|it| it.round() as u64),
            code_generation: share(spread, old),
            estimated_whole_compile: None,
            whole_compile: program
                .compile_instructions()
                .map(|all| share(difference.error, all as f64)),
            predicted: None,
            refutes_prediction: false,
            refutes_combiners: false,
        })
    }

    /// How long the runs of `llc` take.
    pub fn time(&self, budget: Budget) -> Result<Timing> {
        let timers = self.programs.iter().map(|(program, files)| {
            let timers = files.iter().map(|it| {
                Box::new(|side: usize| Ok(vec![self.llcs[side].time(&it.flags, it.bitcode)?]))
                    as Timer<'_>
            });
            (*program, timers.collect())
        });
        Timing::race(&Vec::from_iter(timers), budget)
    }

    /// What each side answers for each of `files`.
    fn ask<T: Send>(
        &self,
        files: &[&File<'_>],
        ask: impl Fn(&Llc, &File<'_>) -> Result<T> + Sync,
    ) -> Result<Vec<[T; 2]>> {
        let progress = progress::files(files.len());
        let both = |file: &&File<'_>| {
            let (old, new) = rayon::join(|| ask(&self.llcs[0], file), || ask(&self.llcs[1], file));
            progress.inc(1);
            Ok([old?, new?])
        };
        let answers: Vec<_> = files.par_iter().with_max_len(1).map(both).collect();
        answers.into_iter().collect()
    }
}
