//! `gisel-lab noise`: whether two sets of timings really differ.

mod lit;
mod sheet;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use gisel_files::{Error, Result, Source};
use gisel_report::Document;
use gisel_report::noise::{CONFIDENCE, Difference, Samples, Verdict};
use serde::Serialize;

use crate::format_flags::FormatFlags;

const EXAMPLES: &str = "\
Examples:
  gisel-lab noise times.csv                          # columns program, old and new; a row per repeat
  gisel-lab noise old.json new.json --twins 502.gcc_r,602.gcc_s
  gisel-lab noise old1.json old2.json vs new1.json new2.json --metric compile_time";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// CSV files, or the old and the new results of the LLVM test suite
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Programs that are built from the same code, and so count as repeats; a unique part of a name will do
    #[arg(long, value_name = "A,B")]
    twins: Vec<String>,

    /// The metric of the test suite's results [default: exec_time, or else compile_time]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,

    #[command(flatten)]
    format: FormatFlags,
}

type Programs = BTreeMap<String, Samples>;

#[derive(Serialize)]
struct Report {
    version: u32,
    confidence: f64,
    verdict: Verdict,
    geometric_mean: Difference,
    rows: Vec<Row>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Row {
    program: String,
    repeats: usize,
    #[serde(flatten)]
    change: Difference,
    verdict: Verdict,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    args.format.check()?;
    let mut notes = Vec::new();
    let mut programs = read(args, &mut notes)?;
    args.twins.iter().try_for_each(|twins| join_twins(&mut programs, twins))?;
    if programs.is_empty() {
        return Err(Error::Input("no program has both an old and a new time".into()));
    }
    notes.extend(lookalikes(&programs));
    let (names, samples): (Vec<_>, Vec<_>) = programs.into_iter().unzip();
    let row = |(program, samples): (String, &Samples)| {
        let change = Difference::of(std::slice::from_ref(samples));
        Row {
            program,
            repeats: samples.old.len().min(samples.new.len()),
            change,
            verdict: change.verdict(),
        }
    };
    let rows: Vec<_> = names.into_iter().zip(&samples).map(row).collect();
    if rows.iter().all(|row| row.change.interval.is_none()) {
        notes.push("Nothing was repeated, so all variation between programs is taken for noise. Give repeats, or name --twins.".into());
    }
    let geometric_mean = Difference::of(&samples);
    let report = Report {
        version: 1,
        confidence: CONFIDENCE,
        verdict: geometric_mean.verdict(),
        geometric_mean,
        rows,
        notes,
    };
    args.format.emit(&report.document(), &report)
}

fn read(args: &Args, notes: &mut Vec<String>) -> Result<Programs> {
    let groups = args.files.split(|path| path == Path::new("vs"));
    let groups = groups.map(|paths| paths.iter().map(|path| Source::read(path)).collect());
    let groups: Vec<Vec<Source>> = groups.collect::<Result<_>>()?;
    let is_json = |source: &Source| source.text().trim_start().starts_with('{');
    match &groups[..] {
        [sheets] if !sheets.iter().any(is_json) && args.metric.is_none() => sheet::read(sheets),
        [both] if both.len() == 2 => {
            lit::read([&both[..1], &both[1..]], args.metric.as_deref(), notes)
        }
        [old, new] if !old.is_empty() && !new.is_empty() => {
            lit::read([old, new], args.metric.as_deref(), notes)
        }
        _ => Err(Error::Usage(
            "give CSV files, or the test suite's OLD.json NEW.json, or OLD.json... vs NEW.json..."
                .into(),
        )),
    }
}

fn join_twins(programs: &mut Programs, twins: &str) -> Result<()> {
    let (mut names, mut joined) = (Vec::new(), Samples::default());
    for wanted in twins.split(',').map(str::trim) {
        let is_exact = programs.contains_key(wanted);
        let found =
            programs.extract_if(
                ..,
                |name, _| if is_exact { name == wanted } else { name.contains(wanted) },
            );
        let [(name, samples)]: [_; 1] =
            Vec::from_iter(found).try_into().map_err(|found: Vec<_>| {
                Error::Usage(format!(
                    "`{wanted}` in --twins names {} programs, not one",
                    found.len()
                ))
            })?;
        if samples.old.len() != samples.new.len() {
            return Err(Error::Usage(format!(
                "a twin needs as many old times as new ones, and `{name}` has not"
            )));
        }
        names.push(name);
        joined.old.extend(samples.old);
        joined.new.extend(samples.new);
    }
    programs.insert(names.join(" = "), joined);
    Ok(())
}

/// A note for each name that differs from another only in case, blanks or punctuation.
fn lookalikes(programs: &Programs) -> impl Iterator<Item = String> {
    let mut by_letters = HashMap::new();
    programs.keys().filter_map(move |name| {
        let letters = name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let other = by_letters.insert(letters, name)?;
        Some(format!("`{other}` and `{name}` are taken for two programs; --twins joins them."))
    })
}

impl Report {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("The new side is {}", self.verdict));
        let cells = |name: &str, repeats: String, change: &Difference| {
            let verdict = change.interval.map(|_| change.verdict().to_string());
            vec![name.to_owned(), repeats, change.to_string(), verdict.unwrap_or_default()]
        };
        let rows =
            self.rows.iter().map(|row| cells(&row.program, row.repeats.to_string(), &row.change));
        let mean = cells("geometric mean", String::new(), &self.geometric_mean);
        document.table(
            &["Program", "Repeats", "Change (99% interval)", "Verdict"],
            1,
            rows.chain([mean]),
        );
        self.notes.iter().for_each(|note| document.paragraph(note));
        document
    }
}
