//! Compiles one source file, and keeps what each part of the back end was given.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::cache::{Cache, convert, file_hash, hash};
use crate::{Limits, Pass, Probe, Tool, output, probed, valgrind};

/// What Clang compiles for, unless a later flag says otherwise.
pub const CLANG_TARGET: &str = "--target=aarch64-linux-gnu";

const BITCODE_FLAGS: [&str; 5] =
    [CLANG_TARGET, "-c", "-emit-llvm", "-w", "-ffile-compilation-dir=."];

/// What is compiled.
#[derive(Clone, Debug)]
pub enum Origin {
    /// A C or C++ file.
    Source {
        /// Where Clang runs.
        directory: PathBuf,
        /// The file, from there.
        file: PathBuf,
        /// Clang's flags, without any that name an output or a phase.
        flags: Vec<String>,
        /// A digest of the file and its headers.
        content: String,
    },
    /// The text of an IR module, which goes to the back end as it is.
    Ir(String),
}

/// One translation unit at one level. Each result is an entry of the cache, made on first use.
#[derive(Clone, Debug)]
pub struct Compile<'c> {
    /// Where the results are kept.
    pub cache: &'c Cache,
    /// What the names of its entries start with.
    pub stem: String,
    /// What is compiled.
    pub origin: Origin,
    /// `llc`'s level, from 0 to 3.
    pub level: u8,
    /// `llc`'s `-relocation-model`.
    pub relocation_model: String,
    /// Any other flags of `llc`.
    pub extra_llc_flags: Vec<String>,
}

/// The flags that give `llc` the GlobalISel pipeline of `level`, with its fallback.
pub fn global_isel_flags(level: u8) -> Vec<String> {
    vec![format!("-O{level}"), "-global-isel".into(), "-global-isel-abort=2".into()]
}

impl Compile<'_> {
    /// The combiners in the pipeline of its level.
    pub fn passes(&self) -> &'static [Pass] {
        if self.level == 0 { &[Pass::O0] } else { &[Pass::Pre, Pass::Post] }
    }

    /// `llc`'s flags, apart from [`global_isel_flags`].
    pub fn llc_flags(&self) -> Vec<String> {
        self.llc_flags_with(&[])
    }

    /// The MIR that `pass` is given: `STEM.PASS.mir`.
    pub fn input_of(&self, pass: Pass) -> Result<PathBuf> {
        let flags = self.pipeline(&[&format!("-stop-before={}", pass.llc_name())]);
        self.cache.derive(self.name(&format!("{pass}.mir")), Tool::Llc, &flags, &self.bitcode()?)
    }

    /// The functions that GlobalISel gives up on, at any step.
    pub fn fallbacks(&self) -> Result<Vec<String>> {
        let bitcode = self.bitcode()?;
        let flags = self.pipeline(&["-filetype=null"]);
        let key = format!("Llc {}\n{}", flags.join(" "), file_hash(&bitcode)?);
        let entry = self.cache.entry(self.name("fallbacks"), &key, |draft| {
            let said = output(Tool::Llc.command()?.args(&flags).arg(&bitcode).arg("-o=-"))?.stderr;
            let said = String::from_utf8_lossy(&said);
            Ok(fs::write(draft, fallbacks_in(&said).collect::<Vec<_>>().join("\n"))?)
        })?;
        Ok(fs::read_to_string(entry)?.lines().map(String::from).collect())
    }

    /// The subtarget queries of the whole compile, as the built subtarget `probe` traces them.
    pub fn trace(&self, probe: &Path) -> Result<PathBuf> {
        let key = format!("{}\n{}", hash(Probe::Subtarget.source()), self.key());
        self.cache.entry(self.name("trace"), &key, |draft| {
            let scratch = tempfile::tempdir()?;
            probed::trace(&self.whole(scratch.path())?, probe, draft)
        })
    }

    /// The instructions that the whole compile executes, start-up included.
    pub fn instructions(&self) -> Result<u64> {
        read_count(&self.cache.entry(self.name("instructions"), &self.key(), |draft| {
            let scratch = tempfile::tempdir()?;
            let count = valgrind::instructions(&self.whole(scratch.path())?)?;
            Ok(fs::write(draft, count.to_string())?)
        })?)
    }

    /// [`Self::instructions`], if the cache has them already.
    pub fn known_instructions(&self) -> Result<Option<u64>> {
        self.cache
            .find(self.name("instructions"), &self.key())
            .map(|it| read_count(&it))
            .transpose()
    }

    /// The IR that the back end starts from: `STEM.bc`.
    pub fn bitcode(&self) -> Result<PathBuf> {
        self.cache.entry(self.name("bc"), &self.front_end_key(), |draft| {
            let scratch = tempfile::tempdir()?;
            let unnamed = scratch.path().join("unnamed");
            match &self.origin {
                Origin::Source { directory, file, flags, .. } => {
                    let mut clang = Limits::default().apply(&clang(directory)?)?;
                    convert(clang.args(BITCODE_FLAGS).args(flags), file, &unnamed)?;
                }
                Origin::Ir(text) => fs::write(&unnamed, text)?,
            }
            // MIR links a stack object to its `alloca` by name; without one a resumed compile crashes.
            let mut opt = Tool::Opt.command()?;
            convert(opt.arg("-passes=instnamer").stdin(File::open(unnamed)?), Path::new("-"), draft)
        })
    }

    /// The compile as a user runs it, to an object in `scratch`. It is not under limits.
    fn whole(&self, scratch: &Path) -> Result<Command> {
        let mut command;
        match &self.origin {
            Origin::Source { directory, file, flags, .. } => {
                command = clang(directory)?;
                command.args([CLANG_TARGET, "-c", "-w"]).args(flags);
                command.args(["-fglobal-isel", "-fintegrated-cc1", "-fintegrated-as"]).arg(file);
            }
            Origin::Ir(_) => {
                command = Command::new(Tool::Llc.path()?);
                command.args(self.pipeline(&["-filetype=obj"])).arg(self.bitcode()?);
            }
        }
        command.arg("-o").arg(scratch.join("whole.o"));
        Ok(command)
    }

    fn name(&self, extension: &str) -> String {
        format!("{}.{extension}", self.stem)
    }

    fn front_end_key(&self) -> String {
        match &self.origin {
            Origin::Source { file, flags, content, .. } => {
                format!(
                    "Clang {} {} {}\n{content}",
                    BITCODE_FLAGS.join(" "),
                    flags.join(" "),
                    file.display()
                )
            }
            Origin::Ir(text) => format!("Opt\n{}", hash(text)),
        }
    }

    fn key(&self) -> String {
        format!("{}\n{}", self.front_end_key(), self.pipeline(&[]).join(" "))
    }

    fn pipeline(&self, ends: &[&str]) -> Vec<String> {
        [global_isel_flags(self.level), self.llc_flags_with(ends)].concat()
    }

    fn llc_flags_with(&self, ends: &[&str]) -> Vec<String> {
        let mut flags = vec![format!("-relocation-model={}", self.relocation_model)];
        flags.extend(ends.iter().map(|end| end.to_string()).chain(self.extra_llc_flags.clone()));
        flags
    }
}

/// Clang, to run in `directory` with a `__DATE__` and `__TIME__` that never change. It is not under
/// limits.
pub fn clang(directory: &Path) -> Result<Command> {
    let mut clang = Command::new(Tool::Clang.path()?);
    clang.current_dir(directory).env("SOURCE_DATE_EPOCH", "0");
    Ok(clang)
}

/// The functions that `llc`'s `messages` say it handed to SelectionDAG.
fn fallbacks_in(messages: &str) -> impl Iterator<Item = &str> {
    messages.lines().filter_map(|line| Some(line.split_once("used fallback path for ")?.1))
}

fn read_count(entry: &Path) -> Result<u64> {
    fs::read_to_string(entry)?.parse().with_context(|| format!("{} is damaged", entry.display()))
}
