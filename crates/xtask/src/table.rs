//! Tables in Markdown, ready for the docs.

use gisel_report::table::render;

/// A row of values that display.
macro_rules! row {
    ($($cell:expr),+ $(,)?) => { vec![$($cell.to_string()),+] };
}
pub(crate) use row;

/// Prints a table whose first `labels` columns are text, and the rest numbers.
pub fn print(header: &[&str], labels: usize, rows: Vec<Vec<String>>) {
    print!("{}", render(header, labels, rows));
}
