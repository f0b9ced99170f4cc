//! What a study found, as JSON and as a document.

use gisel_files::{Error, Result};
use gisel_report::table::grouped;
use gisel_report::{Document, Line, Plot};
use gisel_studies::shuffle_mask::{BreakEven, Mix, ShuffleMasks, break_even};
use gisel_studies::{AnyStudy, CheckError, Counterexample, Curve, Description, Sample, Study};
use rayon::prelude::*;
use serde::Serialize;

use super::timing::{self, Timing};

#[derive(Serialize)]
pub(super) struct Report {
    version: u32,
    study: Description,
    /// Counted work, a row for each design.
    rows: Vec<Curve>,
    equivalence: Vec<Equivalence>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    break_even: Vec<Storing>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    timings: Vec<Timing>,
}

#[derive(Serialize)]
struct Equivalence {
    design: &'static str,
    /// The number of cases, if all passed.
    passed: Option<u32>,
    counterexample: Option<Counterexample>,
}

#[derive(Serialize)]
struct Storing {
    masks: Mix,
    lanes: usize,
    designs: [BreakEven; 2],
}

impl Report {
    pub fn new(study: &dyn AnyStudy, description: Description, is_timed: bool) -> Result<Self> {
        let check = |design: &'static str| match study.check(design) {
            Ok(cases) => Ok(Equivalence { design, passed: Some(cases), counterexample: None }),
            Err(CheckError::Differs(found)) => {
                Ok(Equivalence { design, passed: None, counterexample: Some(found) })
            }
            Err(error) => Err(Error::Input(error.to_string())),
        };
        let others = description.designs.par_iter().skip(1);
        let equivalence = others.map(|design| check(design.name)).collect::<Result<_>>()?;
        let mut storing = Vec::new();
        if description.name == ShuffleMasks::NAME {
            for masks in [Mix::Patterned, Mix::Random] {
                let point =
                    |&lanes| Storing { masks, lanes, designs: break_even(masks, lanes as u32) };
                storing.extend(description.sizes.iter().map(point));
            }
        }
        let rows = study.sweep(&description.sizes);
        let timings = timing::measure(study, if is_timed { &description.sizes } else { &[] });
        Ok(Self { version: 1, study: description, rows, equivalence, break_even: storing, timings })
    }

    pub fn plot(&self) -> Plot {
        let line = |curve: &Curve| Line {
            name: curve.design.into(),
            points: curve.samples.iter().map(|it| (it.size as f64, it.work() as f64)).collect(),
        };
        Plot::Growth {
            caption: format!("Counted work of {}", self.study.name),
            axes: [self.study.size.into(), format!("{}, and lookups", self.study.steps)],
            lines: self.rows.iter().map(line).collect(),
        }
    }

    pub fn document(&self) -> Document {
        let mut document = Document::new(format!("Study {}", self.study.name));
        self.add_work(&mut document);
        self.add_break_even(&mut document);
        timing::add_to(&mut document, self.study.size, &self.timings);
        self.add_equivalence(&mut document);
        document
    }

    fn add_work(&self, document: &mut Document) {
        let Description { size, steps, sizes, .. } = &self.study;
        document.paragraph(format!("Counted work: {steps}, and lookups of a remembered fact."));
        let designs = self.rows.iter().map(|curve| curve.design);
        let header: Vec<_> = [*size].into_iter().chain(designs).collect();
        let row = |label: String, cell: &dyn Fn(&Curve) -> String| {
            [label].into_iter().chain(self.rows.iter().map(cell)).collect()
        };
        let work =
            |it: Sample| format!("{}{}", if it.agrees { "" } else { "* " }, grouped(it.work()));
        let mut rows: Vec<Vec<_>> = (0..sizes.len())
            .map(|at| row(grouped(sizes[at] as u64), &|curve| work(curve.samples[at])))
            .collect();
        if sizes.len() > 1 {
            let exponent = |curve: &Curve| curve.exponent.map(|it| format!("{it:.2}"));
            rows.push(row("exponent".into(), &|curve| exponent(curve).unwrap_or_default()));
        }
        document.table(&header, 0, rows);
        if self.rows.iter().flat_map(|curve| &curve.samples).any(|sample| !sample.agrees) {
            document.paragraph(format!(
                "A star marks an answer other than that of {}: such work does not compare.",
                header[1]
            ));
        }
        document.plot(self.plot());
    }

    fn add_break_even(&self, document: &mut Document) {
        let Some(Storing { designs: [first, second], .. }) = self.break_even.first() else {
            return;
        };
        document.heading("When storing pays");
        document.paragraph(format!(
            "Counted: the queries per mask from which a design reads fewer lanes than on-demand. \
             To each shuffle, {} adds {} bytes and {} adds {}.",
            first.design, first.bytes, second.design, second.bytes
        ));
        let rows =
            self.break_even.iter().map(|Storing { masks, lanes, designs: [first, second] }| {
                let figures = [first.lanes_per_query, first.queries, second.queries];
                let labels = [format!("{masks:?}").to_lowercase(), grouped(*lanes as u64)];
                labels.into_iter().chain(figures.map(|it| format!("{it:.1}"))).collect()
            });
        document.table(&["masks", "lanes", "read per query", first.design, second.design], 1, rows);
    }

    fn add_equivalence(&self, document: &mut Document) {
        document.heading("Equivalence");
        let verdicts = self.equivalence.iter().map(|check| match check.passed {
            Some(cases) => format!("agrees on {} cases", grouped(cases)),
            None => "differs".into(),
        });
        let rows =
            self.study.designs.iter().zip(["the reference".into()].into_iter().chain(verdicts));
        let rows = rows.map(|(it, verdict)| vec![it.name.into(), it.summary.into(), verdict]);
        document.table(&["design", "how it works", "on arbitrary workloads"], 3, rows);
        for found in self.equivalence.iter().filter_map(|check| check.counterexample.as_ref()) {
            document.paragraph(format!("Shrunk: {} on", found.difference));
            document.listing(found.workload.lines().map(Into::into));
        }
    }
}
