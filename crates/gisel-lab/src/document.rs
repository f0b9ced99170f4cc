//! A report, written once and shown on a terminal, as Markdown or as a page.
//!
//! All of its strings are plain text, and each format escapes them.

mod html;
mod markdown;
mod plot;

use std::path::{Path, PathBuf};

pub(crate) use plot::{Bar, Line, Plot, Point};
use serde::Serialize;

use crate::error::Result;
use crate::experiment::Loop;
use crate::{output, table};

/// A report names this many functions that loop. Its JSON has all.
const MAX_LOOPS: usize = 10;

pub(crate) struct Document {
    title: String,
    blocks: Vec<Block>,
}

enum Block {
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
struct Table {
    header: Vec<String>,
    labels: usize,
    rows: Vec<Vec<String>>,
}

/// Where a report goes.
#[derive(clap::Args)]
pub(crate) struct FormatFlags {
    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,

    /// Also write one self-contained page, with plots; - prints it instead
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    html: Option<PathBuf>,
}

impl FormatFlags {
    /// Refuses, before any work, what would lose output or overwrite an input.
    pub fn check(&self) -> Result<()> {
        let Some(page) = &self.html else { return Ok(()) };
        let is_input = page.extension().is_some_and(|it| it == "mir" || it == "trace");
        let problem = if is_input {
            format!("--html would overwrite {}: name the page first", page.display())
        } else if page == Path::new("-") && (self.json || self.markdown) {
            "beside --json or --markdown, --html needs a file".into()
        } else {
            return Ok(());
        };
        Err(crate::Error::Usage(problem))
    }

    pub fn emit(&self, document: &Document, json: &impl Serialize) -> Result<()> {
        let standard_output = Path::new("-");
        if let Some(path) = &self.html {
            output::write_to(path, |out| out.write_all(html::render(document).as_bytes()))?;
        }
        match self {
            Self { html: Some(path), .. } if path == standard_output => Ok(()),
            Self { json: true, .. } => output::write_json(standard_output, json),
            Self { markdown: true, .. } => output::print(&markdown::render(document)),
            _ => output::print(&document.for_terminal()),
        }
    }
}

impl Document {
    pub fn new(title: String) -> Self {
        Self { title, blocks: Vec::new() }
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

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

    pub fn plot(&mut self, plot: Plot) {
        self.blocks.push(Block::Plot(plot));
    }

    /// Names the functions that a report leaves out, if there are any.
    pub fn loops(&mut self, loops: &[&Loop]) {
        if loops.is_empty() {
            return;
        }
        self.heading("Loops");
        self.paragraph(format!(
            "Rules undo each other for ever in {}, which no figure of that pass includes.",
            table::counted(loops.len(), "function")
        ));
        let more = loops.len().saturating_sub(MAX_LOOPS);
        let rest = (more > 0).then(|| format!("and {more} more, which --json lists"));
        self.listing(loops.iter().take(MAX_LOOPS).map(ToString::to_string).chain(rest));
    }

    fn for_terminal(&self) -> String {
        let blocks = self.blocks.iter().filter_map(|block| match block {
            Block::Heading(text) => Some(format!("## {}\n", one_line(text))),
            Block::Paragraph(text) => Some(textwrap::fill(&one_line(text), wrapping()) + "\n"),
            Block::Table(table) => Some(table.for_terminal()),
            Block::Listing(text) | Block::Diff(text) => Some(text.clone()),
            Block::Plot(_) => None,
        });
        format!("# {}\n\n{}", one_line(&self.title), blocks.collect::<Vec<_>>().join("\n"))
    }
}

fn wrapping() -> textwrap::Options<'static> {
    textwrap::Options::new(100).word_splitter(textwrap::WordSplitter::NoHyphenation)
}

impl Table {
    fn for_terminal(&self) -> String {
        let header: Vec<_> = self.header.iter().map(String::as_str).collect();
        table::render(&header, self.labels, self.rows.iter().cloned())
    }
}

/// `text` with its control characters spelled out, so that a name cannot end a line or drive a
/// terminal.
fn one_line(text: &str) -> String {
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
