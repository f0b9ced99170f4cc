//! `cargo xtask end-to-end`: holds `compare --size` and `--confirm` against LLVM.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gisel_llvm::{Limits, Pass, Tool, resumable};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::cache::Cache;
use crate::corpus::program::{LUA, Program, Sources};
use crate::corpus::{self, suite::Suite};
use crate::reference::{Expected, Input, Reference};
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
    /// Only these programs, such as lua,zlib
    #[arg(long, value_delimiter = ',')]
    program: Vec<String>,

    /// Only two files of Lua, which are imported from an x86 build's commands
    #[arg(long, conflicts_with = "program")]
    quick: bool,

    #[command(flatten)]
    lab: LabArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (lab, cache) = (args.lab.program()?, Cache::open()?);
    let mut two_files = LUA.sources()?;
    two_files.files.retain(|file| QUICK_FILES.iter().any(|name| file.ends_with(name)));
    confirm(&lab, &cache)?;

    let scratch = tempfile::tempdir()?;
    if args.quick {
        let corpus = import(&lab, &LUA, &two_files, scratch.path())?;
        return check_sizes(&lab, &cache, &corpus, &[(&LUA, two_files)]);
    }
    let at_both_levels = corpus::select(&["o0".into(), "o2".into()], &args.program);
    ensure!(!at_both_levels.is_empty(), "no such program in the corpus");
    for (suite, program) in at_both_levels {
        corpus::import(scratch.path(), suite, program, Default::default())?;
    }
    let programs = corpus::select(&["o2".into()], &args.program);
    let programs = programs.into_iter().map(|(_, program)| Ok((program, program.sources()?)));
    check_sizes(&lab, &cache, scratch.path(), &programs.collect::<Result<Vec<_>>>()?)
}

/// Checks `compare --size` on `corpus`, which holds `programs` at both levels.
fn check_sizes(
    lab: &Path,
    cache: &Cache,
    corpus: &Path,
    programs: &[(&Program, Sources)],
) -> Result<()> {
    let (reference, report) = (Reference::new(cache)?, compare(lab, corpus, &["--size"])?);
    let (mut rows, mut all_equal) = (Vec::new(), true);
    let cases = programs.iter().flat_map(|program| PIPELINES.map(|pipeline| (program, pipeline)));
    for (row, ((program, sources), (level, passes))) in cases.enumerate() {
        for (side, strategy) in SIDES {
            let mut inputs = corpus::inputs(cache, Suite::plain(passes[0]), program, passes[0])?;
            let all = program.sources()?.files;
            let mut is_chosen = all.iter().map(|file| sources.files.contains(file));
            inputs.retain(|_| is_chosen.next() == Some(true));
            let size =
                |input: &Input| oracle_bytes(&reference, input.path.clone(), passes, strategy);
            let expected = inputs.par_iter().map(size).sum::<Result<u64>>()?;
            let actual = &report["rows"][row][side]["text_bytes"];
            all_equal &= *actual == expected;
            rows.push(table::row![program.name, format!("-O{level}"), strategy, actual, expected]);
        }
    }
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

/// Checks `--confirm` on the last file of Lua: LLVM counts as the lab does, and both changes save.
fn confirm(lab: &Path, cache: &Cache) -> Result<()> {
    let inputs = corpus::inputs(cache, Suite::plain(Pass::O0), &LUA, Pass::O0)?;
    let input = inputs.last().context("a program has files")?.path.clone();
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

/// The size of the file at `path` when the oracle runs `passes`, and `llc` all else.
fn oracle_bytes(
    reference: &Reference<'_>,
    mut path: PathBuf,
    passes: &[Pass],
    strategy: Strategy,
) -> Result<u64> {
    let prepared = tempfile::Builder::new().suffix(".mir").tempfile()?;
    for (index, &pass) in passes.iter().enumerate() {
        let mir = match reference.expected(&Input { path, pass }, strategy)? {
            Expected::Output { mir, .. } => mir,
            Expected::Loop(cycle) => bail!("the oracle {cycle}"),
        };
        fs::write(&prepared, resumable(&fs::read_to_string(&mir)?, |_| false).0)?;
        let (end, extension) = match passes.get(index + 1) {
            Some(next) => (format!("-stop-before={}", next.llc_name()), format!("to-{next}.mir")),
            None => ("-filetype=obj".into(), "o".into()),
        };
        let mut flags = pass.pipeline_flags().map(String::from).to_vec();
        flags.extend([format!("-start-after={}", pass.llc_name()), end]);
        let name = mir.with_extension(extension);
        path = reference.cache.derive(name, Tool::Llc, &flags, prepared.path())?;
    }
    let headers = gisel_llvm::run(Tool::Objdump.command()?.arg("--section-headers").arg(path))?;
    let sections = headers.lines().filter(|line| line.ends_with("TEXT"));
    sections
        .map(|line| Ok(u64::from_str_radix(line.split_whitespace().nth(2).unwrap_or(""), 16)?))
        .sum()
}
