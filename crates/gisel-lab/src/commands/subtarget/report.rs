//! The result of `subtarget`, as a table or as JSON.

use gisel_subtarget::{Costs, Work};
use serde::Serialize;

use super::KeyChoice;
use super::input::Input;
use crate::table::{self, grouped};

#[derive(Serialize)]
pub(super) struct Report<'a> {
    version: u32,
    costs: &'a str,
    key: KeyChoice,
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
    key_builds: u64,
    set_lookups: u64,
    constructions: u64,
    switches: u64,
    predicted_instructions: u64,
}

impl<'a> Row<'a> {
    pub(super) fn new(input: &'a Input, policy: &'a str, work: Work, costs: &Costs) -> Self {
        Self {
            input: &input.name,
            policy,
            modelled: input.is_modelled,
            queries: work.queries,
            last_hits: work.last_hits,
            last_misses: work.last_misses,
            key_builds: work.key_builds,
            set_lookups: work.set_lookups,
            constructions: work.constructions,
            switches: work.switches,
            predicted_instructions: costs.predict(&work),
        }
    }

    /// The figures of the table, which follow the input and the policy in [`HEADER`].
    fn figures(&self) -> [u128; 6] {
        [
            self.queries,
            self.last_hits,
            self.key_builds,
            self.constructions,
            self.switches,
            self.predicted_instructions,
        ]
        .map(u128::from)
    }
}

const HEADER: [&str; 9] = [
    "input",
    "policy",
    "queries",
    "last hits",
    "key builds",
    "constructions",
    "switches",
    "predicted instructions",
    "against keyed",
];

impl<'a> Report<'a> {
    pub(super) fn new(costs: &'a str, key: KeyChoice, rows: Vec<Row<'a>>) -> Self {
        Self { version: 1, costs, key, rows }
    }

    /// The table and its notes. Each input has `policies` rows.
    pub(super) fn render(&self, policies: usize) -> String {
        let mut lines = Vec::new();
        let mut totals: Vec<_> =
            self.rows[..policies].iter().map(|row| (row.policy, [0; 6])).collect();
        for rows in self.rows.chunks(policies) {
            let label = if rows[0].modelled { " (modelled)" } else { "" };
            let figures: Vec<_> = rows.iter().map(|row| (row.policy, row.figures())).collect();
            lines.extend(block(&format!("{}{label}", rows[0].input), &figures));
            for ((_, total), (_, figures)) in totals.iter_mut().zip(figures) {
                total.iter_mut().zip(figures).for_each(|(total, figure)| *total += figure);
            }
        }
        if self.rows.len() > policies {
            lines.extend(block("total", &totals));
        }
        let columns = HEADER.len() - usize::from(!totals.iter().any(|total| total.0 == "keyed"));
        let mut text = table::render(&HEADER[..columns], 2, lines);
        text += &format!(
            "\nWork is counted. Instructions are predicted for LLVM, with the costs of {}.\n\
             They cover the cache alone, not the whole compile.\n",
            self.costs
        );
        if self.rows.iter().any(|row| row.modelled) {
            text += "A modelled input records no queries: they are made up, not traced.\n";
        }
        text
    }
}

/// The lines of one input, from each policy's figures.
fn block(input: &str, by_policy: &[(&str, [u128; 6])]) -> Vec<Vec<String>> {
    let keyed = by_policy.iter().find(|(policy, _)| *policy == "keyed");
    let line = |&(policy, figures @ [.., predicted]): &(&str, [u128; 6])| {
        let against_keyed = keyed.map(|&(_, [.., baseline])| match baseline {
            0 => String::new(),
            _ => format!("{:+.2}%", 100.0 * (predicted as f64 / baseline as f64 - 1.0)),
        });
        let labels = [input, policy].map(String::from);
        labels.into_iter().chain(figures.map(grouped)).chain(against_keyed).collect()
    };
    by_policy.iter().map(line).collect()
}
