//! The lab's own short cuts change no output and no count.

use gisel_lab::combiner::{Counters, Pass, Requeue, Stage, Step};
use gisel_lab::mir::PrintOptions;
use gisel_lab::synth::functions::{FunctionStream, Profile};
use gisel_lab::{MirFile, Registry, TargetOptions};

/// While reads are logged, no rule is passed over and no analysis takes a short cut.
struct Reader;

impl Requeue for Reader {
    fn wants_reads(&self) -> bool {
        true
    }

    fn edited(&mut self, _: &mut Step<'_, '_>) {}
}

/// Each function of `module` after `pass` with its counts, or the loop that stopped it.
fn outputs(pass: &Pass, module: &str, goes_the_long_way: bool) -> Vec<String> {
    let mut options = TargetOptions::default();
    options.optimizes = pass.stage != Stage::Unoptimized;
    let file = MirFile::read(module, &options).unwrap();
    let output = |entry| {
        let mut function = file.parse(entry).unwrap();
        let mut counters = Counters::default();
        let outcome = file.with_context(entry, |context| match goes_the_long_way {
            true => {
                pass.run_watched(&mut function, context, Some(&mut counters), &mut [&mut Reader])
            }
            false => pass.run(&mut function, context, Some(&mut counters)),
        });
        if let Err(cycle) = outcome {
            return format!("# {cycle}\n");
        }
        let mut text = format!("# {counters:?}\n");
        function.print(&mut text, PrintOptions::default());
        text
    };
    file.functions().iter().map(output).collect()
}

fn module(stage: Stage) -> String {
    let profile = if stage == Stage::Unoptimized { Profile::O0 } else { Profile::O2 };
    let mut stream = FunctionStream::new(profile, 11);
    (stream.size, stream.idiom_percent) = (Some(60), 60);
    stream.legalized = stage == Stage::PostLegalizer;
    stream.module(0..150)
}

fn assert_same(left: &[String], right: &[String]) {
    assert_eq!((left.len(), right.len()), (150, 150));
    left.iter().zip(right).for_each(|(left, right)| assert_eq!(left, right));
}

#[test]
fn the_dispatcher_and_known_bits_in_words_give_what_the_long_way_does() {
    for pass in &Registry::builtin().passes {
        let module = module(pass.stage);
        assert_same(&outputs(pass, &module, false), &outputs(pass, &module, true));
    }
}

#[test]
fn text_as_llvm_prints_it_reads_as_text_with_other_spacing_does() {
    let pass = &Registry::builtin().passes[0];
    let printed = outputs(pass, &module(pass.stage), false).concat();
    let ir = module(pass.stage).split_inclusive("\n...\n").next().unwrap().to_owned();
    let respaced = printed
        .replace("), %", ") , %")
        .replace(") = ", ")  = ")
        .replace(", implicit ", ", implicit  ");
    assert_ne!(printed, respaced);
    let [plain, spaced] =
        [printed, respaced].map(|text| outputs(pass, &(ir.clone() + &text), false));
    assert_same(&plain, &spaced);
}
