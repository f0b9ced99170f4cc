//! A document as text for a terminal.

use crate::document::{Block, Document, Table};
use crate::table::{self, one_line};

impl Document {
    /// As text for a terminal.
    pub fn to_text(&self) -> String {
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
