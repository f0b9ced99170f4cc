//! The subtarget cache: predictions for upstream's designs, beside publication.

use gisel_experiment::geometric_mean;
use gisel_report::table::{self, grouped};
use gisel_subtarget::ctmark::{Benchmark, PROGRAMS, PUBLISHED_TWO_LEVEL_PERCENT};
use gisel_subtarget::{Costs, KeyFormat, Policies, Work, replay};
use rayon::prelude::*;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Experiment {
    rows: Vec<Row>,
    geometric_mean: Mean,
    /// Of all ten programs of CTMark. No figure was published for any one of them.
    published_two_level_percent: f64,
}

#[derive(Serialize)]
struct Row {
    program: &'static str,
    queries: u64,
    last_hits: u64,
    keyed_constructions: u64,
    attr_map_constructions: u64,
    two_level_keys: u64,
    three_level_keys: u64,
    two_level: Prediction,
    three_level: Prediction,
    attr_map: Prediction,
    published_attr_map_percent: f64,
}

#[derive(Serialize)]
struct Mean {
    two_level: Prediction,
    three_level: Prediction,
    attr_map: Prediction,
    published_attr_map_percent: f64,
}

/// The predicted change in the instructions of the whole compile, under each shipped cost table.
#[derive(Serialize)]
struct Prediction {
    percent_with_measured_costs: f64,
    percent_with_fitted_costs: f64,
}

impl Experiment {
    pub(super) fn run() -> Self {
        let rows: Vec<_> = PROGRAMS.par_iter().map(Row::new).collect();
        let mean_of = |of: fn(&Row) -> &Prediction| Prediction {
            percent_with_measured_costs: mean(&rows, |row| of(row).percent_with_measured_costs),
            percent_with_fitted_costs: mean(&rows, |row| of(row).percent_with_fitted_costs),
        };
        let geometric_mean = Mean {
            two_level: mean_of(|row| &row.two_level),
            three_level: mean_of(|row| &row.three_level),
            attr_map: mean_of(|row| &row.attr_map),
            published_attr_map_percent: mean(&rows, |row| row.published_attr_map_percent),
        };
        Self { rows, geometric_mean, published_two_level_percent: PUBLISHED_TWO_LEVEL_PERCENT }
    }

    pub(super) fn render(&self) -> String {
        let (measured, fitted) = (Costs::MEASURED, Costs::FITTED);
        let times_published = |percent| percent / self.published_two_level_percent;
        let mean = &self.geometric_mean.two_level;
        format!(
            "# The subtarget cache (llvm-project pull request 222637)\n\n\
             Queries traced in clang-22 on six CTMark programs at -O0 -g, replayed under each policy.\n\
             Percentages are changes in the whole compile's instructions against `keyed`, LLVM 22's\n\
             cache. They are predicted twice: with costs measured on LLVM 22 ({measured}), and\n\
             with costs fitted to the published `attr-map` figures ({fitted}).\n\n\
             ## `two-level`, merged: first compare with the last query's attribute set\n\n{}\n\
             The published figure is not reproduced: these means are {:.1} and {:.1} times as large.\n\
             Having six programs of the ten explains only part of that: see docs/subtargets.md.\n\n\
             ## `three-level`, upstream's today: then compare the attributes that decide a subtarget\n\n{}\n\
             That leaves one key for each file. We know of no published figure for this step.\n\n\
             ## `attr-map`, rejected: a subtarget for each attribute set\n\n{}\n\
             Attributes such as `nounwind` multiply subtargets, and every file starts cold.\n\
             The fitted costs come from the published column, so their agreement is no test.\n",
            self.two_level_table(),
            times_published(mean.percent_with_measured_costs),
            times_published(mean.percent_with_fitted_costs),
            self.three_level_table(),
            self.attr_map_table(),
        )
    }

    fn two_level_table(&self) -> String {
        let programs = self.rows.iter().map(|row| {
            let hits = format!("{:.1}%", 100.0 * row.last_hits as f64 / row.queries as f64);
            line(row.program, [grouped(row.queries), hits], Some(&row.two_level), None)
        });
        let published = Some(self.published_two_level_percent);
        let means = [
            line(MEAN, Default::default(), Some(&self.geometric_mean.two_level), None),
            line("all ten of CTMark", Default::default(), None, published),
        ];
        render(["queries", "last hits"], programs.chain(means))
    }

    fn three_level_table(&self) -> String {
        let programs = self.rows.iter().map(|row| {
            let keys = [row.two_level_keys, row.three_level_keys].map(grouped);
            line(row.program, keys, Some(&row.three_level), None)
        });
        let mean = line(MEAN, Default::default(), Some(&self.geometric_mean.three_level), None);
        render(["two-level keys", "three-level keys"], programs.chain([mean]))
    }

    fn attr_map_table(&self) -> String {
        let programs = self.rows.iter().map(|row| {
            let counts = [row.keyed_constructions, row.attr_map_constructions].map(grouped);
            line(row.program, counts, Some(&row.attr_map), Some(row.published_attr_map_percent))
        });
        let Mean { attr_map, published_attr_map_percent: published, .. } = &self.geometric_mean;
        let mean = line(MEAN, Default::default(), Some(attr_map), Some(*published));
        render(["keyed builds", "attr-map builds"], programs.chain([mean]))
    }
}

impl Row {
    fn new(program: &Benchmark) -> Self {
        let (trace, policies) = (program.trace(), Policies::builtin());
        let names = ["keyed", "two-level", "three-level", "attr-map"];
        let [keyed, two_level, three_level, attr_map] = names.map(|name| {
            let policy = policies.get(name).expect("the policy is built in");
            replay(trace.units(), policy, KeyFormat::Llvm)
        });
        let percent = |work: &Work, table| {
            let costs = Costs::shipped(table).expect("the table is shipped");
            let change = costs.predict(work) as f64 - costs.predict(&keyed) as f64;
            100.0 * change / program.published_instructions as f64
        };
        let predict = |work| Prediction {
            percent_with_measured_costs: percent(work, Costs::MEASURED),
            percent_with_fitted_costs: percent(work, Costs::FITTED),
        };
        Self {
            program: program.name,
            queries: keyed.queries,
            last_hits: two_level.last_hits,
            keyed_constructions: keyed.constructions,
            attr_map_constructions: attr_map.constructions,
            two_level_keys: two_level.key_builds,
            three_level_keys: three_level.key_builds,
            two_level: predict(&two_level),
            three_level: predict(&three_level),
            attr_map: predict(&attr_map),
            published_attr_map_percent: program.published_attr_map_percent,
        }
    }
}

const MEAN: &str = "geometric mean";

/// The geometric mean of changes in percent.
fn mean(rows: &[Row], percent: impl Fn(&Row) -> f64) -> f64 {
    geometric_mean(rows.iter().map(percent)).expect("there are programs")
}

fn render([first, second]: [&str; 2], lines: impl Iterator<Item = Vec<String>>) -> String {
    let header = ["program", first, second, "measured costs", "fitted costs", "published"];
    table::render(&header, 1, lines)
}

fn line(
    name: &str,
    counts: [String; 2],
    prediction: Option<&Prediction>,
    published: Option<f64>,
) -> Vec<String> {
    let percents = [
        prediction.map(|prediction| prediction.percent_with_measured_costs),
        prediction.map(|prediction| prediction.percent_with_fitted_costs),
        published,
    ];
    let cell = |percent: Option<f64>| percent.map_or_else(String::new, |it| format!("{it:+.2}%"));
    [name.to_owned()].into_iter().chain(counts).chain(percents.map(cell)).collect()
}
