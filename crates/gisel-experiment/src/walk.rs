//! Goes over the files and functions of programs: in parallel, in bounded memory, and with a
//! result that does not depend on the threads.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::OnceLock;

use gisel_combiner::{Context, Counters, Pass, Unsettled};
use gisel_cost::PassWork;
use gisel_files::{Error, Result, Source, warn};
use gisel_llvm::cache::OwnCache;
use gisel_mir::Function;
use gisel_report::progress::{self, ProgressBar};
use gisel_subtarget::Warning;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::handover::{LlvmRuns, rule_for_llvm};
use crate::kept::Kept;
use crate::measurement::Loop;
use crate::mir_file::{FunctionEntry, MirFile};
use crate::program::{MirInput, Program, Unit};
use crate::setup::Setup;
use crate::work::{Merge, WorkByPass};

/// Files are opened together up to this size. A larger one is opened alone.
const BATCH_BYTES: u64 = 128 << 20;

/// The cache holds nothing of a larger file, whose entries would push out all others.
const MAX_CACHED_BYTES: u64 = 2 << 30;

/// One file of MIR, not yet read.
pub(crate) struct InputFile<'a> {
    program_number: usize,
    program: &'a Program,
    pub unit_number: usize,
    pub input: &'a MirInput,
    bytes: u64,
    progress: &'a ProgressBar,
    /// Each with the file's name, once it has been opened.
    warnings: OnceLock<Vec<(Warning, String)>>,
}

/// One file of MIR, whose functions are not yet parsed.
pub(crate) struct OpenFile<'a> {
    pub program: &'a Program,
    pub unit_number: usize,
    pub unit: &'a Unit,
    pub input: &'a MirInput,
    pub source: &'a Source,
    pub mir: &'a MirFile<'a>,
    /// Of the text.
    pub digest: u64,
    pub cache: Option<&'static OwnCache>,
    parsed: Option<Kept>,
    llvm_runs: LlvmRuns,
    progress: &'a ProgressBar,
    bytes: u64,
}

/// One function, parsed once for any number of runs.
pub(crate) struct Subject<'a> {
    pub file: &'a OpenFile<'a>,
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
    fold_inputs(programs, |file| file.open(&visit))
}

/// The same, where `visit` may have no need to open a file.
pub(crate) fn fold_inputs<T: Merge>(
    programs: &[Program],
    visit: impl Fn(&InputFile<'_>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let progress = &progress::bytes(0);
    let mut files = Vec::new();
    for (program_number, program) in programs.iter().enumerate() {
        for (unit_number, unit) in program.units.iter().enumerate() {
            files.extend(unit.mir.iter().map(|input| InputFile {
                program_number,
                program,
                unit_number,
                input,
                bytes: input.text.bytes(),
                progress,
                warnings: OnceLock::new(),
            }));
        }
    }
    progress.set_length(files.iter().map(|file| file.bytes).sum());

    let mut totals: Vec<T> = programs.iter().map(|_| T::default()).collect();
    let mut warned = HashSet::new();
    let mut rest = &files[..];
    while !rest.is_empty() {
        let mut bytes = 0;
        let fitting = rest.iter().take_while(|file| {
            bytes += file.bytes;
            bytes <= BATCH_BYTES
        });
        let batch;
        (batch, rest) = rest.split_at(fitting.count().max(1));
        let results: Vec<_> = batch.par_iter().map(&visit).collect();
        for (file, result) in batch.iter().zip(results) {
            totals[file.program_number].absorb(result?);
            for (warning, name) in file.warnings.get().into_iter().flatten() {
                if warned.insert(warning) {
                    progress.suspend(|| warn(format_args!("{name}: {warning}")));
                }
            }
        }
    }
    Ok(totals)
}

impl InputFile<'_> {
    pub fn unit(&self) -> &Unit {
        &self.program.units[self.unit_number]
    }

    /// Whether its unit's subtarget queries are to be modelled from it, for want of a trace.
    pub fn lacks_queries(&self) -> bool {
        self.unit().trace.is_none() && std::ptr::eq(self.input, &self.unit().mir[0])
    }

    /// Where what is made of it is kept. A stream or a pipe leaves nothing behind.
    pub fn cache(&self) -> Option<&'static OwnCache> {
        self.input.text.path().filter(|_| self.bytes <= MAX_CACHED_BYTES)?;
        OwnCache::get()
    }

    /// Counts it as done, without opening it.
    pub fn pass_over(&self) {
        self.progress.inc(self.bytes);
    }

    /// What `visit` makes of it.
    pub fn open<T>(&self, visit: impl Fn(&OpenFile<'_>) -> Result<T>) -> Result<T> {
        let Self { program, unit_number, input, bytes, progress, .. } = *self;
        let source = &*input.text.read()?;
        let mir =
            &MirFile::read(source.text(), &input.target).map_err(|error| source.error(&error))?;
        let (cache, digest) = (self.cache(), xxh3_64(source.text().as_bytes()));
        let key = format!("{digest} {:?}", mir.triple());
        let file = OpenFile {
            program,
            unit_number,
            unit: self.unit(),
            input,
            source,
            mir,
            digest,
            cache,
            parsed: cache.map(|cache| Kept::new(cache, "parsed", key, mir.functions().len())),
            llvm_runs: LlvmRuns::default(),
            progress,
            bytes,
        };
        let part = visit(&file)?;
        file.parsed.iter().for_each(Kept::save);
        let warnings = mir.warnings().iter().map(|it| (it.clone(), source.name().into()));
        self.warnings.get_or_init(|| warnings.collect());
        Ok(part)
    }
}

impl OpenFile<'_> {
    /// Lets `visit` add each function to a result, except those that the combiners skip.
    pub fn fold_functions<T: Merge>(
        &self,
        visit: impl Fn(&mut T, &Subject<'_>) + Sync,
    ) -> Result<T> {
        self.fold_entries(|total, index| {
            let subject = self.subject(index)?;
            if subject.is_combinable() {
                visit(total, &subject);
            }
            subject.finish()
        })
    }

    /// The same for every function, which is given by its position and not yet loaded.
    pub fn fold_entries<T: Merge>(
        &self,
        visit: impl Fn(&mut T, usize) -> Result<()> + Sync,
    ) -> Result<T> {
        let count = self.mir.functions().len();
        let add = |total: Result<T>, index| {
            let mut total = total?;
            visit(&mut total, index)?;
            self.progress.inc(self.bytes / count as u64);
            Ok(total)
        };
        // Not `try_reduce`, which reports whichever error a thread meets first.
        let merge = |first: Result<T>, next: Result<T>| {
            let mut first = first?;
            first.absorb(next?);
            Ok(first)
        };
        (0..count).into_par_iter().fold(|| Ok(T::default()), add).reduce(|| Ok(T::default()), merge)
    }

    /// The function at `index`, from the cache or else from the text.
    pub fn subject(&self, index: usize) -> Result<Subject<'_>> {
        let entry = &self.mir.functions()[index];
        let function = match self.parsed.as_ref().and_then(|it| Function::unpack(it.get(index)?)) {
            Some(function) => self.input.admit(self.source, function)?,
            None => {
                let function = self.input.parse(self.source, self.mir, entry)?;
                self.parsed.iter().for_each(|parsed| parsed.add(index, function.pack()));
                function
            }
        };
        Ok(Subject { file: self, entry, function, error: OnceLock::new() })
    }
}

impl Subject<'_> {
    pub fn name(&self) -> &str {
        self.entry.name()
    }

    pub fn is_combinable(&self) -> bool {
        self.function.is_combinable()
    }

    /// Fails if a run has met what makes the whole experiment fail.
    pub fn finish(self) -> Result<()> {
        self.error.into_inner().map_or(Ok(()), Err)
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
            let mut done = PassWork::of_function(
                input.inst_count() as u64,
                output.inst_count() as u64,
                counters,
            );
            done.located = input.insts().filter(|it| input.debug_loc(*it).is_some()).count() as u64;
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
