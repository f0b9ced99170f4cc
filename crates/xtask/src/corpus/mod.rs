//! `cargo xtask corpus`: compiles real programs to the MIR that each pass reads.

mod export;
pub mod program;
pub mod suite;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use gisel_llvm::Pass;
use gisel_llvm::compile::{Compile, Origin};
use rayon::prelude::*;

pub use self::export::export;
use self::program::{Program, Sources};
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
        return export(&cache, &programs, directory, args.instructions);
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
    let input = |file: &PathBuf| {
        Ok(Input { path: compile(cache, suite, program, &sources, file).input_of(pass)?, pass })
    };
    sources.files.par_iter().map(input).collect()
}

/// One of the `sources` of `program`, compiled as `suite` has it.
pub fn compile<'c>(
    cache: &'c Cache,
    suite: &Suite,
    program: &Program,
    sources: &Sources,
    file: &Path,
) -> Compile<'c> {
    let stem = file.with_extension("").to_string_lossy().replace("/src/", "-").replace('/', "-");
    Compile {
        cache,
        stem: format!("{}/{}/{stem}", suite.name, program.name),
        origin: Origin::Source {
            directory: sources.directory.clone(),
            file: file.to_owned(),
            flags: suite.clang_flags.iter().chain(program.flags).map(|it| it.to_string()).collect(),
            content: sources.hash.clone(),
        },
        level: if suite.runs(Pass::O0) { 0 } else { 2 },
        relocation_model: "pic".into(),
        extra_llc_flags: suite.triple.iter().map(|triple| format!("-mtriple={triple}")).collect(),
    }
}
