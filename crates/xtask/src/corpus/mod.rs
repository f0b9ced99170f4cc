//! `cargo xtask corpus`: compiles real programs to the MIR that each pass reads.

pub mod program;
pub mod suite;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use gisel_llvm::{Pass, Tool};
use rayon::prelude::*;

use self::program::{Program, Sources};
use self::suite::{SUITES, Suite};
use crate::cache::{Cache, convert};
use crate::reference::{Input, Reference};
use crate::strategy::Strategy;
use crate::table;

pub const CLANG_TARGET: &str = "--target=aarch64-linux-gnu";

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
}

pub fn run(args: Args) -> Result<()> {
    let cache = Cache::open()?;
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
pub fn select(suites: &[String], programs: &[String]) -> Vec<(&'static Suite, &'static Program)> {
    let names = |list: &[String], name: &str| list.iter().any(|listed| listed == name);
    SUITES
        .iter()
        .filter(|suite| names(suites, suite.name) || suites.is_empty() && !suite.is_validation())
        .flat_map(|suite| suite.programs.iter().map(move |program| (suite, program)))
        .filter(|(_, program)| programs.is_empty() || names(programs, program.name))
        .collect()
}

/// Each file of `program` as `pass` receives it: `SUITE/PROGRAM/FILE.PASS.mir` in the cache.
pub fn inputs(cache: &Cache, suite: &Suite, program: &Program, pass: Pass) -> Result<Vec<Input>> {
    let sources = program.sources()?;
    let mut flags = pass.pipeline_flags().map(String::from).to_vec();
    flags.push(format!("-stop-before={}", pass.llc_name()));
    flags.extend(suite.triple.map(|triple| format!("-mtriple={triple}")));
    let input = |file: &PathBuf| {
        let bitcode = bitcode(cache, suite, program, &sources, file)?;
        let name = bitcode.with_extension(format!("{pass}.mir"));
        Ok(Input { path: cache.derive(name, Tool::Llc, &flags, &bitcode)?, pass })
    };
    sources.files.par_iter().map(input).collect()
}

fn bitcode(
    cache: &Cache,
    suite: &Suite,
    program: &Program,
    sources: &Sources,
    file: &Path,
) -> Result<PathBuf> {
    let common = [CLANG_TARGET, "-c", "-emit-llvm", "-w", "-ffile-compilation-dir=."];
    let flags = [&common, suite.clang_flags, program.flags].concat();
    let stem = file.with_extension("").to_string_lossy().replace("/src/", "-").replace('/', "-");
    let key = format!("Clang {} {}\n{}", flags.join(" "), file.display(), sources.hash);
    cache.entry(format!("{}/{}/{stem}.bc", suite.name, program.name), &key, |draft| {
        let unnamed = tempfile::NamedTempFile::new()?;
        let mut clang = Tool::Clang.command()?;
        convert(clang.current_dir(&sources.directory).args(&flags), file, unnamed.path())?;
        // MIR links a stack object to its `alloca` by name; without one a resumed compile crashes.
        convert(Tool::Opt.command()?.arg("-passes=instnamer"), unnamed.path(), draft)
    })
}
