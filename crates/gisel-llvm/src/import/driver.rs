//! Asks Clang's driver what a command means for AArch64.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use super::Unfit;
use super::command::{Arguments, is_aarch64};
use super::inputs::Entry;
use super::paths::absolute;
use crate::compile::CLANG_TARGET;
use crate::{Failure, Limits, Scratch, Tool, output};

/// These follow the build's own flags. Clang refuses by default some code that GCC only warns of.
const OURS: [&str; 8] = [
    "-###",
    "-c",
    "-w",
    "-Wno-everything",
    "-fno-lto",
    "-fglobal-isel",
    "-fintegrated-as",
    "-ffile-compilation-dir=.",
];

const LANGUAGES: [&str; 4] = ["c", "c++", "cpp-output", "c++-cpp-output"];

/// Flags of `clang -cc1` that choose what it makes.
const ACTIONS: &[&str] = &["-E", "-Eonly", "-S", "-fsyntax-only", "-MG", "-MP", "-verify"];

/// The starts of flags that do so too, name a file to write, or one that the host's compiler built.
const OF_THE_BUILD: &[&str] = &[
    "-emit-",
    "-coverage-notes-file=",
    "-ftime-trace",
    "-stats-file=",
    "-object-file-name=",
    "-fembed-bitcode",
    "-fmodule-output",
    "-fmodules-reduced-bmi",
    "-fmodule-file=",
    "-fprebuilt-module-path=",
    "-fmodules-cache-path=",
];

/// Flags whose next word is a file to write, or code to load.
const OF_THE_BUILD_WITH_VALUE: &[&str] = &[
    "-o",
    "-dumpdir",
    "-dependency-file",
    "-dependency-dot",
    "-MT",
    "-header-include-file",
    "-serialize-diagnostic-file",
    "-diagnostic-log-file",
    "-module-dependency-dir",
    "-split-dwarf-file",
    "-split-dwarf-output",
    "-stack-usage-file",
    "-opt-record-file",
    "-load",
    "-add-plugin",
];

/// The flags of `clang -cc1` that IR does not record, in `llc`'s spelling.
const BACK_END_FLAGS: [(&str, &str); 2] =
    [("-ffunction-sections", "-function-sections"), ("-fdata-sections", "-data-sections")];

/// The arguments of the compiler proper, without an action or any output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Job(pub Vec<String>);

/// One file's command, as far as Clang has agreed to it.
#[derive(Clone, Debug)]
pub(super) struct Invocation {
    pub arguments: Arguments,
    /// The user's flags, which are never dropped.
    added: Vec<String>,
    pub job: Job,
}

impl Invocation {
    /// `None` if the command compiles the file as neither C nor C++.
    pub fn new(
        entry: &Entry,
        words: &[String],
        added: Vec<String>,
        scratch: &Scratch,
    ) -> Result<Option<Self>> {
        let mut arguments = Arguments::of_command(words)?;
        if !arguments.words().any(|word| entry.is_named_by(word)) {
            arguments.push(&entry.file.to_string_lossy());
        }
        let mut invocation = Self { arguments, added, job: Job(Vec::new()) };
        Ok(invocation.settle(entry, scratch)?.then_some(invocation))
    }

    /// Asks the driver, and drops what it refuses, until it has a job or finds none.
    fn settle(&mut self, entry: &Entry, scratch: &Scratch) -> Result<bool> {
        loop {
            let mut driver = Limits::default().apply(&clang(entry, scratch)?)?;
            driver.arg(CLANG_TARGET).args(self.arguments.words()).args(&self.added).args(OURS);
            match scratch.confine(|| output(&mut driver)) {
                Ok(printed) => {
                    let job = Job::find(&String::from_utf8_lossy(&printed.stderr), entry)?;
                    return Ok(job.map(|job| self.job = job).is_some());
                }
                Err(error) => self.drop_refused(error)?,
            }
        }
    }

    fn drop_refused(&mut self, error: anyhow::Error) -> Result<()> {
        let failure = error.downcast_ref::<Failure>();
        let is_mended = failure.is_some_and(|it| self.arguments.drop_refused(&it.stderr));
        if is_mended { Ok(()) } else { Err(error) }
    }

    /// Runs the job with what `finish` adds. The compiler proper can refuse flags too.
    pub fn run(
        &mut self,
        entry: &Entry,
        scratch: &Scratch,
        finish: impl Fn(&mut Command),
    ) -> Result<()> {
        loop {
            let mut compiler = self.job.command(entry, scratch)?;
            finish(&mut compiler);
            let mut compiler = Limits::default().apply(&compiler)?;
            let Err(error) = scratch.confine(|| output(&mut compiler)) else { return Ok(()) };
            self.drop_refused(error)?;
            self.settle(entry, scratch)?;
        }
    }
}

impl Job {
    /// The first job in the driver's list that compiles the file of `entry` as C or C++.
    fn find(printed: &str, entry: &Entry) -> Result<Option<Self>> {
        let mut triple = None;
        for job in printed.split("\n \"").skip(1) {
            let job = job.strip_suffix("\n (in-process)").unwrap_or(job);
            let words = shlex::split(&format!("\"{job}")).unwrap_or_default();
            let [_, mode, .., x, language, file] = &words[..] else { continue };
            let is_c = mode == "-cc1" && x == "-x" && LANGUAGES.contains(&&language[..]);
            if is_c && entry.is_named_by(file) {
                let job = Self::without_outputs(&words[1..], &entry.directory);
                match job.value_of("-triple") {
                    Some(found) if is_aarch64(found) => return Ok(Some(job)),
                    other => triple = other.map(String::from),
                }
            }
        }
        match triple {
            Some(triple) => bail!(Unfit(format!("its flags make Clang compile for {triple}"))),
            None => Ok(None),
        }
    }

    fn without_outputs(all: &[String], directory: &Path) -> Self {
        let (mut kept, mut words) = (Vec::new(), all.iter());
        while let Some(word) = words.next() {
            if word == "-D" || word == "-mllvm" {
                kept.extend([word].into_iter().chain(words.next()).cloned());
            } else if word == "-include-pch" {
                // The host's compiler made it, so its header is read instead.
                let header = Path::new(words.next().map_or("", |it| it)).with_extension("");
                let is_included = all.windows(2).any(|pair| {
                    pair[0] == "-include" && Path::new(&pair[1]).file_name() == header.file_name()
                });
                if !is_included
                    && (header.extension().is_some() || directory.join(&header).exists())
                {
                    kept.extend(["-include".into(), header.to_string_lossy().into()]);
                }
            } else if OF_THE_BUILD_WITH_VALUE.contains(&&word[..]) {
                words.next();
            } else if !ACTIONS.contains(&&word[..])
                && !OF_THE_BUILD.iter().any(|start| word.starts_with(start))
            {
                kept.push(word.clone());
            }
        }
        Self(kept)
    }

    /// The compiler proper, which still needs an action. It is not under limits.
    pub fn command(&self, entry: &Entry, scratch: &Scratch) -> Result<Command> {
        let mut compiler = clang(entry, scratch)?;
        compiler.args(&self.0).arg(format!("-fmodules-cache-path={}", scratch.path().display()));
        Ok(compiler)
    }

    /// The level at which it runs the back end.
    pub fn level(&self) -> u8 {
        level(&self.0)
    }

    /// What `llc` needs, beside the level, to go on from its IR.
    pub fn llc_flags(&self) -> Vec<String> {
        let model = self.value_of("-mrelocation-model").unwrap_or("pic");
        let given = BACK_END_FLAGS.iter().filter(|(flag, _)| self.0.iter().any(|it| it == flag));
        let given = given.map(|(_, flag)| flag.to_string());
        [format!("-relocation-model={model}")].into_iter().chain(given).collect()
    }

    fn value_of(&self, flag: &str) -> Option<&str> {
        self.0.windows(2).rfind(|pair| pair[0] == flag).map(|pair| &pair[1][..])
    }
}

impl Entry {
    fn is_named_by(&self, word: &str) -> bool {
        Path::new(word).file_name() == self.file.file_name()
            && !word.starts_with('-')
            && absolute(&self.directory.join(word)) == self.path
    }
}

/// The level that the last `-O` among `words` asks of the back end.
pub(super) fn level(words: &[String]) -> u8 {
    let level = |word: &String| match word.strip_prefix("-O")? {
        "0" => Some(0),
        "" | "1" | "g" => Some(1),
        "2" | "s" | "z" => Some(2),
        "fast" => Some(3),
        other => other.parse::<u8>().ok().map(|_| 3),
    };
    words.iter().rev().find_map(level).unwrap_or(0)
}

/// Clang, with a `__DATE__` and `__TIME__` that never change.
fn clang(entry: &Entry, scratch: &Scratch) -> Result<Command> {
    let mut clang = Command::new(Tool::Clang.path()?);
    clang.current_dir(&entry.directory).env("SOURCE_DATE_EPOCH", "0").env("TMPDIR", scratch.path());
    Ok(clang)
}
