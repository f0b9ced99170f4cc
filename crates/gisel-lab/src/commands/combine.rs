//! `gisel-lab combine`: runs passes on MIR and prints MIR.

mod atom_groups;
mod by_llvm;
mod debugify;
mod faults;
mod flags;
mod report;
mod stepper;

use std::cell::Cell;
use std::io::{self, Write};

use gisel_combiner::{Pass, Requeue};
use gisel_experiment::{
    Catalog, FunctionEntry, MirFile, crash_message, rule_that_needs_llvm, unsettled_error,
};
use gisel_files::{Error, Files, Result, Source, output, warn};
use gisel_mir::{Function, PrintOptions};
use rayon::prelude::*;
use stepper::Stepper;

pub(crate) use flags::Args;
pub(super) use report::{Tally, WorkFlags};

/// What became of one function.
struct Combined {
    text: String,
    new_atom_groups: u64,
    /// One for each pass, if a report or a trace is wanted.
    tallies: Vec<Tally>,
    /// The switch that fixes a crash which LLVM would have had.
    llvm_crash: Option<&'static str>,
}

pub(crate) fn files(args: &Args) -> Files {
    args.work
        .files()
        .rewrites(&args.input, "-o", &args.output)
        .writes("--reduce", &args.reduce)
        .reads(super::own_rules::files(&args.strategy))
}

pub(crate) fn run(args: &Args, catalog: &Catalog) -> Result<()> {
    let passes = args.passes(catalog)?;
    let source = Source::read(&args.input)?;
    let file = MirFile::read(source.text(), &args.llc.selection().target)
        .map_err(|error| source.error(&error))?;
    file.warnings().iter().for_each(|warning| warn(format_args!("{}: {warning}", source.name())));
    if file.functions().is_empty() && file.ir_text().is_none() {
        warn(format_args!("{} has no functions", source.name()));
    }

    if let Some(rule) = passes.iter().find_map(rule_that_needs_llvm) {
        return by_llvm::run(args, &passes, &source, rule);
    }

    let debugifies = args.debugifies && !debugify::spares_file(file.ir_text());
    let job = Job { args, passes: &passes, source: &source, file: &file, debugifies };
    let mut functions = match job.combine_all() {
        Err(Error::Loop(_)) if args.reduce.is_some() => return faults::report(&job),
        functions => functions?,
    };
    for (entry, function) in file.functions().iter().zip(&functions) {
        function.llvm_crash.inspect(|switch| warn(crash_message(entry.name(), switch)));
    }
    let texts = functions.iter_mut().map(|function| (&mut function.text, function.new_atom_groups));
    atom_groups::renumber(source.text(), texts);

    args.work.write(&passes, functions.iter().flat_map(|function| &function.tallies))?;
    output::write_to(&args.output, |out| {
        file.ir_text().into_iter().try_for_each(|ir| write_ir(out, ir))?;
        functions.iter().try_for_each(|function| out.write_all(function.text.as_bytes()))
    })
    .or_else(|error| if args.verifies() && error.is_closed_pipe() { Ok(()) } else { Err(error) })?;
    if args.verifies() { faults::report(&job) } else { Ok(()) }
}

struct Job<'a> {
    args: &'a Args,
    passes: &'a [Pass],
    source: &'a Source,
    file: &'a MirFile<'a>,
    debugifies: bool,
}

impl Job<'_> {
    fn combine_all(&self) -> Result<Vec<Combined>> {
        let entries = self.file.functions();
        // Rewrites are numbered through the whole file, so a stepper takes one function at a time.
        if let Some(mut stepper) = Stepper::new(self.args) {
            return entries.iter().map(|entry| self.combine(entry, Some(&mut stepper))).collect();
        }
        let results: Vec<_> = entries.par_iter().map(|entry| self.combine(entry, None)).collect();
        // Collected in two steps, so that the error is the first in the file whatever the threads did.
        results.into_iter().collect()
    }

    fn combine(
        &self,
        entry: &FunctionEntry,
        mut stepper: Option<&mut Stepper>,
    ) -> Result<Combined> {
        let mut function = self.file.parse(entry).map_err(|error| self.source.error(&error))?;
        let (mut tallies, crash) = (Vec::new(), Cell::new(None));
        for pass in self.passes {
            if self.debugifies {
                self.file
                    .with_context(entry, |context| debugify::add(&mut function, context.module));
            }
            let mut tally = self.args.work.tally(pass, &function);
            let mut watcher = stepper.as_deref_mut().map(|stepper| stepper.watch(pass));
            let mut watcher = watcher.as_mut().map(|watcher| watcher as &mut dyn Requeue);
            let time = self.file.with_context(entry, |context| {
                let context = context.noting_crashes(&crash);
                pass.run_watched(&mut function, context, tally.counters(), watcher.as_mut_slice())
            });
            let time = time.map_err(|why| unsettled_error(pass.name, entry.name(), &why))?;
            if self.args.work.is_wanted() {
                tallies.push(tally.finish(&function, time));
            }
            if self.debugifies {
                debugify::strip(&mut function);
            }
            let verifies = self.args.verify_machineinstrs || self.args.llc.verifies();
            if verifies && function.is_combinable() {
                verify(&function, pass)?;
            }
        }
        let mut options = PrintOptions::default();
        options.simplify = self.args.simplify_mir;
        let mut text = String::with_capacity(entry.text_length() * 9 / 8);
        function.print(&mut text, options);
        let new_atom_groups = function.new_atom_group_count();
        Ok(Combined { text, new_atom_groups, tallies, llvm_crash: crash.get() })
    }
}

fn verify(function: &Function, pass: &Pass) -> Result<()> {
    function.verify().map_err(|error| {
        let inst = function.inst_text(error.inst());
        Error::Input(format!(
            "{} is not valid after {}: {error}\n    {inst}",
            function.name(),
            pass.name
        ))
    })
}

fn write_ir(out: &mut dyn Write, ir: &str) -> io::Result<()> {
    out.write_all(b"--- |\n")?;
    ir.split('\r').try_for_each(|part| out.write_all(part.as_bytes()))?;
    out.write_all(if ir.ends_with('\n') { b"...\n" } else { b"\n...\n" })
}
