//! `cargo xtask studies`: holds the three studies against LLVM.

use std::fmt::Debug;
use std::fs;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use gisel_llvm::Tool;
use gisel_studies::block_decoration::{self, BlockDecoration, Module, Record, Rescan};
use gisel_studies::shuffle_mask::{EachOnce, Fused, Mask, OnDemand, arbitrary_mask};
use gisel_studies::spill_cost::{self, Function, Remembered, Settings, SpillCost};
use gisel_studies::{Study, Work, samples};
use rayon::prelude::*;

use crate::cache::Cache;
use crate::table::{self, row};
use crate::workspace;

const MASKS_PER_RUN: usize = 200_000;
/// The longest run of other instructions, and the budget, which the last two often use up.
const SPILL_FAMILIES: [(usize, usize); 3] = [(1, 100_000), (60, 1_000), (8_000, 100_000)];

#[derive(clap::Args)]
pub struct Args {
    /// Check a sample that takes seconds
    #[arg(long)]
    quick: bool,

    /// Instead of checking, write LLVM's answers for the tests of gisel-studies
    #[arg(long, conflicts_with = "quick")]
    record: bool,
}

pub fn run(args: Args) -> Result<()> {
    let probe = Cache::open()?.shuffle_probe()?;
    if args.record {
        return record(&probe);
    }
    let pick = |quick, full| if args.quick { quick } else { full };
    let mut rows = Vec::new();

    let sizes = if args.quick { vec![5_000] } else { BlockDecoration.sizes() };
    let published: Vec<_> = sizes.into_iter().map(|size| BlockDecoration.workload(size)).collect();
    let generated: Vec<_> = samples(BlockDecoration.arbitrary()).take(pick(60, 500)).collect();
    for (name, modules) in [("published", published), ("generated", generated)] {
        modules.par_iter().try_for_each(check_decorations)?;
        rows.push(row!["block-decoration", name, modules.len()]);
    }

    for (family, (longest_run, budget)) in SPILL_FAMILIES.into_iter().enumerate() {
        let count = [pick(100, 1_000), pick(40, 400), pick(3, 30)][family];
        let functions: Vec<_> =
            samples(spill_cost::arbitrary_function(longest_run)).take(count).collect();
        functions.par_iter().try_for_each(|function| check_spill_cost(function, budget))?;
        rows.push(row!["spill-cost", format!("runs up to {longest_run}, budget {budget}"), count]);
    }
    let stages = [4, 16, 64, 128];
    stages.par_iter().try_for_each(|size| check_spill_cost(&SpillCost.workload(*size), 100_000))?;
    rows.push(row!["spill-cost", "the sweep's pipeline", stages.len()]);

    let most = pick(4, 6) as u32;
    let shapes = (1..=most).flat_map(|width| (1..=most).map(move |length| (width, length)));
    let count = check_masks(&probe, shapes.flat_map(|(width, length)| Mask::all(width, length)))?;
    rows.push(row!["shuffle-mask", format!("all up to {most} lanes"), count]);
    for (lanes, count) in [(32, pick(10_000, 100_000)), (4_096, pick(300, 2_000))] {
        let count = check_masks(&probe, samples(arbitrary_mask(1..=lanes)).take(count))?;
        rows.push(row!["shuffle-mask", format!("random, up to {lanes} lanes"), count]);
    }
    table::print(&["Study", "Inputs", "Agree with LLVM"], 2, rows);
    Ok(())
}

fn record(probe: &Path) -> Result<()> {
    let directory = workspace::root().join("crates/gisel-studies/tests/recorded");
    let write = |name: &str, cases: Vec<String>| {
        let header = "version 1: written by `cargo xtask studies --record`";
        fs::write(directory.join(name), format!("{header}\n{}\n", cases.join("\n")))
    };
    let modules = samples(BlockDecoration.arbitrary()).take(40);
    let outlines = modules.map(|module| Ok(Vec::from_iter(llc_outline(&module)?).join("; ")));
    write("block-decoration.txt", outlines.collect::<Result<_>>()?)?;

    let masks: Vec<_> = samples(arbitrary_mask(1..=24)).take(1_000).collect();
    write("shuffle-mask.txt", ask_probe(probe, &masks)?.lines().map(Into::into).collect())?;

    for (name, (longest_run, budget)) in
        ["spill-cost.txt", "spill-budget.txt"].into_iter().zip(SPILL_FAMILIES)
    {
        let functions: Vec<_> =
            samples(spill_cost::arbitrary_function(longest_run)).take(150).collect();
        let costs = functions.par_iter().map(|it| Ok(opt_spill_cost(it, budget)?.to_string()));
        write(name, costs.collect::<Result<_>>()?)?;
    }
    Ok(())
}

fn check_decorations(module: &Module) -> Result<()> {
    let (expected, work) = (llc_outline(module)?, Work::ignored());
    let rescanned = block_decoration::lower(module, Rescan, &work);
    let recorded = block_decoration::lower(module, Record::default(), &work);
    [rescanned, recorded].iter().try_for_each(|code| agree(&code.outline(), &expected, module))
}

fn llc_outline(module: &Module) -> Result<block_decoration::Outline> {
    let mut llc = Tool::Llc.command()?;
    llc.args(["-O0", "-mtriple=spirv-vulkan-unknown"]).stdin(input(&module.to_string())?);
    let assembly = gisel_llvm::run(&mut llc).with_context(|| module.to_string())?;
    block_decoration::outline_of_assembly(&assembly).context("cannot read llc's SPIR-V")
}

fn check_spill_cost(function: &Function, budget: usize) -> Result<()> {
    let (mut settings, work) = (Settings::LLVM_22, Work::ignored());
    settings.budget = Some(budget);
    let ours = spill_cost::spill_cost(function, Remembered::new(function, settings, &work));
    agree(&(ours as i64), &opt_spill_cost(function, budget)?, function)
        .with_context(|| format!("with a budget of {budget}"))
}

/// The tree's cost, less its cost with no calls and no end to the budget.
fn opt_spill_cost(function: &Function, budget: usize) -> Result<i64> {
    Ok(opt_tree_cost(function, budget)? - opt_tree_cost(&function.bare(), 1 << 30)?)
}

fn opt_tree_cost(function: &Function, budget: usize) -> Result<i64> {
    let mut opt = Tool::Opt.command()?;
    opt.args(function.opt_flags()).arg(format!("-slp-schedule-budget={budget}"));
    let output = opt.arg("-disable-output").stdin(input(&function.to_string())?).output()?;
    let remarks = String::from_utf8(output.stderr)?;
    let size = format!(" and with tree size {}", function.tree_size());
    let first = remarks.lines().next().and_then(|line| line.strip_suffix(&size));
    match first.and_then(|line| line.split_once("Stores SLP vectorized with cost ")) {
        Some((_, cost)) => Ok(cost.parse()?),
        None => bail!(
            "opt built another tree than one of {}:\n{remarks}\n{function}",
            function.tree_size()
        ),
    }
}

/// Checks all three designs, and returns the number of masks.
fn check_masks(probe: &Path, mut masks: impl Iterator<Item = Mask>) -> Result<usize> {
    let mut count = 0;
    loop {
        let batch: Vec<_> = masks.by_ref().take(MASKS_PER_RUN).collect();
        if batch.is_empty() {
            return Ok(count);
        }
        count += batch.len();
        let answers = ask_probe(probe, &batch)?;
        let answers: Vec<_> = answers.lines().collect();
        ensure!(answers.len() == batch.len(), "the probe did not answer for every mask");
        batch.par_iter().zip(answers).try_for_each(|(mask, expected)| {
            let ours =
                [mask.answers::<OnDemand>(), mask.answers::<EachOnce>(), mask.answers::<Fused>()];
            agree(&ours.each_ref().map(String::as_str), &[expected; 3], mask)
        })?;
    }
}

fn ask_probe(probe: &Path, masks: &[Mask]) -> Result<String> {
    let lines: String = masks.par_iter().map(|mask| format!("{mask}\n")).collect();
    gisel_llvm::run(Command::new(probe).stdin(input(&lines)?))
}

fn agree<T: Debug + PartialEq>(ours: &T, llvm: &T, input: &impl std::fmt::Display) -> Result<()> {
    ensure!(ours == llvm, "we say {ours:#?} and LLVM says {llvm:#?} on:\n{input}");
    Ok(())
}

/// `text`, for a child's standard input.
fn input(text: &str) -> Result<fs::File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file)
}
