//! What is said about a missed combine.

use std::fmt;

use serde::Serialize;

/// What a strategy left undone in one function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Explanation {
    /// The combines of live instructions that further rounds make, in their order.
    pub misses: Vec<Miss>,
    /// The dead instructions that it left, which later passes erase anyway.
    pub dead_instrs: u64,
    /// The combines of such instructions that further rounds make.
    pub combines_of_dead_code: u64,
}

/// A combine that only a further round makes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Miss {
    /// The root, as it was when the rule applied.
    pub instruction: String,
    /// The rule's name.
    pub rule: &'static str,
    /// The rule's id and the root's opcode, as the oracle gives them.
    pub firing: String,
    /// Why the root was not revisited in time.
    #[serde(rename = "cause")]
    pub reason: Reason,
    /// The same as a sentence.
    pub why: &'static str,
    /// What the rule reads that had changed, such as `the uses of %3`.
    pub changed: Option<String>,
    /// The rewrite since which the rule has matched, or which left the dead code that was in its
    /// way. There is none if the input's own dead code was, or only the order of uses.
    pub enabled_by: Option<Enabler>,
}

/// An earlier rewrite.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Enabler {
    /// Its place among the pass's rewrites in this function, from 1.
    pub number: usize,
    /// The rule's name.
    pub rule: &'static str,
    /// Its root, as it was before.
    pub instruction: String,
}

/// Why an instruction was not revisited when a rule came to match it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
#[non_exhaustive]
pub enum Reason {
    /// Dead code hid the match.
    DeadCode,
    /// An operand's definition changed.
    Operand,
    /// A definition beyond the operands' changed.
    DistantDefinition,
    /// A value gained or lost a use.
    Uses,
    /// An instruction that was found through a use list changed.
    User,
    /// Instructions came, went or moved.
    Order,
    /// A stack object's alignment rose.
    Alignment,
    /// The instruction itself was edited or rewritten, with no report.
    Unreported,
    /// The rule depends on the order of a use list.
    UseOrder,
    /// Another missed combine enabled it.
    FollowOn,
    /// The rule matched when the instruction was visited, and was not tried.
    NotTried,
}

impl Reason {
    /// Its name in tables and in JSON.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// Why the instruction was not revisited.
    pub fn why(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::DeadCode => (
                "dead-code-in-the-way",
                "dead code hid the match, and only a later round sweeps it",
            ),
            Self::Operand => (
                "operand-changed",
                "an operand's definition changed, and only level single revisits the users of a reported change",
            ),
            Self::DistantDefinition => (
                "distant-definition-changed",
                "a definition beyond its operands' changed, and no level revisits the users of users",
            ),
            Self::Uses => (
                "uses-changed",
                "a value gained or lost a use, and at most its definition and a sole user are revisited",
            ),
            Self::User => (
                "user-changed",
                "a user of a value changed, and no level revisits what looks at users",
            ),
            Self::Order => (
                "order-changed",
                "instructions near it came, went or moved, and no level revisits neighbours",
            ),
            Self::Alignment => {
                ("alignment-changed", "a stack object's alignment rose, which is never reported")
            }
            Self::Unreported => (
                "unreported-edit",
                "a rewrite edited it, or left it matching, and did not report it",
            ),
            Self::UseOrder => (
                "use-order",
                "the rule depends on the order of uses, which printing and reading change",
            ),
            Self::FollowOn => ("follows-a-miss", "the rewrite that enables it was itself missed"),
            Self::NotTried => (
                "not-tried",
                "no edit enabled it: the rule was screened out, or depends on more than the function",
            ),
        }
    }
}

impl From<Reason> for &str {
    fn from(reason: Reason) -> Self {
        reason.name()
    }
}

/// Shows the rule and its root, and then the explanation on indented lines.
impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.rule, self.instruction)?;
        if let Some(Enabler { number, rule, instruction }) = &self.enabled_by {
            write!(f, "\n    enabled by: rewrite {number}, {rule} on {instruction}")?;
        }
        if let Some(changed) = &self.changed {
            write!(f, "\n    changed: {changed}")?;
        }
        write!(f, "\n    not revisited: {}", self.why)
    }
}
