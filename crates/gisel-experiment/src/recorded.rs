//! The programs of a corpus, or of a part of one.

use std::collections::BTreeSet;
use std::path::Path;

use gisel_files::{Error, Result};

use crate::corpus::{Manifest, SourceFile};
use crate::input::Selection;
use crate::llc;
use crate::mir_file::TargetOptions;
use crate::program::{MirInput, Program, Text, Unit};

/// The MIR files of a corpus that lie at or under `part`, which starts at its `directory`.
struct Recorded<'a> {
    manifest: &'a Manifest,
    directory: &'a Path,
    part: &'a Path,
}

impl Selection {
    /// The programs of the corpus in `directory`.
    pub(crate) fn corpus(&self, directory: &Path) -> Result<Vec<Program>> {
        let manifest = &Manifest::read(directory)?;
        Recorded { manifest, directory, part: Path::new("") }.programs(self, directory)
    }

    /// The programs of a file or directory, if a corpus around it lists its MIR. Only the manifest
    /// knows each file's pass and flags.
    pub(crate) fn part_of_corpus(&self, input: &Path) -> Option<Result<Vec<Program>>> {
        let path = input.canonicalize().ok()?;
        let directory = path.ancestors().find(|it| it.join(Manifest::FILE_NAME).exists())?;
        let manifest = &Manifest::read(directory).ok()?;
        let recorded = Recorded { manifest, directory, part: path.strip_prefix(directory).ok()? };
        recorded.files().next().map(|_| recorded.programs(self, input))
    }
}

impl Recorded<'_> {
    fn has(&self, file: &SourceFile) -> bool {
        self.part == "" || file.mir().any(|(_, path)| path.starts_with(self.part))
    }

    fn files(&self) -> impl Iterator<Item = &SourceFile> {
        let files = self.manifest.programs.iter().flat_map(|program| &program.files);
        files.filter(|file| self.has(file))
    }

    /// `input` is what the user typed.
    fn programs(&self, selection: &Selection, input: &Path) -> Result<Vec<Program>> {
        let levels: BTreeSet<_> = self.files().map(|file| file.level).collect();
        let mut programs = Vec::new();
        for program in &self.manifest.programs {
            for &level in levels.iter().filter(|it| selection.level.is_none_or(|only| only == **it))
            {
                let files = program.files.iter().filter(|file| file.level == level);
                let chosen = files.clone().filter(|file| self.has(file));
                let units: Vec<_> =
                    chosen.map(|file| self.unit(selection, file)).collect::<Result<_>>()?;
                if !units.iter().any(|unit| selection.stages.is_none() || !unit.mir.is_empty()) {
                    continue;
                }
                let failures = program.failures.iter().filter(|it| it.level == level).count();
                let (name, failures) = match units.len() == files.count() {
                    true => (program.name.clone(), failures),
                    false => (input.display().to_string(), 0),
                };
                programs.push(Program { name, level, units, failures });
            }
        }
        if programs.is_empty() { Err(nothing_in(input, selection, &levels)) } else { Ok(programs) }
    }

    fn unit(&self, selection: &Selection, file: &SourceFile) -> Result<Unit> {
        let Self { directory, part, .. } = *self;
        let recorded = llc::target_of(&file.llc_flags).map_err(|problem| {
            let manifest = directory.join(Manifest::FILE_NAME);
            Error::Input(format!("in {}, for {}: {problem}", manifest.display(), file.source))
        })?;
        let target =
            TargetOptions { optimizes: file.level > 0, ..selection.target.clone().or(recorded) };
        let is_wanted = |stage| selection.stages.as_ref().is_none_or(|all| all.contains(&stage));
        let mir = file.mir().filter(|(stage, path)| is_wanted(*stage) && path.starts_with(part));
        let mir = mir.map(|(stage, path)| MirInput {
            text: Text::File(directory.join(path)),
            stages: vec![stage],
            is_pass_guessed: false,
            target: target.clone(),
        });
        Ok(Unit {
            name: file.source.clone(),
            mir: mir.collect(),
            bitcode: file.bitcode.as_ref().map(|path| directory.join(path)),
            trace: file.trace.as_ref().map(|path| directory.join(path)),
            recorded: Some(file.clone()),
        })
    }
}

fn nothing_in(input: &Path, selection: &Selection, levels: &BTreeSet<u8>) -> Error {
    let level = selection.level.map_or(String::new(), |level| format!(" at -O{level}"));
    let passes = if selection.stages.is_some() { " for these passes" } else { "" };
    let levels: Vec<_> = levels.iter().map(|level| format!("-O{level}")).collect();
    let advice = match levels.is_empty() {
        true => "run `gisel-lab import` again".to_owned(),
        false => format!("it was imported at {}", levels.join(" and ")),
    };
    Error::Input(format!("{} has no file{level}{passes}: {advice}", input.display()))
}
