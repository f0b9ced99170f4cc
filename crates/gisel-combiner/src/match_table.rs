//! The attempts of all rules, by opcode and in LLVM's order, with the dispatcher over them.

mod order;

use std::ops::Range;
use std::sync::Arc;

use gisel_mir::{Inst, Opcode};
use gisel_pattern::{Dispatcher, Entry};

use self::order::{Rank, Ranked};
use crate::View;
use crate::executor::Executor;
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
    pub entry: Option<Arc<Entry>>,
}

/// The tests that LLVM makes before it counts an attempt.
pub(crate) struct Gate {
    input_count: Option<usize>,
    feature: Option<&'static str>,
    precondition: Option<fn(&View<'_>, Inst) -> bool>,
    /// For the tests that an entry shares with its neighbours.
    executor: Option<Arc<Executor>>,
}

impl Gate {
    fn new(
        input_count: Option<usize>,
        rule: &Rule,
        executor: Option<Arc<Executor>>,
    ) -> Option<Self> {
        let Rule { feature, precondition, .. } = *rule;
        let tests = input_count.is_some() || feature.is_some() || precondition.is_some();
        (tests || executor.is_some()).then_some(Self {
            input_count,
            feature,
            precondition,
            executor,
        })
    }

    /// The tests of an entry are charged to `payer`.
    pub fn admits(&self, view: &View<'_>, root: Inst, payer: usize) -> bool {
        self.input_count.is_none_or(|count| view.input_count(root) == count)
            && self.feature.is_none_or(|name| view.target().has_feature(name))
            && self.precondition.is_none_or(|holds| holds(view, root))
            && self
                .executor
                .as_ref()
                .is_none_or(|it| view.meter.charging(payer, || it.admits(view, root)))
    }
}

impl MatchTable {
    /// Compiles `rules`, which come by rising id. The first rule of each of `overtakings` is tried
    /// before the second, whatever their priorities.
    pub fn new<'r>(
        rules: impl Iterator<Item = (RuleId, &'r Rule)>,
        overtakings: &[[RuleId; 2]],
    ) -> Self {
        let all = order::sorted(rules.flat_map(|(id, rule)| candidates_of(id, rule)), overtakings);
        let (candidates, needs): (Vec<_>, Vec<_>) = all
            .into_iter()
            .map(|Ranked { candidate, needs, .. }| {
                // Each time that a gate is shut has to be counted, and so has each test of an entry.
                let is_counted = candidate.gate.is_some() || candidate.entry.is_some();
                let needs = if is_counted { vec![vec![]] } else { needs };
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

fn candidates_of(id: RuleId, rule: &Rule) -> Vec<Ranked<'_>> {
    let mut all = Vec::new();
    let mut add = |candidate, rank, needs| {
        let rank = if let RuleId::Table(_) = id { rank } else { Rank::HandWritten };
        all.push(Ranked { candidate, rule: rule.name(), rank, needs });
    };
    if let Some(declared) = &rule.declared {
        for (index, attempt) in declared.declaration.attempts().into_iter().enumerate() {
            let (entry, needs) = (attempt.entry().cloned(), attempt.needs());
            let executor = entry.clone().map(|entry| Arc::new(Executor::new(rule.name(), entry)));
            let is_gated = entry.as_ref().is_some_and(|entry| !entry.shared.is_empty());
            let gate = Gate::new(attempt.input_count, rule, executor.clone().filter(|_| is_gated));
            let matcher = match executor {
                Some(it) => {
                    Matcher::of_function(Arc::new(move |view, root| it.attempt(view, root)))
                }
                None => {
                    Matcher::new(&declared.declaration, &attempt, &declared.bodies, rule.fixes())
                }
            };
            let candidate =
                Candidate { id, root: attempt.root, gate, matcher, declared: Some(index), entry };
            add(candidate, Rank::Declared(attempt.priority), needs);
        }
    }
    for (roots, function) in &rule.functions {
        for &root in *roots {
            let (gate, matcher) =
                (Gate::new(None, rule, None), Matcher::of_function(function.clone()));
            let candidate = Candidate { id, root, gate, matcher, declared: None, entry: None };
            add(candidate, Rank::WithoutPattern, vec![vec![]]);
        }
    }
    all
}
