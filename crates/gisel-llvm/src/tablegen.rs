//! Has `llvm-tblgen` make a combiner's match table from the installed `Combine.td` and a user's file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use regex_lite::{Captures, Regex};

use crate::{Failure, Limits, Scratch, Tool, output};

const TARGET: &str = "llvm/Target/Target.td";
const COMBINE: &str = "llvm/Target/GlobalISel/Combine.td";
/// TableGen can compute without end.
const LIMITS: Limits = Limits { cpu_seconds: 20, memory_mib: 2048 };

/// A piece of TableGen, which may use all that `Combine.td` defines.
#[derive(Clone, Copy, Debug)]
pub struct RuleFile<'a> {
    /// What messages call it. Its own includes are looked for beside it.
    pub path: &'a Path,
    /// Its content.
    pub text: &'a str,
}

/// Which rules a table is made of.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// Definitions that come before the file.
    pub prelude: &'a str,
    /// What it defines hides anything of that name in `Combine.td`.
    pub file: Option<RuleFile<'a>>,
    /// Rules or groups, in the order of their ids. One that does not exist is left out.
    pub names: &'a [&'a str],
    /// If this is `Some`, the file's other rules follow in their order, apart from these.
    pub new_rules_but: Option<&'a [&'a str]>,
}

/// What `llvm-tblgen` has made.
#[derive(Clone, Debug)]
pub struct Generated {
    /// The C++ with the table.
    pub text: String,
    /// The names of all rules that the file defines.
    pub own_rules: Vec<String>,
}

/// `llvm-tblgen` has refused the file. [`generate`]'s error downcasts to this.
#[derive(Debug)]
pub struct Refusal(pub String);

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

impl RuleFile<'_> {
    /// The names after `def`, `class` and so on, in their order, each with its line.
    pub fn definitions(&self) -> Vec<(&str, usize)> {
        let skipped = r#"//.*|/\*(?s:.*?)\*/|\[\{(?s:.*?)\}\]|"(?:\\.|[^"\\])*""#;
        let definition = regex(&format!(r"{skipped}|\b(?:def|defvar|class|multiclass)\s+(\w+)"));
        let (mut line, mut counted) = (1, 0);
        let names = definition.captures_iter(self.text).filter_map(|it| it.get(1));
        let located = names.map(|name| {
            line += self.text[counted..name.start()].matches('\n').count();
            counted = name.start();
            (name.as_str(), line)
        });
        located.collect()
    }
}

/// Runs `llvm-tblgen -gen-global-isel-combiner`, which takes most of a second.
pub fn generate(request: Request<'_>) -> Result<Generated> {
    let (include, scratch) = (include_directory()?, Scratch::new()?);
    let definitions = request.file.as_ref().map(RuleFile::definitions).unwrap_or_default();
    let defined = Vec::from_iter(definitions.iter().map(|it| it.0));
    let combine = fs::read_to_string(include.join(COMBINE))?;
    // A file may include these itself, and they have no guard against that.
    fs::create_dir_all(scratch.join(COMBINE).parent().expect("it is in a directory"))?;
    [TARGET, COMBINE].iter().try_for_each(|name| fs::write(scratch.join(name), ""))?;
    fs::write(scratch.join("lab-target.td"), fs::read(include.join(TARGET))?)?;
    fs::write(scratch.join("Combine.td"), hide(&combine, &defined))?;
    fs::write(scratch.join("lab-rules.td"), request.file.map_or("", |it| it.text))?;
    fs::write(scratch.join("lab-main.td"), main_file(request, &defined))?;

    let mut tablegen = LIMITS.command(Tool::TableGen.path()?)?;
    tablegen.current_dir(scratch.path()).args(["lab-main.td", "-I."]);
    if let Some(file) = request.file {
        tablegen.arg("-I").arg(std::path::absolute(file.path)?.with_file_name(""));
    }
    tablegen.arg("-I").arg(&include).args(["-gen-global-isel-combiner", "-combiners=LabCombiner"]);
    let printed =
        output(&mut tablegen).map_err(|error| match (error.downcast_ref(), request.file) {
            (Some(failure), Some(file)) => anyhow!(refusal(failure, file)),
            _ => error,
        })?;
    let notes = String::from_utf8_lossy(&printed.stderr);
    let own_rules = notes.lines().find_map(|line| line.split_once("note: own rules:"));
    Ok(Generated {
        text: String::from_utf8(printed.stdout)?,
        own_rules: own_rules
            .iter()
            .flat_map(|it| it.1.split_whitespace())
            .map(String::from)
            .collect(),
    })
}

/// Where `llvm/Target/GlobalISel/Combine.td` is. A build tree has it among its sources.
pub fn include_directory() -> Result<PathBuf> {
    let directory =
        PathBuf::from(crate::run(Tool::LlvmConfig.command()?.arg("--includedir"))?.trim());
    Some(directory).filter(|it| it.join(COMBINE).is_file()).with_context(|| {
        format!("LLVM's {COMBINE} is not installed; on Debian, run `apt install llvm-22-dev`")
    })
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// `combine` with another name for each thing of its own that the user defines too.
fn hide(combine: &str, defined: &[&str]) -> String {
    let theirs = RuleFile { path: Path::new(COMBINE), text: combine };
    let hidden = Vec::from_iter(
        theirs.definitions().into_iter().map(|it| it.0).filter(|it| defined.contains(it)),
    );
    if hidden.is_empty() {
        return combine.into();
    }
    let named = regex(&format!(r"\[\{{(?s:.*?)\}}\]|\$\w+|\b({})\b", hidden.join("|")));
    let renamed =
        |found: &Captures<'_>| format!("{}{}", &found[0], found.get(1).map_or("", |_| "_in_llvm"));
    named.replace_all(combine, renamed).into_owned()
}

fn main_file(request: Request<'_>, defined: &[&str]) -> String {
    // `!exists` never says no outside a record.
    let existing = |names: &[&str]| {
        let each = names.iter().map(|name| format!(r#", !instances<GICombine>("^{name}$")"#));
        format!("!listconcat([]<GICombine>, []<GICombine>{})", String::from_iter(each))
    };
    let (prelude, named, in_order) = (request.prelude, existing(request.names), existing(defined));
    let unwanted = request.new_rules_but.map_or("LabOwn".into(), existing);
    format!(
        r#"include "lab-target.td"
include "Combine.td"
{prelude}
defvar LabGiven = !instances<GICombineRule>();
include "lab-rules.td"
defvar LabOwn = !foreach(r, !listremove(!instances<GICombineRule>(), LabGiven), !cast<GICombine>(r));
dump "own rules: " # !interleave(!foreach(r, LabOwn, !cast<string>(r)), " ");
defvar LabNamed = {named};
defvar LabInOrder = !filter(r, {in_order}, !isa<GICombineRule>(r));
defvar LabNew = !listconcat(LabInOrder, !listremove(LabOwn, LabInOrder));
def LabISA : InstrInfo;
if !empty(!instances<Target>()) then
  def LabTarget : Target {{ let InstructionSet = LabISA; }}
def LabCombiner : GICombiner<"LabCombinerImpl",
  !listconcat(LabNamed, !listremove(LabNew, !listconcat(LabNamed, {unwanted})))>;
"#
    )
}

/// TableGen's messages about `file`, without those that only say how it was included.
fn refusal(failure: &Failure, file: RuleFile<'_>) -> Refusal {
    let path = file.path.display().to_string();
    let start = regex(r"^(\S+):\d+:\d+: (error|note|warning): ");
    let (mut kept, mut is_kept) = (Vec::new(), false);
    for line in failure.stderr.lines().filter(|line| !line.starts_with("Included from")) {
        if line.starts_with("PLEASE submit") || line.starts_with("Stack dump") {
            break;
        }
        is_kept = match start.captures(line) {
            Some(parts) => &parts[1] != "lab-main.td" && &parts[2] != "warning",
            None => is_kept || line.starts_with("error: "),
        };
        kept.extend(
            is_kept.then(|| line.replace("./lab-rules.td", &path).replace("lab-rules.td", &path)),
        );
    }
    Refusal(match failure.stderr.lines().find_map(|line| line.split_once(" error: ")) {
        _ if !kept.is_empty() => format!("llvm-tblgen refuses {path}\n{}", kept.join("\n")),
        // It has read on past the end.
        Some((_, error)) => format!(
            "{path}:{}:1: the last definition is unfinished: {error}",
            file.text.lines().count()
        ),
        None => format!("llvm-tblgen ended with {} on {path}", failure.status),
    })
}
