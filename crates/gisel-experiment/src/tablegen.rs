//! Rules that are written in TableGen, and upstream's groups of rules.

use std::fmt::Write;
use std::path::Path;

use gisel_combiner::{Pass, Rule, Stage};
use gisel_files::{Error, Result, Source};
use gisel_llvm::tablegen::{self, Generated, Refusal, Request, RuleFile};
use gisel_mir::Opcode;
use gisel_pattern::Table;
use rayon::prelude::*;

/// `llvm-tblgen` takes about a second for each 300 rules.
const MAX_FILE_BYTES: usize = 1 << 20;

/// The rules of the file at `path`, each with the pass that it is for.
///
/// All are for `scope`, if there is one. Otherwise a rule is for each of `passes` that has one of its
/// name, or else for the pre-legalizer pass.
pub(crate) fn read(
    path: &Path,
    scope: Option<Stage>,
    passes: &[Pass],
) -> Result<Vec<(Stage, Rule)>> {
    let source = Source::read(path)?;
    if source.text().len() > MAX_FILE_BYTES {
        return Err(Error::Input(format!("{} is over the limit of 1 MiB", source.name())));
    }
    let file = RuleFile { path, text: source.text() };
    let (home, definitions) = (scope.unwrap_or(Stage::PreLegalizer), file.definitions());
    if let Some((_, line)) = definitions.iter().find(|it| it.0 == "GICombineRule") {
        return Err(Error::Input(format!(
            "{}:{line}:1: this is all of Combine.td; give just the rules that are new or have changed",
            source.name()
        )));
    }
    let has_port = |pass: &Pass| definitions.iter().any(|it| pass.rules.id_of(it.0).is_some());
    let ported = Vec::from_iter(passes.iter().filter(|_| scope.is_none()).flat_map(rule_names));
    let of_pass = |pass: &Pass| {
        let new_rules_but = (pass.stage == home).then_some(&ported[..]);
        let names = &rule_names(pass);
        let (mut table, own) =
            generate(Request { file: Some(file), names, new_rules_but, prelude: "" })?;
        if own.is_empty() {
            return Err(Error::Input(format!("{} defines no GICombineRule", source.name())));
        }
        let line = |name: &str| definitions.iter().find(|it| it.0 == name).map_or(1, |it| it.1);
        for listing in &mut table.listings {
            listing.origin = Some((source.name().into(), line(&listing.rule)));
        }
        let rule = |name: &String| {
            let refusal = |why| {
                Error::Input(format!(
                    "{}:{}:1: cannot run {name}: {why}",
                    source.name(),
                    line(name)
                ))
            };
            Ok((
                pass.stage,
                Rule::of_entries(name.clone().leak(), table.entries(name).map_err(refusal)?),
            ))
        };
        table.rules.iter().filter(|name| own.contains(name)).map(rule).collect()
    };
    let concerned =
        passes.par_iter().filter(|it| it.stage == home || (scope.is_none() && has_port(it)));
    let all: Vec<Result<Vec<_>>> = concerned.map(of_pass).collect();
    Ok(all.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// The rules of the group that `Combine.td` calls `name`. There are none if it has no such group.
pub(crate) fn group(name: &str) -> Result<Vec<String>> {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Ok(Vec::new());
    }
    Ok(generate(Request { names: &[name], ..Request::default() })?.0.rules)
}

/// The table that TableGen makes of those rules of `pass` that `Combine.td` has.
pub(crate) fn table_of(pass: &Pass) -> Result<Table> {
    Ok(generate(Request { names: &rule_names(pass), ..Request::default() })?.0)
}

/// By id, without those that have been deleted.
fn rule_names(pass: &Pass) -> Vec<&'static str> {
    pass.rules.rules().iter().filter(|rule| !rule.is_deleted()).map(Rule::name).collect()
}

/// The table, and the names of the file's own rules.
fn generate(request: Request<'_>) -> Result<(Table, Vec<String>)> {
    let defined = request.file.as_ref().map(RuleFile::definitions).unwrap_or_default();
    let is_free =
        |opcode: &&Opcode| opcode.is_aarch64() && defined.iter().all(|it| it.0 != opcode.name());
    let prelude = &String::from_iter(Opcode::ALL.iter().filter(is_free).map(|it| definition(*it)));
    let Generated { text, own_rules } = tablegen::generate(Request { prelude, ..request })
        .map_err(|error| match error.downcast() {
            Ok(Refusal(message)) => Error::Input(message),
            Err(error) => Error::Tool(error),
        })?;
    let table = Table::read(&text)
        .ok_or_else(|| anyhow::anyhow!("llvm-tblgen's table is not laid out as LLVM 22's"))?;
    Ok((table, own_rules))
}

/// What TableGen must know of one of AArch64's generic opcodes, whose own definitions are not installed.
fn definition(opcode: Opcode) -> String {
    let mut lists = [String::new(), String::new()];
    for operand in 0..opcode.result_count() + opcode.input_count() {
        let list = &mut lists[usize::from(operand >= opcode.result_count())];
        let ty =
            opcode.type_index(operand).map_or("unknown".into(), |index| format!("type{index}"));
        let separator = if list.is_empty() { "" } else { ", " };
        write!(list, "{separator}{ty}:$op{operand}").expect("a String accepts any text");
    }
    let [outs, ins] = lists;
    format!(
        "def {opcode} : GenericInstruction {{ let Namespace = \"AArch64\"; \
         let OutOperandList = (outs {outs}); let InOperandList = (ins {ins}); }}\n"
    )
}
