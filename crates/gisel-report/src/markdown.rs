//! A document as GitHub's Markdown.

use crate::document::{Block, Document, Table};
use crate::table::one_line;

impl Document {
    /// As Markdown, for a pull request.
    pub fn to_markdown(&self) -> String {
        let blocks = self.blocks.iter().filter_map(|block| match block {
            Block::Heading(text) => Some(format!("### {}\n", escaped(text))),
            Block::Paragraph(text) => Some(escaped(text) + "\n"),
            Block::Table(it) => Some(table(it)),
            Block::Listing(text) => Some(fenced("text", text)),
            Block::Diff(text) => Some(fenced("diff", text)),
            Block::Plot(_) => None,
        });
        format!("## {}\n\n{}", escaped(&self.title), blocks.collect::<Vec<_>>().join("\n"))
    }
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let alignments =
        (0..table.header.len()).map(|at| if at < table.labels { "---" } else { "--:" });
    let rows = table.rows.iter().map(|row| {
        let (labels, numbers) = row.split_at(table.labels);
        line(labels.iter().map(|it| label(it)).chain(numbers.iter().cloned()).collect())
    });
    line(table.header.clone())
        + &line(alignments.map(String::from).collect())
        + &rows.collect::<String>()
}

/// Anything but plain words goes into a code span, where `@name` and `#1` link to nothing either.
fn label(text: &str) -> String {
    if text.chars().all(|it| it.is_alphanumeric() || " -".contains(it)) {
        return text.into();
    }
    let ticks = ticks_around(text, 1);
    let padding = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{padding}{}{padding}{ticks}", text.replace('|', "\\|"))
}

fn fenced(language: &str, lines: &str) -> String {
    let fence = ticks_around(lines, 3);
    format!("{fence}{language}\n{lines}{fence}\n")
}

/// More backticks than `text` has in a row, and at least `least`.
fn ticks_around(text: &str, least: usize) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in one_line(text).chars() {
        escaped.extend("\\`*_[]<>&|~$#!".contains(character).then_some('\\'));
        escaped.push(character);
    }
    escaped
}
