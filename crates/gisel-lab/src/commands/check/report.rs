//! The counts of `check`, its faults and its doubts.

use std::collections::BTreeMap;
use std::fmt;

use gisel_check::{Evidence, Verdict};
use gisel_report::table;
use serde::Serialize;

use crate::soundness::Checked;

const VERSION: u32 = 1;
const DOUBT: &str = "doubtful: wrong for some values of its inputs, which no run was found to give";

#[derive(Default, Serialize)]
pub(super) struct Report {
    version: u32,
    solver: Option<&'static str>,
    functions: u64,
    #[serde(flatten)]
    total: Counts,
    rules: BTreeMap<&'static str, Counts>,
    /// By reason, and then by rule.
    reasons: BTreeMap<String, BTreeMap<&'static str, Unchecked>>,
    faults: Vec<Finding>,
    doubts: Vec<Finding>,
}

#[derive(Default, Serialize)]
struct Counts {
    rewrites: u64,
    proved: u64,
    tested: u64,
    not_checked: u64,
    unsound: u64,
}

#[derive(Serialize)]
struct Unchecked {
    rewrites: u64,
    first_function: String,
}

#[derive(Serialize)]
struct Finding {
    rule: &'static str,
    function: String,
    #[serde(flatten)]
    evidence: Box<Evidence>,
}

impl Report {
    pub fn new(has_solver: bool) -> Self {
        Self { version: VERSION, solver: has_solver.then_some("z3"), ..Self::default() }
    }

    pub fn unsound(&self) -> usize {
        self.faults.len()
    }

    /// Whether it has a rewrite by the rule of this name.
    pub fn has_rule(&self, rule: &str) -> bool {
        self.rules.contains_key(rule)
    }

    pub fn add(&mut self, function: &str, rewrites: Vec<Checked>) {
        self.functions += 1;
        for Checked { rule, verdict, .. } in rewrites {
            self.total.add(&verdict);
            self.rules.entry(rule).or_default().add(&verdict);
            let finding = |evidence| Finding { rule, function: function.into(), evidence };
            match verdict {
                Verdict::Proved | Verdict::Tested => {}
                Verdict::NotChecked(reason) => self.excuse(reason.to_string(), rule, function),
                Verdict::Doubtful(evidence) => {
                    self.excuse(DOUBT.into(), rule, function);
                    self.doubts.push(finding(evidence));
                }
                Verdict::Unsound(evidence) | Verdict::Invalid(evidence) => {
                    self.faults.push(finding(evidence));
                }
            }
        }
    }

    fn excuse(&mut self, reason: String, rule: &'static str, function: &str) {
        let first = || Unchecked { rewrites: 0, first_function: function.into() };
        self.reasons.entry(reason).or_default().entry(rule).or_insert_with(first).rewrites += 1;
    }
}

impl Counts {
    fn add(&mut self, verdict: &Verdict) {
        self.rewrites += 1;
        *match verdict {
            Verdict::Proved => &mut self.proved,
            Verdict::Tested => &mut self.tested,
            Verdict::NotChecked(_) | Verdict::Doubtful(_) => &mut self.not_checked,
            Verdict::Unsound(_) | Verdict::Invalid(_) => &mut self.unsound,
        } += 1;
    }

    fn row(&self, rule: &str) -> Vec<String> {
        let numbers = [self.rewrites, self.proved, self.tested, self.not_checked, self.unsound];
        std::iter::once(rule.to_owned()).chain(numbers.map(table::grouped)).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_first_of_each_rule(f, "unsound", &self.faults)?;
        write_first_of_each_rule(f, "doubtful", &self.doubts)?;
        let header = ["rule", "rewrites", "proved", "tested", "not checked", "unsound"];
        let rows = self.rules.iter().chain([(&"all", &self.total)]);
        f.write_str(&table::render(&header, 1, rows.map(|(rule, counts)| counts.row(rule))))?;
        for (reason, rules) in &self.reasons {
            writeln!(f, "\nNot checked: {reason}")?;
            for (rule, Unchecked { rewrites, first_function }) in rules {
                writeln!(f, "  {rule}: {}, first in {first_function}", table::grouped(*rewrites))?;
            }
        }
        if self.solver.is_none() {
            f.write_str(
                "\nThe interpreter ran alone, without z3. \
                 A rewrite is proved only if both sides come to the same formula.\n",
            )?;
        }
        Ok(())
    }
}

fn write_first_of_each_rule(
    f: &mut fmt::Formatter<'_>,
    verdict: &str,
    findings: &[Finding],
) -> fmt::Result {
    let mut rules = BTreeMap::new();
    findings.iter().for_each(|it| rules.entry(it.rule).or_insert((it, 0)).1 += 1);
    rules.into_values().try_for_each(|(Finding { rule, function, evidence }, count)| {
        let which = if count > 1 { format!(" (the first of {count})") } else { String::new() };
        writeln!(f, "{rule} is {verdict} in {function}{which}\n{evidence}")
    })
}
