//! Tables and numbers for the terminal.

use comfy_table::{CellAlignment, Table, presets};

/// A table whose first `labels` columns are text, and the rest numbers.
pub fn render(
    header: &[&str],
    labels: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows);
    for column in table.column_iter_mut().skip(labels) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    format!("{table}\n")
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: impl Into<u128>) -> String {
    let digits = number.into().to_string();
    let mut text = String::new();
    for (index, digit) in digits.char_indices() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 rule` or `1,234 rules`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

/// `-1234` as `-1,234`, with a sign on all but 0.
pub fn signed(number: i64) -> String {
    let sign = ["-", "", "+"][(number.signum() + 1) as usize];
    format!("{sign}{}", grouped(number.unsigned_abs()))
}

/// The decimals that a change in percent is shown with, so that a small one does not look like none.
pub fn decimals(percent: f64) -> usize {
    match percent.abs() {
        0.0 | 0.1.. => 2,
        0.001.. => 3,
        _ => 5,
    }
}

/// A change in percent, or nothing.
pub fn change(percent: Option<f64>) -> String {
    match percent {
        None => String::new(),
        Some(0.0) => "0.00%".into(),
        Some(percent) => format!("{percent:+.*}%", decimals(percent)),
    }
}

/// A change in percent, with its error in percentage points, or `±?` if that is not known.
pub fn with_error(percent: f64, error: Option<f64>) -> String {
    match error {
        Some(0.0) => change(Some(percent)),
        Some(error) => {
            // An error must not be rounded to nothing.
            let decimals = decimals(percent).max(if error < 0.01 { decimals(error) } else { 0 });
            format!("{} ±{error:.decimals$}", change(Some(percent)))
        }
        None => format!("{} ±?", change(Some(percent))),
    }
}

/// `text` with its control characters spelled out, so that a name cannot end a line or drive a
/// terminal.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}
