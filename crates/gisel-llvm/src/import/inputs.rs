//! Turns what a user names into programs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::database;
use super::paths::absolute;
use crate::cache::hash;

/// Directories whose name says nothing about the program.
const COMMON_NAMES: [&str; 4] = ["src", "source", "lib", "build"];

const EXTENSIONS: &[&str] = &[
    "c", "i", "C", "cc", "CC", "cp", "cpp", "CPP", "cxx", "c++", "ii", "cppm", "ccm", "cxxm",
    "c++m",
];

/// Files that make one row of a table at each level.
#[derive(Clone, Debug)]
pub struct Project {
    /// The name of its rows.
    pub name: String,
    pub(super) entries: Vec<Entry>,
    /// The directory that holds all its files.
    pub(super) root: PathBuf,
}

/// How one file is compiled.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// Where the compiler runs.
    pub directory: PathBuf,
    /// The file, from there.
    pub file: PathBuf,
    /// The file, from the root of all.
    pub path: PathBuf,
    /// The command, or why it cannot be read.
    pub words: Result<Vec<String>, String>,
}

impl Project {
    /// Each database among `inputs` is a program, each directory too, and all loose files together
    /// are another.
    pub fn read_all(inputs: &[PathBuf]) -> Result<Vec<Self>> {
        let (mut programs, mut loose) = (Vec::new(), Vec::new());
        for input in inputs {
            let name = input.display();
            input.metadata().with_context(|| format!("cannot read {name}"))?;
            let database =
                if input.is_dir() { input.join(database::FILE_NAME) } else { input.clone() };
            let is_json = database.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
            let program = if is_json && database.is_file() {
                let entry = |it: database::Entry| {
                    Entry::new(&it.directory, &it.file, it.words().map_err(|e| format!("{e:#}")))
                };
                Self::new(database::read(&database)?.into_iter().map(entry).collect())
            } else if input.is_dir() {
                Self::of_files(Path::new("."), &files_in(input)?, &["-O2"])
            } else if is_source(input) || is_ir(input) {
                loose.push(input.clone());
                continue;
            } else {
                bail!("{name} is not a {}, nor a C, C++ or .ll file", database::FILE_NAME);
            };
            ensure!(!program.entries.is_empty(), "{name} has no C, C++ or .ll file");
            programs.push(program);
        }
        if let Some(first) = loose.first() {
            let mut program = Self::of_files(Path::new("."), &loose, &["-O2"]);
            if loose.len() == 1 {
                program.name = first.file_stem().unwrap_or_default().to_string_lossy().into();
            }
            programs.push(program);
        }
        Ok(programs)
    }

    /// `files`, each compiled in `directory` with `flags`.
    pub fn of_files(directory: &Path, files: &[PathBuf], flags: &[&str]) -> Self {
        let words: Vec<_> = ["cc"].iter().chain(flags).map(|word| word.to_string()).collect();
        Self::new(files.iter().map(|file| Entry::new(directory, file, Ok(words.clone()))).collect())
    }

    fn new(entries: Vec<Entry>) -> Self {
        let mut ancestors = entries.iter().take(1).flat_map(|first| first.path.ancestors().skip(1));
        let root = ancestors.find(|root| entries.iter().all(|it| it.path.starts_with(root)));
        let root = root.unwrap_or(Path::new("")).to_owned();
        let name = telling_names(&root).next().unwrap_or("program".into());
        Self { name, entries, root }
    }

    /// Its name, and then ever longer ones for when another program has that: `zlib`,
    /// `vendor-zlib`, and at last `zlib-2`.
    pub fn possible_names(&self) -> impl Iterator<Item = String> {
        let outer = telling_names(&self.root).filter(|name| *name != self.name);
        let longer = outer.take(1).map(|outer| format!("{outer}-{}", self.name));
        let numbered = (2..).map(|number| format!("{}-{number}", self.name));
        [self.name.clone()].into_iter().chain(longer).chain(numbered)
    }

    /// Whether one of the corpus's `files` was made of a source of this program under `name`.
    pub fn made_any_of<'a>(&self, name: &str, files: impl Iterator<Item = &'a Path>) -> bool {
        let own: std::collections::HashSet<_> =
            self.entries.iter().map(|entry| entry.identity(name, 1)).collect();
        let mut names = files.filter_map(|file| file.file_name()?.to_str());
        names.any(|name| name.split(['-', '.']).any(|part| own.contains(part)))
    }
}

impl Entry {
    fn new(directory: &Path, file: &Path, words: Result<Vec<String>, String>) -> Self {
        // Clang would take such a name for a flag or a response file.
        let is_odd = file.to_string_lossy().starts_with(['-', '@']);
        let file = if is_odd { Path::new(".").join(file) } else { file.into() };
        Self { path: absolute(&directory.join(&file)), directory: directory.into(), file, words }
    }

    /// What tells this file of `program` from any other. A build may compile it repeatedly.
    pub fn identity(&self, program: &str, repeat: usize) -> String {
        hash(format!("{program}\n{}\n{repeat}", self.path.display()))[..12].into()
    }
}

/// Whether the name is that of a C or C++ source.
pub(super) fn is_source(file: &Path) -> bool {
    file.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known))
}

pub(super) fn is_ir(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "ll")
}

fn files_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(directory).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() && (is_source(&path) || is_ir(&path)) {
            files.push(path);
        }
    }
    Ok(files)
}

/// The names of `directory` and of those around it, from the inside.
fn telling_names(directory: &Path) -> impl Iterator<Item = String> {
    let names = directory.ancestors().filter_map(Path::file_name).map(|it| it.to_string_lossy());
    names.filter(|name| !COMMON_NAMES.contains(&&**name)).map(String::from)
}
