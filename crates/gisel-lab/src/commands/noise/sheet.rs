//! Reads timings from CSV: the columns `program`, `old` and `new`, and a row for each repeat.

use csv::{ReaderBuilder, StringRecord, Trim};
use gisel_files::{Result, Source};
use gisel_ir::InputError;

use super::Programs;

const COLUMNS: [&str; 3] = ["program", "old", "new"];
/// Whichever separates the names of the columns separates all cells.
const DELIMITERS: [u8; 3] = *b",;\t";
/// The names of rows that are computed from the others.
const SUMMARIES: [&str; 6] = ["total", "sum", "mean", "average", "geomean", "geometric mean"];

pub(super) fn read(sources: &[Source]) -> Result<Programs> {
    let mut programs = Programs::new();
    for source in sources {
        add_rows(&mut programs, source.text()).map_err(|error| source.error(&error))?;
    }
    Ok(programs)
}

fn add_rows(programs: &mut Programs, text: &str) -> std::result::Result<(), InputError> {
    let with_header = |delimiter| {
        let mut records = records(text, delimiter);
        let header = records.next()?;
        let position = |name| header.iter().position(|cell| cell.eq_ignore_ascii_case(name));
        let [program, old, new] = COLUMNS.map(position);
        Some(([program?, old?, new?], header, records))
    };
    let Some(([program, old, new], header, records)) = DELIMITERS.into_iter().find_map(with_header)
    else {
        let message = "the first row must name the columns program, old and new";
        return Err(InputError::new(text.len() - text.trim_start().len(), message));
    };
    for record in records {
        if record.len() != header.len() {
            let message = format!(
                "this row has {} cells, and the first has {}; is there a decimal comma?",
                record.len(),
                header.len()
            );
            return Err(fault(text, &record, "", &message));
        }
        let time = |column: usize| {
            let time =
                record[column].parse().ok().filter(|time: &f64| time.is_normal() && *time > 0.0);
            time.ok_or_else(|| {
                fault(
                    text,
                    &record,
                    &record[column],
                    "expected a time above zero, such as 1234.5, without a unit",
                )
            })
        };
        let name = &record[program];
        if name.is_empty() {
            return Err(fault(text, &record, "", "this row names no program"));
        }
        if SUMMARIES.iter().any(|summary| name.eq_ignore_ascii_case(summary)) {
            let message =
                format!("`{name}` would count as a program; remove the row, or rename it");
            return Err(fault(text, &record, name, &message));
        }
        let samples = programs.entry(name.to_owned()).or_default();
        samples.old.push(time(old)?);
        samples.new.push(time(new)?);
    }
    Ok(())
}

/// The rows that are not empty.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes())
        .into_records()
        .map(|record| record.expect("text in memory is read without fail"))
        .filter(|record| record.iter().any(|cell| !cell.is_empty()))
}

/// A fault at the text of `cell`, in the row `record`.
fn fault(text: &str, record: &StringRecord, cell: &str, message: &str) -> InputError {
    let row = text[record.position().map_or(0, |at| at.byte() as usize)..].trim_start();
    let column = row.lines().next().and_then(|line| line.rfind(cell)).filter(|_| !cell.is_empty());
    InputError::new(text.len() - row.len() + column.unwrap_or(0), message)
}
