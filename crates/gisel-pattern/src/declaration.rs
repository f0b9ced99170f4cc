//! What a rule matches and what it makes, as data.

use std::sync::Arc;

use gisel_mir::{Flags, IntKinds, Opcode, Predicate};

use crate::entry::Entry;

/// A rule without its name.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    /// Where LLVM has the patterns. For C++, its table holds only the opcodes (`wip_match_opcode`).
    pub language: Language,
    /// The first that applies wins.
    pub clauses: Vec<Clause>,
}

/// What a part of one of LLVM's rules is written in. Each has habits that show in the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// MIR patterns.
    TableGen,
    /// `CombinerHelper`, `mi_match` and the pass's builder.
    Cpp,
}

/// `patterns if guards => result`
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    /// As with `mi_match`, the first that fits is the only one that the guards are asked about.
    pub patterns: Vec<Pattern>,
    /// All must hold.
    pub guards: Vec<Guard>,
    /// What happens then.
    pub apply: Apply,
    /// The spelling of each [`Name`].
    pub names: Vec<String>,
}

/// A register that a pattern binds, with the instruction that it matched there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name(pub u8);

impl Name {
    /// The root, and its first result.
    pub const ROOT: Self = Self(0);
    /// The most inputs that one pattern can name or test.
    pub const LIMIT: usize = 32;
}

/// An instruction, and what its inputs come from.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// It has one of these.
    pub opcodes: Vec<Opcode>,
    /// It has all of these.
    pub flags: Flags,
    /// Whether its first result must have a single use.
    pub has_one_use: bool,
    /// Its operands after the results, predicates and immediates included.
    pub inputs: Vec<Input>,
    /// Whether more may follow.
    pub is_open: bool,
}

/// One operand of a [`Pattern`].
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// A name that is repeated wants the same register; in TableGen, a copy of it will do.
    pub name: Option<Name>,
    /// What it must be.
    pub shape: Shape,
}

/// What an operand must be.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Anything.
    Any,
    /// This immediate, or a register that holds this number in every lane, as TableGen sees it.
    Literal(i64),
    /// A register that may hold such a constant. LLVM's C++ has many ways to see one, so the rule's
    /// function makes sure.
    Constant(Value),
    /// This predicate.
    Predicate(Predicate),
    /// The result of such an instruction.
    Inst(Edge, Pattern),
}

/// How a pattern gets from a register to an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// Through copies, as a nested pattern of TableGen does. Only these count for priority.
    Nested,
    /// Through copies, in C++ (`getDefIgnoringCopies`).
    Source,
    /// Straight to the definition, in C++ (`getVRegDef`).
    Def,
}

/// A kind of constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// The integer 0.
    Zero,
    /// The integer 1.
    One,
    /// The integer with every bit set.
    AllOnes,
    /// An integer with one bit set.
    PowerOfTwo,
    /// Any integer.
    Int,
    /// Any floating-point number.
    Float,
}

impl Value {
    /// Every kind.
    pub const ALL: [Self; 6] =
        [Self::Zero, Self::One, Self::AllOnes, Self::PowerOfTwo, Self::Int, Self::Float];

    /// The casts behind which a constant can be seen, with another value.
    pub const CASTS: &[Opcode] =
        &[Opcode::Trunc, Opcode::Zext, Opcode::Sext, Opcode::Anyext, Opcode::Inttoptr];

    /// What makes the vectors in which a constant can be seen.
    pub const VECTORS: &[Opcode] = &[
        Opcode::BuildVector,
        Opcode::BuildVectorTrunc,
        Opcode::ConcatVectors,
        Opcode::SplatVector,
    ];

    /// Whether an integer of `kinds` is one.
    #[inline]
    pub fn includes(self, kinds: IntKinds) -> bool {
        match self {
            Self::Zero => kinds.contains(IntKinds::ZERO),
            Self::One => kinds.contains(IntKinds::ONE),
            Self::AllOnes => kinds.contains(IntKinds::ALL_ONES),
            Self::PowerOfTwo => kinds.contains(IntKinds::POWER_OF_TWO),
            Self::Int => true,
            Self::Float => false,
        }
    }
}

/// A question that a clause asks once a pattern fits.
#[derive(Clone, Debug, PartialEq)]
pub struct Guard {
    /// The question.
    pub condition: Condition,
    /// The answer that lets the rule go on.
    pub holds: bool,
}

/// The questions that a [`Guard`] can ask.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// `hasOneNonDBGUse`
    OneUse(Name),
    /// `canReplaceReg`: the users of the first could read the second.
    CanReplace(Name, Name),
    /// They have one type.
    SameType(Name, Name),
    /// Its type is `sN`.
    Scalar(Name),
    /// Its type is a vector.
    Vector(Name),
    /// It is a pointer, or a vector of them.
    Pointer(Name),
    /// `isLegalOrBeforeLegalizer`, with the types of these.
    MayBuild(Opcode, Vec<Name>),
    /// The target says yes, for the type of this.
    Target(Hook, Name),
    /// Some user of the root has one of these opcodes.
    UsedBy(Vec<Opcode>),
    /// The instruction before the root has one of these opcodes.
    Follows(Vec<Opcode>),
    /// The root names a block other than the next in the layout.
    Jumps,
}

/// A preference of `TargetLowering` without which a rule does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    /// `isFMAFasterThanFMulAndFAdd`
    FastFma,
    /// `enableAggressiveFMAFusion`
    AggressiveFma,
    /// `isFPExtFoldable`
    FoldableFpext,
    /// `isSExtCheaperThanZExt`
    CheapSext,
    /// `isDesirableToPullExtFromShl`
    NarrowShl,
}

impl Hook {
    /// Every hook.
    pub const ALL: [Self; 5] =
        [Self::FastFma, Self::AggressiveFma, Self::FoldableFpext, Self::CheapSext, Self::NarrowShl];
}

/// What a clause does.
#[derive(Clone, Debug, PartialEq)]
pub enum Apply {
    /// The root's users get this value, and the root is erased.
    ///
    /// TableGen builds its constants first, never folds or reuses an instruction, hands each the
    /// root's flags, and gives up if a register cannot replace the root. C++ builds from left to
    /// right with the pass's builder.
    Replace(Language, Built),
    /// A Rust function decides. It is given these names.
    Call(Vec<Name>),
    /// LLVM's own table decides, and the pattern only sums that up. The table tests or notes the types
    /// of these names.
    Entry(Arc<Entry>, Vec<Name>),
}

/// A value that a clause makes.
#[derive(Clone, Debug, PartialEq)]
pub enum Built {
    /// A register that the pattern bound.
    Name(Name),
    /// A constant, with the type of the name.
    Int(i64, Name),
    /// An immediate operand.
    Imm(i64),
    /// A predicate operand.
    Predicate(Predicate),
    /// An instruction with these inputs, and the type of the name.
    Inst(Opcode, Vec<Built>, Name),
}

impl Pattern {
    /// Its inputs and those of the patterns within it, depth first and from left to right.
    pub fn all_inputs(&self) -> Vec<&Input> {
        let mut all = Vec::new();
        for input in &self.inputs {
            all.push(input);
            if let Shape::Inst(_, nested) = &input.shape {
                all.extend(nested.all_inputs());
            }
        }
        all
    }
}
