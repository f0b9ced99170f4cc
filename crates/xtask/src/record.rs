//! `cargo xtask record`: writes LLVM's answer beside each test input.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use gisel_llvm::{Recording, Tool, run_line_flags};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::cache::Cache;
use crate::workspace;

const LEGALITY: &str = "crates/gisel-aarch64/tests/data/legality.txt";

#[derive(clap::Args)]
pub struct Args {
    /// Test inputs, or directories of them [default: crates/gisel-lab/tests/cases and known_bits,
    /// and the legalizer's answers]
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,

    /// Write nothing, and fail unless every recording is current
    #[arg(long)]
    check: bool,
}

pub fn run(mut args: Args) -> Result<()> {
    if args.paths.is_empty() {
        let tests = workspace::root().join("crates/gisel-lab/tests");
        args.paths = vec![tests.join("cases"), tests.join("known_bits")];
        update_legality(args.check).context(LEGALITY)?;
    }
    let mut files = Vec::new();
    for entry in args.paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
        files.push(entry?.into_path());
    }
    let with_extension =
        |wanted| files.iter().filter(move |f| f.extension().is_some_and(|e| e == wanted));
    let inputs: Vec<_> = with_extension("mir").collect();
    ensure!(!inputs.is_empty(), "found no .mir file");

    let oracle = Cache::open()?.oracle()?;
    let update = |input: &&PathBuf| {
        update(input, &oracle, args.check).with_context(|| input.display().to_string())
    };
    let mut errors: Vec<_> = inputs.par_iter().map(update).filter_map(Result::err).collect();
    for orphan in with_extension("expected").filter(|f| !f.with_extension("mir").exists()) {
        errors.push(anyhow::anyhow!("{} has no input; delete it", orphan.display()));
    }
    errors.iter().for_each(|error| eprintln!("{error:#}"));
    ensure!(errors.is_empty(), "{} recordings are not current", errors.len());
    println!("{} recordings are current", inputs.len());
    Ok(())
}

fn update(input: &Path, oracle: &Path, check: bool) -> Result<()> {
    let text = fs::read_to_string(input)?;
    let flags = run_line_flags(&text).unwrap_or_default();
    let recording = match flags.iter().any(|flag| flag.starts_with("-passes=print<")) {
        true => printed_analysis(input, &flags)?,
        false => Recording::record(input, oracle)?.to_string(),
    };
    store(&input.with_extension("expected"), &recording, check)
}

fn update_legality(check: bool) -> Result<()> {
    let answers = gisel_llvm::run(&mut Command::new(Cache::open()?.legality_probe()?))?;
    store(&workspace::root().join(LEGALITY), &answers, check)
}

fn store(path: &Path, recording: &str, check: bool) -> Result<()> {
    if !fs::read_to_string(path).is_ok_and(|old| old == recording) {
        ensure!(!check, "its recording is missing or stale; run `cargo xtask record`");
        fs::write(path, recording)?;
        println!("wrote {}", path.display());
    }
    Ok(())
}

/// What one of `llc`'s `print<...>` passes says about `input`.
fn printed_analysis(input: &Path, flags: &[&str]) -> Result<String> {
    let output = Tool::Llc.command()?.args(flags).arg(input).arg("-o=-").output()?;
    let printed = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "{printed}");
    Ok(printed)
}
