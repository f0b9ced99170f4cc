//! The installed programs that are run, and where to get them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Result, anyhow};

use crate::Limits;
use crate::installed::{Installed, MAJOR, candidates, program_directories};

static CHOSEN: OnceLock<PathBuf> = OnceLock::new();

/// Makes the build or installation in `directory` the LLVM of this process, whatever
/// `GISEL_LAB_LLVM` says. It must come before any [`Tool`] is looked for.
pub fn choose_llvm(directory: &Path) {
    CHOSEN.get_or_init(|| directory.to_owned());
}

fn chosen() -> Option<PathBuf> {
    let variable = || env::var_os("GISEL_LAB_LLVM").filter(|it| !it.is_empty());
    CHOSEN.get().cloned().or_else(|| variable().map(PathBuf::from))
}

/// A program of the chosen LLVM 22, or else one on the `PATH`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tool {
    /// `clang`.
    Clang,
    /// `clang++`.
    ClangCxx,
    /// `llvm-extract`.
    Extract,
    /// `FileCheck`.
    FileCheck,
    /// `llc`, which decides what LLVM the others belong to.
    Llc,
    /// `ld.lld`, which Clang starts.
    Lld,
    /// `llvm-config`.
    LlvmConfig,
    /// `llvm-objdump`.
    Objdump,
    /// `opt`.
    Opt,
    /// `llvm-tblgen`.
    TableGen,
    /// `prlimit`, which applies [`Limits`].
    Prlimit,
    /// `qemu-aarch64`.
    Qemu,
    /// GNU `time`, which reports peak memory.
    Time,
    /// `valgrind`, which counts the instructions that a program executes.
    Valgrind,
}

/// LLVM's own programs come first in [`Tool`].
const LLVM_TOOLS: usize = Tool::Prlimit as usize;

impl Tool {
    /// Finds the program, or says what to install.
    pub fn path(self) -> Result<PathBuf> {
        if (self as usize) < LLVM_TOOLS {
            return Ok(self.installed()?.path.clone());
        }
        let (name, packages) = self.name_and_packages();
        which::which(name).map_err(|_| {
            anyhow!("`{name}` is not on the PATH; on Debian, run `apt install {packages}`")
        })
    }

    /// A command that runs the program under the default [`Limits`].
    pub fn command(self) -> Result<Command> {
        Limits::default().command(self.path()?)
    }

    /// The line of `--version` that holds the version of one of LLVM's programs.
    pub fn version(self) -> Result<String> {
        Ok(self.installed()?.version_line.clone())
    }

    /// One of LLVM's programs, which is looked for once.
    pub(crate) fn installed(self) -> Result<&'static Installed> {
        static FOUND: [OnceLock<Result<Installed, String>>; LLVM_TOOLS] =
            [const { OnceLock::new() }; LLVM_TOOLS];
        let found = FOUND[self as usize].get_or_init(|| self.find().map_err(|e| format!("{e:#}")));
        found.as_ref().map_err(|problem| anyhow!("{problem}"))
    }

    fn find(self) -> Result<Installed> {
        let (name, packages) = self.name_and_packages();
        let llc = (self != Tool::Llc).then(|| Tool::Llc.installed()).transpose()?;
        let chosen = chosen();
        let mut directories = chosen.as_deref().map(program_directories).unwrap_or_default();
        directories.extend(llc.into_iter().flat_map(Installed::directories));
        // Many build LLVM without Clang. But a probe must be made of the chosen build itself.
        let must_be_chosen = matches!(self, Tool::Llc | Tool::LlvmConfig);
        let only_in = chosen.filter(|_| must_be_chosen);
        if only_in.is_none() {
            directories.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        }
        let version = llc.filter(|_| self == Tool::LlvmConfig).map(|llc| &llc.version);

        let mut refusal = None;
        for path in candidates(name, &directories) {
            let problem = match Installed::at(&path) {
                Ok(it) if it.major() == MAJOR && version.is_none_or(|v| *v == it.version) => {
                    return Ok(it);
                }
                Ok(other) => format!("{} is of LLVM {}", path.display(), other.version),
                Err(error) => format!("{error:#}"),
            };
            refusal.get_or_insert(format!(": {problem}"));
        }
        let version = version.cloned().unwrap_or(MAJOR.to_string());
        let (lack, refusal) =
            (format!("no `{name}` of LLVM {version}"), refusal.unwrap_or_default());
        Err(match only_in {
            Some(directory) => anyhow!("{} has {lack}{refusal}", directory.display()),
            None => anyhow!(
                "there is {lack} on the PATH{refusal}; on Debian, run `apt install {packages}`, \
                 or name your own build with --llvm DIR"
            ),
        })
    }

    fn name_and_packages(self) -> (&'static str, &'static str) {
        match self {
            Tool::Clang => ("clang", "clang-22"),
            Tool::ClangCxx => ("clang++", "clang-22"),
            Tool::Extract => ("llvm-extract", "llvm-22"),
            Tool::FileCheck => ("FileCheck", "llvm-22-tools"),
            Tool::Llc => ("llc", "llvm-22"),
            Tool::Lld => ("ld.lld", "lld-22"),
            Tool::LlvmConfig => ("llvm-config", "llvm-22 llvm-22-dev"),
            Tool::Objdump => ("llvm-objdump", "llvm-22"),
            Tool::Opt => ("opt", "llvm-22"),
            Tool::TableGen => ("llvm-tblgen", "llvm-22"),
            Tool::Prlimit => ("prlimit", "util-linux"),
            Tool::Qemu => ("qemu-aarch64", "qemu-user"),
            Tool::Time => ("time", "time"),
            Tool::Valgrind => ("valgrind", "valgrind"),
        }
    }
}
