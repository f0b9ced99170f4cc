//! The result of `subtarget`, as a table or as JSON.

use gisel_report::table::{self, grouped};
use gisel_subtarget::{Costs, Work};
use serde::Serialize;

use super::KeyChoice;
use super::cheaper::Cheaper;
use super::input::Input;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    version: u32,
    costs: &'a str,
    key: KeyChoice,
    #[serde(skip_serializing_if = "Option::is_none")]
    cheaper: Option<&'a Cheaper>,
    /// By input, then by policy.
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
pub(super) struct Row<'a> {
    input: &'a str,
    policy: &'a str,
    modelled: bool,
    queries: u64,
    last_hits: u64,
    last_misses: u64,
    module_checks: u64,
    attribute_hits: u64,
    key_builds: u64,
    set_lookups: u64,
    request_reads: u64,
    feature_parses: u64,
    constructions: u64,
    switches: u64,
    /// The part of the prediction that is neither construction nor switches.
    predicted_lookup_instructions: u64,
    predicted_instructions: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    predicted_saving: Option<u64>,
}

impl<'a> Row<'a> {
    pub(super) fn new(
        input: &'a Input,
        policy: &'a str,
        work: Work,
        costs: &Costs,
        cheaper: Option<&Cheaper>,
    ) -> Self {
        Self {
            input: &input.name,
            policy,
            modelled: input.is_modelled,
            queries: work.queries,
            last_hits: work.last_hits,
            last_misses: work.last_misses,
            module_checks: work.module_checks,
            attribute_hits: work.attribute_hits,
            key_builds: work.key_builds,
            set_lookups: work.set_lookups,
            request_reads: work.request_reads,
            feature_parses: work.feature_parses,
            constructions: work.constructions,
            switches: work.switches,
            predicted_lookup_instructions: costs.predict_lookups(&work),
            predicted_instructions: costs.predict(&work),
            predicted_saving: cheaper.map(|cheaper| cheaper.saving(&work, costs)),
        }
    }

    fn figures(&self) -> Figures {
        [
            self.queries,
            self.last_hits,
            self.key_builds,
            self.constructions,
            self.switches,
            self.predicted_lookup_instructions,
            self.predicted_instructions,
            self.predicted_saving.unwrap_or(0),
        ]
        .map(u128::from)
    }
}

/// Those that follow the input and the policy in [`HEADER`], and then the saving.
type Figures = [u128; 8];

const HEADER: [&str; 9] = [
    "input",
    "policy",
    "queries",
    "last hits",
    "key builds",
    "constructions",
    "switches",
    "in lookups",
    "predicted instructions",
];

impl<'a> Report<'a> {
    pub(super) fn new(
        costs: &'a str,
        key: KeyChoice,
        cheaper: Option<&'a Cheaper>,
        rows: Vec<Row<'a>>,
    ) -> Self {
        Self { version: 1, costs, key, cheaper, rows }
    }

    /// The table and its notes. Each input has `policies` rows.
    pub(super) fn render(&self, policies: usize) -> String {
        let mut lines = Vec::new();
        let mut totals: Vec<_> =
            self.rows[..policies].iter().map(|row| (row.policy, Figures::default())).collect();
        for rows in self.rows.chunks(policies) {
            let label = if rows[0].modelled { " (modelled)" } else { "" };
            let figures: Vec<_> = rows.iter().map(|row| (row.policy, row.figures())).collect();
            lines.extend(self.block(&format!("{}{label}", rows[0].input), &figures));
            for ((_, total), (_, figures)) in totals.iter_mut().zip(figures) {
                total.iter_mut().zip(figures).for_each(|(total, figure)| *total += figure);
            }
        }
        if self.rows.len() > policies {
            lines.extend(self.block("total", &totals));
        }
        let mut header = HEADER.to_vec();
        header.extend(totals.iter().any(|total| total.0 == "keyed").then_some("against keyed"));
        header.extend(self.cheaper.iter().flat_map(|_| ["saved if cheaper", "change"]));
        let mut text = table::render(&header, 2, lines);
        text += &format!(
            "\nWork is counted. Instructions are predicted for LLVM, with the costs of {}.\n\
             They cover the cache alone, not the whole compile.\n",
            self.costs
        );
        if let Some(cheaper) = self.cheaper {
            let percent = 100.0 * cheaper.share();
            text +=
                &format!("The saving supposes that each construction costs {percent:.1}% less.\n");
        }
        if self.rows.iter().any(|row| row.modelled) {
            text += "A modelled input records no queries: they are made up, not traced.\n";
        }
        text
    }

    /// The lines of one input, from each policy's figures.
    fn block(&self, input: &str, by_policy: &[(&str, Figures)]) -> Vec<Vec<String>> {
        let keyed = by_policy.iter().find(|(policy, _)| *policy == "keyed");
        let line = |&(policy, [shown @ .., saving]): &(&str, Figures)| {
            let [.., predicted] = shown;
            let mut line = vec![input.to_owned(), policy.to_owned()];
            line.extend(shown.map(grouped));
            line.extend(keyed.map(|&(_, [.., baseline, _])| change(baseline, predicted)));
            if self.cheaper.is_some() {
                line.extend([grouped(saving), change(predicted, predicted - saving)]);
            }
            line
        };
        by_policy.iter().map(line).collect()
    }
}

fn change(old: u128, new: u128) -> String {
    match old {
        0 => String::new(),
        _ => format!("{:+.2}%", 100.0 * (new as f64 / old as f64 - 1.0)),
    }
}
