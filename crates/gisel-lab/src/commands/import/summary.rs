//! What an import tells its user.

use std::fmt;

use gisel_experiment::corpus::{Import, ImportedRow};
use gisel_report::table::{self, counted, grouped};
use serde_json::{Value, json};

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

pub(super) fn json(import: &Import) -> Value {
    let row = |row: &ImportedRow| {
        let failures =
            row.failures.iter().map(|it| json!({"source": it.source, "reason": it.reason}));
        let fallbacks = row.files.iter().filter(|file| !file.fallbacks.is_empty());
        let fallbacks = fallbacks.map(|it| json!({"source": it.source, "functions": it.fallbacks}));
        let left_out = row.files.iter().flat_map(|file| {
            let functions = file.left_out.iter();
            functions.map(
                |it| json!({"source": file.source, "function": it.function, "reason": it.reason}),
            )
        });
        json!({
            "program": row.program,
            "level": row.level,
            "files": row.files.len(),
            "compile_instructions": instructions(row),
            "failures": Value::from_iter(failures),
            "fallbacks": Value::from_iter(fallbacks),
            "left_out": Value::from_iter(left_out),
            "removed": row.removed,
        })
    };
    json!({
        "version": 1,
        "rows": Value::from_iter(import.rows.iter().map(row)),
        "dropped_flags": import.dropped_flags,
        "skipped": import.skipped,
        "notes": import.notes,
    })
}

fn instructions(row: &ImportedRow) -> Option<u64> {
    row.files.iter().map(|file| file.compile_instructions).sum::<Option<_>>().filter(|sum| *sum > 0)
}

fn lacks_a_library(import: &Import) -> bool {
    import.rows.iter().flat_map(|row| &row.failures).any(|failure| {
        failure.reason.contains("file not found")
            && LIBRARY_HEADERS.iter().any(|name| failure.reason.contains(name))
    })
}

fn write_table(f: &mut fmt::Formatter<'_>, rows: &[ImportedRow]) -> fmt::Result {
    let mut header = vec!["program", "level", "files", "failed", "fell back"];
    if rows.iter().any(|row| instructions(row).is_some()) {
        header.push("whole compile (measured)");
    }
    let rows = rows.iter().map(|row| {
        let fallbacks = row.files.iter().map(|file| file.fallbacks.len()).sum();
        let counts = [row.files.len(), row.failures.len(), fallbacks].map(|count| count as u64);
        let counts = counts.into_iter().chain(instructions(row)).map(grouped);
        [row.program.clone(), format!("-O{}", row.level)].into_iter().chain(counts).collect()
    });
    f.write_str(&table::render(&header, 2, rows))
}

/// Names what `row` lacks.
fn write_gaps(f: &mut fmt::Formatter<'_>, row: &ImportedRow) -> fmt::Result {
    let ImportedRow { program, level, files, failures, removed } = row;
    if !removed.is_empty() {
        let (count, names) = (counted(removed.len(), "file"), some_of(removed));
        writeln!(f, "\nThis import replaces {program} at -O{level}, which loses {count}: {names}")?;
        writeln!(
            f,
            "To keep them, import all of the program. Unchanged files are not compiled again."
        )?;
    }
    let failures = failures.iter().map(|it| format!("{}: {}", it.source, it.reason));
    let fallbacks = files.iter().filter(|file| !file.fallbacks.is_empty());
    let fallbacks = fallbacks.map(|file| format!("{}: {}", file.source, some_of(&file.fallbacks)));
    let left_out = files.iter().flat_map(|file| {
        file.left_out.iter().map(|it| format!("{}: {}: {}", file.source, it.function, it.reason))
    });
    for (title, lines) in [
        ("Failed, and left out of", Vec::from_iter(failures)),
        ("Fell back from GlobalISel in", fallbacks.collect()),
        ("Invalid as MIR, and left out of", left_out.collect()),
    ] {
        if !lines.is_empty() {
            writeln!(f, "\n{title} {program} at -O{level}:\n  {}", lines.join("\n  "))?;
        }
    }
    Ok(())
}

/// It displays as a table, and what was left out or done without.
pub(super) struct Summary<'a>(pub &'a Import);

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Import { rows, dropped_flags, skipped, notes } = self.0;
        write_table(f, rows)?;
        rows.iter().try_for_each(|row| write_gaps(f, row))?;
        notes.iter().try_for_each(|note| writeln!(f, "\n{note}"))?;
        if rows.iter().all(|row| row.level == 0) {
            writeln!(
                f,
                "\nAt -O0 only the smallest combiner runs. For the other two, import with -O2."
            )?;
        }
        if lacks_a_library(self.0) {
            writeln!(
                f,
                "\nThe headers for AArch64 seem to be missing. On Debian, run `apt install libc6-dev-arm64-cross libstdc++-12-dev-arm64-cross`."
            )?;
        }
        if !dropped_flags.is_empty() {
            let flags = Vec::from_iter(dropped_flags.iter().cloned()).join(", ");
            writeln!(f, "\nDropped, as not for Clang on AArch64: {flags}")?;
        }
        if !skipped.is_empty() {
            writeln!(
                f,
                "\nSkipped {}, as neither C nor C++: {}",
                counted(skipped.len(), "file"),
                some_of(skipped)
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
