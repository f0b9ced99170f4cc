//! Writes an unsound rewrite as a small lit test.

use std::collections::BTreeSet;
use std::path::Path;

use gisel_aarch64::PASSES;
use gisel_check::Verdict;
use gisel_combiner::{Context, Pass};
use gisel_experiment::llc::disable_flag;
use gisel_experiment::{FunctionEntry, MirFile};
use gisel_files::{Result, output, warn};
use gisel_mir::Function;
use regex_lite::{Captures, Regex};

use super::Job;
use crate::reduce;
use crate::soundness::Checked;

/// Reduces `function` for as long as `rule` is unsound in it.
pub(super) fn write(
    job: &Job<'_>,
    file: &MirFile<'_>,
    entry: &FunctionEntry,
    function: &Function,
    rule: &str,
    path: &Path,
) -> Result<()> {
    let recurs = |function: &Function, context: Context<'_>| {
        fault(job, rule, &mut function.clone(), context).is_some()
    };
    let (name, small) = (entry.name(), reduce::file(file, entry, function, recurs));
    match small.and_then(|small| test(job, file, name, rule, &small)) {
        Some(test) => output::write_to(path, |out| out.write_all(test.as_bytes()))?,
        None => {
            warn(format_args!("{name} cannot be reduced: the fault does not recur in its text"))
        }
    }
    Ok(())
}

fn fault(
    job: &Job<'_>,
    rule: &str,
    function: &mut Function,
    context: Context<'_>,
) -> Option<Checked> {
    let mut rewrites = job.check(function, context).ok()?.rewrites.into_iter();
    rewrites.find(|it| it.rule == rule && it.verdict.fault().is_some())
}

/// `small`, under its `RUN:` and `CHECK:` lines.
fn test(job: &Job<'_>, whole: &MirFile<'_>, name: &str, rule: &str, small: &str) -> Option<String> {
    let file = MirFile::read(small, &whole.target()).ok()?;
    let entry = file.functions().iter().find(|entry| entry.name() == name)?;
    let mut function = file.parse(entry).ok()?;
    let Checked { verdict, crashes_llvm, .. } =
        file.with_context(entry, |context| fault(job, rule, &mut function, context))?;

    let passes: Vec<_> = job.passes.iter().map(|pass| pass.name).collect();
    let rules: String = job.passes.iter().copied().filter_map(disabled_rules).collect();
    let (triple, flags) = (file.triple(), job.args.llc.spelled(&job.input.target));
    let llc = format!("llc -mtriple={triple}{flags} -run-pass={}{rules}", passes.join(","));
    let verifying = format!("{llc} -verify-machineinstrs %s");
    let is_malformed = function.insts().any(|inst| function.verify_inst(inst).is_err());
    let (run, checks) = match verdict {
        _ if crashes_llvm => {
            (format!("not --crash {llc} %s -o /dev/null 2>&1"), "CHECK: Stack dump".into())
        }
        Verdict::Invalid(_) if is_malformed => {
            (format!("not --crash {verifying} -o /dev/null 2>&1"), "CHECK: Bad machine code".into())
        }
        // LLVM's verifier sees a missing definition only in a function that tracks liveness.
        Verdict::Invalid(_) => (format!("{llc} %s -o -"), checks(&function)),
        _ => (format!("{verifying} -o -"), checks(&function)),
    };
    let mut heading = format!("RUN: {run} | FileCheck %s\n\n");
    if !job.args.strategy.is_empty() {
        heading +=
            &format!("It was found with {}, which llc lacks.\n", job.args.strategy.join(", "));
    }
    heading += &format!(
        "FIXME: {rule} is unsound. The checks show the wrong output; update them with the fix.\n{}\n{checks}",
        verdict.fault()?
    );
    let comments = heading.lines().map(|line| format!("# {line}").trim_end().to_owned() + "\n");
    Some(comments.collect::<String>() + small)
}

/// The flag, after a space, for those of LLVM's rules that are off. `llc` knows them by id alone.
fn disabled_rules(pass: &Pass) -> Option<String> {
    let stock = PASSES.iter().find(|stock| stock.name == pass.name)?.build();
    let ids = stock.rules.iter().zip(pass.rules.iter()).map(|((id, _), _)| id);
    let is_off: Vec<_> =
        ids.map(|id| stock.rules.is_enabled(id) && !pass.rules.is_enabled(id)).collect();
    let off: Vec<_> = (0..stock.rules.rules().len()).filter(|id| is_off[*id]).collect();
    let ranges = off.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let ranges = ranges.collect::<Vec<_>>().join(",");
    (!off.is_empty()).then(|| format!(" {}", disable_flag(pass.name, &ranges)))
}

/// A line for each instruction, with FileCheck's variables for numbered registers.
fn checks(function: &Function) -> String {
    let numbered = Regex::new(r"%(\d+)").expect("the pattern is valid");
    let mut seen = BTreeSet::new();
    let mut variable = |number: &Captures<'_>| match seen.insert(number[1].to_owned()) {
        true => format!("[[V{}:%[0-9]+]]", &number[1]),
        false => format!("[[V{}]]", &number[1]),
    };
    let texts = function.insts().map(|inst| function.inst_text(inst));
    let lines =
        texts.map(|text| format!("CHECK: {}\n", numbered.replace_all(&text, &mut variable)));
    format!("CHECK-LABEL: name: {{{{.*}}}}{}\n{}", function.name(), lines.collect::<String>())
}
