//! The counts of `check`, and each rule's first fault.

use std::collections::BTreeMap;
use std::fmt;

use gisel_check::{Fault, Verdict};
use serde::Serialize;

use crate::soundness::Checked;
use crate::table;

#[derive(Serialize)]
pub(super) struct Report {
    version: u32,
    solver: Option<&'static str>,
    #[serde(flatten)]
    total: Counts,
    rules: BTreeMap<&'static str, Counts>,
    /// By reason, and then by rule.
    reasons: BTreeMap<String, BTreeMap<&'static str, Unchecked>>,
    faults: Vec<Finding>,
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
    fault: Fault,
}

impl Report {
    pub fn new(has_solver: bool) -> Self {
        let (total, rules, reasons, faults) = Default::default();
        Self { version: 1, solver: has_solver.then_some("z3"), total, rules, reasons, faults }
    }

    pub fn unsound(&self) -> usize {
        self.faults.len()
    }

    pub fn add(&mut self, function: &str, Checked { rule, verdict }: Checked) {
        for counts in [&mut self.total, self.rules.entry(rule).or_default()] {
            counts.rewrites += 1;
            *match verdict {
                Verdict::Proved => &mut counts.proved,
                Verdict::Tested => &mut counts.tested,
                Verdict::NotChecked(_) => &mut counts.not_checked,
                Verdict::Unsound(_) => &mut counts.unsound,
            } += 1;
        }
        match verdict {
            Verdict::Unsound(fault) => {
                self.faults.push(Finding { rule, function: function.into(), fault: *fault })
            }
            Verdict::NotChecked(reason) => {
                let entry = self.reasons.entry(reason.to_string()).or_default().entry(rule);
                entry
                    .or_insert_with(|| Unchecked { rewrites: 0, first_function: function.into() })
                    .rewrites += 1;
            }
            Verdict::Proved | Verdict::Tested => {}
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (rule, counts) in &self.rules {
            if let Some(Finding { function, fault, .. }) =
                self.faults.iter().find(|it| it.rule == *rule)
            {
                let first = if counts.unsound > 1 {
                    format!(" (the first of {})", counts.unsound)
                } else {
                    String::new()
                };
                writeln!(f, "{rule} is unsound in {function}{first}\n{fault}")?;
            }
        }
        let row = |(rule, counts): (&&str, &Counts)| {
            let numbers =
                [counts.rewrites, counts.proved, counts.tested, counts.not_checked, counts.unsound];
            std::iter::once(rule.to_string()).chain(numbers.map(table::grouped)).collect()
        };
        let header = ["rule", "rewrites", "proved", "tested", "not checked", "unsound"];
        f.write_str(&table::render(
            &header,
            1,
            self.rules.iter().chain([(&"all", &self.total)]).map(row),
        ))?;
        for (reason, rules) in &self.reasons {
            writeln!(f, "\nNot checked: {reason}")?;
            for (rule, Unchecked { rewrites, first_function }) in rules {
                writeln!(f, "  {rule}: {}, first in {first_function}", table::grouped(*rewrites))?;
            }
        }
        if self.solver.is_none() {
            writeln!(
                f,
                "\nThe interpreter ran alone, without z3. A rewrite is proved only if both sides are the same formula."
            )?;
        }
        Ok(())
    }
}
