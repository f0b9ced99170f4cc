//! Shrinks a function for as long as it still shows a fault, such as a loop or a missed combine.
//!
//! [`function`] works in memory. [`file()`] goes on to make a `.mir` file that stands alone, and
//! [`text`] does that for a fault that only another program can see.
//!
//! ```
//! use gisel_lab::mir::{Function, Opcode};
//! use gisel_lab::synth::functions::{FunctionStream, Profile};
//! use gisel_lab::{MirFile, TargetOptions, reduce};
//!
//! let text = FunctionStream::new(Profile::O2, 0).module(0..1);
//! let file = MirFile::read(&text, &TargetOptions::default())?;
//! let loads = |f: &Function| f.insts().any(|inst| f.opcode(inst) == Opcode::Load);
//! let small = reduce::function(&file.parse(&file.functions()[0])?, loads);
//! assert!(small.is_some_and(|small| small.inst_count() <= 3));
//! # Ok::<(), gisel_lab::ir::InputError>(())
//! ```

use std::collections::BTreeSet;

use gisel_combiner::Context;
use gisel_experiment::{FunctionEntry, MirFile};
use gisel_mir::{Function, Operand, PrintOptions, RegFlags};
use regex_lite::Regex;

pub use gisel_check::reduce::function;

/// `llc` accepts phis only with this key, and then checks that physical registers are live.
const TRACKS_LIVENESS: &str = "tracksRegLiveness: true\n";

/// The text of a small `.mir` file for which `holds` is still true, or `None` if it is false for
/// `function`. That is the function of `entry`, as read or after some pass.
///
/// The file is to be read with the options that `original` was. `holds` has accepted this very text.
pub fn file(
    original: &MirFile<'_>,
    entry: &FunctionEntry,
    function: &Function,
    mut holds: impl FnMut(&Function, Context<'_>) -> bool,
) -> Option<String> {
    let small = original
        .with_context(entry, |context| self::function(function, |it| holds(it, context)))?;
    let shell = Shell { original, entry };
    shell.smallest(&small, |text| {
        shell.reread(text, |function, context| holds(&function, context)).unwrap_or(false)
    })
}

/// As [`file()`], but `holds` is given each candidate as the text of a file.
pub fn text(
    original: &MirFile<'_>,
    entry: &FunctionEntry,
    function: &Function,
    mut holds: impl FnMut(&str) -> bool,
) -> Option<String> {
    let shell = Shell { original, entry };
    let kept = SURROUNDINGS.into_iter().find(|kept| holds(&shell.around(function, *kept)))?;
    let small = self::function(function, |it| holds(&shell.around(it, kept)))?;
    shell.smallest(&small, holds)
}

/// How much of the IR module a file keeps.
#[derive(Clone, Copy)]
enum Surroundings {
    Target,
    TargetAndAttributes,
    Everything,
}

const SURROUNDINGS: [Surroundings; 3] =
    [Surroundings::Target, Surroundings::TargetAndAttributes, Surroundings::Everything];

/// Makes files of what is left of one function.
struct Shell<'a> {
    original: &'a MirFile<'a>,
    entry: &'a FunctionEntry,
}

impl Shell<'_> {
    /// The smallest file around `function` that `holds` accepts.
    fn smallest(&self, function: &Function, mut holds: impl FnMut(&str) -> bool) -> Option<String> {
        let mut files = SURROUNDINGS.into_iter().map(|kept| (kept, self.around(function, kept)));
        let (kept, text) = files.find(|(_, text)| holds(text))?;
        // Reading closes the gaps between the numbers of blocks and of registers.
        let tidy = self.reread(&text, |renumbered, _| self.around(&renumbered, kept));
        Some(tidy.filter(|tidy| holds(tidy)).unwrap_or(text))
    }

    fn reread<T>(&self, text: &str, work: impl FnOnce(Function, Context<'_>) -> T) -> Option<T> {
        let file = MirFile::read(text, &self.original.target()).ok()?;
        let same = file.functions().iter().find(|it| it.name() == self.entry.name())?;
        let function = file.parse(same).ok()?;
        Some(file.with_context(same, |context| work(function, context)))
    }

    fn around(&self, function: &Function, kept: Surroundings) -> String {
        let mut function = function.clone();
        if has_phi(&function) {
            mark_physical_reads(&mut function);
        }
        let attrs = match kept {
            Surroundings::Target => String::new(),
            Surroundings::TargetAndAttributes => {
                self.original.with_context(self.entry, |context| context.attrs.to_string())
            }
            Surroundings::Everything => return self.in_whole_module(&function),
        };
        let document = without_ir_names(&bare(&function, &printed(&function)));
        let (header, ir) = (regex(r"(?m)^  target .*\n"), self.original.ir_text().unwrap_or(""));
        let header: String = header.find_iter(ir).map(|it| it.as_str()).collect();
        small_module(&header, self.entry.name(), &attrs, &document) + &document
    }

    fn in_whole_module(&self, function: &Function) -> String {
        let whole = printed(function);
        let document = if has_phi(function) { whole } else { whole.replace(TRACKS_LIVENESS, "") };
        let Some(ir) = self.original.ir_text() else { return document };
        let others = self.original.functions().iter().filter(|it| it.name() != self.entry.name());
        // `llc` crashes on a function that has IR but no MIR.
        let stubs: String = others.map(|other| stub(other.name())).collect();
        format!("--- |\n{}\n...\n{document}{stubs}", ir.trim_end())
    }
}

fn has_phi(function: &Function) -> bool {
    function.insts().any(|inst| function.opcode(inst).is_phi())
}

/// Marks each read of a physical register `undef`, since reducing may have left it unwritten.
fn mark_physical_reads(function: &mut Function) {
    for inst in function.insts().filter(|inst| !function.is_debug(*inst)).collect::<Vec<_>>() {
        for index in 0..function.operands(inst).len() {
            if let Operand::Reg(mut read) = function.operands(inst)[index]
                && !(read.is_def() || function.is_virtual(read.reg))
            {
                read.flags |= RegFlags::UNDEF;
                function.set_operand(inst, index, Operand::Reg(read));
            }
        }
    }
}

fn printed(function: &Function) -> String {
    let mut options = PrintOptions::default();
    options.simplify = true;
    let mut text = String::new();
    function.print(&mut text, options);
    text
}

/// The document of `function`, without empty unreachable blocks and keys that its body does not need.
fn bare(function: &Function, document: &str) -> String {
    let (keys, body) = document.split_once("\nbody:").unwrap_or((document, ""));
    let keys =
        regex(r"(?m)^\w.*(?:\n[ -].*)*").find_iter(keys).map(|it| it.as_str()).collect::<Vec<_>>();
    let is_needed = |key: &str| match key.split_once(':') {
        Some(("name", _)) => true,
        Some(("legalized", value)) => value.trim() == "true",
        Some(("stack", _)) => body.contains("%stack."),
        Some(("fixedStack", _)) => body.contains("%fixed-stack."),
        Some(("jumpTable", _)) => body.contains("%jump-table."),
        Some(("constants", _)) => body.contains("%const."),
        _ => false,
    };
    let mut text = String::from("---\n");
    keys.into_iter().filter(|key| is_needed(key)).for_each(|key| text.extend([key, "\n"]));
    text.extend(has_phi(function).then_some(TRACKS_LIVENESS));
    text += "body: |\n";
    for block in function.blocks() {
        let is_unused = function.predecessors(block).is_empty()
            && function.successors(block).is_empty()
            && function.first_inst(block).is_none();
        if is_unused && block.index() > 0 {
            continue;
        }
        text += &format!("  bb.{}:\n", block.index());
        let successors = function.successors(block).iter().map(|it| function.operand_text(*it));
        let successors = successors.collect::<Vec<_>>().join(", ");
        if !successors.is_empty() || function.next_block(block).is_some() {
            text += format!("    successors: {successors}").trim_end();
            text += "\n";
        }
        text.extend(function.insts_in(block).map(|it| format!("    {}\n", function.inst_text(it))));
    }
    text + "...\n"
}

/// Without the names that tie accesses and stack objects to the IR, so that the IR can go.
fn without_ir_names(document: &str) -> String {
    let accesses = r#" (?:from|into|on) (?:%ir\.(?:[\w.$-]+|"[^"]*")|`[^`]*`)(?: [+-] \d+)?"#;
    let metadata = r", ![\w.]+ !\d+|,\s+debug-info-\w+: '[^']*'";
    let document = regex(&format!("{accesses}|{metadata}")).replace_all(document, "");
    let names = regex(r#"(%stack\.\d+)\.[\w.$-]+|(\{ id: \d+), name: (?:'[^']*'|[^,]*)"#);
    names.replace_all(&document, "$1$2").into_owned()
}

/// An IR module that defines the function, and declares the globals that `document` names.
fn small_module(header: &str, name: &str, attrs: &str, document: &str) -> String {
    let globals = regex(r#"(intrinsic\()?@([\w.$-]+|"[^"]*")"#);
    let globals = globals.captures_iter(document).filter(|found| found.get(1).is_none());
    let globals: BTreeSet<_> = globals.map(|found| found[2].to_owned()).collect();
    let mut ir = format!("--- |\n{header}");
    for global in globals.iter().filter(|global| global.trim_matches('"') != name) {
        ir += &format!("  @{global} = external global i8\n");
    }
    let name = name.replace('\\', r"\5C").replace('"', r"\22");
    let signature = format!("@\"{name}\"() {attrs}");
    ir + &format!("  define void {} {{\n    unreachable\n  }}\n...\n", signature.trim_end())
}

fn stub(name: &str) -> String {
    let name = name.replace('\'', "''");
    format!("---\nname: '{name}'\nfailedISel: true\nbody: |\n  bb.0:\n    RET_ReallyLR\n...\n")
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}
