//! `cargo xtask corpus`: compiles real programs to the MIR that each pass reads.

pub mod program;
pub mod suite;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use gisel_experiment::corpus::{self, SourceFile};
use gisel_llvm::compile::global_isel_flags;
use gisel_llvm::{Oracle, Pass, Tool, import};
use rayon::prelude::*;

use self::program::Library;
use self::suite::{SUITES, Suite};
use crate::cache::Cache;
use crate::reference::{Input, Reference};
use crate::strategy::Strategy;
use crate::table;

#[derive(clap::Args)]
pub struct Args {
    /// Suites to build [default: all but validation]
    #[arg(long, value_delimiter = ',',
          value_parser = PossibleValuesParser::new(SUITES.iter().map(|suite| suite.name)))]
    suite: Vec<String>,

    /// Only these programs, such as lua,zlib
    #[arg(long, value_delimiter = ',')]
    program: Vec<String>,

    /// Also cache what LLVM makes of each input, under every strategy that is checked
    #[arg(long)]
    expected: bool,

    /// Write a corpus for `gisel-lab compare`, by default of the suites o0 and o2
    #[arg(long, short, value_name = "DIR", conflicts_with = "expected")]
    output: Option<PathBuf>,

    /// Count each whole compile's instructions with Valgrind
    #[arg(long, requires = "output")]
    instructions: bool,
}

pub fn run(args: Args) -> Result<()> {
    let cache = Cache::open()?;
    if let Some(directory) = &args.output {
        let suites =
            if args.suite.is_empty() { vec!["o0".into(), "o2".into()] } else { args.suite };
        let programs = select(&suites, &args.program);
        ensure!(!programs.is_empty(), "no such program in these suites");
        let options =
            import::Options { trace: true, instructions: args.instructions, ..Default::default() };
        return programs.iter().try_for_each(|(suite, program)| {
            eprintln!("{}/{}", suite.name, program.name);
            import(directory, suite, program, options.clone()).map(drop)
        });
    }
    let reference = Reference::new(&cache)?;
    let mut rows = Vec::new();
    for (suite, program) in select(&args.suite, &args.program) {
        for pass in Pass::ALL.into_iter().filter(|&pass| suite.runs(pass)) {
            eprintln!("{}/{}: {pass}", suite.name, program.name);
            let inputs = inputs(&cache, suite, program, pass)?;
            let totals = reference.totals(&inputs)?;
            if args.expected {
                for &strategy in Strategy::checked(pass) {
                    inputs
                        .par_iter()
                        .try_for_each(|i| reference.expected(i, strategy).map(drop))?;
                }
            }
            rows.push(table::row![
                suite.name,
                program.name,
                pass,
                inputs.len(),
                totals.functions,
                totals.instrs_in
            ]);
        }
    }
    ensure!(!rows.is_empty(), "no such program in these suites");
    table::print(&["suite", "program", "pass", "files", "functions", "instructions"], 3, rows);
    println!("Counted by the oracle. The files are in {}.", cache.root().display());
    Ok(())
}

/// The named programs of the named suites. No names means all, except validation.
pub fn select(suites: &[String], programs: &[String]) -> Vec<(&'static Suite, &'static Library)> {
    let names = |list: &[String], name: &str| list.iter().any(|listed| listed == name);
    SUITES
        .iter()
        .filter(|suite| names(suites, suite.name) || suites.is_empty() && !suite.is_validation())
        .flat_map(|suite| suite.programs.iter().map(move |program| (suite, program)))
        .filter(|(_, program)| programs.is_empty() || names(programs, program.name))
        .collect()
}

/// The corpus in the cache that holds `program` alone.
pub fn directory(cache: &Cache, suite: &Suite, program: &Library) -> PathBuf {
    cache.root().join(suite.name).join(program.name)
}

/// Each file of `program` as `pass` receives it, from a corpus in the cache.
pub fn inputs(cache: &Cache, suite: &Suite, program: &Library, pass: Pass) -> Result<Vec<Input>> {
    static IMPORTED: Mutex<BTreeMap<PathBuf, Vec<SourceFile>>> = Mutex::new(BTreeMap::new());
    let directory = directory(cache, suite, program);
    let known = IMPORTED.lock().expect("no thread panics with it").get(&directory).cloned();
    let files = known.map_or_else(|| import(&directory, suite, program, Default::default()), Ok)?;
    let input = |file: &SourceFile| {
        let path = file.input_of(pass).with_context(|| format!("{} has no {pass}", suite.name))?;
        Input::readable(cache, directory.join(path), pass)
    };
    let inputs = files.iter().map(input).collect();
    IMPORTED.lock().expect("no thread panics with it").insert(directory, files);
    inputs
}

/// Adds `program`, compiled as `suite` has it, to the corpus at `directory`. No file may fail.
pub fn import(
    directory: &Path,
    suite: &Suite,
    program: &Library,
    mut options: import::Options,
) -> Result<Vec<SourceFile>> {
    let sources = program.sources()?;
    let flags = [suite.clang_flags, program.flags].concat();
    let programs = vec![import::Project::of_files(&sources.directory, &sources.files, &flags)];
    options.llc_flags.extend(suite.triple.map(|triple| format!("-mtriple={triple}")));
    let name = format!("{}{}", program.name, suite.variant());
    let mut imported = corpus::import(directory, programs, Some(&name), &options)?;
    imported.notes.iter().for_each(|note| eprintln!("{note}"));
    let row = imported.rows.pop().context("a program has files")?;
    if let Some(failure) = row.failures.first() {
        bail!("{name}: {}: {}", failure.source, failure.reason);
    }
    for file in &row.files {
        for it in &file.left_out {
            let is_invalid = fails_verifier(directory, file, &it.function)?;
            ensure!(is_invalid, "{name}: the lab cannot read {}: {}", it.function, it.reason);
            eprintln!("{name}: LLVM makes invalid MIR of {}, which is left out", it.function);
        }
    }
    Ok(row.files)
}

/// Whether LLVM's own verifier refuses what GlobalISel makes of `function`.
fn fails_verifier(directory: &Path, file: &SourceFile, function: &str) -> Result<bool> {
    let bitcode = directory.join(file.bitcode.as_ref().context("it has bitcode")?);
    let alone = Oracle::new(&Cache::open()?)?.extract(&bitcode, &[function])?;
    let mut llc = Tool::Llc.command()?;
    llc.args(global_isel_flags(file.level)).args(&file.llc_flags).arg(alone);
    llc.args(["-verify-machineinstrs", "-stop-after=instruction-select", "-o=/dev/null"]);
    Ok(String::from_utf8_lossy(&llc.output()?.stderr).contains("*** Bad machine code"))
}
