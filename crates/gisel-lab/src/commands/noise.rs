//! `gisel-lab noise`: whether two sets of timings really differ.

mod report;

use std::path::{Path, PathBuf};

use gisel_files::{Error, Files, Result, Source};
use report::{Judgement, Report};

use crate::format_flags::FormatFlags;
use crate::timings::{Timings, lit, sheet};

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

    /// The metric of the test suite's results [default: each of exec_time, compile_time and link_time]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,

    #[command(flatten)]
    format: FormatFlags,
}

pub(crate) fn files(args: &Args) -> Result<Files> {
    Ok(args.format.files()?.reads(&args.files))
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let groups = args.files.split(|path| path == Path::new("vs"));
    let groups = groups.map(|paths| paths.iter().map(|path| Source::read(path)).collect());
    let groups: Vec<Vec<Source>> = groups.collect::<Result<_>>()?;
    let is_json = |source: &Source| source.text().trim_start().starts_with('{');
    let mut notes = Vec::new();
    let mut once = |sources| without_repeats(sources, &mut notes);
    let judgements = match &groups[..] {
        [sheets] if !sheets.iter().any(is_json) && args.metric.is_none() => {
            judge_sheets(args, &once(sheets))
        }
        [both] if both.len() == 2 => judge_runs(args, [vec![&both[0]], vec![&both[1]]]),
        [old, new] if !old.is_empty() && !new.is_empty() => {
            judge_runs(args, [once(old), once(new)])
        }
        _ => Err(Error::Usage(
            "give CSV files, or the test suite's OLD.json NEW.json, or OLD.json... vs NEW.json..."
                .into(),
        )),
    };
    let report = Report::new(judgements?, &notes)?;
    args.format.emit(&report.document(), &report)
}

/// A file that is given twice, or copied, is no second measurement.
fn without_repeats<'a>(sources: &'a [Source], notes: &mut Vec<String>) -> Vec<&'a Source> {
    let mut kept = Vec::<&Source>::new();
    for source in sources {
        match kept.iter().find(|other| other.text() == source.text()) {
            Some(first) => notes.push(format!(
                "{} is the same as {}, so it counts once.",
                source.name(),
                first.name()
            )),
            None => kept.push(source),
        }
    }
    kept
}

fn judge_sheets(args: &Args, sheets: &[&Source]) -> Result<Vec<Judgement>> {
    let mut timings = Timings::default();
    for source in sheets {
        sheet::add_rows(&mut timings, source.text()).map_err(|error| source.error(&error))?;
    }
    let has_times = !timings.programs.is_empty();
    has_times.then(|| Judgement::new(None, &timings, &args.twins)).into_iter().collect()
}

fn judge_runs(args: &Args, sides: [Vec<&Source>; 2]) -> Result<Vec<Judgement>> {
    let parse = |source: &&Source| lit::Run::parse(source.text()).map_err(|it| source.error(&it));
    let [old, new] = sides.map(|sources| sources.iter().map(parse).collect::<Result<Vec<_>>>());
    let (old, new) = (old?, new?);
    let metrics = args.metric.as_deref().map_or(lit::METRICS.to_vec(), |only| vec![only]);
    let all = metrics.iter().map(|metric| (*metric, lit::timings([&old, &new], metric)));
    let present: Vec<_> = all.filter(|(_, timings)| !timings.programs.is_empty()).collect();
    if present.is_empty() {
        let metrics = metrics.join(" or ");
        return Err(Error::Input(format!(
            "no program has {metrics} above zero on both sides; choose a --metric"
        )));
    }
    present.iter().map(|(metric, it)| Judgement::new(Some(metric), it, &args.twins)).collect()
}
