//! That an idea changes the work and not the code.

use diffy::DiffOptions;
use gisel_combiner::{Pass, Stage};
use gisel_experiment::{MirFile, Setup, TargetOptions, stream_for};
use gisel_mir::PrintOptions;
use proptest::prelude::*;

use super::{Counterexample, for_all};
use crate::registry::Registry;

/// Two [configurations](crate::experiment::Config) give the same text in each pass, on synthetic
/// functions that are rich in idioms. This is the test of a rule's [needs](gisel_combiner::Need),
/// as far as the functions reach that rule.
///
/// ```no_run
/// # use gisel_lab::{Registry, properties::same_output};
/// same_output(&Registry::builtin(), "llvm", "lean")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn same_output(registry: &Registry, old: &str, new: &str) -> Result<(), Counterexample> {
    let stages: Vec<_> = registry.passes.iter().map(|pass| pass.stage).collect();
    let setup = |config: &str| {
        let setup = config.parse().and_then(|config| Setup::new(&config, registry, &stages));
        setup.map_err(|error| Counterexample(error.to_string()))
    };
    let setups = [setup(old)?, setup(new)?];
    let inputs = (prop::sample::select(stages), 10..150_usize, any::<u64>().no_shrink());
    for_all(inputs, |&(stage, size, seed)| {
        let input = module(stage, size, seed);
        let [before, after] = setups.each_ref().map(|setup| output(setup.pass(stage), &input));
        if before == after {
            return Ok(());
        }
        let mut diff = DiffOptions::new();
        diff.set_original_filename(old.to_owned()).set_modified_filename(new.to_owned());
        let (pass, diff) = (stage.key(), diff.create_patch(&before, &after));
        Err(format!("the outputs of `{pass}` differ:\n{diff}\nfor this input:\n{input}"))
    })
}

fn module(stage: Stage, size: usize, seed: u64) -> String {
    let mut stream = stream_for(stage, seed);
    (stream.size, stream.idiom_percent) = (Some(size), 50);
    stream.module(0..1)
}

/// The module's one function after `pass`, or the loop that stopped it.
fn output(pass: &Pass, module: &str) -> String {
    let optimizes = pass.stage != Stage::Unoptimized;
    let options = TargetOptions::default().optimizing(optimizes);
    let file = MirFile::read(module, &options).expect("synthetic MIR is valid");
    let entry = &file.functions()[0];
    let mut function = file.parse(entry).expect("synthetic MIR is valid");
    if let Err(cycle) = file.with_context(entry, |it| pass.run(&mut function, it, None)) {
        return format!("it does not settle: {cycle}\n");
    }
    let mut text = String::new();
    function.print(&mut text, PrintOptions::default());
    text
}
