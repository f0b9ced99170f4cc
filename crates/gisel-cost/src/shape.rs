//! The steps that LLVM's match table takes for a built-in rule, told from its patterns.
//!
//! The lab goes straight to the rules that can match, and so never takes these steps.

use gisel_combiner::Rule;
use gisel_pattern::{Apply, Clause, Edge, Language, Name, Pattern, Shape};

use crate::term::Term;

/// The terms of `attempts` of `rule`. Each makes its pattern's first test, and those that get
/// `further` make them all.
pub(crate) fn table_steps(rule: &Rule, attempts: f64, further: f64) -> Vec<(Term, f64)> {
    let Some(declaration) = rule.declaration().filter(|it| it.language == Language::TableGen)
    else {
        return vec![(Term::Call, attempts)];
    };
    let patterns = || {
        let clauses = declaration.clauses.iter();
        clauses.flat_map(|clause| clause.patterns.iter().map(move |pattern| (clause, pattern)))
    };
    let share = 1.0 / patterns().count() as f64;
    let mut terms = Vec::new();
    for (clause, pattern) in patterns() {
        let mut steps = Vec::new();
        add_tests(pattern, &mut Vec::new(), &mut steps);
        steps.extend((!is_declared(clause) || !clause.guards.is_empty()).then_some(Term::Call));
        let counts = std::iter::once(attempts).chain(std::iter::repeat(further));
        terms.extend(steps.into_iter().zip(counts.map(|count| count * share)));
    }
    terms
}

/// Whether the table's own steps make the result of `rule`, and no C++.
pub(crate) fn is_applied_by_table(rule: &Rule) -> bool {
    rule.declaration().is_some_and(|it| it.clauses.iter().all(is_declared))
}

fn is_declared(clause: &Clause) -> bool {
    matches!(clause.apply, Apply::Replace(Language::TableGen, _) | Apply::Entry(..))
}

fn add_tests(pattern: &Pattern, seen: &mut Vec<Name>, tests: &mut Vec<Term>) {
    for input in &pattern.inputs {
        tests.extend(input.name.filter(|name| seen.contains(name)).map(|_| Term::SameTest));
        seen.extend(input.name);
        match &input.shape {
            Shape::Literal(_) => tests.push(Term::ConstantTest),
            Shape::Predicate(_) => tests.push(Term::PlainTest),
            Shape::Inst(Edge::Nested, nested) => {
                tests.push(Term::SourceTest);
                add_tests(nested, seen, tests);
            }
            Shape::Any | Shape::Constant(_) | Shape::Inst(..) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use gisel_combiner::rule;

    use super::*;

    #[test]
    fn every_attempt_makes_the_first_test() {
        let rule = rule!(cancel: Add(a, Sub(b, a)) => b);
        assert_eq!(
            table_steps(&rule, 10.0, 2.0),
            [(Term::SourceTest, 10.0), (Term::SameTest, 2.0)]
        );
        let in_cpp = rule!(cancel: cpp Add(a, def Sub(b, a)) => cpp b);
        assert_eq!(table_steps(&in_cpp, 10.0, 2.0), [(Term::Call, 10.0)]);
        assert!(is_applied_by_table(&rule) && !is_applied_by_table(&in_cpp));
    }
}
