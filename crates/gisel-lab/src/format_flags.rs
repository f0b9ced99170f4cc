//! `--json`, `--markdown` and `--html`.

use std::path::{Path, PathBuf};

use gisel_files::{Error, Result, output};
use gisel_report::Document;
use serde::Serialize;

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
        Err(Error::Usage(problem))
    }

    pub fn emit(&self, document: &Document, json: &impl Serialize) -> Result<()> {
        let standard_output = Path::new("-");
        if let Some(path) = &self.html {
            output::write_to(path, |out| out.write_all(document.to_html().as_bytes()))?;
        }
        match self {
            Self { html: Some(path), .. } if path == standard_output => Ok(()),
            Self { json: true, .. } => output::write_json(standard_output, json),
            Self { markdown: true, .. } => output::print(&document.to_markdown()),
            _ => output::print(&document.to_text()),
        }
    }
}
