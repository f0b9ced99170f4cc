//! The entries that a declaration gets in LLVM's match table.

use std::sync::Arc;

use gisel_mir::Opcode;

use crate::declaration::{Apply, Clause, Declaration, Language, Pattern};
use crate::entry::Entry;
use crate::needs::{self, Needs};
use crate::priority::Priority;

/// What LLVM counts as one attempt of a rule, on one opcode.
///
/// Each pattern in TableGen is one. Patterns that only C++ tells apart share one.
#[derive(Clone, Debug)]
pub struct Attempt<'d> {
    /// The opcode on which it is tried.
    pub root: Opcode,
    /// Its place among that opcode's attempts.
    pub priority: Priority,
    /// Its patterns in order, each with the index of its clause.
    pub patterns: Vec<(usize, &'d Pattern)>,
    /// The table tests this before it counts an attempt.
    pub input_count: Option<usize>,
    clauses: &'d [Clause],
}

impl Declaration {
    /// Its attempts, in the order of its patterns.
    pub fn attempts(&self) -> Vec<Attempt<'_>> {
        let mut attempts = Vec::<Attempt<'_>>::new();
        for (index, clause) in self.clauses.iter().enumerate() {
            let is_entry = matches!(clause.apply, Apply::Entry(..));
            for pattern in &clause.patterns {
                for &root in &pattern.opcodes {
                    let priority = Priority::new(self.language, root, pattern, &clause.apply);
                    let is_shared = |other: &&mut Attempt<'_>| {
                        other.root == root && other.priority == priority && priority.is_bare()
                    };
                    if let Some(attempt) = attempts.iter_mut().find(is_shared).filter(|_| !is_entry)
                    {
                        attempt.patterns.push((index, pattern));
                        continue;
                    }
                    let is_counted = self.language == Language::TableGen
                        && root.is_variadic()
                        && !pattern.is_open
                        && !is_entry;
                    attempts.push(Attempt {
                        root,
                        priority,
                        patterns: vec![(index, pattern)],
                        input_count: is_counted.then_some(pattern.inputs.len()),
                        clauses: &self.clauses,
                    });
                }
            }
        }
        attempts
    }
}

impl<'d> Attempt<'d> {
    /// Its entry, if it was written in TableGen.
    pub fn entry(&self) -> Option<&'d Arc<Entry>> {
        match &self.clauses[self.patterns[0].0].apply {
            Apply::Entry(entry, _) => Some(entry),
            _ => None,
        }
    }

    /// What it cannot match without.
    pub fn needs(&self) -> Needs<'d> {
        let of =
            |&(clause, pattern): &(usize, _)| needs::of(self.root, &self.clauses[clause], pattern);
        self.patterns.iter().map(of).collect()
    }
}
