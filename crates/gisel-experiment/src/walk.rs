//! Goes over the files and functions of programs: in parallel, in bounded memory, and with a
//! result that does not depend on the threads.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::OnceLock;

use gisel_combiner::{Context, Counters, Pass, Unsettled};
use gisel_cost::PassWork;
use gisel_files::{Error, Result, Source, warn};
use gisel_mir::Function;
use gisel_report::progress::{self, ProgressBar};
use gisel_subtarget::Warning;
use rayon::prelude::*;

use crate::handover::{LlvmRuns, rule_for_llvm};
use crate::measurement::Loop;
use crate::mir_file::{FunctionEntry, MirFile};
use crate::program::{MirInput, Program, Unit};
use crate::setup::Setup;
use crate::work::{Merge, WorkByPass};

/// Files are opened together up to this size. A larger one is opened alone.
const BATCH_BYTES: u64 = 128 << 20;

/// One file of MIR, whose functions are not yet parsed.
pub(crate) struct OpenFile<'a> {
    pub program: &'a Program,
    pub unit_number: usize,
    pub unit: &'a Unit,
    pub input: &'a MirInput,
    pub source: &'a Source,
    pub mir: &'a MirFile<'a>,
    llvm_runs: LlvmRuns,
    progress: &'a ProgressBar,
    bytes: u64,
}

/// One function, parsed once for any number of runs.
pub(crate) struct Subject<'a> {
    file: &'a OpenFile<'a>,
    entry: &'a FunctionEntry,
    function: Function,
    /// What makes the whole experiment fail, if a run has met it.
    error: OnceLock<Error>,
}

/// A function after its passes.
pub(crate) struct Combined {
    pub function: Function,
    pub work: WorkByPass,
}

struct Job<'a> {
    program_number: usize,
    program: &'a Program,
    unit_number: usize,
    input: &'a MirInput,
    bytes: u64,
}

/// Says why a pass or a configuration has no result for `function`.
pub fn unsettled_error(what: impl Display, function: &str, why: &Unsettled) -> Error {
    match why.question {
        Some(_) => Error::Input(format!("{what} cannot combine {function}: {why}")),
        None => Error::Loop(format!("{what} does not settle on {function}: {why}")),
    }
}

/// Merges what `visit` makes of each file of each program. Progress shows on a terminal only.
pub(crate) fn fold_files<T: Merge>(
    programs: &[Program],
    visit: impl Fn(&OpenFile<'_>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut jobs = Vec::new();
    for (program_number, program) in programs.iter().enumerate() {
        for (unit_number, unit) in program.units.iter().enumerate() {
            for input in &unit.mir {
                jobs.push(Job {
                    program_number,
                    program,
                    unit_number,
                    input,
                    bytes: input.text.bytes(),
                });
            }
        }
    }
    let progress = progress::bytes(jobs.iter().map(|job| job.bytes).sum());

    let mut totals: Vec<T> = programs.iter().map(|_| T::default()).collect();
    let mut warned = HashSet::new();
    let mut rest = &jobs[..];
    while !rest.is_empty() {
        let mut bytes = 0;
        let fitting = rest.iter().take_while(|job| {
            bytes += job.bytes;
            bytes <= BATCH_BYTES
        });
        let batch;
        (batch, rest) = rest.split_at(fitting.count().max(1));
        let results: Vec<_> = batch.par_iter().map(|job| job.open(&progress, &visit)).collect();
        for (job, result) in batch.iter().zip(results) {
            let (part, new_warnings) = result?;
            totals[job.program_number].absorb(part);
            for (warning, file) in new_warnings {
                if warned.insert(warning.clone()) {
                    progress.suspend(|| warn(format_args!("{file}: {warning}")));
                }
            }
        }
    }
    Ok(totals)
}

impl Job<'_> {
    /// What `visit` makes of the file, and the file's warnings with its name.
    fn open<T>(
        &self,
        progress: &ProgressBar,
        visit: impl Fn(&OpenFile<'_>) -> Result<T>,
    ) -> Result<(T, Vec<(Warning, String)>)> {
        let Self { program, unit_number, input, bytes, .. } = *self;
        let unit = &program.units[unit_number];
        let source = &*input.text.read()?;
        let mir =
            &MirFile::read(source.text(), &input.target).map_err(|error| source.error(&error))?;
        let part = visit(&OpenFile {
            program,
            unit_number,
            unit,
            input,
            source,
            mir,
            llvm_runs: LlvmRuns::default(),
            progress,
            bytes,
        })?;
        Ok((part, mir.warnings().iter().map(|it| (it.clone(), source.name().into())).collect()))
    }
}

impl OpenFile<'_> {
    /// Lets `visit` add each function to a result, except those that the combiners skip.
    pub fn fold_functions<T: Merge>(
        &self,
        visit: impl Fn(&mut T, &Subject<'_>) + Sync,
    ) -> Result<T> {
        let entries = self.mir.functions();
        let add = |total: Result<T>, entry| {
            let mut total = total?;
            let subject = self.parse(entry)?;
            if subject.function.is_combinable() {
                visit(&mut total, &subject);
            }
            self.progress.inc(self.bytes / entries.len() as u64);
            subject.error.into_inner().map_or(Ok(total), Err)
        };
        // Not `try_reduce`, which reports whichever error a thread meets first.
        let merge = |first: Result<T>, next: Result<T>| {
            let mut first = first?;
            first.absorb(next?);
            Ok(first)
        };
        entries.par_iter().fold(|| Ok(T::default()), add).reduce(|| Ok(T::default()), merge)
    }

    pub fn parse<'a>(&'a self, entry: &'a FunctionEntry) -> Result<Subject<'a>> {
        let function = self.input.parse(self.source, self.mir, entry)?;
        Ok(Subject { file: self, entry, function, error: OnceLock::new() })
    }
}

impl Subject<'_> {
    pub fn name(&self) -> &str {
        self.entry.name()
    }

    /// Lends `work` a copy of the function, and its context.
    pub fn with_copy<T>(&self, work: impl FnOnce(Function, Context<'_>) -> T) -> T {
        self.file.mir.with_context(self.entry, |context| work(self.function.clone(), context))
    }

    /// Says where `setup` did not settle.
    pub fn looped(&self, setup: &Setup, unsettled: &Unsettled) -> Loop {
        if unsettled.question.is_some() {
            self.error.get_or_init(|| unsettled_error(&setup.config, self.name(), unsettled));
        }
        let rules = unsettled.cycle.iter().map(|(firing, name)| format!("{name} ({firing})"));
        Loop {
            source: self.file.unit.name.clone(),
            function: self.name().into(),
            config: setup.config.to_string(),
            rules: rules.collect(),
        }
    }

    /// Runs the file's passes on a copy of the function, as `setup` has them.
    pub fn combine(&self, setup: &Setup) -> std::result::Result<Combined, Loop> {
        let mut function = None;
        let mut work = WorkByPass::new();
        for pass in self.file.input.stages.iter().map(|stage| setup.pass(*stage)) {
            let input = function.as_ref().unwrap_or(&self.function);
            let run = self.run(pass, input).or_else(|why| self.ask_llvm(pass, input, why));
            let (output, counters) = run.map_err(|it| self.looped(setup, &it))?;
            let done = PassWork::of_function(
                input.inst_count() as u64,
                output.inst_count() as u64,
                counters,
            );
            work.entry(pass.stage.key()).or_default().absorb(done);
            function = Some(output);
        }
        Ok(Combined { function: function.unwrap_or_else(|| self.function.clone()), work })
    }

    fn run(&self, pass: &Pass, input: &Function) -> Run {
        let (mut function, mut counters) = (input.clone(), Counters::default());
        let run = |context: Context<'_>| pass.run(&mut function, context, Some(&mut counters));
        self.file.mir.with_context(self.entry, run).map(|_| (function, counters))
    }

    /// The run of `pass` that stopped for the reason `why`, if real LLVM can finish it.
    fn ask_llvm(&self, pass: &Pass, input: &Function, mut why: Unsettled) -> Run {
        let OpenFile { llvm_runs, source, mir, .. } = self.file;
        // LLVM is given the file as it is, which is not the input of a later pass.
        let Some(rule) = rule_for_llvm(&why).filter(|_| std::ptr::eq(input, &self.function)) else {
            return Err(why);
        };
        let (run, functions) =
            &*llvm_runs.get(pass, source.text(), &mir.target()).map_err(|error| {
                self.error.get_or_init(|| {
                    Error::Input(format!("only LLVM can run the C++ of {rule}: {error}"))
                });
                why.clone()
            })?;
        // Without the rules that LLVM asked in vain, the lab does the same, and counts more.
        let mut without = pass.clone();
        while let Some(rule) = rule_for_llvm(&why) {
            let id = pass.rules.id_of(rule).expect("it is a rule of the pass");
            if run.has_fired(self.name(), id) || !without.rules.is_enabled(id) {
                let llvms = functions.get(self.name()).zip(run.counters(self.name()));
                return llvms
                    .map(|(function, counters)| (function.clone(), counters.clone()))
                    .ok_or(why);
            }
            without.rules.set_enabled(rule, false).expect("it is a rule of the pass");
            why = match self.run(&without, input) {
                Err(why) => why,
                done => return done,
            };
        }
        Err(why)
    }
}

/// A function after one pass, and the work on it.
type Run = std::result::Result<(Function, Counters), Unsettled>;
