//! Leaves the whole file to real LLVM, for a rule whose C++ is beyond the lab.

use std::time::Duration;

use gisel_combiner::Pass;
use gisel_experiment::{LlvmRun, MirFile};
use gisel_files::{Error, Result, Source, output};

use super::Args;

pub(super) fn run(args: &Args, passes: &[Pass], source: &Source, rule: &str) -> Result<()> {
    let follows_rewrites = args.print_changes || args.max_combines.is_some() || args.work.traces();
    if follows_rewrites || args.verifies() || args.debugifies {
        return Err(Error::Usage(format!(
            "only LLVM can run the C++ of {rule}, so the lab cannot follow or verify single rewrites; \
             add `--strategy disable={rule}`"
        )));
    }
    let (mut latest, mut tallies) = (None::<LlvmRun>, Vec::new());
    for pass in passes {
        let input = latest.as_ref().map_or(source, |run| &run.output);
        let file = MirFile::read(input.text(), &args.llc.selection().target)
            .map_err(|it| input.error(&it))?;
        let before =
            file.functions().iter().map(|entry| file.parse(entry).map_err(|it| input.error(&it)));
        let before = before.collect::<Result<Vec<_>>>()?;
        let run = LlvmRun::new(pass, input.text(), &file.target())?;
        let after = run.functions(&file.target())?;
        for function in &before {
            let mut tally = args.work.tally(pass, function);
            if let Some((ours, llvms)) = tally.counters().zip(run.counters(function.name())) {
                ours.add(llvms);
            }
            tallies.push(tally.finish(&after[function.name()], Duration::ZERO));
        }
        drop(file);
        latest = Some(run);
    }
    args.work.write(passes, tallies.iter())?;
    let text = latest.as_ref().map_or(source, |run| &run.output).text();
    output::write_to(&args.output, |out| out.write_all(text.as_bytes()))
}
