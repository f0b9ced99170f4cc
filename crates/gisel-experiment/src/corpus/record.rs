//! Fills in a corpus's entry by running LLVM.

use std::path::PathBuf;

use gisel_combiner::Stage;
use gisel_files::Result;
use gisel_llvm::Pass;
use gisel_llvm::compile::Compile;

use super::SourceFile;

const STAGES: [(Stage, Pass); 3] = [
    (Stage::Unoptimized, Pass::O0),
    (Stage::PreLegalizer, Pass::Pre),
    (Stage::PostLegalizer, Pass::Post),
];

/// What to record of a file besides its MIR.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    probe: Option<PathBuf>,
    instructions: bool,
}

impl Extras {
    /// A trace, given the built subtarget `probe`, and the `instructions` of the whole compile.
    pub fn new(probe: Option<PathBuf>, instructions: bool) -> Self {
        Self { probe, instructions }
    }
}

impl SourceFile {
    /// Runs what is left to do of `compile`. The paths start at the root of its cache.
    ///
    /// Instructions that were counted earlier are kept, even if `extras` does not ask for them.
    #[doc(hidden)]
    pub fn record(source: &str, compile: &Compile<'_>, extras: &Extras) -> Result<Self> {
        let relative = |path: PathBuf| {
            path.strip_prefix(compile.cache.root()).expect("an entry is in its cache").to_owned()
        };
        let mut file = Self::new(source, compile.level);
        file.llc_flags = compile.llc_flags();
        for (stage, pass) in STAGES.into_iter().filter(|it| compile.passes().contains(&it.1)) {
            file.set_mir(stage, relative(compile.input_of(pass)?));
        }
        file.bitcode = Some(relative(compile.bitcode()?));
        file.fallbacks = compile.fallbacks()?;
        if let Some(probe) = &extras.probe {
            file.trace = Some(relative(compile.trace(probe)?));
        }
        file.compile_instructions = if extras.instructions {
            Some(compile.instructions()?)
        } else {
            compile.known_instructions()?
        };
        Ok(file)
    }
}

/// LLVM's pass at `stage`.
pub(crate) fn llvm_pass(stage: Stage) -> Pass {
    STAGES.iter().find(|known| known.0 == stage).expect("each stage has a pass").1
}
