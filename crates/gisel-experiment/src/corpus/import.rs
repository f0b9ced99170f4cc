//! Adds programs to a corpus. The manifest changes once, when all their files are made.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use gisel_files::{Error, Result};
use gisel_llvm::Pass;
use gisel_llvm::import::{Imported, Importer, LeftOut, Options, Plan, Project, Recorded, Unit};
use gisel_report::progress;
use rayon::prelude::*;

use super::{Failure, Manifest, STAGES, SourceFile};
use crate::llc::target_of;
use crate::mir_file::{FunctionEntry, MirFile};

/// What an import did.
#[derive(Debug, Default)]
pub struct Import {
    /// A row for each program and level.
    pub rows: Vec<ImportedRow>,
    /// The flags that are for another machine or compiler.
    pub dropped_flags: BTreeSet<String>,
    /// The files of a build that are neither C nor C++.
    pub skipped: Vec<String>,
    /// What this LLVM cannot do, and was done without.
    pub notes: Vec<String>,
}

/// One program at one level.
#[derive(Debug, Default)]
pub struct ImportedRow {
    /// Its name.
    pub program: String,
    /// Its `-O` level.
    pub level: u8,
    /// The files that compiled. With none, the corpus keeps what it had of this row.
    pub files: Vec<SourceFile>,
    /// The others.
    pub failures: Vec<Failure>,
    /// The files that the corpus had for this row, and that this import did not name.
    pub removed: Vec<String>,
}

/// Imports `programs` into the corpus at `directory`, all under `name` if there is one.
pub fn import(
    directory: &Path,
    mut programs: Vec<Project>,
    name: Option<&str>,
    options: &Options,
) -> Result<Import> {
    let _lock = directory.exists().then(|| lock(directory)).transpose()?;
    let is_corpus = directory.join(Manifest::FILE_NAME).exists();
    let mut manifest = if is_corpus { Manifest::read(directory)? } else { Manifest::default() };
    match name {
        Some(name) => programs.iter_mut().for_each(|program| program.name = name.into()),
        None => keep_apart(&mut programs, &manifest),
    }
    let plan = Plan::new(&programs, options)?;
    let importer = Importer::new(directory, options, &plan)?;
    let _lock = _lock.map_or_else(|| create(directory), Ok)?;
    // Without a manifest, an unfinished corpus would pass for a directory of loose MIR.
    if !is_corpus {
        manifest.write(directory)?;
    }

    let mut import = Import::of(&plan.units, compile_all(&importer, &plan.units)?);
    for row in import.rows.iter_mut().filter(|row| !row.files.is_empty()) {
        row.replace_in(&mut manifest);
    }
    manifest.write(directory)?;
    let files = manifest.programs.iter().flat_map(|program| &program.files);
    importer.remove_superseded(&plan.units, &files.flat_map(SourceFile::paths).collect());
    (import.skipped, import.notes) = (plan.skipped, importer.notes);
    Ok(import)
}

/// Keeps other imports out of `directory`.
fn lock(directory: &Path) -> Result<fs::File> {
    let name = directory.display().to_string();
    match fs::File::open(directory).map(|file| (file.try_lock(), file)) {
        Ok((Err(fs::TryLockError::WouldBlock), _)) => {
            Err(Error::Input(format!("another import is writing to {name}")))
        }
        Ok((_, file)) => Ok(file),
        Err(source) => Err(Error::Output { name, source }),
    }
}

/// This fails if another import has been quicker, whose manifest would be lost.
fn create(directory: &Path) -> Result<fs::File> {
    let name = directory.display().to_string();
    fs::create_dir_all(directory).map_err(|source| Error::Output { name: name.clone(), source })?;
    let lock = lock(directory)?;
    match directory.join(Manifest::FILE_NAME).exists() {
        true => Err(Error::Input(format!("another import has made {name}: run this one again"))),
        false => Ok(lock),
    }
}

/// Names each program so that it replaces no other. It is the same as one in the corpus if the two
/// share a source.
fn keep_apart(programs: &mut [Project], manifest: &Manifest) {
    let mut taken = BTreeSet::new();
    for program in programs {
        let is_own = |known: &&super::ProgramEntry| {
            program.made_any_of(&known.name, known.files.iter().flat_map(SourceFile::paths))
        };
        let is_free = |name: &String| {
            let known = manifest.programs.iter().find(|known| known.name == *name);
            !taken.contains(name) && known.is_none_or(|it| it.files.is_empty() || is_own(&it))
        };
        let name = program.possible_names().find(is_free).expect("the names do not end");
        taken.insert(name.clone());
        program.name = name;
    }
}

fn compile_all(importer: &Importer, units: &[Unit]) -> Result<Vec<Imported>> {
    let progress = progress::work(units.iter().map(Unit::weight).sum());
    let import = |unit: &Unit| {
        progress.set_message(unit.name.clone());
        importer.import(unit, &invalid_functions).inspect(|_| progress.inc(unit.weight()))
    };
    let imported =
        units.par_iter().with_max_len(1).map(import).collect::<std::result::Result<_, _>>();
    Ok(imported
        .map_err(|it| it.context("the import has stopped, and the same command resumes it"))?)
}

/// The functions in the input of `pass` that would stop every later command.
fn invalid_functions(
    pass: Pass,
    mir: &str,
    llc_flags: &[String],
) -> std::result::Result<Vec<LeftOut>, String> {
    if STAGES.iter().all(|stage| stage.1 != pass) {
        return Ok(Vec::new());
    }
    let file = MirFile::read(mir, &target_of(llc_flags)?)
        .map_err(|error| format!("its MIR cannot be read: {error}"))?;
    let invalid = |entry: &FunctionEntry| {
        let reason = file.parse(entry).err()?.to_string();
        Some(LeftOut { function: entry.name().into(), reason })
    };
    Ok(file.functions().iter().filter_map(invalid).collect())
}

impl Import {
    fn of(units: &[Unit], imported: Vec<Imported>) -> Self {
        let mut import = Self::default();
        for (unit, Imported { result, dropped_flags }) in units.iter().zip(imported) {
            import.dropped_flags.extend(dropped_flags);
            let rows = &mut import.rows;
            let is_its = |row: &ImportedRow| row.program == unit.program && row.level == unit.level;
            let position = rows.iter().position(is_its).unwrap_or_else(|| {
                let (program, level) = (unit.program.clone(), unit.level);
                rows.push(ImportedRow { program, level, ..ImportedRow::default() });
                rows.len() - 1
            });
            match result {
                Ok(recorded) => rows[position].files.push(source_file(unit, recorded)),
                Err(why) => {
                    rows[position].failures.push(Failure::new(&unit.name, unit.level, &why))
                }
            }
        }
        import
    }
}

impl ImportedRow {
    /// Its program keeps its files at other levels.
    fn replace_in(&mut self, manifest: &mut Manifest) {
        let program = manifest.program_mut(&self.program);
        let named = self.files.iter().map(|it| &it.source);
        let named: BTreeSet<_> = named.chain(self.failures.iter().map(|it| &it.source)).collect();
        let replaced = program.files.extract_if(.., |file| file.level == self.level);
        self.removed = replaced.map(|file| file.source).filter(|it| !named.contains(it)).collect();
        program.failures.retain(|failure| failure.level != self.level);
        program.files.extend_from_slice(&self.files);
        program.failures.extend_from_slice(&self.failures);
    }
}

fn source_file(unit: &Unit, recorded: Recorded) -> SourceFile {
    let mut file = SourceFile {
        llc_flags: recorded.llc_flags,
        bitcode: Some(recorded.bitcode),
        trace: recorded.trace,
        compile_instructions: recorded.instructions,
        fallbacks: recorded.fallbacks,
        left_out: recorded.left_out,
        ..SourceFile::new(&unit.name, unit.level)
    };
    recorded.mir.into_iter().for_each(|(pass, path)| *file.mir.of_mut(pass) = Some(path));
    file
}
