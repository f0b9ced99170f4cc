//! A report, written once and shown on a terminal, as Markdown or as a page.
//!
//! All of its strings are plain text, and each format escapes them.

use crate::plot::Plot;
use crate::table::one_line;

/// A title, and what follows it.
pub struct Document {
    pub(crate) title: String,
    pub(crate) blocks: Vec<Block>,
}

pub(crate) enum Block {
    Heading(String),
    Paragraph(String),
    Table(Table),
    /// Lines that keep their layout.
    Listing(String),
    Diff(String),
    /// Only a page shows it.
    Plot(Plot),
}

/// Its first `labels` columns are text, and the rest numbers.
pub(crate) struct Table {
    pub header: Vec<String>,
    pub labels: usize,
    pub rows: Vec<Vec<String>>,
}

impl Document {
    /// A document with nothing but its title.
    pub fn new(title: String) -> Self {
        Self { title, blocks: Vec::new() }
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    /// Adds text, which may be wrapped.
    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    /// Adds a table, without the columns that are empty in every row.
    pub fn table(
        &mut self,
        header: &[&str],
        labels: usize,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let rows: Vec<Vec<_>> = rows.into_iter().collect();
        let is_filled = |column: &usize| rows.iter().any(|row| !row[*column].is_empty());
        let columns: Vec<_> = (0..header.len()).filter(is_filled).collect();
        let rows = rows.iter().map(|row| columns.iter().map(|at| one_line(&row[*at])).collect());
        if columns.is_empty() {
            return;
        }
        self.blocks.push(Block::Table(Table {
            header: columns.iter().map(|column| header[*column].into()).collect(),
            labels: columns.partition_point(|column| *column < labels),
            rows: rows.collect(),
        }));
    }

    /// Adds lines that keep their layout.
    pub fn listing(&mut self, lines: impl IntoIterator<Item = String>) {
        self.blocks
            .push(Block::Listing(lines.into_iter().map(|it| one_line(&it) + "\n").collect()));
    }

    /// Adds the unified diff `hunks` of what `name` stands for.
    pub fn diff(&mut self, name: &str, hunks: &str) {
        let header = [format!("--- {name} (old)"), format!("+++ {name} (new)")];
        let lines = header.iter().map(String::as_str).chain(hunks.lines());
        self.blocks.push(Block::Diff(lines.map(|line| one_line(line) + "\n").collect()));
    }

    /// Adds a plot, which only a page shows.
    pub fn plot(&mut self, plot: Plot) {
        self.blocks.push(Block::Plot(plot));
    }
}
