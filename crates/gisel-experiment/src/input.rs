//! Turns what a user names into programs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gisel_combiner::Stage;
use gisel_files::{Error, Result, Source};
use gisel_report::table;
use gisel_synth::functions::{FunctionStream, Profile};
use walkdir::WalkDir;

use crate::corpus::Manifest;
use crate::mir_file::TargetOptions;
use crate::program::{MirInput, Program, Text, Unit};
use crate::streams;

const STREAM_PREFIX: &str = "synth:";
const STREAM_FUNCTIONS: u64 = 1000;
/// Its list of units, and what is kept of each function, must fit in memory.
const MAX_STREAM_FUNCTIONS: u64 = 1 << 24;
/// A stream is made in translation units of this many functions, so that it is never whole.
const FUNCTIONS_PER_UNIT: u64 = 250;

/// What `llc`'s flags say about the inputs. The default leaves all to them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The passes to run. A corpus's default is all that it recorded, and other MIR's is the
    /// pre-legalizer pass of the level.
    pub stages: Option<Vec<Stage>>,
    /// Of a corpus, only the files of this level. Other MIR is taken to be at this level, or at 2.
    pub level: Option<u8>,
    /// The target. What is set here overrides what a corpus recorded.
    pub target: TargetOptions,
}

impl Selection {
    /// The programs of `inputs`, each with a name of its own at its level.
    ///
    /// An input is a corpus or a part of one, a `.mir` or `.trace` file, a directory of `.mir` files,
    /// or a stream such as `synth:o2,functions=500,seed=1,legalized`.
    pub fn programs(&self, inputs: &[impl AsRef<Path>]) -> Result<Vec<Program>> {
        let mut programs = Vec::new();
        let (mut seen, mut taken) = (BTreeSet::new(), BTreeSet::new());
        for input in inputs.iter().map(AsRef::as_ref) {
            if !seen.insert(input) {
                return Err(Error::Usage(format!("{} is given twice", input.display())));
            }
            for mut program in self.programs_of(input)? {
                if !taken.insert((program.name.clone(), program.level)) {
                    program.name = format!("{} of {}", program.name, input.display());
                }
                programs.push(program);
            }
        }
        Ok(programs)
    }

    fn programs_of(&self, input: &Path) -> Result<Vec<Program>> {
        let name = input.display().to_string();
        if let Some(description) = name.strip_prefix(STREAM_PREFIX) {
            return Ok(vec![self.stream(&name, description)?]);
        }
        if input.join(Manifest::FILE_NAME).exists() {
            return self.corpus(input);
        }
        if input.ends_with(Manifest::FILE_NAME) {
            return self.corpus(input.parent().unwrap_or(input));
        }
        if let Some(programs) = self.part_of_corpus(input) {
            return programs;
        }
        let paths = if input.is_dir() { mir_files_in(input)? } else { vec![input.to_owned()] };
        let units = paths.into_iter().map(|path| self.file(path)).collect::<Result<_>>()?;
        Ok(vec![Program { name, level: self.level.unwrap_or(2), units, failures: 0 }])
    }

    /// The passes that run on a lone file.
    pub fn stages_at(&self, level: u8) -> Vec<Stage> {
        let default = if level == 0 { Stage::Unoptimized } else { Stage::PreLegalizer };
        self.stages.clone().unwrap_or(vec![default])
    }

    fn mir(&self, text: Text, level: u8) -> MirInput {
        let target = TargetOptions { optimizes: level > 0, ..self.target.clone() };
        let is_pass_guessed = self.stages.is_none();
        MirInput { text, stages: self.stages_at(level), is_pass_guessed, target }
    }

    fn file(&self, path: PathBuf) -> Result<Unit> {
        let name = path.display().to_string();
        let text = match path.extension().and_then(|extension| extension.to_str()) {
            Some("trace") => return Ok(Unit { name, trace: Some(path), ..Unit::default() }),
            Some("c" | "cc" | "cpp" | "ll" | "bc" | "json") => {
                let quoted = shlex::try_quote(&name).unwrap_or_default();
                return Err(Error::Input(format!(
                    "{name} is not MIR: make a corpus of it with `gisel-lab import {quoted} -o corpus`"
                )));
            }
            _ if path.is_file() => Text::File(path),
            _ => Text::Held(Source::read(&path)?.into()),
        };
        Ok(Unit { name, mir: vec![self.mir(text, self.level.unwrap_or(2))], ..Unit::default() })
    }

    fn stream(&self, name: &str, description: &str) -> Result<Program> {
        let (stream, functions) = parse_stream(description).ok_or_else(|| {
            Error::Usage(format!(
                "`{name}` is not a stream: use synth:o0 or synth:o2, and then any of \
                 `,functions=N`, `,seed=N` and `,legalized`"
            ))
        })?;
        if functions > MAX_STREAM_FUNCTIONS {
            let limit = table::grouped(MAX_STREAM_FUNCTIONS);
            return Err(Error::Usage(format!("`{name}` is over the limit of {limit} functions")));
        }
        let (mut stream, mut selection) = (stream, self.clone());
        if let Some(&first) = self.stages.iter().flatten().next() {
            streams::suit(&mut stream, first);
        }
        let only_post = Some(vec![Stage::PostLegalizer]);
        selection.stages = selection.stages.or(only_post.filter(|_| stream.legalized));
        let level = self.level.unwrap_or(if stream.profile == Profile::O0 { 0 } else { 2 });
        let stream = Arc::new(stream);
        let unit = |first: u64| {
            let numbers = first..functions.min(first + FUNCTIONS_PER_UNIT);
            let mir = vec![selection.mir(Text::Synthetic(stream.clone(), numbers), level)];
            Unit { name: name.into(), mir, ..Unit::default() }
        };
        let units = (0..functions).step_by(FUNCTIONS_PER_UNIT as usize).map(unit).collect();
        Ok(Program { name: name.into(), level, units, failures: 0 })
    }
}

/// Reads `o2,functions=500,seed=1,legalized` as a stream and its length.
fn parse_stream(description: &str) -> Option<(FunctionStream, u64)> {
    let mut parts = description.split(',');
    let mut stream = FunctionStream::new(parts.next()?.parse().ok()?, 0);
    let mut functions = STREAM_FUNCTIONS;
    for part in parts {
        match part.split_once('=') {
            Some(("functions", count)) => functions = count.parse().ok().filter(|it| *it > 0)?,
            Some(("seed", seed)) => stream.seed = seed.parse().ok()?,
            None if part == "legalized" => stream.legalized = true,
            _ => return None,
        }
    }
    Some((stream, functions))
}

fn mir_files_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(directory).follow_links(true).sort_by_file_name() {
        let path = entry.map_err(|error| Error::Input(error.to_string()))?.into_path();
        // Its files are the input of different passes, so they cannot be taken as loose MIR.
        if path.ends_with(Manifest::FILE_NAME) {
            let corpus = path.parent().unwrap_or(&path).display();
            return Err(Error::Input(format!("{corpus} is a corpus: name it as an input itself")));
        }
        if path.is_file() && path.extension().is_some_and(|extension| extension == "mir") {
            paths.push(path);
        }
    }
    if paths.is_empty() {
        let (name, manifest) = (directory.display(), Manifest::FILE_NAME);
        return Err(Error::Input(format!("{name} holds neither a {manifest} nor a .mir file")));
    }
    Ok(paths)
}
