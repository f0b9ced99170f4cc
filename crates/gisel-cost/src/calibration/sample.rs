//! What the lab counted, beside what LLVM executed for it.

use gisel_llvm::Profile;
use serde::{Deserialize, Serialize};

use crate::bill::{Bill, Code, RuleWork};
use crate::prices::PassPrices;
use crate::term::{Group, Term};

/// One run of a pass over one file.
#[derive(Serialize, Deserialize)]
pub struct Sample {
    /// What the lab counted.
    pub bill: Bill,
    /// What LLVM executed.
    pub profile: Profile,
}

/// A run of a pass over one file for each variant. The first is LLVM's own.
pub type FileSamples = Vec<Sample>;

/// All runs of a pass over one program.
#[derive(Serialize, Deserialize)]
pub struct Samples {
    /// The program's name.
    pub program: String,
    /// The configuration of each variant.
    pub variants: Vec<String>,
    /// Its files.
    pub files: Vec<FileSamples>,
}

/// A part of the pass that a profile shows apart, and that terms alone explain.
#[derive(Clone, Copy)]
pub(super) enum Section {
    KnownBits,
    VisitsWithoutRules,
    MatchTable,
    Driver,
}

impl Section {
    pub const ALL: [Self; 4] =
        [Self::KnownBits, Self::VisitsWithoutRules, Self::MatchTable, Self::Driver];

    pub fn terms(self) -> Vec<Term> {
        match self {
            Self::KnownBits => Term::of(Group::KnownBits).collect(),
            Self::VisitsWithoutRules => vec![Term::VisitWithoutRules, Term::LocatedVisit],
            Self::MatchTable => {
                let steps = Term::of(Group::Table).chain(Term::of(Group::Switches));
                steps.chain([Term::VisitWithRules]).collect()
            }
            Self::Driver => Term::of(Group::Driver).collect(),
        }
    }
}

impl Sample {
    /// How much of `term` there is in `section`.
    pub(super) fn count(&self, section: Section, term: Term) -> f64 {
        let count = |term| self.bill.count(term);
        match (section, term) {
            (Section::VisitsWithoutRules, Term::LocatedVisit) => {
                let without = count(Term::VisitWithoutRules);
                count(term) * without / (without + count(Term::VisitWithRules)).max(1.0)
            }
            _ => count(term),
        }
    }

    /// What LLVM executed for the terms of `section`, given the `prices` of all else that is in it.
    pub(super) fn measured(&self, section: Section, prices: &PassPrices) -> f64 {
        let profile = &self.profile;
        match section {
            Section::KnownBits => profile.tracking as f64,
            Section::VisitsWithoutRules => profile.visits_without_rules as f64,
            Section::MatchTable => {
                let in_table = self.bill.rules.iter().filter(|it| it.code != Code::Cpp);
                let edits: f64 =
                    in_table.map(|it| prices.of_terms(&it.terms, &Group::IN_RULES)).sum();
                let elsewhere = self.count(Section::VisitsWithoutRules, Term::LocatedVisit);
                let located = self.bill.count(Term::LocatedVisit) - elsewhere;
                profile.match_table as f64 - edits - located * prices.of_term(Term::LocatedVisit)
            }
            Section::Driver => {
                let in_rules: u64 = profile.rules.values().sum();
                let in_visits = profile.visits_without_rules + profile.match_table + in_rules;
                profile.total as f64 - in_visits as f64
            }
        }
    }

    /// What LLVM executed in the C++ of `rule`.
    pub(super) fn in_cpp(&self, rule: &RuleWork) -> f64 {
        rule.id.and_then(|id| self.profile.rules.get(&id)).map_or(0.0, |it| *it as f64)
    }
}

impl RuleWork {
    /// What those of its terms cost that are in `groups`, and that its C++ runs.
    pub(super) fn terms_in_cpp(&self, prices: &PassPrices, groups: &[Group]) -> f64 {
        if self.code == Code::Cpp { prices.of_terms(&self.terms, groups) } else { 0.0 }
    }
}
