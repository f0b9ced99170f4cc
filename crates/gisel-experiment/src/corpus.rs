//! The corpus format: a directory of what LLVM recorded about real programs, and its manifest.
//!
//! ```
//! use gisel_combiner::Stage;
//! use gisel_experiment::corpus::{Manifest, SourceFile};
//!
//! let mut file = SourceFile::new("src/lapi.c", 2);
//! file.llc_flags.push("-relocation-model=pic".into());
//! file.set_mir(Stage::PreLegalizer, "lua/lapi.pre.mir".into());
//! let mut manifest = Manifest::default();
//! manifest.program_mut("lua").files.push(file);
//!
//! let directory = tempfile::tempdir()?;
//! manifest.write(directory.path())?;
//! assert_eq!(Manifest::read(directory.path())?, manifest);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod import;

use std::path::{Path, PathBuf};

use gisel_combiner::Stage;
use gisel_files::{Result, stored};
use gisel_llvm::Pass;
pub use gisel_llvm::import::LeftOut;
use serde::{Deserialize, Serialize};

#[doc(hidden)]
pub use self::import::{Import, ImportedRow, import};

const VERSION: u32 = 1;

const STAGES: [(Stage, Pass); 4] = [
    (Stage::Unoptimized, Pass::O0),
    (Stage::PreLegalizer, Pass::Pre),
    (Stage::PostLegalizer, Pass::Post),
    (Stage::Lowering, Pass::Lowering),
];

/// What a corpus holds. Its paths start at the corpus's directory, which can therefore be moved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The programs, in the order of a table's rows.
    pub programs: Vec<ProgramEntry>,
}

/// Source files whose figures are added up. It has a row for each level at which it was compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProgramEntry {
    /// The name of its rows.
    pub name: String,
    /// The files that compiled.
    pub files: Vec<SourceFile>,
    /// The files that did not.
    #[serde(default)]
    pub failures: Vec<Failure>,
}

/// One source file, compiled at one level.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceFile {
    /// What reports call it.
    pub source: String,
    /// The level that `llc` was given, from 0 to 3.
    pub level: u8,
    /// The other flags that `llc` was given, each as `-name` or `-name=value`.
    #[serde(default)]
    pub llc_flags: Vec<String>,
    #[serde(default)]
    mir: PassInputs,
    /// The IR that the back end started from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bitcode: Option<PathBuf>,
    /// The trace of its subtarget queries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<PathBuf>,
    /// The instructions that the whole compile executed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile_instructions: Option<u64>,
    /// The functions that fell back from GlobalISel.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fallbacks: Vec<String>,
    /// The functions of which LLVM made invalid MIR. They are empty in the files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PassInputs {
    #[serde(skip_serializing_if = "Option::is_none")]
    o0: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pre: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    post: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lowering: Option<PathBuf>,
}

/// A source file that is missing from the corpus.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// What reports call it.
    pub source: String,
    /// The level at which it was to be compiled.
    pub level: u8,
    /// What went wrong.
    pub reason: String,
}

impl Manifest {
    /// The manifest's name in its directory.
    pub const FILE_NAME: &str = "corpus.json";

    /// Reads the manifest of the corpus in `directory`.
    pub fn read(directory: &Path) -> Result<Self> {
        stored::read(&directory.join(Self::FILE_NAME), "a corpus's manifest", VERSION..=VERSION)
    }

    /// Writes it into `directory`, whole or not at all.
    pub fn write(&self, directory: &Path) -> Result<()> {
        stored::write(&directory.join(Self::FILE_NAME), VERSION, self)
    }

    /// The program of this name, which is added if it is new.
    pub fn program_mut(&mut self, name: &str) -> &mut ProgramEntry {
        let position = self.programs.iter().position(|program| program.name == name);
        let position = position.unwrap_or_else(|| {
            self.programs.push(ProgramEntry { name: name.into(), ..ProgramEntry::default() });
            self.programs.len() - 1
        });
        &mut self.programs[position]
    }
}

impl SourceFile {
    /// A file of which nothing is recorded yet.
    pub fn new(source: &str, level: u8) -> Self {
        Self { source: source.into(), level, ..Self::default() }
    }

    /// The MIR that each recorded pass was given, in the order of the pipeline.
    pub fn mir(&self) -> impl Iterator<Item = (Stage, &Path)> {
        STAGES.into_iter().filter_map(|(stage, pass)| Some((stage, self.input_of(pass)?)))
    }

    /// Records the MIR that the pass at `stage` was given.
    pub fn set_mir(&mut self, stage: Stage, path: PathBuf) {
        *self.mir.of_mut(llvm_pass(stage)) = Some(path);
    }

    /// The MIR that LLVM's `pass` was given.
    #[doc(hidden)]
    pub fn input_of(&self, pass: Pass) -> Option<&Path> {
        let PassInputs { o0, pre, post, lowering } = &self.mir;
        let path = match pass {
            Pass::O0 => o0,
            Pass::Pre => pre,
            Pass::Post => post,
            _ => lowering,
        };
        path.as_deref()
    }

    /// All its files in the corpus.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        let PassInputs { o0, pre, post, lowering } = &self.mir;
        [o0, pre, post, lowering, &self.bitcode, &self.trace]
            .into_iter()
            .filter_map(Option::as_deref)
    }
}

impl PassInputs {
    fn of_mut(&mut self, pass: Pass) -> &mut Option<PathBuf> {
        match pass {
            Pass::O0 => &mut self.o0,
            Pass::Pre => &mut self.pre,
            Pass::Post => &mut self.post,
            _ => &mut self.lowering,
        }
    }
}

/// LLVM's pass at `stage`.
pub(crate) fn llvm_pass(stage: Stage) -> Pass {
    STAGES.iter().find(|known| known.0 == stage).expect("each stage has a pass").1
}

impl Failure {
    /// `source` did not compile, for this reason.
    pub fn new(source: &str, level: u8, reason: &str) -> Self {
        Self { source: source.into(), level, reason: reason.into() }
    }
}
