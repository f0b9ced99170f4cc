//! What `rules` says.

use gisel_experiment::{BitsWork, Ledger, LedgerRow, PassResult, Setup, Worth};
use gisel_report::table::{counted, grouped, signed};
use gisel_report::{Bar, Document, Plot, Point};
use serde::Serialize;

use crate::commands::loops::{LOOPING_RULES_NOTE, list_loops, unsettled};
use crate::commands::time_plots;

/// How many of the rules that never pay are pointed out.
const MAX_DEAREST: usize = 5;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    version: u32,
    config: String,
    #[serde(flatten)]
    ledger: &'a Ledger,
    pub notes: Vec<String>,
}

impl<'a> Report<'a> {
    pub fn new(setup: &Setup, ledger: &'a Ledger) -> Self {
        let mut notes = vec![
            "Attempts and firings are counted. So is what changes when one rule alone is off: the \
             functions whose live code differs after the pass, and the live instructions gained. A \
             later pass may make up for it, and a rule can pay without saving an instruction."
                .to_owned(),
        ];
        if ledger.passes.is_empty() {
            notes.push("The input has no function to run on.".into());
        }
        if setup.avoids_loops() {
            notes.push(format!("{LOOPING_RULES_NOTE} They are off."));
        }
        Self { version: 1, config: setup.config.to_string(), ledger, notes }
    }

    /// With up to `top` rules in the table of each pass.
    pub fn document(&self, top: usize) -> Document {
        let mut document = Document::new(format!(
            "Rules under {}{}",
            self.config,
            unsettled(self.ledger.loops.len())
        ));
        self.notes.iter().for_each(|note| document.paragraph(note));
        list_loops(&mut document, &self.ledger.loops.iter().collect::<Vec<_>>());
        time_plots::add(&mut document, &Vec::from_iter(&self.ledger.passes));
        for pass in &self.ledger.passes {
            let rows: Vec<_> =
                self.ledger.rows.iter().filter(|row| row.pass == pass.pass).collect();
            let mut by_cost: Vec<_> =
                rows.iter().filter_map(|row| Some((*row, row.cost_percent?))).collect();
            by_cost.sort_by(|first, second| second.1.total_cmp(&first.1));

            document.heading(format!("The pass {}, at {}", pass.pass, pass.strategy));
            document.paragraph(totals(pass, &rows));
            document.paragraph(waste(&by_cost));
            document.plot(cost_against_benefit(&by_cost));
            if pass.combines_by_round.len() > 1 {
                document.plot(rounds(pass));
            }
            let shown =
                rows.iter().filter(|row| row.attempts + row.firings + row.loops > 0).take(top);
            let header = [
                "rule",
                "verdict",
                "id",
                "attempts",
                "firings",
                "loops",
                "predicted",
                "cost",
                "known bits",
                "off: functions",
                "off: live instrs",
                "off: loops",
            ];
            document.table(&header, 2, shown.map(|row| cells(pass, row)));
        }
        self.known_bits(&mut document);
        document
    }

    fn known_bits(&self, document: &mut Document) {
        if self.ledger.known_bits.is_empty() {
            return;
        }
        let line = |it: &BitsWork| {
            let labels = [it.pass, &it.source, &it.function, it.rule].map(String::from);
            let each = format!("{:.1}", it.nodes as f64 / it.instrs.max(1) as f64);
            labels.into_iter().chain([grouped(it.nodes), each]).collect()
        };
        document.heading("Functions in which known bits do most");
        let header = ["pass", "file", "function", "mostly for", "nodes", "per instruction"];
        document.table(&header, 4, self.ledger.known_bits.iter().map(line));
    }
}

fn totals(pass: &PassResult, rows: &[&LedgerRow]) -> String {
    let basis = if pass.prediction.is_some() {
        "Cost is a share of the pass's predicted instructions."
    } else if rows.iter().any(|row| row.prediction.is_some()) {
        "Cost is a share of the predicted instructions of LLVM's own rules and driver. What the \
         configuration adds to those has no price."
    } else {
        "The cost model is not calibrated for this, so cost is a share of the attempts."
    };
    let untried = rows.iter().filter(|row| row.verdict == Worth::NeverTried).count();
    let untried = match untried {
        0 => String::new(),
        _ => format!(" The table leaves out {} never tried.", counted(untried, "rule")),
    };
    let (attempts, combines) = (grouped(pass.counts.rule_attempts), grouped(pass.counts.combines));
    let price =
        pass.breakdown.as_ref().filter(|it| it.rules().iter().any(|it| it.known_bits > 0.0));
    let share = price.map(|it| {
        let instructions: f64 = it.rules().iter().map(|rule| rule.known_bits).sum();
        format!(", for {:.1}% of the cost", 100.0 * instructions / it.instructions())
    });
    let known_bits = match pass.known_bits_nodes {
        0 => String::new(),
        nodes => format!(
            " Known bits and sign bits visit {} nodes{}, and each rule has its share of those.",
            grouped(nodes),
            share.unwrap_or_default()
        ),
    };
    format!("{attempts} attempts for {combines} firings. {basis}{known_bits}{untried}")
}

/// Points out the rules that cost much and never pay.
fn waste(by_cost: &[(&LedgerRow, f64)]) -> String {
    let wasted: Vec<_> = by_cost.iter().filter(|(row, _)| row.verdict.never_pays()).collect();
    if wasted.is_empty() {
        return "Every rule that has a cost pays somewhere.".into();
    }
    let dearest = wasted.iter().take(MAX_DEAREST);
    let dearest: Vec<_> = dearest.map(|(row, cost)| format!("{} ({cost:.1}%)", row.rule)).collect();
    format!(
        "Tried, but never paying on this input: {}, with {:.1}% of the cost. The dearest: {}.",
        counted(wasted.len(), "rule"),
        wasted.iter().map(|(_, cost)| cost).sum::<f64>(),
        dearest.join(", ")
    )
}

fn cells(pass: &PassResult, row: &LedgerRow) -> Vec<String> {
    let verdict = match row.verdict {
        Worth::ChangesCode => "changes code",
        Worth::Redundant => "redundant",
        Worth::Loops => "loops",
        Worth::NeverFires => "never fires",
        Worth::NeverTried => "never tried",
        Worth::Off => "off",
        Worth::AlwaysOn => "always on",
    };
    let predicted = row.prediction.map(|it| {
        let error = it.error.map_or("?".into(), |error| format!("{}%", (100.0 * error).ceil()));
        format!("{} ±{error}", grouped(it.instructions))
    });
    let loss = row.without.filter(|_| row.firings > 0);
    let cells = [
        Some(row.rule.into()),
        Some(verdict.into()),
        Some(row.id.map_or("cpp".into(), |id| id.to_string())),
        row.id.map(|_| grouped(row.attempts)),
        Some(grouped(row.firings)),
        (row.loops > 0).then(|| grouped(row.loops)),
        predicted,
        row.cost_percent.map(|cost| format!("{cost:.2}%")),
        (row.known_bits_nodes > 0).then(|| {
            format!("{:.1}%", 100.0 * row.known_bits_nodes as f64 / pass.known_bits_nodes as f64)
        }),
        loss.map(|it| grouped(it.functions_changed)),
        loss.map(|it| signed(it.live_instrs)),
        loss.filter(|it| it.loops > 0).map(|it| grouped(it.loops)),
    ];
    cells.into_iter().map(Option::unwrap_or_default).collect()
}

fn cost_against_benefit(by_cost: &[(&LedgerRow, f64)]) -> Plot {
    let weighed = by_cost
        .iter()
        .filter(|(it, _)| it.verdict.never_pays() || it.verdict == Worth::ChangesCode);
    let points = weighed.map(|&(row, cost_percent)| Point {
        name: row.rule.into(),
        cost_percent,
        functions_changed: row.without.map_or(0, |loss| loss.functions_changed + loss.loops),
    });
    Plot::Scatter("Cost against benefit; orange rules never pay".into(), points.collect())
}

fn rounds(pass: &PassResult) -> Plot {
    let bars = pass.combines_by_round.iter().zip(1..).map(|(combines, round)| Bar {
        label: format!("round {round}"),
        value: *combines as f64,
        error: 0.0,
        text: grouped(*combines),
        stands_out: false,
    });
    Plot::Bars("Combines per round, counted".into(), bars.collect())
}
