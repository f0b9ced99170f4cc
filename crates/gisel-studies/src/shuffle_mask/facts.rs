//! The questions about a mask, and all their answers in a few bytes.

use std::fmt;

use gisel_mir::MaskPredicates;

/// One of the [`MaskPredicates`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Question {
    /// LLVM's `isSingleSourceMask`.
    SingleSource,
    /// LLVM's `isIdentityMask`.
    Identity,
    /// LLVM's `isIdentityWithPadding`.
    IdentityWithPadding,
    /// LLVM's `isIdentityWithExtract`.
    IdentityWithExtract,
    /// LLVM's `isConcat`, for operands that are defined.
    Concat,
    /// LLVM's `isSelectMask`.
    Select,
    /// LLVM's `isReverseMask`.
    Reverse,
    /// LLVM's `isZeroEltSplatMask`.
    ZeroSplat,
    /// LLVM's `isTransposeMask`.
    Transpose,
    /// LLVM's `isSpliceMask`, with the start.
    Splice,
    /// LLVM's `isExtractSubvectorMask`, with the start.
    ExtractSubvector,
    /// LLVM's `isInsertSubvectorMask`, with the places.
    InsertSubvector,
    /// LLVM's `isReplicationMask`, with the factor.
    Replication,
}

/// The answer to a [`Question`]. It displays as `-`, `+`, `3` or `1..3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The mask is not of this kind.
    No,
    /// It is.
    Yes,
    /// It is, with this start or factor.
    Number(u32),
    /// It is, from the first place up to the second.
    Span(u32, u32),
}

/// Every answer about one mask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// A bit for each question.
    holds: u16,
    /// Of a splice or an extraction: one is as long as a source and the other shorter.
    start: u32,
    inserted: (u32, u32),
    factor: u32,
}

impl Question {
    /// All of them.
    pub const ALL: [Self; 13] = [
        Self::SingleSource,
        Self::Identity,
        Self::IdentityWithPadding,
        Self::IdentityWithExtract,
        Self::Concat,
        Self::Select,
        Self::Reverse,
        Self::ZeroSplat,
        Self::Transpose,
        Self::Splice,
        Self::ExtractSubvector,
        Self::InsertSubvector,
        Self::Replication,
    ];

    /// Answers it by a scan of `mask`.
    pub fn scan(self, mask: &impl MaskPredicates) -> Answer {
        match self {
            Self::SingleSource => mask.single_source().is_some().into(),
            Self::Identity => mask.is_identity().into(),
            Self::IdentityWithPadding => mask.is_identity_with_padding().into(),
            Self::IdentityWithExtract => mask.is_identity_with_extract().into(),
            Self::Concat => mask.is_concat().into(),
            Self::Select => mask.is_select().into(),
            Self::Reverse => mask.is_reverse().into(),
            Self::ZeroSplat => mask.is_zero_splat().into(),
            Self::Transpose => mask.is_transpose().into(),
            Self::Splice => mask.splice().into(),
            Self::ExtractSubvector => mask.extracted_subvector().into(),
            Self::InsertSubvector => {
                mask.inserted_subvector().map_or(Answer::No, |it| Answer::Span(it.start, it.end))
            }
            Self::Replication => mask.replication_factor().into(),
        }
    }
}

impl Facts {
    /// The stored answer.
    #[inline]
    pub fn get(&self, question: Question) -> Answer {
        match question {
            _ if self.holds & 1 << question as u16 == 0 => Answer::No,
            Question::Splice | Question::ExtractSubvector => Answer::Number(self.start),
            Question::InsertSubvector => Answer::Span(self.inserted.0, self.inserted.1),
            Question::Replication => Answer::Number(self.factor),
            _ => Answer::Yes,
        }
    }

    #[inline]
    pub(super) fn set(&mut self, question: Question, answer: impl Into<Answer>) {
        match answer.into() {
            Answer::No => return,
            Answer::Yes => {}
            Answer::Number(factor) if question == Question::Replication => self.factor = factor,
            Answer::Number(start) => self.start = start,
            Answer::Span(start, end) => self.inserted = (start, end),
        }
        self.holds |= 1 << question as u16;
    }
}

impl From<bool> for Answer {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl From<Option<u32>> for Answer {
    fn from(number: Option<u32>) -> Self {
        number.map_or(Self::No, Self::Number)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::No => f.write_str("-"),
            Self::Yes => f.write_str("+"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Span(start, end) => write!(f, "{start}..{end}"),
        }
    }
}
