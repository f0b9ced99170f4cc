//! Runs the back end on a module, and keeps what each combiner was given.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::{Limits, Pass, Tool, output};

/// What Clang compiles for, unless a later flag says otherwise.
pub const CLANG_TARGET: &str = "--target=aarch64-linux-gnu";

/// The flags that give `llc` the GlobalISel pipeline of `level`, with its fallback.
pub fn global_isel_flags(level: u8) -> Vec<String> {
    vec![format!("-O{level}"), "-global-isel".into(), "-global-isel-abort=2".into()]
}

/// Writes the input of each pass to its file, and returns the functions that fall back from
/// GlobalISel. `flags` are `llc`'s.
///
/// The `oracle` needs one compile, in linear time. `llc` needs one for each pass, and prints in
/// quadratic time.
pub(crate) fn capture(
    oracle: Option<&Path>,
    flags: &[String],
    bitcode: &Path,
    files: &[(Pass, PathBuf)],
) -> Result<Vec<String>> {
    // Through standard input, since MIR holds the name of its file.
    let compile =
        |mut program: Command| output(program.args(flags).arg("-").stdin(File::open(bitcode)?));
    let mut whole;
    if let Some(oracle) = oracle {
        whole = Limits::default().command(oracle)?;
        whole.args(files.iter().map(|(pass, file)| format!("-capture={pass}={}", file.display())));
        // The module has been verified, and nothing falls back after this pass.
        whole.args(["-disable-auto-upgrade-debug-info", "-stop-after=reset-machine-function"]);
        whole.arg("-give-up=0");
    } else {
        for (pass, file) in files {
            let mut llc = Tool::Llc.command()?;
            llc.arg(format!("-stop-before={}", pass.llc_name())).arg("-o").arg(file);
            compile(llc)?;
        }
        whole = Tool::Llc.command()?;
    }
    whole.args(["-filetype=null", "-o=-"]);
    let messages = compile(whole)?.stderr;
    let fallback = |line: &str| Some(line.split_once("used fallback path for ")?.1.to_owned());
    Ok(String::from_utf8_lossy(&messages).lines().filter_map(fallback).collect())
}
