//! Tells when two runs must give the same code and counts, so that one can be left out.
//!
//! Passes and rules are taken apart without `..`, so that a new field cannot be overlooked here.

use std::fmt::Write;
use std::sync::Arc;

use gisel_mir::Opcode;
use gisel_pattern::Apply;

use crate::{Counters, Pass, Progress, Rule, Screening};

/// The opcodes on which one pass tries other rules than another that is like it in all else.
pub struct Reach {
    /// Each says whether the first pass has rules for it.
    roots: Vec<(Opcode, bool)>,
    /// The length of the second pass's table.
    rule_count: usize,
}

impl Reach {
    /// There is none if the passes differ in more than their rules, or may do so.
    pub fn between(first: &Pass, second: &Pass) -> Option<Self> {
        let epilogue = |pass: &Pass| pass.epilogue.map(|function| function as usize);
        if first.settings()? != second.settings()? || epilogue(first) != epilogue(second) {
            return None;
        }
        let (ours, theirs) = (&first.rules, &second.rules);
        let differs = |root: &Opcode| {
            let [left, right] = [ours, theirs].map(|rules| rules.match_table().of(*root));
            left.len() != right.len()
                || left.iter().zip(right).any(|(a, b)| {
                    (a.id, a.declared, ours.is_enabled(a.id))
                        != (b.id, b.declared, theirs.is_enabled(b.id))
                        || !ours.rule(a.id).is_same(theirs.rule(b.id))
                })
        };
        let roots = Opcode::ALL.iter().copied().filter(differs);
        let roots = Vec::from_iter(roots.map(|root| (root, ours.order(root).next().is_some())));
        // A screen tests instructions that are never visited.
        (roots.is_empty() || first.screening == Screening::None)
            .then_some(Self { roots, rule_count: theirs.rules().len() })
    }

    /// Whether the second pass would do as the first did on the function of these `counters`.
    pub fn misses(&self, counters: &Counters) -> bool {
        self.roots.iter().all(|&(root, has_rules)| {
            counters.visits_by_opcode.get(root.index()) == Some(&0)
                && (has_rules || counters.visits_without_rules == 0)
        })
    }

    /// Makes the first pass's `counters` the second's, for a function that this [misses](Self::misses).
    pub fn carry_over(&self, counters: &mut Counters) {
        counters.attempts.resize(self.rule_count, 0);
        counters.progress.resize(self.rule_count, Progress::default());
    }
}

impl Pass {
    /// A text that, within one build of the lab, only passes that do the same have in common.
    ///
    /// There is none if it has Rust that is not from `originals`, since that may read anything, or
    /// C++ that only LLVM can run.
    #[doc(hidden)]
    pub fn identity(&self, originals: &[Self]) -> Option<String> {
        let mut text = self.settings()?;
        let epilogue = |pass: &Self| pass.epilogue.map(|function| function as usize);
        let epilogue = originals.iter().position(|it| epilogue(it) == epilogue(self))?;
        write!(text, " {epilogue} {:?}", self.rules.overtakings).ok()?;
        let known = Vec::from_iter(originals.iter().flat_map(|it| it.rules.iter()).map(|it| it.1));
        for (id, rule) in self.rules.iter() {
            write!(text, "\n{id} {} ", self.rules.is_enabled(id)).ok()?;
            match known.iter().position(|it| it.is_same(rule)) {
                Some(position) => write!(text, "{position}").ok()?,
                None => text += &rule.as_data()?,
            }
        }
        Some(text)
    }

    /// All but its rules and its epilogue, unless it has a policy.
    fn settings(&self) -> Option<String> {
        let Self {
            name,
            stage,
            rules: _,
            strategy,
            screening,
            tracking,
            requeue,
            epilogue: _,
            switches,
        } = self;
        requeue
            .is_none()
            .then(|| format!("{:?}", (name, stage, strategy, screening, tracking, switches)))
    }
}

impl Rule {
    /// Whether one is a clone of the other.
    fn is_same(&self, other: &Self) -> bool {
        let Self { name, declared, functions, stated_needs, feature, precondition, fixes } = self;
        *name == other.name
            && declared.as_ref().map(Arc::as_ptr) == other.declared.as_ref().map(Arc::as_ptr)
            && functions.len() == other.functions.len()
            && (functions.iter().zip(&other.functions))
                .all(|(a, b)| a.0 == b.0 && Arc::ptr_eq(&a.1, &b.1))
            && precondition.map(|it| it as usize) == other.precondition.map(|it| it as usize)
            && (stated_needs, feature, fixes) == (&other.stated_needs, &other.feature, &other.fixes)
    }

    /// All of it as text, if it was read from TableGen or has been deleted.
    fn as_data(&self) -> Option<String> {
        let Self { name, declared, functions, stated_needs, feature, precondition, fixes } = self;
        let declaration = declared.as_ref().map(|it| &it.declaration);
        let mut clauses = declaration.iter().flat_map(|it| &it.clauses);
        let is_data = functions.is_empty()
            && precondition.is_none()
            && clauses.all(|clause| matches!(clause.apply, Apply::Entry(..)))
            && !self.needs_llvm();
        is_data.then(|| format!("{:?}", (name, declaration, stated_needs, feature, fixes)))
    }
}
