//! Idioms that reach a rule, written from its patterns.

use gisel_mir::Opcode;
use gisel_pattern::{Declaration, Input, Pattern, Shape, Value};

use super::expand::has_own_signature;

/// The body of an idiom that is one of the patterns of `declaration`, if any of those says something
/// of its inputs, and the language can write it.
pub(super) fn idiom(declaration: &Declaration) -> Option<String> {
    let patterns = declaration.clauses.iter().flat_map(|clause| &clause.patterns);
    let is_telling = |pattern: &&Pattern| {
        let inputs = pattern.all_inputs();
        inputs.iter().any(|input| input.shape != Shape::Any || is_repeated(input, &inputs))
    };
    choice(patterns.filter(is_telling).filter_map(|it| instruction(it, &it.all_inputs())))
}

fn is_repeated(input: &Input, all: &[&Input]) -> bool {
    input.name.is_some() && all.iter().filter(|other| other.name == input.name).count() > 1
}

fn choice(options: impl Iterator<Item = String>) -> Option<String> {
    let options = Vec::from_iter(options);
    (!options.is_empty()).then(|| format!("({})", options.join(" | ")))
}

/// `all` are the inputs of the whole pattern.
fn instruction(pattern: &Pattern, all: &[&Input]) -> Option<String> {
    choice(pattern.opcodes.iter().filter_map(|opcode| with_opcode(*opcode, pattern, all)))
}

fn with_opcode(opcode: Opcode, pattern: &Pattern, all: &[&Input]) -> Option<String> {
    let name = opcode.name().trim_start_matches("G_");
    match (opcode, pattern.inputs.first().map(|it| &it.shape)) {
        (Opcode::Constant, Some(Shape::Literal(value))) => return Some(value.to_string()),
        (Opcode::Constant, _) => return Some("edge".to_owned()),
        (Opcode::Fconstant, _) => return Some("fedge".to_owned()),
        (Opcode::GlobalValue, _) => return Some("global".to_owned()),
        // LLVM would unroll it, however long it is.
        (Opcode::MemcpyInline, _) => return None,
        _ if !has_own_signature(name) && !has_one_type(opcode) => return None,
        _ => {}
    }
    let mut inputs = Vec::new();
    for index in 0..pattern.inputs.len().max(opcode.input_count()) {
        let given = pattern.inputs.get(index);
        inputs.extend(match given.filter(|it| it.shape != Shape::Any || is_repeated(it, all)) {
            Some(input) => Some(operand(input, all)?),
            None => free_operand(opcode, index).map(String::from),
        });
    }
    match opcode {
        Opcode::UnmergeValues => inputs.push("2".to_owned()),
        Opcode::Sextload | Opcode::Zextload => inputs.push("(s8 | s16)".to_owned()),
        _ if opcode.is_variadic() && pattern.is_open => inputs.push("any".to_owned()),
        _ => {}
    }
    let flags = pattern.flags.iter_names().map(|(flag, _)| format!(".{}", flag.to_lowercase()));
    let text = format!("{name}{}({})", String::from_iter(flags), inputs.join(", "));
    Some(match opcode {
        Opcode::BuildVectorTrunc => format!("{text}:type({}, 16 | 32)", inputs.len()),
        _ => text,
    })
}

/// Whether any type will do for all its operands, which is what the language assumes.
fn has_one_type(opcode: Opcode) -> bool {
    let are_registers =
        (0..opcode.input_count()).all(|index| opcode.takes_register(index) == Some(true));
    let is_plain = opcode.is_generic() && !opcode.is_aarch64() && !opcode.is_variadic();
    // A swap takes whole pairs of bytes.
    is_plain
        && are_registers
        && (opcode.type_count(), opcode.result_count()) == (1, 1)
        && opcode != Opcode::Bswap
}

fn operand(input: &Input, all: &[&Input]) -> Option<String> {
    let name = input.name.filter(|_| is_repeated(input, all)).map(|name| format!("v{}", name.0));
    let shape = match &input.shape {
        Shape::Any => return name,
        Shape::Literal(value) => value.to_string(),
        Shape::Constant(Value::Zero) => "0".to_owned(),
        Shape::Constant(Value::One) => "1".to_owned(),
        Shape::Constant(Value::AllOnes) => "-1".to_owned(),
        Shape::Constant(Value::PowerOfTwo) => "pow2".to_owned(),
        Shape::Constant(Value::Float) => "fedge".to_owned(),
        Shape::Constant(_) => "(edge | amount)".to_owned(),
        Shape::Predicate(predicate) => format!("\"{}\"", predicate.keyword()),
        Shape::Inst(_, nested) => choice(nested.opcodes.iter().filter_map(|opcode| {
            let text = with_opcode(*opcode, nested, all)?;
            let has_two = *opcode == Opcode::UnmergeValues || opcode.result_count() == 2;
            Some(if has_two { format!("(first, second = {text}; first)") } else { text })
        }))?,
    };
    Some(name.map_or_else(|| shape.clone(), |name| format!("({name} = {shape}; {name})")))
}

/// An operand of which the pattern says nothing, unless the language adds that one itself.
fn free_operand(opcode: Opcode, index: usize) -> Option<&'static str> {
    match opcode {
        _ if opcode.takes_register(index) == Some(true) => Some("any"),
        Opcode::Icmp => Some("ipred"),
        Opcode::Fcmp => Some("fpred"),
        Opcode::ShuffleVector => Some("each(lanes(V), -1..2 * lanes(V))"),
        Opcode::Memcpy | Opcode::Memmove | Opcode::Memset => None,
        _ => Some("(1..17)"),
    }
}
