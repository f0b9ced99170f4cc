//! Writes an unsound rewrite as a small lit test.

use std::collections::BTreeSet;
use std::path::Path;

use gisel_check::{Fault, Verdict};
use gisel_combiner::Context;
use gisel_mir::Function;
use regex_lite::{Captures, Regex};

use super::Job;
use crate::error::{Result, warn};
use crate::{FunctionEntry, MirFile, output, reduce};

pub(super) fn write(job: &Job<'_>, entry: &FunctionEntry, rule: &str, path: &Path) -> Result<()> {
    let function = job.file.parse(entry).map_err(|error| job.source.error(&error))?;
    let recurs = |function: &Function, context: Context<'_>| {
        fault(job, rule, &mut function.clone(), context).is_some()
    };
    let small = reduce::file(job.file, entry, &function, recurs);
    match small.and_then(|small| test(job, entry.name(), rule, &small)) {
        Some(test) => output::write_to(path, |out| out.write_all(test.as_bytes()))?,
        None => warn(format_args!(
            "{} cannot be reduced: the fault does not recur in its text",
            entry.name()
        )),
    }
    Ok(())
}

fn fault(
    job: &Job<'_>,
    rule: &str,
    function: &mut Function,
    context: Context<'_>,
) -> Option<Fault> {
    job.check(function, context).ok()?.into_iter().find_map(|checked| match checked.verdict {
        Verdict::Unsound(fault) if checked.rule == rule => Some(*fault),
        _ => None,
    })
}

fn test(job: &Job<'_>, name: &str, rule: &str, small: &str) -> Option<String> {
    let file = MirFile::read(small, &job.file.target()).ok()?;
    let entry = file.functions().iter().find(|entry| entry.name() == name)?;
    let mut function = file.parse(entry).ok()?;
    let fault = file.with_context(entry, |context| fault(job, rule, &mut function, context))?;

    let passes: Vec<_> = job.passes.iter().map(|pass| pass.name).collect();
    let triple = job.file.target().triple.unwrap_or_default();
    let flags = job.args.llc.spelled();
    let heading = format!(
        "RUN: llc -mtriple={triple}{flags} -run-pass={} -verify-machineinstrs %s -o - | FileCheck %s\n\n\
         FIXME: {rule} is unsound. The checks show the wrong output; update them with the fix.\n{fault}\n\
         CHECK-LABEL: name: {{{{.*}}}}{name}\n{}",
        passes.join(","),
        checks(&function)
    );
    Some(
        heading
            .lines()
            .map(|line| format!("# {line}").trim_end().to_owned() + "\n")
            .collect::<String>()
            + small,
    )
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
    texts.map(|text| format!("CHECK: {}\n", numbered.replace_all(&text, &mut variable))).collect()
}
