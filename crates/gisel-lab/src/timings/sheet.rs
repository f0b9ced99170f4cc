//! Reads timings from CSV: the columns `program`, `old` and `new`, and a row for each repeat.

use std::collections::BTreeMap;

use csv::{ReaderBuilder, StringRecord, Trim};
use gisel_ir::InputError;

use super::Timings;

const COLUMNS: [&str; 3] = ["program", "old", "new"];
/// Whichever separates the names of the columns separates all cells.
const DELIMITERS: [u8; 3] = *b",;\t";
/// What spreadsheets and scripts write where a run gave no time.
const NO_TIME: [&str; 6] = ["", "nan", "-nan", "na", "n/a", "#n/a"];
/// The words that name a row which is computed from the others.
const SUMMARIES: &str = "total totals subtotal sum overall summary mean average avg geomean gmean \
    median min max minimum maximum stdev stddev std deviation variance count";
/// The words that can stand beside those.
const QUALIFIERS: &str = "grand sub geo geom geometric arithmetic harmonic weighted standard dev \
    of all the programs benchmarks tests time times result s ms sec seconds";

/// Adds the rows of one file to `timings`.
pub fn add_rows(timings: &mut Timings, text: &str) -> Result<(), InputError> {
    timings.is_paired = true;
    let ([program, old, new], rows) = rows(text)?;
    let mut timeless = Vec::new();
    for row in &rows {
        let name = &row[program];
        if name.is_empty() {
            return Err(fault(text, row, "", "this row names no program"));
        } else if is_summary(name, timings) {
            let message =
                format!("`{name}` would count as a program; remove the row, or rename it");
            return Err(fault(text, row, name, &message));
        }
        let times = [old, new].map(|column| time(text, row, column));
        match times {
            [Err(error), _] | [_, Err(error)] => return Err(error),
            [Ok(Some(before)), Ok(Some(after))] => {
                let times = timings.programs.entry(name.to_owned()).or_default();
                times.push(false, before, &row[old]);
                times.push(true, after, &row[new]);
            }
            _ => timeless.push(format!("`{name}`")),
        }
    }
    if !timeless.is_empty() {
        timings
            .notes
            .push(format!("Left out for want of a time: a row of {}.", timeless.join(", ")));
    }
    refuse_grouped_thousands(text, &rows, program, [old, new])
}

/// Where the [`COLUMNS`] stand, and the rows below their names.
fn rows(text: &str) -> Result<([usize; 3], Vec<StringRecord>), InputError> {
    let with_header = |delimiter| {
        let mut records = records(text, delimiter);
        let header = records.next()?;
        let position = |name| header.iter().position(|cell| cell.eq_ignore_ascii_case(name));
        let [program, old, new] = COLUMNS.map(position);
        Some(([program?, old?, new?], header, records))
    };
    let Some((columns, header, records)) = DELIMITERS.into_iter().find_map(with_header) else {
        let message = "the first row must name the columns program, old and new";
        return Err(InputError::new(text.len() - text.trim_start().len(), message));
    };
    for name in COLUMNS {
        if let Some(second) = header.iter().filter(|cell| cell.eq_ignore_ascii_case(name)).nth(1) {
            let message = format!("two columns are named `{name}`; give each repeat a row");
            return Err(fault(text, &header, second, &message));
        }
    }
    let whole = |row: StringRecord| {
        if row.len() == header.len() {
            return Ok(row);
        }
        let (cells, names) = (row.len(), header.len());
        let message = format!(
            "this row has {cells} cells, and the first has {names}; is there a decimal comma?"
        );
        Err(fault(text, &row, "", &message))
    };
    Ok((columns, records.map(whole).collect::<Result<_, _>>()?))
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

fn time(text: &str, row: &StringRecord, column: usize) -> Result<Option<f64>, InputError> {
    let cell = &row[column];
    match cell.parse::<f64>() {
        _ if NO_TIME.iter().any(|word| cell.eq_ignore_ascii_case(word)) => Ok(None),
        Ok(time) if time.is_normal() && time > 0.0 => Ok(Some(time)),
        _ => Err(fault(
            text,
            row,
            cell,
            "expected a time above zero, such as 1234.5, without a unit",
        )),
    }
}

/// Whether `name` is one such as `Grand Total` or, after the rows of `gcc`, `gcc Average`.
fn is_summary(name: &str, so_far: &Timings) -> bool {
    let is_in = |list: &str, word: &str| list.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    let words = || name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let sums_up = |(program, word)| is_in(SUMMARIES, word) && so_far.programs.contains_key(program);
    name.rsplit_once(' ').is_some_and(sums_up)
        || (words().any(|word| is_in(SUMMARIES, word))
            && words().all(|word| is_in(SUMMARIES, word) || is_in(QUALIFIERS, word)))
}

/// Fails on a time such as `1.020` if 1020 lies nearer to a whole time of the same program.
fn refuse_grouped_thousands(
    text: &str,
    rows: &[StringRecord],
    program: usize,
    columns: [usize; 2],
) -> Result<(), InputError> {
    let cells = || rows.iter().flat_map(|row| columns.map(|column| (row, &row[column])));
    let mut largest_whole = BTreeMap::<_, u64>::new();
    for (row, cell) in cells() {
        let largest = largest_whole.entry(&row[program]).or_default();
        *largest = cell.parse().unwrap_or(0).max(*largest);
    }
    for (row, cell) in cells() {
        let whole = largest_whole[&row[program]] as f64;
        if let Some((high, low)) = cell.split_once('.')
            && (high.len() <= 3 && !high.starts_with('0') && low.len() == 3)
            && cell.parse().is_ok_and(|time: f64| whole / time > 1000.0 * time / whole)
        {
            let message =
                format!("beside {whole}, this point seems to group thousands; write {high}{low}");
            return Err(fault(text, row, cell, &message));
        }
    }
    Ok(())
}

/// A fault at the text of `cell`, in the row `record`.
fn fault(text: &str, record: &StringRecord, cell: &str, message: &str) -> InputError {
    let row = text[record.position().map_or(0, |at| at.byte() as usize)..].trim_start();
    let column = row.lines().next().and_then(|line| line.rfind(cell)).filter(|_| !cell.is_empty());
    InputError::new(text.len() - row.len() + column.unwrap_or(0), message)
}
