//! Runs a Lua interpreter that the lab has combined and `llc-22` has finished.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gisel_lab::Registry;
use gisel_lab::combiner::Stage;
use gisel_lab::combiner::prelude::*;
use gisel_lab::experiment::{Selection, Setup};
use gisel_llvm::compile::CLANG_TARGET;
use gisel_llvm::{Limits, Pass, Tool, resumable};
use rayon::prelude::*;

use crate::cache::{Cache, convert, file_hash};
use crate::corpus;
use crate::corpus::program::{LUA, own_directory};
use crate::corpus::suite::Suite;
use crate::job::Job;
use crate::strategy::Strategy;

/// `x ^ y` → `(x | y) - (x & y)`, which LLVM lacks, and which Lua's code has use for.
fn xor_to_sub(view: &View, xor: Inst) -> Option<Rewrite> {
    let [result, x, y] = view.regs(xor);
    require(view.ty(result).scalar_bits() >= 32)?;
    replace_root(move |r| {
        let ty = r.ty(result);
        let [either, both] = [Opcode::Or, Opcode::And].map(|it| r.build(it, ty, [x, y]));
        r.build(Opcode::Sub, result, [either, both])
    })
}

/// Checks the interpreter that LLVM compiles with the lab's edits for a rule of a user's.
pub fn run_with_own_rule(cache: &Cache, pass: Pass) -> Result<String> {
    let suite = Suite::plain(pass);
    corpus::inputs(cache, suite, &LUA, pass)?;
    let programs = Selection::default().programs(&[corpus::directory(cache, suite, &LUA)])?;
    let stages = &[Stage::Unoptimized, Stage::PreLegalizer];
    let registry = Registry::builtin().with_rule(rule!(xor_to_sub: Xor), stages);
    let setup = Setup::new(&"xor_to_sub".parse()?, &registry, stages)?;
    let title = format!("Lua at {} with a rule of a user's", suite.clang_flags[0]);
    check(cache, &title, |scratch| {
        let edited = gisel_experiment::write_objects(&programs[0], &setup, scratch)?;
        ensure!(edited > 0, "the rule changes no function");
        fs::read_dir(scratch)?.map(|entry| Ok(entry?.path())).collect()
    })
}

/// Checks the interpreter whose `passes` the lab has done against one that Clang compiled.
pub fn run(cache: &Cache, lab: &Path, passes: &[Pass]) -> Result<String> {
    let title = format!("Lua at {}", passes[0].pipeline_flags()[0]);
    let inputs = corpus::inputs(cache, Suite::plain(passes[0]), &LUA, passes[0])?;
    check(cache, &title, |scratch| {
        inputs.par_iter().map(|input| compile(lab, passes, &input.path, scratch)).collect()
    })
}

/// Links and runs the `objects` that are made in a scratch directory.
fn check(
    cache: &Cache,
    title: &str,
    objects: impl Fn(&Path) -> Result<Vec<PathBuf>>,
) -> Result<String> {
    eprintln!("{title}");
    let sources = LUA.sources()?;
    let key = format!("{}\n{}", sources.hash, file_hash(&own_directory().join("lua/main.c"))?);
    let by_clang = cache.entry("lua/by-clang", &key, |draft| link(&sources.files, draft))?;
    let expected = interpret(&by_clang)?;

    let scratch = tempfile::tempdir()?;
    let actual = objects(scratch.path())
        .and_then(|objects| link(&objects, &scratch.path().join("lua")))
        .and_then(|()| interpret(&scratch.path().join("lua")))
        .context(title.to_owned())?;
    let diff = diffy::create_patch(&expected, &actual);
    ensure!(actual == expected, "{title} prints something else:\n{diff}");
    Ok(format!("{title} prints the same {} lines as Clang's build.", expected.lines().count()))
}

/// From the input of the first pass to an object file, with `llc-22` between and after the passes.
fn compile(lab: &Path, passes: &[Pass], input: &Path, scratch: &Path) -> Result<PathBuf> {
    let name = scratch.join(input.file_name().context("an input has a name")?);
    let mut current = input.to_owned();
    for (index, &pass) in passes.iter().enumerate() {
        let combined = name.with_extension(format!("after-{pass}.mir"));
        let job = Job::new(pass, Strategy::Llvm);
        convert(&mut job.lab_command(Limits::default().command(lab)?), &current, &combined)?;
        fs::write(&combined, resumable(&fs::read_to_string(&combined)?, |_| false).0)?;

        let (end, extension) = match passes.get(index + 1) {
            Some(next) => (format!("-stop-before={}", next.llc_name()), "next.mir"),
            None => ("-filetype=obj".to_owned(), "o"),
        };
        let mut llc = Tool::Llc.command()?;
        llc.args(passes[0].pipeline_flags())
            .arg(format!("-start-after={}", pass.llc_name()))
            .arg(end);
        current = name.with_extension(extension);
        convert(&mut llc, &combined, &current)?;
    }
    Ok(current)
}

/// Links our `main` with Lua's sources or objects.
fn link(files: &[PathBuf], output: &Path) -> Result<()> {
    let mut clang = Tool::Clang.command()?;
    clang.current_dir(LUA.sources()?.directory).args(LUA.flags).args(files);
    clang.args([CLANG_TARGET, "-w", "-I.", "-fuse-ld=lld", "-static", "-lm"]);
    convert(&mut clang, &own_directory().join("lua/main.c"), output)
}

fn interpret(lua: &Path) -> Result<String> {
    let mut qemu = Limits { cpu_seconds: 60, ..Limits::default() }.command(Tool::Qemu.path()?)?;
    gisel_llvm::run(qemu.arg(lua).arg("workout.lua").current_dir(own_directory().join("lua")))
}
