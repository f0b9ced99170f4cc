//! Turns what a user names into the files to compile.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use gisel_files::{Error, Result};
use gisel_llvm::cache::hash;
use walkdir::WalkDir;

use super::retarget::{Flags, is_source};
use super::unit::{Unit, is_ir};
use super::{Args, database};

/// Directories whose name says nothing about the program.
const COMMON_NAMES: [&str; 4] = ["src", "source", "lib", "build"];

#[derive(Default)]
pub(super) struct Inputs {
    pub units: Vec<Unit>,
    /// The files of a build that are neither C nor C++.
    pub skipped: Vec<String>,
}

/// One file with its flags, or with why they cannot be read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Command {
    pub directory: PathBuf,
    pub file: PathBuf,
    pub flags: std::result::Result<Flags, String>,
}

/// Each database is a program, each directory too, and all loose files together are another.
pub(super) fn read(args: &Args) -> Result<Inputs> {
    let (mut inputs, mut programs, mut loose) = (Inputs::default(), Vec::new(), Vec::new());
    for input in &args.inputs {
        let name = input.display();
        input.metadata().map_err(|error| Error::Input(format!("cannot read {name}: {error}")))?;
        let database = if input.is_dir() { input.join(database::FILE_NAME) } else { input.clone() };
        let is_json = database.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
        let commands = if is_json && database.is_file() {
            built(&database, &mut inputs.skipped)?
        } else if input.is_dir() {
            files_in(input)?.iter().map(|file| plain(file)).collect()
        } else if is_source(input) || is_ir(input) {
            loose.push(plain(input));
            continue;
        } else {
            return Err(Error::Input(format!(
                "{name} is not a {}, nor a C, C++ or .ll file",
                database::FILE_NAME
            )));
        };
        if commands.is_empty() {
            return Err(Error::Input(format!("{name} has no C, C++ or .ll file")));
        }
        programs.push(commands);
    }
    programs.extend((!loose.is_empty()).then_some(loose));

    let (mut seen, mut repeats) = (HashSet::new(), HashMap::new());
    for commands in programs {
        let paths: Vec<_> =
            commands.iter().map(|it| absolute(&it.directory.join(&it.file))).collect();
        let root = common_directory(&paths);
        let program = args.name.clone().unwrap_or_else(|| program_name(root, &paths));
        for (command, path) in commands.iter().zip(&paths) {
            for command in
                command.at_levels(args).filter(|it| seen.insert((program.clone(), it.clone())))
            {
                let level = command
                    .flags
                    .as_ref()
                    .map_or(args.levels.first().copied().unwrap_or(2), Flags::level);
                // A build may compile one file twice, with other flags.
                let repeat = repeats.entry((program.clone(), level, path.clone())).or_insert(0);
                *repeat += 1;
                let identity = hash(format!("{program}\n{}\n{repeat}", path.display()));
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                inputs.units.push(Unit {
                    stem: format!(
                        "{}/O{level}/{}-{}",
                        file_name(&program),
                        file_name(&stem),
                        &identity[..12]
                    ),
                    name: path.strip_prefix(root).unwrap_or(path).display().to_string(),
                    program: program.clone(),
                    level,
                    command,
                });
            }
        }
    }
    Ok(inputs)
}

impl Command {
    /// A copy for each level that was asked for, with the user's flags.
    fn at_levels(&self, args: &Args) -> impl Iterator<Item = Self> {
        let levels = args.levels.iter().map(|level| Some(format!("-O{level}")));
        levels.chain(args.levels.is_empty().then_some(None)).map(|level| {
            let mut command = self.clone();
            if let Ok(flags) = &mut command.flags {
                // Clang refuses by default some code that GCC only warns of.
                flags.kept.push("-Wno-everything".into());
                flags.kept.extend(args.clang_flags.iter().cloned().chain(level));
            }
            command
        })
    }
}

fn built(database: &Path, skipped: &mut Vec<String>) -> Result<Vec<Command>> {
    let mut commands = Vec::new();
    for entry in database::read(database)? {
        let flags =
            entry.words().map(|words| Flags::of_command(&words)).map_err(|error| error.to_string());
        if is_ir(&entry.file)
            || flags.as_ref().map_or(true, |flags| flags.compile_source(&entry.file))
        {
            commands.push(Command {
                directory: entry.directory,
                file: as_argument(&entry.file),
                flags,
            });
        } else {
            skipped.push(entry.file.display().to_string());
        }
    }
    Ok(commands)
}

fn plain(file: &Path) -> Command {
    let flags = Flags { kept: vec!["-O2".into()], ..Flags::default() };
    Command { directory: ".".into(), file: as_argument(file), flags: Ok(flags) }
}

/// `file`, spelled so that Clang cannot take it for a flag or a response file.
fn as_argument(file: &Path) -> PathBuf {
    if file.to_string_lossy().starts_with(['-', '@']) {
        Path::new(".").join(file)
    } else {
        file.into()
    }
}

fn files_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(directory).sort_by_file_name() {
        let path = entry.map_err(|error| Error::Input(error.to_string()))?.into_path();
        if path.is_file() && (is_source(&path) || is_ir(&path)) {
            files.push(path);
        }
    }
    Ok(files)
}

/// `path` from the root, without `..` if its directory exists.
pub(super) fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    resolved().unwrap_or(path)
}

fn common_directory(paths: &[PathBuf]) -> &Path {
    let mut ancestors = paths[0].ancestors().skip(1);
    ancestors.find(|root| paths.iter().all(|path| path.starts_with(root))).unwrap_or(Path::new(""))
}

fn program_name(root: &Path, paths: &[PathBuf]) -> String {
    let mut directories = root.ancestors().filter_map(Path::file_name);
    let name = match paths {
        [only] => only.file_stem(),
        _ => directories.find(|name| !COMMON_NAMES.iter().any(|common| name == common)),
    };
    name.map_or("program".into(), |name| name.to_string_lossy().into())
}

/// The start of `name`, in characters that are safe in any file's name.
fn file_name(name: &str) -> String {
    name.chars()
        .take(64)
        .map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' })
        .collect()
}
