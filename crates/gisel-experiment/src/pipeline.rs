//! Tells `llc` and the oracle what the lab was told about an input.

use std::path::Path;

use gisel_combiner::Stage;
use gisel_files::{Result, Source};
use gisel_llvm::cache::Cache;
use gisel_llvm::compile::global_isel_flags;
use gisel_report::progress;
use rayon::prelude::*;

use crate::llc::target_flags;
use crate::mir_file::{MirFile, TargetOptions};
use crate::program::{MirInput, Program, Text, Unit};

/// The flags of a corpus that reach `llc` beside the target's. A corpus may be somebody else's, and
/// some of `llc`'s flags load code or write files.
const LAYOUT_FLAGS: [&str; 2] = ["-function-sections", "-data-sections"];

/// The level, the pipeline and the target of `input`, whose text is `source`.
pub(crate) fn llc_flags(
    program: &Program,
    unit: &Unit,
    input: &MirInput,
    source: &Source,
) -> Result<Vec<String>> {
    // A pass exists only in the pipeline of some levels.
    let level = match (input.stages.last(), program.level) {
        (Some(Stage::Unoptimized), _) => 0,
        (Some(Stage::Lowering), 0) if input.stages.len() == 1 => 0,
        (_, 0) => 2,
        (_, level) => level,
    };
    let target = &input.target;
    let file = MirFile::read(source.text(), target).map_err(|error| source.error(&error))?;
    Ok(flags(level, unit, &TargetOptions { triple: Some(file.triple().clone()), ..target.clone() }))
}

/// The same for the bitcode of `unit`, which has some MIR too.
pub(crate) fn bitcode_flags(program: &Program, unit: &Unit) -> Vec<String> {
    flags(program.level, unit, &unit.mir[0].target)
}

fn flags(level: u8, unit: &Unit, target: &TargetOptions) -> Vec<String> {
    let recorded = unit.recorded.iter().flat_map(|file| &file.llc_flags);
    let layout = recorded.filter(|flag| LAYOUT_FLAGS.contains(&&flag[..])).cloned();
    [global_isel_flags(level), target_flags(target), layout.collect()].concat()
}

/// What `ask` says of each of `inputs`, given `llc`'s flags and a file of its MIR.
pub(crate) fn ask_each<T: Send>(
    program: &Program,
    inputs: &[(&Unit, &MirInput)],
    cache: &Cache,
    ask: impl Fn(&Unit, &MirInput, &[String], &Path) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let progress = progress::files(inputs.len());
    let answer = |&(unit, input): &(&Unit, &MirInput)| {
        progress.set_message(format!("{} of {}", unit.name, program.name));
        let source = input.text.read()?;
        let flags = llc_flags(program, unit, input, &source)?;
        let path = match &input.text {
            // The oracle knows MIR by its name, and reads no byte-order mark.
            Text::File(path) if unit.recorded.is_some() => path.clone(),
            _ => cache.keep("mir", source.text())?,
        };
        drop(source);
        ask(unit, input, &flags, &path).inspect(|_| progress.inc(1))
    };
    let answers: Vec<_> = inputs.par_iter().with_max_len(1).map(answer).collect();
    answers.into_iter().collect()
}
