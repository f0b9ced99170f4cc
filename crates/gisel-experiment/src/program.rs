//! The inputs of an experiment, not yet read.

use std::fs::File;
use std::io::{self, BufReader};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gisel_combiner::Stage;
use gisel_files::{Error, Result, Source};
use gisel_mir::Function;
use gisel_synth::functions::FunctionStream;
use xxhash_rust::xxh3::Xxh3Default;

use crate::corpus::SourceFile;
use crate::mir_file::{FunctionEntry, MirFile, TargetOptions};

/// About what a synthetic function takes as text.
const BYTES_PER_SYNTHETIC_FUNCTION: u64 = 10_000;

/// The input of one row of a table.
#[derive(Clone)]
pub struct Program {
    pub(crate) name: String,
    pub(crate) level: u8,
    /// Its translation units.
    pub units: Vec<Unit>,
    /// How many of its source files did not compile.
    pub(crate) failures: usize,
}

/// A translation unit.
#[derive(Clone, Default)]
pub struct Unit {
    /// What reports call it.
    pub name: String,
    /// Its MIR, in the order of the pipeline.
    pub mir: Vec<MirInput>,
    /// The trace of its subtarget queries.
    pub trace: Option<PathBuf>,
    /// The IR that the back end started from.
    pub bitcode: Option<PathBuf>,
    /// Its entry, if it is from a corpus.
    pub recorded: Option<SourceFile>,
}

/// MIR, and the passes that run on it one after another.
#[derive(Clone)]
pub struct MirInput {
    /// The MIR.
    pub text: Text,
    /// The passes.
    pub stages: Vec<Stage>,
    /// Nothing named the passes, so the text is taken for the input of the first one.
    pub is_pass_guessed: bool,
    /// The target, as `llc`'s flags describe it.
    pub target: TargetOptions,
}

/// Where MIR comes from.
#[derive(Clone)]
pub enum Text {
    /// A file, which is read each time.
    File(PathBuf),
    /// What came through a pipe, which cannot be read twice.
    Held(Arc<Source>),
    /// These functions of a stream.
    Synthetic(Arc<FunctionStream>, Range<u64>),
}

impl Program {
    /// Its name in the corpus, or else as it was typed.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its `-O` level.
    pub fn level(&self) -> u8 {
        self.level
    }

    /// The passes that run on any of `programs`, in the order of the pipeline.
    pub fn stages(programs: &[Self]) -> Vec<Stage> {
        let inputs = programs.iter().flat_map(|program| &program.units).flat_map(|unit| &unit.mir);
        let mut stages: Vec<_> = inputs.flat_map(|input| input.stages.clone()).collect();
        stages.sort_by_key(|stage| *stage as usize);
        stages.dedup();
        stages
    }

    /// Each file of MIR, with its unit.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = (&Unit, &MirInput)> {
        self.units.iter().flat_map(|unit| unit.mir.iter().map(move |input| (unit, input)))
    }

    /// The same program, with only the MIR that `is_kept`.
    pub(crate) fn only(&self, is_kept: impl Fn(&MirInput) -> bool) -> Self {
        let mut part = self.clone();
        part.units.iter_mut().for_each(|unit| unit.mir.retain(&is_kept));
        part
    }

    /// The instructions of the whole compile, if they were measured for every file.
    pub fn compile_instructions(&self) -> Option<u64> {
        let mut counts = self.units.iter().map(|unit| unit.recorded.as_ref()?.compile_instructions);
        counts.try_fold(0_u64, |sum, count| sum.checked_add(count?)).filter(|sum| *sum > 0)
    }
}

impl MirInput {
    /// Reads one function of `file`, which was read from `source`.
    pub fn parse(
        &self,
        source: &Source,
        file: &MirFile<'_>,
        entry: &FunctionEntry,
    ) -> Result<Function> {
        self.admit(source, file.parse(entry).map_err(|error| source.error(&error))?)
    }

    /// Fails if `function`, which is from `source`, is not for these passes.
    pub(crate) fn admit(&self, source: &Source, function: Function) -> Result<Function> {
        if self.is_pass_guessed && function.is_legalized() {
            return Err(Error::Usage(format!(
                "{} in {} is already legalized, so name the pass: \
                 -run-pass=aarch64-postlegalizer-combiner or aarch64-postlegalizer-lowering",
                function.name(),
                source.name()
            )));
        }
        Ok(function)
    }

    /// Its passes, as in `pre,post`.
    pub fn pass_keys(&self) -> String {
        self.stages.iter().map(|stage| stage.key()).collect::<Vec<_>>().join(",")
    }
}

impl Text {
    /// Reads the file, or makes the functions.
    pub fn read(&self) -> Result<Arc<Source>> {
        Ok(match self {
            Self::File(path) => Source::read(path)?.into(),
            Self::Held(source) => source.clone(),
            Self::Synthetic(stream, numbers) => {
                Source::new("the synthetic stream", stream.module(numbers.clone())).into()
            }
        })
    }

    /// Its file, if it can be read again from one.
    pub fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// The digest of its file, which is never all in memory.
    pub(crate) fn digest_of_file(&self) -> Option<u64> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(self.path()?).ok()?);
        let mut hasher = Xxh3Default::new();
        io::copy(&mut file, &mut hasher).ok()?;
        Some(hasher.digest())
    }

    /// Roughly its length. A file that cannot be read is reported by [`Self::read`].
    pub fn bytes(&self) -> u64 {
        match self {
            Self::File(path) => path.metadata().map_or(0, |metadata| metadata.len()),
            Self::Held(source) => source.text().len() as u64,
            Self::Synthetic(_, numbers) => {
                (numbers.end - numbers.start) * BYTES_PER_SYNTHETIC_FUNCTION
            }
        }
    }
}
