//! The verdicts on timings.

use std::collections::HashMap;

use gisel_files::{Error, Result};
use gisel_report::Document;
use gisel_report::noise::{CONFIDENCE, Conclusion, Difference, Estimate};
use serde::Serialize;

use crate::timings::Timings;

#[derive(Serialize)]
pub(super) struct Report {
    version: u32,
    confidence: f64,
    /// The first metric that is slower, or else faster, or else the first.
    #[serde(flatten)]
    headline: Judgement,
    metrics: Vec<Judgement>,
    notes: Vec<String>,
}

/// What one metric says.
#[derive(Clone, Serialize)]
pub(super) struct Judgement {
    metric: Option<String>,
    verdict: Conclusion,
    geometric_mean: Difference,
    rows: Vec<Row>,
    #[serde(skip)]
    notes: Vec<String>,
}

#[derive(Clone, Serialize)]
struct Row {
    program: String,
    repeats: usize,
    #[serde(flatten)]
    change: Difference,
    verdict: Conclusion,
}

impl Judgement {
    pub fn new(metric: Option<&str>, timings: &Timings, twins: &[String]) -> Result<Self> {
        let groups = groups(timings, twins)?;
        let estimates = timings.estimates(&groups);
        let row = |(names, estimate): (&Vec<&str>, &Estimate)| {
            let samples = names.iter().map(|name| &timings.programs[*name].samples);
            let repeats = samples.map(|it| it.old.len().min(it.new.len())).sum();
            let change = estimate.difference();
            Row { program: names.join(" = "), repeats, change, verdict: change.verdict() }
        };
        let rows: Vec<_> = groups.iter().zip(&estimates).map(row).collect();

        let mut notes = Vec::from_iter(metric.map(|metric| format!("The metric is {metric}.")));
        notes.extend(timings.notes.iter().cloned().chain(lookalikes(&rows)));
        if rows.iter().all(|row| row.change.interval.is_none()) {
            notes.push("Nothing was repeated, so all variation between programs is taken for noise. Give repeats, or name --twins.".into());
        }
        let (metric, geometric_mean) =
            (metric.map(Into::into), Estimate::mean(&estimates).difference());
        Ok(Self { metric, verdict: geometric_mean.verdict(), geometric_mean, rows, notes })
    }

    fn show(&self, document: &mut Document) {
        let cells = |name: &str, repeats: String, change: &Difference| {
            let verdict = change.interval.map(|_| change.verdict().to_string());
            vec![name.to_owned(), repeats, change.to_string(), verdict.unwrap_or_default()]
        };
        let rows =
            self.rows.iter().map(|row| cells(&row.program, row.repeats.to_string(), &row.change));
        let mean = cells("geometric mean", String::new(), &self.geometric_mean);
        let header = ["Program", "Repeats", "Change (99% interval)", "Verdict"];
        document.table(&header, 1, rows.chain([mean]));
        self.notes.iter().for_each(|note| document.paragraph(note));
    }
}

impl Report {
    /// `notes` are those that hold for all metrics.
    pub fn new(mut metrics: Vec<Judgement>, notes: &[String]) -> Result<Self> {
        let no_times = || Error::Input("no program has both an old and a new time".into());
        metrics.last_mut().ok_or_else(no_times)?.notes.extend_from_slice(notes);
        let with = |verdict| metrics.iter().find(|it| it.verdict == verdict);
        let headline =
            with(Conclusion::Slower).or(with(Conclusion::Faster)).unwrap_or(&metrics[0]).clone();
        let notes = metrics.iter().flat_map(|it| it.notes.clone()).collect();
        Ok(Self { version: 1, confidence: CONFIDENCE, headline, metrics, notes })
    }

    pub fn document(&self) -> Document {
        let name = |it: &Judgement| it.metric.clone().filter(|_| self.metrics.len() > 1);
        let verdict = |it: &Judgement| match name(it) {
            Some(metric) => format!("{} in {metric}", it.verdict),
            None => it.verdict.to_string(),
        };
        let verdicts: Vec<_> = self.metrics.iter().map(verdict).collect();
        let mut document = Document::new(format!("The new side is {}", verdicts.join(", and ")));
        for judgement in &self.metrics {
            name(judgement).into_iter().for_each(|metric| document.heading(metric));
            judgement.show(&mut document);
        }
        document
    }
}

/// The names of the programs, with twins together, in order.
fn groups<'a>(timings: &'a Timings, twins: &[String]) -> Result<Vec<Vec<&'a str>>> {
    let mut alone: Vec<_> = timings.programs.keys().map(String::as_str).collect();
    let mut take = |wanted: &str| {
        let is_exact = alone.contains(&wanted);
        let matches =
            |name: &mut &str| if is_exact { *name == wanted } else { name.contains(wanted) };
        match alone.extract_if(.., matches).collect::<Vec<_>>()[..] {
            [name] => Ok(name),
            ref found => Err(Error::Usage(format!(
                "`{wanted}` in --twins names {} programs, not one",
                found.len()
            ))),
        }
    };
    let joined = twins.iter().map(|names| names.split(',').map(|it| take(it.trim())).collect());
    let mut groups: Vec<Vec<_>> = joined.collect::<Result<_>>()?;
    groups.extend(alone.into_iter().map(|name| vec![name]));
    groups.sort();
    Ok(groups)
}

/// A note for each name that differs from another only in case, blanks or punctuation.
fn lookalikes(rows: &[Row]) -> impl Iterator<Item = String> {
    let mut by_letters = HashMap::new();
    rows.iter().map(|row| &row.program).filter_map(move |name| {
        let letters = name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let other = by_letters.insert(letters, name)?;
        Some(format!("`{other}` and `{name}` are taken for two programs; --twins joins them."))
    })
}
