//! What the lab counted, beside what LLVM executed for it.

use gisel_combiner::Pass;
use gisel_llvm::Profile;

use crate::work::PassWork;

/// One way to run a pass.
pub struct Variant {
    /// Its configuration.
    pub name: &'static str,
    /// The pass, as that sets it up.
    pub pass: Pass,
}

/// One run of a pass over one file.
pub struct Sample<'a> {
    /// How the pass ran.
    pub variant: &'a Variant,
    /// What the lab counted.
    pub work: PassWork,
    /// What LLVM executed.
    pub profile: Profile,
}

/// All runs of a pass over one program.
pub struct Samples<'a> {
    /// The program's name.
    pub program: String,
    /// One for each variant on each file.
    pub samples: Vec<Sample<'a>>,
}
