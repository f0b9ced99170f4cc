//! What an import tells its user.

use std::collections::BTreeSet;
use std::fmt;

use gisel_experiment::corpus::Manifest;
use gisel_report::table::{self, counted, grouped};
use serde::Serialize;

use super::unit::{Imported, Unit};

/// A list shows this many names. The JSON has all.
const NAMES_SHOWN: usize = 5;

/// What Clang cannot find when the C or C++ library for AArch64 is not installed.
const LIBRARY_HEADERS: [&str; 12] = [
    "'bits/",
    "'gnu/",
    "'asm/",
    "'sys/",
    "'std",
    "'cstd",
    "'string",
    "'vector'",
    "'algorithm'",
    "'iostream'",
    "'memory'",
    "'cassert'",
];

#[derive(Serialize)]
pub(super) struct Summary<'a> {
    version: u32,
    rows: Vec<Row<'a>>,
    dropped_flags: BTreeSet<&'a str>,
    skipped: &'a [String],
}

#[derive(Serialize)]
struct Row<'a> {
    program: &'a str,
    level: u8,
    files: u64,
    compile_instructions: Option<u64>,
    failures: Vec<Failure<'a>>,
    fallbacks: Vec<Fallback<'a>>,
    /// The files that the corpus had for this row, and that this import did not name.
    removed: Vec<String>,
}

#[derive(Serialize)]
struct Failure<'a> {
    source: &'a str,
    reason: &'a str,
}

#[derive(Serialize)]
struct Fallback<'a> {
    source: &'a str,
    functions: &'a [String],
}

impl<'a> Summary<'a> {
    pub fn new(imported: &'a [Imported<'a>], skipped: &'a [String]) -> Self {
        let mut rows: Vec<Row<'a>> = Vec::new();
        for Imported { unit, result, .. } in imported {
            let (program, level, source) = (&unit.program[..], unit.level, &unit.name[..]);
            let position = rows.iter().position(|row| (row.program, row.level) == (program, level));
            let position = position.unwrap_or_else(|| {
                let (failures, fallbacks, removed) = Default::default();
                rows.push(Row {
                    program,
                    level,
                    files: 0,
                    compile_instructions: Some(0),
                    failures,
                    fallbacks,
                    removed,
                });
                rows.len() - 1
            });
            let row = &mut rows[position];
            match result {
                Ok(file) => {
                    row.files += 1;
                    row.compile_instructions = row
                        .compile_instructions
                        .zip(file.compile_instructions)
                        .map(|(sum, count)| sum + count);
                    let functions = &file.fallbacks[..];
                    row.fallbacks
                        .extend((!functions.is_empty()).then_some(Fallback { source, functions }));
                }
                Err(failure) => row.failures.push(Failure { source, reason: &failure.reason }),
            }
        }
        for row in &mut rows {
            row.compile_instructions.take_if(|sum| *sum == 0);
        }
        let dropped_flags =
            imported.iter().flat_map(|it| &it.dropped_flags).map(String::as_str).collect();
        Self { version: 1, rows, dropped_flags, skipped }
    }

    /// Finds what `before` loses when its rows are replaced by `units`.
    pub fn note_removals(&mut self, before: &Manifest, units: &[Unit]) {
        let named: BTreeSet<_> =
            units.iter().map(|it| (&*it.program, it.level, &it.name)).collect();
        for Row { program, level, removed, .. } in &mut self.rows {
            let programs = before.programs.iter().filter(|it| it.name == *program);
            let files = programs.flat_map(|it| &it.files).filter(|file| file.level == *level);
            let lost = files.filter(|file| !named.contains(&(program, *level, &file.source)));
            removed.extend(lost.map(|file| file.source.clone()));
        }
    }

    fn lacks_a_library(&self) -> bool {
        let mut reasons = self.rows.iter().flat_map(|row| &row.failures).map(|it| it.reason);
        reasons.any(|reason| {
            reason.contains("file not found")
                && LIBRARY_HEADERS.iter().any(|name| reason.contains(name))
        })
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut header = vec!["program", "level", "files", "failed", "fell back"];
        if self.rows.iter().any(|row| row.compile_instructions.is_some()) {
            header.push("whole compile (measured)");
        }
        let rows = self.rows.iter().map(|row| {
            let counts = [row.files, row.failures.len() as u64, row.fallbacks.len() as u64];
            let counts = counts.into_iter().chain(row.compile_instructions).map(grouped);
            [row.program.into(), format!("-O{}", row.level)].into_iter().chain(counts).collect()
        });
        f.write_str(&table::render(&header, 2, rows))?;
        for Row { program, level, failures, fallbacks, removed, .. } in &self.rows {
            if !removed.is_empty() {
                let (count, names) = (counted(removed.len(), "file"), some_of(removed));
                writeln!(
                    f,
                    "\nThis import replaces {program} at -O{level}, which loses {count}: {names}"
                )?;
                writeln!(
                    f,
                    "To keep them, import all of the program. Unchanged files are not compiled again."
                )?;
            }
            if !failures.is_empty() {
                writeln!(f, "\nFailed, and left out of {program} at -O{level}:")?;
            }
            failures.iter().try_for_each(|it| writeln!(f, "  {}: {}", it.source, it.reason))?;
            if !fallbacks.is_empty() {
                writeln!(f, "\nFell back from GlobalISel in {program} at -O{level}:")?;
            }
            fallbacks
                .iter()
                .try_for_each(|it| writeln!(f, "  {}: {}", it.source, some_of(it.functions)))?;
        }
        if self.rows.iter().all(|row| row.level == 0) {
            writeln!(
                f,
                "\nAt -O0 only the smallest combiner runs. For the other two, import with -O2."
            )?;
        }
        if self.lacks_a_library() {
            writeln!(
                f,
                "\nThe headers for AArch64 seem to be missing. On Debian, run `apt install libc6-dev-arm64-cross libstdc++-12-dev-arm64-cross`."
            )?;
        }
        if !self.dropped_flags.is_empty() {
            let flags = Vec::from_iter(self.dropped_flags.iter().copied()).join(", ");
            writeln!(f, "\nDropped, as not for Clang on AArch64: {flags}")?;
        }
        if !self.skipped.is_empty() {
            writeln!(
                f,
                "\nSkipped {}, as neither C nor C++: {}",
                counted(self.skipped.len(), "file"),
                some_of(self.skipped)
            )?;
        }
        Ok(())
    }
}

fn some_of(names: &[String]) -> String {
    match names.split_at_checked(NAMES_SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("{} and {} more", shown.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}
