//! The report of `explain`, as a document and as JSON.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gisel_experiment::fixed_point::Reason;
use gisel_experiment::{Loop, Misses, PlacedMiss, Program, Setup};
use gisel_report::Document;
use gisel_report::table::{counted, grouped};
use serde::Serialize;

use crate::commands::loops::{LOOPING_RULES_NOTE, list_loops, unsettled};

const VERSION: u32 = 1;
/// The table of causes names this many rules for each.
const COMMONEST_RULES: usize = 3;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    version: u32,
    config: String,
    avoids_loops: bool,
    rows: Vec<Row<'a>>,
    causes: Vec<Group>,
    misses: Vec<&'a PlacedMiss>,
    loops: Vec<&'a Loop>,
}

#[derive(Serialize)]
struct Row<'a> {
    input: &'a str,
    level: u8,
    functions: u64,
    functions_with_misses: u64,
    misses: u64,
    dead_instrs: u64,
    combines_of_dead_code: u64,
}

/// The misses that have one cause.
#[derive(Serialize)]
struct Group {
    cause: Reason,
    why: &'static str,
    misses: u64,
    rules: BTreeMap<&'static str, u64>,
}

impl<'a> Report<'a> {
    pub fn new(setup: &Setup, programs: &'a [Program], results: &'a [Misses]) -> Self {
        let rows = programs.iter().zip(results).map(|(program, result)| Row {
            input: program.name(),
            level: program.level(),
            functions: result.functions,
            functions_with_misses: result.functions_with_misses,
            misses: result.misses.len() as u64,
            dead_instrs: result.dead_instrs,
            combines_of_dead_code: result.combines_of_dead_code,
        });
        let misses: Vec<_> = results.iter().flat_map(|result| &result.misses).collect();
        let mut rules = BTreeMap::<_, BTreeMap<_, u64>>::new();
        for PlacedMiss { miss, .. } in &misses {
            *rules.entry(miss.reason).or_default().entry(miss.rule).or_default() += 1;
        }
        let causes = rules.into_iter().map(|(cause, rules)| Group {
            cause,
            why: cause.why(),
            misses: rules.values().sum(),
            rules,
        });
        let mut causes: Vec<_> = causes.collect();
        causes.sort_by_key(|group| Reverse(group.misses));
        Self {
            version: VERSION,
            config: setup.config.to_string(),
            avoids_loops: setup.avoids_loops(),
            rows: rows.collect(),
            causes,
            misses,
            loops: results.iter().flat_map(|result| &result.loops).collect(),
        }
    }

    pub fn document(&self, top: usize) -> Document {
        let mut document =
            Document::new(format!("What {} misses{}", self.config, unsettled(self.loops.len())));
        let header = [
            "input",
            "level",
            "functions",
            "with a miss",
            "misses",
            "dead instructions left",
            "combines of dead code",
        ];
        document.table(&header, 2, self.rows.iter().map(Row::cells));
        document.paragraph(
            "Counted, with each function once for each pass. A miss is a combine of a live \
             instruction that only a further round makes. Dead code is no miss: later passes \
             erase it. Store rebasing, which follows the driver of post, is left out.",
        );
        if self.avoids_loops {
            document.paragraph(format!("{LOOPING_RULES_NOTE} They are off."));
        }
        document.table(
            &["cause", "commonest rules", "misses"],
            2,
            self.causes.iter().map(Group::cells),
        );
        for group in self.causes.iter().filter(|_| top > 0) {
            document.heading(group.cause.name());
            let misses = self.misses.iter().filter(|it| it.miss.reason == group.cause).take(top);
            let mut lines = Vec::new();
            for PlacedMiss { source, pass, function, miss, .. } in misses {
                lines.push(format!("{function} in {source}, pass {pass}:"));
                lines.extend(miss.to_string().lines().map(|line| format!("  {line}")));
            }
            let more = (group.misses as usize).saturating_sub(top);
            lines.extend((more > 0).then(|| format!("and {}", counted(more, "other"))));
            document.listing(lines);
        }
        list_loops(&mut document, &self.loops);
        document
    }
}

impl Row<'_> {
    fn cells(&self) -> Vec<String> {
        let counts = [
            self.functions,
            self.functions_with_misses,
            self.misses,
            self.dead_instrs,
            self.combines_of_dead_code,
        ];
        [self.input.to_owned(), format!("-O{}", self.level)]
            .into_iter()
            .chain(counts.map(grouped))
            .collect()
    }
}

impl Group {
    fn cells(&self) -> Vec<String> {
        let mut rules: Vec<_> = self.rules.iter().collect();
        rules.sort_by_key(|(_, count)| Reverse(**count));
        let rules =
            rules.iter().take(COMMONEST_RULES).map(|(rule, count)| format!("{rule} {count}"));
        vec![self.cause.name().into(), rules.collect::<Vec<_>>().join(", "), grouped(self.misses)]
    }
}
