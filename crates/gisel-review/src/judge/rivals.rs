//! What the other rules of a pass make of a rule: a loop with it, or its work before it.

use std::collections::BTreeMap;

use gisel_combiner::{Context, Counters, Pass};
use gisel_experiment::{LlvmRun, MirFile, stream_for};
use gisel_files::{Error, Result};
use gisel_mir::Function;
use gisel_synth::functions::Idioms;
use rayon::prelude::*;

use super::runner::{Runner, module};
use super::{Hidden, RuleLoop};
use crate::instance::{Instance, Style};

const USUAL_INSTANCES: usize = 8;
const STREAM_FUNCTIONS: u64 = 60;

/// The few of `instances` that are most like real code.
pub(super) fn usual_ones<'a, 's: 'a>(
    instances: impl Iterator<Item = &'a Instance<'s>>,
) -> Vec<Instance<'s>> {
    let mut all = Vec::from_iter(instances);
    all.sort_by_key(|it| (it.complexity(), it.oddity()));
    let least = all.first().map(|it| it.complexity());
    all.into_iter()
        .filter(|it| Some(it.complexity()) == least)
        .take(USUAL_INSTANCES)
        .cloned()
        .collect()
}

/// Runs all of `pass` on `usual` instances, on which the rule fires alone, and on `others`.
pub(super) fn find(
    pass: &Pass,
    runner: &Runner,
    usual: &[Instance<'_>],
    others: &[Instance<'_>],
) -> Result<(Option<RuleLoop>, Option<Hidden>)> {
    let (name, all) = (runner.rule().name(), [usual, others].concat());
    let runs = match runner.rule().needs_llvm() {
        true => run_in_llvm(pass, runner, all),
        false => run_in_the_lab(pass, runner, &all),
    };
    let runs = match runs? {
        Ok(runs) => runs,
        Err(found) => return Ok((Some(found), None)),
    };
    let (mut instances, mut by) = (0, BTreeMap::new());
    for (instance, counters) in usual.iter().zip(runs) {
        let is_on_it = |root| instance.sketch.nodes.iter().any(|node| node.opcode == root);
        let firings = counters.firings.keys().filter(|it| is_on_it(it.root));
        let names = Vec::from_iter(firings.map(|it| pass.rules.rule(it.rule).name()));
        if !names.contains(&name) {
            instances += 1;
            names.into_iter().for_each(|other| *by.entry(other).or_default() += 1);
        }
    }
    Ok((None, (!by.is_empty()).then_some(Hidden { instances, of: usual.len(), by })))
}

/// The work on each instance, or the first loop in which the rule has a part.
type Runs = std::result::Result<Vec<Counters>, RuleLoop>;

fn run_in_the_lab(pass: &Pass, runner: &Runner, instances: &[Instance<'_>]) -> Result<Runs> {
    let (name, mut pass) = (runner.rule().name(), pass.clone());
    let beyond =
        Vec::from_iter(pass.rules.rules().iter().filter(|it| it.needs_llvm()).map(|it| it.name()));
    beyond.into_iter().for_each(|other| _ = pass.rules.set_enabled(other, false));
    let run = |function: &Function, context: Context<'_>| {
        let mut counters = Counters::default();
        let cycle =
            pass.run(&mut function.clone(), context, Some(&mut counters)).err().map(|it| it.cycle);
        let mut rules = Vec::from_iter(cycle.into_iter().flatten().map(|it| it.1.to_owned()));
        rules.dedup();
        if !rules.iter().any(|it| it == name) {
            return Ok(counters);
        }
        Err(RuleLoop {
            rules,
            code: function.insts().map(|inst| function.inst_text(inst)).collect(),
        })
    };
    let on_instance = |instance: &Instance<'_>| match instance.function(pass.stage, Style::Bare) {
        Some(function) => runner.with_context(|context| run(&function, context)),
        None => Ok(Counters::default()),
    };
    // A loop takes long, so the search ends with the first.
    let mut all = Vec::new();
    for some in instances.chunks(32) {
        match some.par_iter().map(on_instance).collect::<Vec<_>>().into_iter().collect::<Runs>() {
            Ok(counters) => all.extend(counters),
            found => return Ok(found),
        }
    }

    // In these, its operands come from the idioms of other rules.
    let (mut stream, own) = (stream_for(pass.stage, 0), Idioms::reaching([runner.rule()]));
    let repeats = if stream.legalized { 0 } else { stream.idioms.len() };
    stream.idioms = std::iter::repeat_n(own, repeats).chain([stream.idioms]).collect();
    (stream.size, stream.idiom_percent) = (Some(20), 80);
    let text = stream.module(0..STREAM_FUNCTIONS);
    let file = MirFile::read(&text, &runner.target()).expect("synthetic MIR is valid");
    let found = file.functions().iter().find_map(|entry| {
        let function = file.parse(entry).ok()?;
        file.with_context(entry, |context| run(&function, context).err())
    });
    Ok(found.map_or(Ok(all), Err))
}

fn run_in_llvm(pass: &Pass, runner: &Runner, mut instances: Vec<Instance<'_>>) -> Result<Runs> {
    instances.retain(|it| it.function(pass.stage, Style::Llvm).is_some());
    let run = match LlvmRun::new(pass, &module(pass, &instances), &runner.target()) {
        Err(Error::Loop(message)) if message.contains(runner.rule().name()) => {
            let (place, rules) = message.rsplit_once(": ").unwrap_or_default();
            let number = place
                .split("settle on f")
                .nth(1)
                .and_then(|it| it.split(':').next()?.parse::<usize>().ok());
            let function = number.and_then(|it| instances[it].function(pass.stage, Style::Llvm));
            return Ok(Err(RuleLoop {
                rules: rules
                    .split(", ")
                    .filter_map(|it| it.split(' ').next())
                    .map(String::from)
                    .collect(),
                code: function
                    .iter()
                    .flat_map(|it| it.insts().map(|inst| it.inst_text(inst)))
                    .collect(),
            }));
        }
        run => run?,
    };
    Ok(Ok((0..instances.len())
        .map(|it| run.counters(&format!("f{it}")).cloned().unwrap_or_default())
        .collect()))
}
