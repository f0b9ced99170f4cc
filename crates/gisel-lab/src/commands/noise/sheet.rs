//! Reads timings from CSV: the columns `program`, `old` and `new`, and a row for each repeat.

use csv::{ReaderBuilder, StringRecord, Trim};
use gisel_ir::InputError;

use super::Programs;
use crate::error::Result;
use crate::source::Source;

const COLUMNS: [&str; 3] = ["program", "old", "new"];

pub(super) fn read(sources: &[Source]) -> Result<Programs> {
    let mut programs = Programs::new();
    for source in sources {
        add_rows(&mut programs, source.text()).map_err(|error| source.error(&error))?;
    }
    Ok(programs)
}

fn add_rows(programs: &mut Programs, text: &str) -> std::result::Result<(), InputError> {
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes());
    let records =
        reader.records().map(|record| record.expect("text in memory is read without fail"));
    let mut records = records.filter(|record| record.iter().any(|cell| !cell.is_empty()));
    let header = records.next().unwrap_or_default();
    let position = |name| header.iter().position(|cell| cell.eq_ignore_ascii_case(name));
    let [Some(program), Some(old), Some(new)] = COLUMNS.map(position) else {
        let message =
            "the first row must name the columns program, old and new, with commas between them";
        return Err(fault(text, &header, "", message));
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
        let samples = programs.entry(record[program].to_owned()).or_default();
        samples.old.push(time(old)?);
        samples.new.push(time(new)?);
    }
    Ok(())
}

/// A fault at the text of `cell`, in the row `record`.
fn fault(text: &str, record: &StringRecord, cell: &str, message: &str) -> InputError {
    let row = text[record.position().map_or(0, |at| at.byte() as usize)..].trim_start();
    let column = row.lines().next().and_then(|line| line.rfind(cell)).filter(|_| !cell.is_empty());
    InputError::new(text.len() - row.len() + column.unwrap_or(0), message)
}
