//! `gisel-lab import`: compiles a real build with LLVM 22, and keeps what the lab needs of it.

mod database;
mod driver;
mod inputs;
mod retarget;
mod summary;
mod unit;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use gisel_experiment::corpus::{Extras, Manifest};
use gisel_files::{Error, Result, output};
use gisel_llvm::Tool;
use gisel_llvm::cache::Cache;
use gisel_report::progress;
use rayon::prelude::*;

use self::unit::{Imported, Unit};

#[derive(clap::Args)]
#[command(after_help = "\
Run it again to resume, to add a program or a level, or to catch up with changed sources.

Examples:
  gisel-lab import build/compile_commands.json -o corpus -O0 -O2
  gisel-lab import src/*.c -o corpus --name lua -- -DLUA_USE_POSIX")]
pub(crate) struct Args {
    /// A compile_commands.json, C, C++ or .ll files, or a directory that holds either
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The corpus to make or add to
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,

    /// The program's name in tables [default: its directory's]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,

    /// Compile at this level; repeat for several [default: the build's, or 2 for plain files]
    #[arg(short = 'O', value_name = "0-3", value_delimiter = ',')]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    levels: Vec<u8>,

    /// Count each whole compile's instructions with Valgrind, which is slow
    #[arg(long)]
    instructions: bool,

    /// Do not trace subtarget queries, which needs LLVM's development package
    #[arg(long)]
    no_trace: bool,

    /// Print the summary as JSON
    #[arg(long)]
    json: bool,

    /// More flags for Clang, after the build's own
    #[arg(last = true, value_name = "FLAG")]
    clang_flags: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let inputs = inputs::read(args)?;
    let extras = args.extras()?;
    let _lock = claim(&args.output)?;
    let mut manifest = Manifest::read(&args.output)?;

    let imported = compile_all(&inputs.units, &Cache::at(&args.output)?, &extras)?;
    let mut summary = summary::Summary::new(&imported, &inputs.skipped);
    let any_compiled = imported.iter().any(|unit| unit.result.is_ok());
    if any_compiled {
        summary.note_removals(&manifest, &inputs.units);
        replace_rows(&mut manifest, &imported);
        manifest.write(&args.output)?;
    }
    if args.json {
        output::write_json(Path::new("-"), &summary)?;
    } else {
        output::print(&summary.to_string())?;
    }
    if any_compiled { Ok(()) } else { Err(Error::Input("no file compiled".into())) }
}

impl Args {
    /// Finds every tool before any work is done.
    fn extras(&self) -> Result<Extras> {
        let valgrind = self.instructions.then_some(Tool::Valgrind);
        for tool in [Tool::Clang, Tool::Llc, Tool::Opt].into_iter().chain(valgrind) {
            tool.path()?;
        }
        let probe = || {
            let built = Cache::open()?.subtarget_probe();
            built.context("cannot trace subtarget queries, which --no-trace does without")
        };
        Ok(Extras::new((!self.no_trace).then(probe).transpose()?, self.instructions))
    }
}

/// Makes `directory` a corpus if it is not one, and keeps other imports out of it.
fn claim(directory: &Path) -> Result<fs::File> {
    let name = directory.display();
    let lock = fs::create_dir_all(directory).and_then(|()| fs::File::open(directory));
    let lock = lock.map_err(|source| Error::Output { name: name.to_string(), source })?;
    if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
        return Err(Error::Input(format!("another import is writing to {name}")));
    }
    // Without a manifest, an unfinished corpus would pass for a directory of loose MIR.
    if !directory.join(Manifest::FILE_NAME).exists() {
        Manifest::default().write(directory)?;
    }
    Ok(lock)
}

fn compile_all<'a>(
    units: &'a [Unit],
    corpus: &Cache,
    extras: &Extras,
) -> Result<Vec<Imported<'a>>> {
    let progress = progress::files(units.len());
    let import = |unit: &'a Unit| {
        progress.set_message(unit.name.clone());
        unit.import(corpus, extras).inspect(|_| progress.inc(1))
    };
    let imported: anyhow::Result<_> = units.par_iter().with_max_len(1).map(import).collect();
    Ok(imported.context("the import has stopped, and the same command resumes it")?)
}

/// Each program keeps its files at the levels that were not imported.
fn replace_rows(manifest: &mut Manifest, imported: &[Imported<'_>]) {
    let mut replaced = std::collections::HashSet::new();
    for Imported { unit, result, .. } in imported {
        let program = manifest.program_mut(&unit.program);
        if replaced.insert((&unit.program, unit.level)) {
            program.files.retain(|file| file.level != unit.level);
            program.failures.retain(|failure| failure.level != unit.level);
        }
        match result {
            Ok(file) => program.files.push(file.clone()),
            Err(failure) => program.failures.push(failure.clone()),
        }
    }
}
