//! What `compare` says: its JSON, which the document is made from too.

use std::collections::{BTreeMap, BTreeSet};

use gisel_experiment::{
    Change, Comparison, Confirmation, ConfirmedCompile, Growth, Loop, PassResult, Placement, Row,
    Timing,
};
use gisel_report::table::counted;
use serde::Serialize;

use super::notes;
use super::origin::Origin;
use super::side::Choice;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    version: u32,
    pub old: String,
    pub new: String,
    pub origin: Origin,
    pub rows: Vec<Row>,
    /// Of all rows.
    geometric_mean: Change,
    pub geometric_mean_by_level: BTreeMap<u8, Change>,
    pub grew_most: Vec<Growth>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed: Option<Confirmation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timing>,
    /// Of the new side's rules.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub placements: Vec<Placement>,
    pub loops: Vec<&'a Loop>,
    pub notes: Vec<String>,
}

impl<'a> Report<'a> {
    pub fn new(choices: [&Choice; 2], comparison: &'a Comparison, grew_most: Vec<Growth>) -> Self {
        let rows = comparison.rows();
        let mean = |level: Option<u8>| {
            let rows = rows.iter().filter(|row| level.is_none_or(|level| level == row.level));
            if rows.clone().any(|row| row.one_sided_loops.any()) {
                return Change::default();
            }
            Change::geometric_mean(&rows.map(|row| row.change).collect::<Vec<_>>())
        };
        let levels: BTreeSet<_> = rows.iter().map(|row| row.level).collect();
        let [old, new] = [0, 1].map(|side| match choices[side] {
            Choice::Config(config) => config.to_string(),
            saved => format!("{} (saved as {saved})", comparison.sides()[side].config),
        });
        Self {
            version: 1,
            old,
            new,
            origin: Origin::default(),
            geometric_mean: mean(None),
            geometric_mean_by_level: levels.into_iter().map(|it| (it, mean(Some(it)))).collect(),
            grew_most,
            confirmed: None,
            time: None,
            placements: Vec::new(),
            loops: comparison.sides()[1].programs.iter().flat_map(|it| &it.loops).collect(),
            notes: notes::notes(comparison, &rows),
            rows,
        }
    }

    /// Says which side loops where the other does not, if either does.
    pub fn one_sided_loops(&self) -> Option<String> {
        let total = |side: fn(&Row) -> usize| self.rows.iter().map(side).sum::<usize>();
        let sides = [
            (&self.new, total(|row| row.one_sided_loops.new)),
            (&self.old, total(|row| row.one_sided_loops.old)),
        ];
        let says = |(name, count): &(&String, usize)| {
            format!("{name} loops on {}", counted(*count, "function"))
        };
        let clauses: Vec<_> = sides.iter().filter(|side| side.1 > 0).map(says).collect();
        (!clauses.is_empty()).then(|| clauses.join(", and "))
    }

    /// `name`, with its level if the report has several.
    pub fn at_level(&self, name: &str, level: u8) -> String {
        if self.geometric_mean_by_level.len() > 1 {
            format!("{name} -O{level}")
        } else {
            name.into()
        }
    }

    /// What `--confirm` measured of all of the back end on `row`.
    pub fn compile_of(&self, row: &Row) -> Option<&ConfirmedCompile> {
        let mut compiles = self.confirmed.iter().flat_map(|it| &it.compiles);
        compiles.find(|it| it.input == row.input && it.level == row.level)
    }

    pub fn label(&self, row: &Row) -> String {
        self.at_level(&row.input, row.level)
    }

    /// The rows of each level, and their geometric mean.
    pub fn levels(&self) -> impl Iterator<Item = (Vec<&Row>, String, &Change)> {
        self.geometric_mean_by_level.iter().map(|(level, mean)| {
            let rows = self.rows.iter().filter(|row| row.level == *level);
            (rows.collect(), self.at_level("geometric mean", *level), mean)
        })
    }

    /// Each pass of each row: the old side's with 0, and the new side's with 1.
    pub fn passes(&self) -> impl Iterator<Item = (usize, &PassResult)> {
        let sides = self.rows.iter().flat_map(|row| [(0, &row.old), (1, &row.new)]);
        sides.flat_map(|(side, figures)| figures.passes.iter().map(move |pass| (side, pass)))
    }

    pub fn caches_differ(&self) -> bool {
        self.rows.iter().any(|row| row.old.cache != row.new.cache)
    }
}
