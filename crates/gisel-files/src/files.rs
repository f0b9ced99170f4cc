//! The files of one command, so that it writes over none that it needs.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::destination::{Destination, duplicate, open_existing};
use crate::error::{Error, Result};
use crate::output::cannot_write;

/// What a command is going to read and to write. `-` is standard input or output.
#[derive(Default)]
pub struct Files {
    inputs: Vec<PathBuf>,
    outputs: Vec<Output>,
}

struct Output {
    flag: &'static str,
    path: PathBuf,
    /// The input that it may replace.
    in_place_of: Option<PathBuf>,
}

/// What two names of one file have in common.
#[derive(PartialEq)]
enum Identity {
    Existing { device: u64, inode: u64 },
    New(PathBuf),
}

impl Files {
    /// Adds inputs.
    #[must_use]
    pub fn reads(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.inputs.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Adds the outputs that `flag` names.
    #[must_use]
    pub fn writes(
        mut self,
        flag: &'static str,
        paths: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        let output = |path| Output { flag, path, in_place_of: None };
        self.outputs.extend(paths.into_iter().map(Into::into).map(output));
        self
    }

    /// Adds standard output.
    #[must_use]
    pub fn prints(self) -> Self {
        self.writes("", ["-"])
    }

    /// Adds `input`, and an `output` that is a new version of it and so may replace it.
    #[must_use]
    pub fn rewrites(mut self, input: &Path, flag: &'static str, output: &Path) -> Self {
        self.outputs.push(Output { flag, path: output.into(), in_place_of: Some(input.into()) });
        self.reads([input])
    }

    /// Fails if an output is an input, is another output, or is a file that may not be written.
    pub fn check(&self) -> Result<()> {
        let mut earlier: Vec<(&Output, Identity, bool)> = Vec::new();
        for output in &self.outputs {
            let Some((identity, is_replaced)) = output.identity()? else { continue };
            let is_needed = |input: &&PathBuf| output.in_place_of.as_ref() != Some(input);
            let is_same = |input: &&PathBuf| Identity::of_input(input).as_ref() == Some(&identity);
            if let Some(input) = self.inputs.iter().filter(is_needed).find(is_same) {
                let (output, input) = (output.name(), input.display());
                return Err(Error::Usage(format!("{output} would overwrite the input {input}")));
            }
            // What goes to one open stream twice arrives twice.
            let rival = earlier.iter().find(|it| it.1 == identity && (it.2 || is_replaced));
            if let Some((rival, ..)) = rival {
                let (first, second) = (rival.name(), output.name());
                return Err(Error::Usage(format!("{first} and {second} name the same file")));
            }
            earlier.push((output, identity, is_replaced));
        }
        Ok(())
    }
}

impl Output {
    /// The file that it ends up in, if any, and whether that is replaced.
    fn identity(&self) -> Result<Option<(Identity, bool)>> {
        let cannot_write = |error| cannot_write(&self.path, error);
        let destination = match Destination::of(&self.path) {
            // The command may yet make its directory.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Destination::File(std::path::absolute(&self.path).map_err(cannot_write)?)
            }
            destination => destination.map_err(cannot_write)?,
        };
        let existing = Identity::of_file(destination.metadata());
        let Destination::File(path) = destination else {
            return Ok(existing.map(|identity| (identity, false)));
        };
        open_existing(&path).map_err(cannot_write)?;
        Ok(Some((existing.unwrap_or(Identity::New(path)), true)))
    }

    fn name(&self) -> String {
        match self.path == Path::new("-") {
            true => "standard output".into(),
            false => format!("{} {}", self.flag, self.path.display()),
        }
    }
}

impl Identity {
    fn of_input(path: &Path) -> Option<Self> {
        Self::of_file(match path == Path::new("-") {
            true => duplicate(io::stdin()).and_then(|file| file.metadata()),
            false => path.metadata(),
        })
    }

    /// A terminal, a pipe or `/dev/null` has nothing to lose, and so no identity.
    fn of_file(metadata: io::Result<Metadata>) -> Option<Self> {
        let file = metadata.ok().filter(Metadata::is_file)?;
        Some(Self::Existing { device: file.dev(), inode: file.ino() })
    }
}
