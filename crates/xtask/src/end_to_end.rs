//! `cargo xtask end-to-end`: imports a host build, and holds `compare --size` and `--confirm`
//! against LLVM.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gisel_llvm::{Limits, Pass, Tool, resumable};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::cache::{Cache, convert};
use crate::corpus::program::{Program, Sources};
use crate::corpus::{self, suite::Suite};
use crate::reference::run_pass_flags;
use crate::strategy::Strategy;
use crate::table;
use crate::workspace::LabArgs;

const SIDES: [(&str, Strategy); 2] =
    [("old", Strategy::FixedPoint), ("new", Strategy::SingleRound)];
const CONFIGS: [&str; 2] = ["--old=fixed-point", "--new=single-round"];
const PIPELINES: [(u8, &[Pass]); 2] = [(0, &[Pass::O0]), (2, &[Pass::Pre, Pass::Post])];
/// The first has a variadic function. The second is small enough for Valgrind.
const QUICK_FILES: [&str; 2] = ["lapi.c", "lzio.c"];

#[derive(clap::Args)]
pub struct Args {
    /// The programs whose sizes are checked
    #[arg(long, value_delimiter = ',', default_value = "lua,zlib")]
    program: Vec<String>,

    /// Only two files of Lua
    #[arg(long, conflicts_with = "program")]
    quick: bool,

    #[command(flatten)]
    lab: LabArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (lab, cache) = (args.lab.program()?, Cache::open()?);
    let names = if args.quick { vec!["lua".into()] } else { args.program };
    let (mut rows, mut all_equal) = (Vec::new(), true);
    for (_, program) in corpus::select(&["o2".into()], &names) {
        let mut sources = program.sources()?;
        sources
            .files
            .retain(|file| !args.quick || QUICK_FILES.iter().any(|name| file.ends_with(name)));
        let scratch = tempfile::tempdir()?;
        let corpus = import(&lab, program, &sources, scratch.path())?;
        let report = compare(&lab, &corpus, &["--size"])?;
        for ((level, passes), row) in PIPELINES.into_iter().zip(0..) {
            for (side, strategy) in SIDES {
                let size = |file: &PathBuf| {
                    let compile =
                        corpus::compile(&cache, Suite::plain(passes[0]), program, &sources, file);
                    oracle_bytes(&cache, &compile.input_of(passes[0])?, passes, strategy)
                };
                let expected = sources.files.par_iter().map(size).sum::<Result<u64>>()?;
                let actual = &report["rows"][row][side]["text_bytes"];
                all_equal &= *actual == expected;
                rows.push(table::row![
                    program.name,
                    format!("-O{level}"),
                    strategy,
                    actual,
                    expected
                ]);
            }
        }
        if rows.len() == PIPELINES.len() * SIDES.len() {
            confirm(&lab, &cache, program, &sources)?;
        }
    }
    ensure!(!rows.is_empty(), "no such program in the corpus");
    table::print(&["program", "level", "strategy", "lab's bytes", "oracle's bytes"], 3, rows);
    ensure!(all_equal, "the sizes differ");
    Ok(())
}

/// Imports `sources` as a build for x86 describes them, and returns the corpus.
fn import(lab: &Path, program: &Program, sources: &Sources, scratch: &Path) -> Result<PathBuf> {
    let entry = |file: &PathBuf| {
        let host = "ccache gcc -m64 -march=native -msse4.2 -fconserve-stack -MD -o never.o";
        let command = format!("{host} {} -c {}", program.flags.join(" "), file.display());
        json!({"directory": sources.directory, "file": file, "command": command})
    };
    let (database, corpus) = (scratch.join("compile_commands.json"), scratch.join("corpus"));
    fs::write(&database, Value::from_iter(sources.files.iter().map(entry)).to_string())?;
    let mut import = Limits::default().command(lab)?;
    import.args(["import", "--json", "-O0", "-O2"]).arg(database).arg("-o").arg(&corpus);
    let summary: Value = serde_json::from_str(&gisel_llvm::run(&mut import)?)?;
    let is_whole = |row: usize| summary["rows"][row]["files"] == sources.files.len();
    ensure!(is_whole(0) && is_whole(1), "some files did not import: {summary:#}");
    Ok(corpus)
}

fn compare(lab: &Path, input: &Path, flags: &[&str]) -> Result<Value> {
    let mut compare = Limits::default().command(lab)?;
    compare.args(["compare", "--json"]).arg(input).args(CONFIGS).args(flags);
    Ok(serde_json::from_str(&gisel_llvm::run(&mut compare)?)?)
}

/// Checks `--confirm` on the last of `sources`: LLVM counts as the lab does, and both changes save.
fn confirm(lab: &Path, cache: &Cache, program: &Program, sources: &Sources) -> Result<()> {
    let file = sources.files.last().context("a program has files")?;
    let input = corpus::compile(cache, Suite::plain(Pass::O0), program, sources, file)
        .input_of(Pass::O0)?;
    let flags = ["--confirm", "-O0", "-relocation-model=pic", "--new=single-round,cache=two-level"];
    let confirmed = &compare(lab, &input, &flags)?["confirmed"];
    let saves = |table: &str| {
        let [old, new] =
            [0, 1].map(|side| confirmed[table][0]["measured_instructions"][side].as_u64());
        new.is_some_and(|new| new > 0) && new < old
    };
    let counts_agree = confirmed["passes"][0]["differing_counters"] == json!([]);
    ensure!(counts_agree && saves("passes") && saves("caches"), "--confirm is off: {confirmed:#}");
    Ok(())
}

/// The size of `input` when the oracle runs `passes`, and `llc` all else.
fn oracle_bytes(cache: &Cache, input: &Path, passes: &[Pass], strategy: Strategy) -> Result<u64> {
    let scratch = tempfile::tempdir()?;
    let [combined, resumed] = ["combined.mir", "resumed.mir"].map(|name| scratch.path().join(name));
    let mut current = input;
    for (index, &pass) in passes.iter().enumerate() {
        let mut oracle = Limits::default().command(cache.oracle()?)?;
        convert(
            oracle.args(run_pass_flags(pass)).args(strategy.oracle_flags(pass)),
            current,
            &combined,
        )?;
        fs::write(&combined, resumable(&fs::read_to_string(&combined)?, |_| false).0)?;
        let next = passes.get(index + 1).map(|next| format!("-stop-before={}", next.llc_name()));
        let mut llc = Tool::Llc.command()?;
        llc.args(pass.pipeline_flags()).arg(format!("-start-after={}", pass.llc_name()));
        convert(llc.arg(next.as_deref().unwrap_or("-filetype=obj")), &combined, &resumed)?;
        current = &resumed;
    }
    let headers = gisel_llvm::run(Tool::Objdump.command()?.arg("--section-headers").arg(current))?;
    let sections = headers.lines().filter(|line| line.ends_with("TEXT"));
    sections
        .map(|line| Ok(u64::from_str_radix(line.split_whitespace().nth(2).unwrap_or(""), 16)?))
        .sum()
}
