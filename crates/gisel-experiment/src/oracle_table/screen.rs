//! Writes the C++ that screens a pass's instructions in the oracle, from its rules' needs.

use std::collections::BTreeSet;

use gisel_combiner::screen::{Answer, Question, Screen, Table};
use gisel_combiner::{Pass, RuleId, Screening};
use gisel_files::Result;
use gisel_llvm::cache::Cache;
use gisel_mir::Opcode;

/// The oracle's `-screen` for `pass`, if it has any screening.
pub(super) fn flag(pass: &Pass) -> Result<Option<String>> {
    let roots = Opcode::ALL.iter().filter(|root| pass.rules.order(**root).next().is_some());
    let roots = Vec::from_iter(roots.map(|root| root.name())).join(",");
    let screen = match pass.screening {
        Screening::None => return Ok(None),
        Screening::SkipTable => format!("table:{roots}"),
        Screening::SkipWorklist => format!("worklist:{roots}"),
        _ => format!("needs:{}", Cache::open()?.rule_library(&source(pass))?.display()),
    };
    Ok(Some(format!("-screen={}:{screen}", pass.stage.key())))
}

/// A library that implements `needs.h` for `pass`.
fn source(pass: &Pass) -> String {
    let screens = Opcode::ALL.iter().map(|root| (*root, pass.rules.screens().of(*root)));
    let screens = Vec::from_iter(screens.filter(|(_, screen)| screen.all != 0));
    // Only the opcodes that some need names get a column in the tables.
    let is_named = |opcode: &Opcode| {
        let mut tables = screens.iter().flat_map(|(_, screen)| &screen.tables);
        tables.any(|table| table.satisfied[Answer::Opcode(*opcode).index()] != 0)
    };
    let mut columns = BTreeSet::from_iter(Opcode::ALL.iter().copied().filter(is_named));
    columns.insert(Opcode::Opaque);

    let tests = screens.iter().map(|(root, screen)| tests(pass, *root, screen, &columns));
    let roots = screens.iter().map(|(root, screen)| {
        let has_early = screen.early_tables.is_some_and(|count| count > 0);
        let early = if has_early { format!("early_{root}") } else { "nullptr".into() };
        format!("  {{\"{root}\", {early}, admit_{root}, Attempts_{root}}},\n")
    });
    let columns = String::from_iter(columns.iter().map(|opcode| format!("\"{opcode}\", ")));
    let (tests, roots) = (String::from_iter(tests), String::from_iter(roots));
    format!(
        "#include \"needs.h\"\nusing namespace needs;\n{tests}\n\
         const Root ScreenedRoots[] = {{\n{roots}  {{}}}};\n\
         const char *const ScreenedOpcodes[] = {{{columns}nullptr}};\n"
    )
}

/// The tables and functions of one root.
fn tests(pass: &Pass, root: Opcode, screen: &Screen, columns: &BTreeSet<Opcode>) -> String {
    let mut text = format!("\nstatic const Attempt Attempts_{root}[] = {{\n");
    for (id, bits) in pass.rules.order(root).zip(&screen.bits) {
        let number = if let RuleId::Table(id) = id { id.to_string() } else { "HandWritten".into() };
        text += &format!("  {{{number}, {bits:#x}}}, // {}\n", pass.rules.rule(id).name());
    }
    text += "  {NoRule, 0}};\n";
    for (number, table) in screen.tables.iter().enumerate() {
        let of_opcodes = columns.iter().map(|opcode| Answer::Opcode(*opcode).index());
        let row = (0..Answer::FIRST_OPCODE).chain(of_opcodes).map(|it| table.satisfied[it]);
        let row = String::from_iter(row.map(|bits| format!("{bits:#x},")));
        text += &format!("static const Bits Table{number}_{root}[] = {{{row}}};\n");
    }
    let early = screen.early_tables.filter(|count| *count > 0).map(|count| ("early", count));
    for (name, count) in early.into_iter().chain([("admit", screen.tables.len())]) {
        let step = |(number, Table { question, concerned, .. }): (usize, &Table)| {
            let ask = call(root, *question, &format!("Table{number}_{root}"));
            format!("  if (Alive & {concerned:#x}) Alive &= ~Bits({concerned:#x}) | {ask};\n")
        };
        let steps = String::from_iter(screen.tables[..count].iter().enumerate().map(step));
        text += &format!(
            "static Bits {name}_{root}(const Inst &MI, const Regs &MRI) {{\n  \
             Bits Alive = {:#x};\n{steps}  return Alive;\n}}\n",
            screen.all
        );
    }
    text
}

fn call(root: Opcode, question: Question, table: &str) -> String {
    let (function, input) = match question {
        Question::Type => ("askType", None),
        Question::AreVirtual => ("askAreVirtual", None),
        Question::Jumps => ("askJumps", None),
        Question::Previous => ("askPrevious", None),
        Question::Users => ("askUsers", None),
        Question::Input(input) => ("askInput", Some(input)),
        Question::HasOneUse(input) => ("askHasOneUse", Some(input)),
        Question::MayBeDecisive(input) => ("askMayBeDecisive", Some(input)),
        Question::MayKnow(input) => ("askMayKnow", Some(input)),
    };
    let operand = input.map(|input| format!(", {}", operand(root, input))).unwrap_or_default();
    format!("{function}(MI, MRI, {table}{operand})")
}

/// The index of the operand that is register number `input` among the inputs of `root`.
fn operand(root: Opcode, input: u8) -> String {
    let kinds = (0..root.input_count()).map_while(|at| Some((at, root.takes_register(at)?)));
    match kinds.filter(|(_, is_register)| *is_register).nth(input.into()) {
        Some((at, _)) if !root.is_variadic() => (root.result_count() + at).to_string(),
        _ => format!("findInput(MI, {input})"),
    }
}
