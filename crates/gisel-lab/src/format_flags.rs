//! `--json`, `--markdown` and `--html`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use gisel_files::{Error, Files, Result, output};
use gisel_report::Document;
use serde::Serialize;

const DOCTYPE: &[u8] = b"<!DOCTYPE html>";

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
    /// The report's outputs.
    pub fn files(&self) -> Result<Files> {
        let files = Files::default().prints();
        let Some(page) = &self.html else { return Ok(files) };
        // The value of `--html` is optional, so it easily swallows the first input.
        let problem = if !may_be_a_page(page) {
            format!("--html would overwrite {}: name the page first", page.display())
        } else if page == Path::new("-") && (self.json || self.markdown) {
            "beside --json or --markdown, --html needs a file".into()
        } else {
            return Ok(files.writes("--html", [page]));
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

/// Whether `path` is named as a page, holds one, or holds nothing.
fn may_be_a_page(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_open_stream =
        ["-", "/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it));
    if extension == "html" || extension == "htm" || is_open_stream || !path.is_file() {
        return extension != "mir" && extension != "trace";
    }
    let mut start = Vec::new();
    let read =
        File::open(path).and_then(|it| it.take(DOCTYPE.len() as u64).read_to_end(&mut start));
    read.is_ok() && DOCTYPE.starts_with(&start)
}
