//! The attempts of all rules, by opcode and in LLVM's order, with the dispatcher over them.

use std::ops::Range;

use gisel_mir::{Inst, Opcode};
use gisel_pattern::{Dispatcher, Needs, Priority};

use crate::View;
use crate::matcher::Matcher;
use crate::rule::{Rule, RuleId};

pub(crate) struct MatchTable {
    pub candidates: Vec<Candidate>,
    /// Each opcode that has rules, with its part of `candidates`.
    pub roots: Vec<(Opcode, Range<usize>)>,
    /// By opcode, the same parts.
    ranges: Vec<Range<usize>>,
    pub dispatcher: Dispatcher,
}

/// One attempt of a rule on one opcode.
pub(crate) struct Candidate {
    pub id: RuleId,
    pub root: Opcode,
    pub gate: Option<Gate>,
    pub matcher: Matcher,
    /// Which of the attempts of its rule's declaration it is, if any.
    pub declared: Option<usize>,
}

/// The tests that LLVM makes before it counts an attempt.
#[derive(Clone, Copy)]
pub(crate) struct Gate {
    input_count: Option<usize>,
    feature: Option<&'static str>,
    precondition: Option<fn(&View<'_>, Inst) -> bool>,
}

impl Gate {
    fn new(input_count: Option<usize>, rule: &Rule) -> Option<Self> {
        let Rule { feature, precondition, .. } = *rule;
        let tests = input_count.is_some() || feature.is_some() || precondition.is_some();
        tests.then_some(Self { input_count, feature, precondition })
    }

    pub fn admits(self, view: &View<'_>, root: Inst) -> bool {
        self.input_count.is_none_or(|count| view.input_count(root) == count)
            && self.feature.is_none_or(|name| view.target().has_feature(name))
            && self.precondition.is_none_or(|holds| holds(view, root))
    }
}

/// The groups of an opcode's candidates, in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Declared(Priority),
    WithoutPattern,
    HandWritten,
}

impl MatchTable {
    /// Compiles `rules`, which come by rising id.
    pub fn new<'r>(rules: impl Iterator<Item = (RuleId, &'r Rule)>) -> Self {
        let mut all = Vec::from_iter(rules.flat_map(|(id, rule)| candidates_of(id, rule)));
        all.sort_by(|(a, rank_a, _), (b, rank_b, _)| (a.root, rank_a).cmp(&(b.root, rank_b)));
        let (candidates, needs): (Vec<_>, Vec<_>) = all
            .into_iter()
            .map(|(candidate, _, needs)| {
                // Each time that a gate is shut has to be counted.
                let needs = if candidate.gate.is_some() { vec![vec![]] } else { needs };
                let root = candidate.root;
                (candidate, (root, needs))
            })
            .unzip();
        let (mut roots, mut ranges, mut start) = (Vec::new(), vec![0..0; Opcode::ALL.len()], 0);
        for group in candidates.chunk_by(|a, b| a.root == b.root) {
            roots.push((group[0].root, start..start + group.len()));
            ranges[group[0].root.index()] = start..start + group.len();
            start += group.len();
        }
        Self { candidates, roots, ranges, dispatcher: Dispatcher::new(&needs) }
    }

    /// Where the candidates of `root` are.
    #[inline]
    pub fn range(&self, root: Opcode) -> Range<usize> {
        self.ranges[root.index()].clone()
    }

    pub fn of(&self, root: Opcode) -> &[Candidate] {
        &self.candidates[self.range(root)]
    }
}

fn candidates_of(id: RuleId, rule: &Rule) -> Vec<(Candidate, Rank, Needs<'_>)> {
    let rank = |rank| if let RuleId::Table(_) = id { rank } else { Rank::HandWritten };
    let mut all = Vec::new();
    if let Some(declared) = &rule.declared {
        for (index, attempt) in declared.declaration.attempts().into_iter().enumerate() {
            let matcher =
                Matcher::new(&declared.declaration, &attempt, &declared.bodies, rule.fixes());
            let (gate, needs) = (Gate::new(attempt.input_count, rule), attempt.needs());
            let candidate =
                Candidate { id, root: attempt.root, gate, matcher, declared: Some(index) };
            all.push((candidate, rank(Rank::Declared(attempt.priority)), needs));
        }
    }
    for (roots, function) in &rule.functions {
        for &root in *roots {
            let (gate, matcher) = (Gate::new(None, rule), Matcher::of_function(function.clone()));
            let candidate = Candidate { id, root, gate, matcher, declared: None };
            all.push((candidate, rank(Rank::WithoutPattern), vec![vec![]]));
        }
    }
    all
}
