//! `cargo xtask end-to-end`: holds `compare --size` and `--confirm` against LLVM.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gisel_experiment::corpus::{Manifest, SourceFile};
use gisel_llvm::compile::global_isel_flags;
use gisel_llvm::{Limits, Pass, Scratch, Tool};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::cache::{Cache, convert};
use crate::corpus::program::LUA;
use crate::corpus::{self, suite::Suite};
use crate::table;
use crate::workspace::LabArgs;

/// Each configuration, and the flags that make LLVM do the same. Only the oracle has `-strategy`.
const CONFIGS: [(&str, &[&str]); 3] = [
    ("llvm", &[]),
    (
        "o0.disable=0,pre.disable=188+192",
        &[
            "-aarch64o0prelegalizercombiner-disable-rule=0",
            "-aarch64prelegalizercombiner-disable-rule=188,192",
        ],
    ),
    (
        "o0=single-round,pre=single-round,post=single-round",
        &[
            "-strategy=o0:1:basic:1",
            "-strategy=pre:1:basic:1",
            "-strategy=post:1:basic:1",
            "-aarch64prelegalizercombiner-disable-rule=61-63",
        ],
    ),
];
/// The first has a variadic function.
const QUICK_FILES: [&str; 2] = ["lapi.c", "lzio.c"];

#[derive(clap::Args)]
pub struct Args {
    /// The programs, such as lua,luau,googletest
    #[arg(long, value_delimiter = ',', default_value = "lua")]
    program: Vec<String>,

    /// Only two files of Lua, which are imported from an x86 build's commands
    #[arg(long, conflicts_with = "program")]
    quick: bool,

    #[command(flatten)]
    lab: LabArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (lab, cache, scratch) = (args.lab.program()?, Cache::open()?, Scratch::new()?);
    confirm(&lab, &cache)?;
    let corpus = scratch.join("corpus");
    if args.quick {
        import_from_x86(&lab, &scratch, &corpus)?;
    } else {
        let suites = ["o0", "o2", "o0-validation", "o2-validation"].map(String::from);
        let programs = corpus::select(&suites, &args.program);
        ensure!(!programs.is_empty(), "no such program in the corpus");
        for (suite, program) in programs {
            corpus::import(&corpus, suite, program, Default::default())?;
        }
    }
    check_sizes(&lab, &cache, &corpus)
}

/// Checks `compare --size` on each row of `corpus` against direct compiles.
fn check_sizes(lab: &Path, cache: &Cache, corpus: &Path) -> Result<()> {
    let (manifest, mut rows, mut all_equal) = (Manifest::read(corpus)?, Vec::new(), true);
    for (config, flags) in CONFIGS {
        let needs_oracle = flags.iter().any(|flag| flag.starts_with("-strategy"));
        let compiler = if needs_oracle { cache.oracle()? } else { Tool::Llc.path()? };
        let report = compare(lab, corpus, &["--size", "--new", config])?;
        for row in report["rows"].as_array().context("a report has rows")? {
            let program = manifest.programs.iter().find(|it| row["input"] == it.name);
            let files =
                program.iter().flat_map(|it| &it.files).filter(|it| row["level"] == it.level);
            let expected = linked_bytes(&compiler, flags, corpus, &Vec::from_iter(files))?;
            let actual = &row["new"]["text_bytes"];
            all_equal &= *actual == expected;
            let name = row["input"].as_str().unwrap_or_default();
            rows.push(table::row![name, format!("-O{}", row["level"]), config, actual, expected]);
        }
    }
    table::print(&["program", "level", "configuration", "lab's bytes", "direct bytes"], 3, rows);
    ensure!(all_equal, "the sizes differ");
    Ok(())
}

/// The executable bytes that the linker keeps of what `compiler` makes of `files`.
fn linked_bytes(
    compiler: &Path,
    flags: &[&str],
    corpus: &Path,
    files: &[&SourceFile],
) -> Result<u64> {
    let scratch = Scratch::new()?;
    let compile = |(number, file): (usize, &&SourceFile)| -> Result<PathBuf> {
        let (mut llc, object) =
            (Limits::default().command(compiler)?, scratch.join(format!("{number}.o")));
        llc.args(global_isel_flags(file.level))
            .args(&file.llc_flags)
            .args(flags)
            .arg("-filetype=obj");
        convert(&mut llc, &corpus.join(file.bitcode.as_ref().context("it has bitcode")?), &object)?;
        Ok(object)
    };
    let objects: Vec<_> = files.par_iter().enumerate().map(compile).collect::<Result<_>>()?;
    let mut linker = Tool::Lld.command()?;
    linker.args(["-r", "--unique", "--allow-multiple-definition"]).args(objects);
    gisel_llvm::run(linker.arg("-o").arg(scratch.join("all")))?;
    let headers = gisel_llvm::run(
        Tool::Objdump.command()?.arg("--section-headers").arg(scratch.join("all")),
    )?;
    let sections = headers.lines().filter(|line| line.ends_with("TEXT"));
    sections
        .map(|line| Ok(u64::from_str_radix(line.split_whitespace().nth(2).unwrap_or(""), 16)?))
        .sum()
}

/// Imports two files of Lua as a build for x86 describes them.
fn import_from_x86(lab: &Path, scratch: &Scratch, corpus: &Path) -> Result<()> {
    let directory = LUA.sources()?.directory;
    let entry = |file: &str| {
        let host = "ccache gcc -m64 -march=native -msse4.2 -fconserve-stack -MD -o never.o";
        let command = format!("{host} {} -c {file}", LUA.flags.join(" "));
        json!({"directory": directory, "file": file, "command": command})
    };
    let database = scratch.join("compile_commands.json");
    fs::write(&database, Value::from_iter(QUICK_FILES.map(entry)).to_string())?;
    let mut import = Limits::default().command(lab)?;
    import.args(["import", "--json", "-O0", "-O2"]).arg(database).arg("-o").arg(corpus);
    let summary: Value = serde_json::from_str(&gisel_llvm::run(&mut import)?)?;
    let is_whole = |row: usize| summary["rows"][row]["files"] == QUICK_FILES.len();
    ensure!(is_whole(0) && is_whole(1), "some files did not import: {summary:#}");
    Ok(())
}

fn compare(lab: &Path, input: &Path, flags: &[&str]) -> Result<Value> {
    let mut compare = Limits::default().command(lab)?;
    compare.args(["compare", "--json"]).arg(input).args(flags);
    Ok(serde_json::from_str(&gisel_llvm::run(&mut compare)?)?)
}

/// Checks `--confirm` on the last file of Lua: LLVM counts as the lab does, and both changes save.
fn confirm(lab: &Path, cache: &Cache) -> Result<()> {
    let inputs = corpus::inputs(cache, Suite::plain(Pass::O0), &LUA, Pass::O0)?;
    let (input, scratch) = (inputs.last().context("a program has files")?, Scratch::new()?);
    // Away from its corpus, it has no bitcode.
    fs::copy(&input.path, scratch.join("loose.mir"))?;
    let flags = [
        "--confirm",
        "-O0",
        "-relocation-model=pic",
        "--old=fixed-point",
        "--new=single-round,cache=two-level",
    ];
    let confirmed = &compare(lab, &scratch.join("loose.mir"), &flags)?["confirmed"];
    let saves = |table: &str| {
        let [old, new] =
            [0, 1].map(|side| confirmed[table][0]["measured_instructions"][side].as_u64());
        new.is_some_and(|new| new > 0) && new < old
    };
    let counts_agree = confirmed["passes"][0]["differing_counters"] == json!([]);
    ensure!(counts_agree && saves("passes") && saves("caches"), "--confirm is off: {confirmed:#}");
    Ok(())
}
