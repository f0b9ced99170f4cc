//! All that a reader needs to repeat a comparison.

use std::collections::BTreeSet;
use std::path::Path;

use gisel_cost::CostModel;
use gisel_experiment::Comparison;
use gisel_llvm::Tool;
use gisel_report::Document;
use gisel_report::table::counted;
use serde::Serialize;

#[derive(Default, Serialize)]
pub(super) struct Origin {
    /// The one that measured, or else the one that the prices are for.
    llvm: String,
    /// Each different line of `llc`'s flags, the target first.
    llc_flags: BTreeSet<String>,
    inputs: Vec<String>,
    lab: &'static str,
    /// A program that reads the JSON knows it, and may hold two spellings' results equal.
    #[serde(skip)]
    command: String,
}

impl Origin {
    pub fn new(comparison: &Comparison, model: &CostModel, measures: bool) -> Self {
        let programs = &comparison.sides()[1].programs;
        let measuring = measures.then(|| Tool::Llc.version().ok()).flatten();
        let flags = programs.iter().flat_map(|program| {
            program.llc_flags().iter().map(|flags| format!("{flags} -O{}", program.level))
        });
        let input = |it: &gisel_experiment::ProgramResult| {
            format!("{} -O{} ({})", it.name, it.level, counted(it.functions(), "function"))
        };
        Self {
            llvm: measuring.unwrap_or_else(|| model.llvm.clone()),
            llc_flags: flags.collect(),
            inputs: programs.iter().map(input).collect(),
            lab: env!("CARGO_PKG_VERSION"),
            command: command(std::env::args_os().map(|it| it.to_string_lossy().into_owned())),
        }
    }

    pub fn add_to(&self, document: &mut Document) {
        let lines = [("LLVM", self.llvm.clone())].into_iter();
        let lines = lines.chain(self.llc_flags.iter().map(|it| ("flags", it.clone()))).chain([
            ("corpus", self.inputs.join(", ")),
            ("lab", format!("gisel-lab {}", self.lab)),
            ("command", self.command.clone()),
        ]);
        let lines = lines.filter(|it| !it.1.is_empty());
        document.listing(lines.map(|(name, value)| format!("{name:8} {value}")));
    }
}

/// The command line, without what changes no figure: the threads and the format.
fn command(arguments: impl Iterator<Item = String>) -> String {
    let mut arguments = arguments.peekable();
    let program = arguments.next().unwrap_or_default();
    let name = Path::new(&program).file_name().unwrap_or_default();
    let mut words = vec![name.to_string_lossy().into_owned()];
    while let Some(word) = arguments.next() {
        match word.split('=').next().unwrap_or_default() {
            "-j" | "--jobs" | "--html" if !word.contains('=') => {
                arguments.next_if(|value| value == "-" || !value.starts_with('-'));
            }
            "--jobs" | "--html" | "--json" | "--markdown" => {}
            flag if flag.starts_with("-j") => {}
            _ if word.chars().all(|it| it.is_alphanumeric() || "-_=+,.:/".contains(it)) => {
                words.push(word)
            }
            _ => words.push(shlex::try_quote(&word).map_or(word.clone(), Into::into)),
        }
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_keeps_what_decides_its_figures() {
        let typed =
            ["/bin/lab", "compare", "my dir", "-j", "2", "--html", "--new", "only=*", "-j4"];
        assert_eq!(
            command(typed.into_iter().map(Into::into)),
            "lab compare 'my dir' --new 'only=*'"
        );
    }
}
