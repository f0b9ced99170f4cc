//! Runs the common C++ of a rule's match: one use, types, legality and known constants.
//!
//! Whatever cannot be read or has no answer here is left to real LLVM, so nothing is guessed.

mod functions;
mod syntax;
mod value;

use gisel_mir::Inst;

use self::value::Value;
use crate::View;

/// `None` where C++ would not compile, or would have no defined result.
type Function = fn(&View<'_>, &[Value]) -> Option<Value>;

#[derive(Clone)]
enum Expression {
    Value(Value),
    /// `State.MIs[n]`
    Matched(usize),
    Call(Function, Vec<Expression>),
    /// `?:`, and what `&&`, `||` and `if` come to.
    Choice(Box<[Expression; 3]>),
}

/// Statements that return a `bool`.
pub(super) struct Predicate(Expression);

impl Predicate {
    pub fn read(code: &str) -> Option<Self> {
        syntax::read(code).map(Self)
    }

    pub fn holds(&self, view: &View<'_>, matched: &[Inst]) -> Option<bool> {
        self.0.evaluate(view, matched)?.truth()
    }
}

impl Expression {
    fn evaluate(&self, view: &View<'_>, matched: &[Inst]) -> Option<Value> {
        let evaluate = |part: &Self| part.evaluate(view, matched);
        match self {
            Self::Value(value) => Some(value.clone()),
            Self::Matched(index) => matched.get(*index).copied().map(Value::Inst),
            Self::Call(function, arguments) => {
                function(view, &arguments.iter().map(evaluate).collect::<Option<Vec<_>>>()?)
            }
            Self::Choice(parts) => {
                evaluate(&parts[if evaluate(&parts[0])?.truth()? { 1 } else { 2 }])
            }
        }
    }
}
