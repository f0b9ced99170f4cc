//! Tells `llc` and the oracle what the lab was told about an input.

use gisel_combiner::Stage;
use gisel_files::{Result, Source};
use gisel_llvm::compile::global_isel_flags;

use crate::llc::{CODE_MODELS, RELOCATION_MODELS, name_of};
use crate::mir_file::MirFile;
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
    let options = [
        ("mtriple", file.triple().as_str()),
        ("mcpu", &target.cpu),
        ("mattr", target.features.trim_matches(',')),
        ("relocation-model", name_of(RELOCATION_MODELS, target.codegen.relocation_model)),
        ("code-model", name_of(CODE_MODELS, target.codegen.code_model)),
    ];
    let mut flags = global_isel_flags(level);
    let given = options.iter().filter(|(_, value)| !value.is_empty());
    flags.extend(given.map(|(name, value)| format!("-{name}={value}")));
    let recorded = unit.recorded.iter().flat_map(|file| &file.llc_flags);
    flags.extend(recorded.filter(|flag| LAYOUT_FLAGS.contains(&&flag[..])).cloned());
    Ok(flags)
}
