//! Tells `llc` and the oracle what the lab was told about an input.

use gisel_combiner::Stage;
use gisel_files::{Result, Source};
use gisel_llvm::compile::global_isel_flags;

use crate::llc::target_flags;
use crate::mir_file::{MirFile, TargetOptions};
use crate::program::{MirInput, Program, Unit};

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
        (_, 0) => 2,
        (_, level) => level,
    };
    let target = &input.target;
    let file = MirFile::read(source.text(), target).map_err(|error| source.error(&error))?;
    let mut flags = global_isel_flags(level);
    flags.extend(target_flags(&TargetOptions {
        triple: Some(file.triple().clone()),
        ..target.clone()
    }));
    let recorded = unit.recorded.iter().flat_map(|file| &file.llc_flags);
    flags.extend(recorded.filter(|flag| LAYOUT_FLAGS.contains(&&flag[..])).cloned());
    Ok(flags)
}
