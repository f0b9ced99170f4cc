//! Opcodes, and what is known of each without looking at operands.

mod table;

use std::fmt;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use table::Opcode;

bitflags::bitflags! {
    /// What an instruction may do beyond computing its results, and what kind it is.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Traits: u16 {
        /// It belongs at the end of its block.
        const TERMINATOR = 1;
        /// Control never reaches the next instruction.
        const BARRIER = 1 << 1;
        /// It calls a function.
        const CALL = 1 << 2;
        /// It may read memory.
        const LOADS = 1 << 3;
        /// It may write memory.
        const STORES = 1 << 4;
        /// It has effects that no other trait describes.
        const SIDE_EFFECTS = 1 << 5;
        /// It may raise a floating-point exception, unless it is marked `nofpexcept`.
        const MAY_TRAP_FP = 1 << 6;
        /// It must not come to depend on more control flow.
        const CONVERGENT = 1 << 7;
        /// Its first two inputs can be swapped.
        const COMMUTATIVE = 1 << 8;
        /// It only informs a debugger, so its inputs do not count as uses.
        const DEBUG = 1 << 9;
        /// It has no effect, yet is never deleted: a label or a marker.
        const PINNED = 1 << 10;
    }
}

/// A set of opcodes in one word, which also lets through a few that were never put in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpcodeFilter(u64);

impl OpcodeFilter {
    /// This set, and `opcodes` too.
    #[inline]
    #[must_use]
    pub fn with(self, opcodes: &[Opcode]) -> Self {
        Self(opcodes.iter().fold(self.0, |bits, opcode| bits | 1 << (opcode.index() % 64)))
    }

    /// The opcodes of either.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// False only if the two have no opcode in common.
    #[inline]
    pub fn may_intersect(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

struct Description {
    name: &'static str,
    signature: Signature,
    traits: Traits,
}

/// The operands that an opcode takes, written one character each, with `=` after the results.
///
/// A digit is a register; those with the same digit have the same type. `r` is any register, `i`
/// an immediate, `c` an integer constant, `f` a floating-point constant, `p` a predicate, `b` a
/// block, `s` a stack slot, `m` a shuffle mask, and `?` anything. A final `*` allows more.
#[derive(Clone, Copy)]
pub(crate) struct Signature {
    /// Without the `=`, and filled up with `?`.
    kinds: [u8; 8],
    /// Bit `n` is set if operand `n` must have the type of an earlier one.
    repeats: u8,
    length: u8,
    results: u8,
    types: u8,
    pub is_variadic: bool,
}

impl Signature {
    const fn new(text: &str) -> Self {
        let kinds = [b'?'; 8];
        let mut signature =
            Self { kinds, repeats: 0, length: 0, results: 0, types: 0, is_variadic: false };
        let (mut rest, mut seen) = (text.as_bytes(), 0u16);
        while let [kind, after @ ..] = rest {
            match *kind {
                b'=' => signature.results = signature.length,
                b'*' => signature.is_variadic = true,
                kind => {
                    let ty = if kind.is_ascii_digit() { 1 << (kind - b'0') } else { 0 };
                    signature.repeats |= ((seen & ty != 0) as u8) << signature.length;
                    signature.kinds[signature.length as usize] = kind;
                    (signature.length, seen) = (signature.length + 1, seen | ty);
                }
            }
            rest = after;
        }
        signature.types = seen.count_ones() as u8;
        signature
    }

    /// How many operands there are at least, results included.
    pub fn len(&self) -> usize {
        self.length.into()
    }

    pub fn results(&self) -> usize {
        self.results.into()
    }

    pub fn kind(&self, index: usize) -> u8 {
        self.kinds.get(index).copied().unwrap_or(b'?')
    }

    /// Whether an earlier operand already shows the type of operand `index`.
    pub fn repeats_type(&self, index: usize) -> bool {
        !self.is_variadic && self.repeats.unbounded_shr(index as u32) & 1 != 0
    }
}

impl Opcode {
    /// Its spelling in MIR, such as `G_ADD`.
    pub fn name(self) -> &'static str {
        self.description().name
    }

    /// The opcode that is spelled `name`, if the lab interprets it.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(look_up(name).0).filter(|opcode| *opcode != Self::Opaque)
    }

    /// A small number, for tables indexed by opcode.
    #[inline]
    pub fn index(self) -> usize {
        self as usize
    }

    /// What every instruction with this opcode may do.
    #[inline]
    pub fn traits(self) -> Traits {
        self.description().traits
    }

    /// Whether it is one of GlobalISel's, spelled `G_`.
    #[inline]
    pub fn is_generic(self) -> bool {
        self > Self::DbgValue
    }

    /// Whether it is a generic opcode that only AArch64 has, such as `G_DUP`.
    #[inline]
    pub fn is_aarch64(self) -> bool {
        self >= Self::Aarch64Prefetch
    }

    /// Whether it is `G_PHI` or `PHI`.
    #[inline]
    pub fn is_phi(self) -> bool {
        matches!(self, Self::Phi | Self::SelectedPhi)
    }

    /// Whether it only states a fact about its input, as `G_ASSERT_ZEXT` does.
    #[inline]
    pub fn is_hint(self) -> bool {
        matches!(self, Self::AssertSext | Self::AssertZext | Self::AssertAlign)
    }

    /// Whether it calls an intrinsic, whose name follows the results.
    pub fn is_intrinsic(self) -> bool {
        (Self::Intrinsic..=Self::IntrinsicConvergentWSideEffects).contains(&self)
    }

    /// Whether it is a load or a store, which may extend its value or advance its pointer.
    #[inline]
    pub fn is_plain_or_indexed_access(self) -> bool {
        (Self::Load..=Self::IndexedStore).contains(&self)
    }

    /// How many types its operands have between them: 1 for `G_ADD`, and 2 for `G_SHL`.
    #[inline]
    pub fn type_count(self) -> usize {
        self.signature().types.into()
    }

    /// Which of those types `operand` has, counting results, if it is a register with one.
    pub fn type_index(self, operand: usize) -> Option<usize> {
        char::from(self.signature().kind(operand)).to_digit(10).map(|index| index as usize)
    }

    /// Whether it takes any number of operands.
    pub fn is_variadic(self) -> bool {
        self.signature().is_variadic
    }

    /// How many results it has, or at least has.
    pub fn result_count(self) -> usize {
        self.signature().results()
    }

    /// How many operands follow them, or at least do.
    pub fn input_count(self) -> usize {
        self.signature().len() - self.result_count()
    }

    /// Whether the operand that is `index` places after the results is a register, if that is fixed.
    pub fn takes_register(self, index: usize) -> Option<bool> {
        // A variadic opcode repeats its last input.
        let index = index.min(self.input_count().checked_sub(1)?);
        match self.signature().kind(self.result_count() + index) {
            b'?' => None,
            kind => Some(kind == b'r' || kind.is_ascii_digit()),
        }
    }

    #[inline]
    pub(crate) fn signature(self) -> &'static Signature {
        &self.description().signature
    }

    #[inline]
    fn description(self) -> &'static Description {
        &table::DESCRIPTIONS[self.index()]
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What versions of LLVM after 22 call some opcodes.
const LATER_NAMES: [(&str, Opcode); 2] =
    [("G_CTLZ_ZERO_POISON", Opcode::CtlzZeroUndef), ("G_CTTZ_ZERO_POISON", Opcode::CttzZeroUndef)];

/// The opcode and traits of an instruction that is spelled `name`.
pub(crate) fn look_up(name: &str) -> (Opcode, Traits) {
    type Table = LazyLock<FxHashMap<&'static str, (Opcode, Traits)>>;
    static COMMON: Table = LazyLock::new(|| {
        let interpreted = Opcode::ALL.iter().map(|&op| (op.name(), op)).chain(LATER_NAMES);
        let interpreted = interpreted.map(|(name, op)| (name, (op, op.traits())));
        interpreted.chain(opaque_opcodes(include_str!("opcode/opaque.txt"))).collect()
    });
    // Indexing these thousands would take longer than combining a small file.
    static SELECTED: Table =
        LazyLock::new(|| opaque_opcodes(include_str!("opcode/selected.txt")).collect());
    let found = COMMON.get(name).or_else(|| SELECTED.get(name));
    found.copied().unwrap_or((Opcode::Opaque, Traits::SIDE_EFFECTS))
}

/// Reads groups of names, each under a heading `[traits]`.
fn opaque_opcodes(text: &str) -> impl Iterator<Item = (&str, (Opcode, Traits))> {
    text.split("\n[").skip(1).flat_map(|group| {
        let (traits, names) = group.split_once(']').expect("a group has a heading");
        let traits = bitflags::parser::from_str(traits).expect("a heading names traits");
        names.split_ascii_whitespace().map(move |name| (name, (Opcode::Opaque, traits)))
    })
}
