//! A document as one page, which loads nothing and runs nothing.

use html_escape::encode_text;

use crate::document::{Block, Document, Table};

const STYLE: &str = include_str!("page.css");

impl Document {
    /// As one page, with plots.
    pub fn to_html(&self) -> String {
        let title = encode_text(&self.title);
        let body: String = self.blocks.iter().map(block).collect();
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n\
             <body>\n<h1>{title}</h1>\n{body}</body>\n</html>\n"
        )
    }
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(text) => format!("<h2>{}</h2>\n", encode_text(text)),
        Block::Paragraph(text) => format!("<p>{}</p>\n", encode_text(text)),
        Block::Table(it) => table(it),
        Block::Listing(text) => format!("<pre>{}</pre>\n", encode_text(text)),
        Block::Diff(text) => {
            let first = text.lines().next().unwrap_or_default();
            let name = encode_text(first.trim_start_matches("--- ").trim_end_matches(" (old)"));
            let lines: String = text.lines().map(diff_line).collect();
            format!("<details><summary>{name}</summary><pre>{lines}</pre></details>\n")
        }
        Block::Plot(plot) => {
            format!(
                "<figure><figcaption>{}</figcaption>\n{}</figure>\n",
                encode_text(plot.caption()),
                plot.svg()
            )
        }
    }
}

fn table(table: &Table) -> String {
    let row = |tag: &str, cells: &[String]| {
        let cells = cells.iter().enumerate().map(|(column, cell)| {
            let class = if column < table.labels { " class=\"label\"" } else { "" };
            format!("<{tag}{class}>{}</{tag}>", encode_text(cell))
        });
        format!("<tr>{}</tr>\n", cells.collect::<String>())
    };
    let rows: String = table.rows.iter().map(|cells| row("td", cells)).collect();
    let header = row("th", &table.header);
    format!(
        "<div class=\"wide\"><table>\n<thead>{header}</thead>\n<tbody>\n{rows}</tbody></table></div>\n"
    )
}

fn diff_line(line: &str) -> String {
    let text = encode_text(line);
    match line.bytes().next() {
        Some(b'+') => format!("<ins>{text}</ins>\n"),
        Some(b'-') => format!("<del>{text}</del>\n"),
        _ => format!("{text}\n"),
    }
}
