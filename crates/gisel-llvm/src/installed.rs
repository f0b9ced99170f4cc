//! Finds one of LLVM's programs, and tells its build from any other.

use std::fmt::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::cache::hash;
use crate::run;

/// The major version that the lab reproduces.
pub(crate) const MAJOR: u32 = 22;

/// A program of LLVM's that has said its version.
#[derive(Clone, Debug)]
pub struct Installed {
    /// Where it was found. Links are not followed, since Clang reads its own name.
    pub path: PathBuf,
    /// Such as `22.1.8`.
    pub version: String,
    /// The line of `--version` that holds that.
    pub version_line: String,
    /// Changes whenever the program, or one of LLVM's libraries beside it, is built again.
    pub identity: String,
}

impl Installed {
    /// Asks the program at `path` for its version.
    pub fn at(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path)?;
        let printed = run(std::process::Command::new(&path).arg("--version"))?;
        let (line, version) = version_in(&printed)
            .with_context(|| format!("{} does not say its version", path.display()))?;
        let identity = hash(format!("{printed}{}", stamps(&path.canonicalize()?)));
        Ok(Self { version: version.into(), version_line: line.trim().into(), identity, path })
    }

    /// The first number of its version.
    pub fn major(&self) -> u32 {
        major(&self.version).expect("a version starts with a number")
    }

    /// The directories in which the programs of the same build lie.
    pub(crate) fn directories(&self) -> Vec<PathBuf> {
        let paths = self.path.canonicalize().into_iter().chain([self.path.clone()]);
        paths.filter_map(|path| Some(path.parent()?.to_owned())).collect()
    }
}

/// The programs called `name` or `name-22` in `directories`, in their order.
pub(crate) fn candidates(name: &str, directories: &[PathBuf]) -> Vec<PathBuf> {
    let names = [format!("{name}-{MAJOR}"), name.to_owned()];
    let paths = directories.iter().flat_map(|it| names.iter().map(move |name| it.join(name)));
    paths.filter(|path| path.is_file()).collect()
}

/// Where the programs of the build or installation in `directory` may lie.
pub(crate) fn program_directories(directory: &Path) -> Vec<PathBuf> {
    vec![directory.join("bin"), directory.to_owned()]
}

/// Upstream's builds name the project on the first line, and the version on the second.
fn version_in(printed: &str) -> Option<(&str, &str)> {
    let mut lines = printed.lines();
    lines.find_map(|line| Some((line, line.split(' ').find(|word| major(word).is_some())?)))
}

fn major(version: &str) -> Option<u32> {
    version.split_once('.')?.0.parse().ok()
}

/// The path, size and time of `program` and of LLVM's libraries, which are too large to hash.
fn stamps(program: &Path) -> String {
    let root = program.ancestors().nth(2).unwrap_or(program);
    let entries = ["lib", "lib64"].iter().filter_map(|name| root.join(name).read_dir().ok());
    let mut files: Vec<_> = entries.flatten().flatten().map(|entry| entry.path()).collect();
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("libLLVM") || name.starts_with("libclang")
    });
    files.sort();
    let mut stamps = String::new();
    for file in files.iter().map(PathBuf::as_path).chain([program]) {
        let stamp = file.metadata().map(|it| (it.len(), it.mtime(), it.mtime_nsec())).ok();
        writeln!(stamps, "{} {stamp:?}", file.display()).expect("a String accepts any text");
    }
    stamps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_found_on_any_line() {
        for (printed, version) in [
            ("Debian LLVM version 22.1.8\n  Optimized build.\n", Some("22.1.8")),
            ("LLVM (http://llvm.org/):\n  LLVM version 23.0.0git\n", Some("23.0.0git")),
            ("clang version 22.1.0 (a b)\nTarget: x86_64-conda-linux-gnu\n", Some("22.1.0")),
            ("14.0.6\n", Some("14.0.6")),
            ("LLVM (http://llvm.org/):\n", None),
        ] {
            assert_eq!(version_in(printed).map(|found| found.1), version);
        }
    }
}
