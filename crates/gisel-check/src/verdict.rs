//! What a check finds.

use std::fmt;

use gisel_mir::Function;

/// Whether a rewrite is sound.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It refines the function for all inputs.
    Proved,
    /// It refined the function for all inputs that were tried.
    Tested,
    /// Nothing can be said.
    NotChecked(Reason),
    /// It is wrong for some values of the registers that it reads, but no run of the function was
    /// found to show that.
    Doubtful(Box<Evidence>),
    /// A run of the whole function shows that it is wrong.
    Unsound(Box<Evidence>),
    /// Its result is not valid MIR, or LLVM crashes on it, so no pass can go on.
    Invalid(Box<Evidence>),
}

impl Verdict {
    /// The verdict on whatever made `function`, if the verifier refuses it.
    pub fn of_invalid(function: &Function) -> Option<Self> {
        let error = function.verify().err()?;
        Some(Self::Invalid(Box::new(Evidence {
            before: Vec::new(),
            after: vec![function.inst_text(error.inst())],
            inputs: Vec::new(),
            difference: format!("the result is not valid: {error}"),
        })))
    }

    /// The evidence, if the rewrite is unsound or its result invalid.
    pub fn fault(&self) -> Option<&Evidence> {
        match self {
            Self::Unsound(evidence) | Self::Invalid(evidence) => Some(evidence),
            _ => None,
        }
    }
}

/// Why a rewrite was not checked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// It changes an instruction whose meaning is not known.
    #[error("{0} has no meaning here")]
    NoMeaning(String),
    /// It changes a result that fast-math flags leave open.
    #[error("fast-math flags allow another result")]
    FastMath,
    /// It involves a type that has no meaning.
    #[error("a scalable vector, or a register without a type")]
    Type,
    /// It is past the limits of a slice.
    #[error("too many instructions, or too wide a type")]
    TooLarge,
    /// The tests said nothing.
    #[error("in every test, the old code could give poison or undefined behaviour")]
    Vacuous,
}

/// What is held against a rewrite.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// The instructions that it changed or erased.
    pub before: Vec<String>,
    /// The instructions that it changed or made.
    pub after: Vec<String>,
    /// Each input and its value: those of the function or, for a doubt, those of the rewrite.
    pub inputs: Vec<(String, String)>,
    /// What goes wrong.
    pub difference: String,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inputs: Vec<_> =
            self.inputs.iter().map(|(what, value)| format!("{what} = {value}")).collect();
        for (heading, lines) in
            [("before", &self.before), ("after", &self.after), ("inputs", &inputs)]
        {
            writeln!(f, "  {heading}:{}", if lines.is_empty() { " none" } else { "" })?;
            lines.iter().try_for_each(|line| writeln!(f, "    {line}"))?;
        }
        writeln!(f, "  {}", self.difference)
    }
}
