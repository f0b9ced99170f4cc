//! Tables in Markdown, ready for the docs.

use comfy_table::{CellAlignment, Table, presets};

/// A row of values that display.
macro_rules! row {
    ($($cell:expr),+ $(,)?) => { vec![$($cell.to_string()),+] };
}
pub(crate) use row;

/// Prints a table whose first `labels` columns are text, and the rest numbers.
pub fn print(header: &[&str], labels: usize, rows: Vec<Vec<String>>) {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows);
    table.column_iter_mut().skip(labels).for_each(|c| c.set_cell_alignment(CellAlignment::Right));
    println!("{table}");
}
