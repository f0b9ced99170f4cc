//! How the types of each opcode's results and operands hang together.

use super::super::ty::Ty;

/// The types of an instruction, in terms of its main type.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    pub main: Main,
    /// The last one repeats.
    pub operands: &'static [Slot],
    pub results: Results,
}

/// What the main type must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Main {
    Any,
    Scalar,
    Float,
    Vector,
    Pointer,
}

/// The type of an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    /// The main type. If the first such operand has another, that becomes the main type.
    Same,
    Narrower,
    Wider,
    HalfFloat,
    DoubleFloat,
    /// A shift amount.
    Amount,
    /// An integer with as many lanes.
    Integer,
    /// A float with as many lanes.
    Float,
    Condition,
    Carry,
    Element,
    /// Another type of the same size.
    Reshaped,
    /// One of the equal parts that make up the result.
    Part,
    Fixed(Ty),
    /// A length that must stay a small constant, even in a near miss.
    Length,
    /// Not a register: an immediate, a predicate, a mask entry or the type in memory.
    Bare,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Results {
    None,
    Main,
    Two,
    /// The main type and a carry.
    Overflow,
    Boolean,
    Element,
    /// The operands put together.
    Joined,
    /// As many equal parts as the last operand says.
    Split,
    /// A lane for each mask entry.
    Shuffled,
}

const ADDRESS: Slot = Slot::Fixed(Ty::P0);
const INDEX: Slot = Slot::Fixed(Ty::S64);

/// The signature of `G_{opcode}`. An opcode that is not listed has one type throughout.
pub(super) fn signature(opcode: &str) -> Signature {
    let is_float = opcode.starts_with('F') && opcode != "FREEZE";
    let main = if is_float { Main::Float } else { Main::Any };
    listed(opcode).unwrap_or(Signature { main, operands: &[Slot::Same], results: Results::Main })
}

/// Whether `G_{opcode}` is listed.
pub(in crate::functions) fn has_own_signature(opcode: &str) -> bool {
    listed(opcode).is_some()
}

fn listed(opcode: &str) -> Option<Signature> {
    use Slot::*;
    let (main, operands, results): (_, &[Slot], _) = match opcode {
        "SHL" | "LSHR" | "ASHR" | "ROTL" | "ROTR" => (Main::Any, &[Same, Amount], Results::Main),
        "ZEXT" | "SEXT" | "ANYEXT" => (Main::Any, &[Narrower], Results::Main),
        _ if opcode.starts_with("TRUNC") => (Main::Any, &[Wider], Results::Main),
        "SEXT_INREG" | "ASSERT_ZEXT" | "ASSERT_SEXT" => (Main::Any, &[Same, Bare], Results::Main),
        "SBFX" | "UBFX" => (Main::Scalar, &[Same], Results::Main),
        "UADDO" | "SADDO" | "USUBO" | "SSUBO" | "UMULO" | "SMULO" | "UADDE" | "SADDE" | "USUBE"
        | "SSUBE" => (Main::Any, &[Same, Same, Carry], Results::Overflow),
        "SDIVREM" | "UDIVREM" => (Main::Any, &[Same], Results::Two),
        "ICMP" => (Main::Any, &[Bare, Same], Results::Boolean),
        "FCMP" => (Main::Float, &[Bare, Same], Results::Boolean),
        "SCMP" | "UCMP" => (Main::Any, &[Integer], Results::Main),
        "SELECT" => (Main::Any, &[Condition, Same], Results::Main),
        "BITCAST" => (Main::Any, &[Reshaped], Results::Main),

        "PTR_ADD" | "PTRMASK" => (Main::Pointer, &[ADDRESS, INDEX], Results::Main),
        "INTTOPTR" => (Main::Pointer, &[Integer], Results::Main),
        "PTRTOINT" => (Main::Scalar, &[ADDRESS], Results::Main),
        "GLOBAL_VALUE" => (Main::Pointer, &[Bare], Results::Main),
        "VSCALE" => (Main::Scalar, &[Bare], Results::Main),
        "LOAD" => (Main::Any, &[ADDRESS, Bare], Results::Main),
        "ZEXTLOAD" | "SEXTLOAD" => (Main::Scalar, &[ADDRESS, Bare], Results::Main),
        "STORE" => (Main::Any, &[Same, ADDRESS, Bare], Results::None),
        "MEMCPY" | "MEMMOVE" => (Main::Pointer, &[ADDRESS, ADDRESS, INDEX], Results::None),
        "MEMCPY_INLINE" => (Main::Pointer, &[ADDRESS, ADDRESS, Length], Results::None),
        "MEMSET" => (Main::Pointer, &[ADDRESS, Fixed(Ty::S8), INDEX], Results::None),

        "BUILD_VECTOR" | "CONCAT_VECTORS" => (Main::Vector, &[Part], Results::Joined),
        "MERGE_VALUES" => (Main::Scalar, &[Part], Results::Joined),
        "UNMERGE_VALUES" => (Main::Any, &[Same, Bare], Results::Split),
        "BUILD_VECTOR_TRUNC" => (Main::Vector, &[INDEX], Results::Main),
        "INSERT_VECTOR_ELT" => (Main::Vector, &[Same, Element, INDEX], Results::Main),
        "EXTRACT_VECTOR_ELT" => (Main::Vector, &[Same, INDEX], Results::Element),
        "SHUFFLE_VECTOR" => (Main::Vector, &[Same, Same, Bare], Results::Shuffled),
        _ if opcode.starts_with("VECREDUCE") => (Main::Vector, &[Same], Results::Element),

        "FPEXT" => (Main::Float, &[HalfFloat], Results::Main),
        "FPTRUNC" => (Main::Float, &[DoubleFloat], Results::Main),
        "SITOFP" | "UITOFP" => (Main::Float, &[Integer], Results::Main),
        _ if opcode.starts_with("FPTO") => (Main::Any, &[Float], Results::Main),
        "FPOWI" => (Main::Float, &[Same, Fixed(Ty::S32)], Results::Main),
        "COPY" | "FSHL" | "FSHR" => (Main::Any, &[Same], Results::Main),
        _ => return None,
    };
    Some(Signature { main, operands, results })
}

/// The flags that `G_{opcode}` may carry.
pub(super) fn possible_flags(opcode: &str) -> &'static [&'static str] {
    match opcode {
        "ADD" | "SUB" | "MUL" | "SHL" | "TRUNC" => &["nuw", "nsw"],
        "UDIV" | "SDIV" | "LSHR" | "ASHR" => &["exact"],
        "OR" => &["disjoint"],
        "ZEXT" | "UITOFP" => &["nneg"],
        "ICMP" => &["samesign"],
        "PTR_ADD" => &["nuw", "nusw", "inbounds"],
        "LOAD" | "STORE" | "ZEXTLOAD" | "SEXTLOAD" => &["unaligned"],
        _ if signature(opcode).main == Main::Float => {
            &["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"]
        }
        _ => &[],
    }
}
