//! MIR text, and the driver.

use std::sync::LazyLock;

use arbitrary::{Arbitrary, Unstructured};
use gisel_lab::combiner::Counters;
use gisel_lab::experiment::stream_for;
use gisel_lab::mir::{Function, PrintOptions};
use gisel_lab::{MirFile, Registry, TargetOptions};
use gisel_mir::ParseOptions;

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::builtin);

/// Reads a `.mir` file, and runs every pass on whatever the verifier accepts.
pub fn mir(text: &str) -> bool {
    let in_range = |error: gisel_lab::ir::InputError| assert!(error.offset() <= text.len());
    let Ok(file) = MirFile::read(text, &TargetOptions::default()).map_err(in_range) else {
        return false;
    };
    file.functions().iter().all(|entry| {
        let Ok(function) = file.parse(entry).map_err(in_range) else { return false };
        for pass in &REGISTRY.passes {
            // A loop is LLVM's behaviour too; all that is asked here is that it be stopped.
            _ = file.with_context(entry, |context| pass.run(&mut function.clone(), context, None));
        }
        true
    })
}

/// What is printed can be read, and then prints the same.
pub fn print_then_parse(document: &str) -> bool {
    let Ok(function) = Function::parse(document, &ParseOptions::default()) else { return false };
    // Each reading reverses the fixed stack objects, so it takes two to come round.
    let reread = |function: &Function| {
        Function::parse(&printed(function), &ParseOptions::default()).expect("printed MIR is valid")
    };
    let settled = reread(&function);
    assert_eq!(printed(&reread(&reread(&settled))), printed(&settled));
    true
}

/// Counting changes nothing in any pass, under any strategy. With LLVM's faults fixed, each also
/// leaves a synthetic function valid.
pub fn driver(bytes: &[u8]) -> bool {
    let choices = <(u64, u8, u8, bool)>::arbitrary(&mut Unstructured::new(bytes));
    let Ok((seed, pass, strategy, is_fixed)) = choices else { return false };
    let stage = REGISTRY.passes[usize::from(pass) % REGISTRY.passes.len()].stage;
    let names: Vec<_> = REGISTRY.strategies().collect();
    let strategy = names[usize::from(strategy) % names.len()];
    let config = if is_fixed { format!("{strategy},fix-all") } else { strategy.to_owned() };
    let pass = REGISTRY.pass(stage, &config).expect("the registry knows its names");
    let mut stream = stream_for(stage, seed);
    (stream.size, stream.idiom_percent) = (Some(40), 60);

    let text = stream.module(0..1);
    let file = MirFile::read(&text, &TargetOptions::default()).expect("synthetic MIR is valid");
    let entry = &file.functions()[0];
    let [plain, counted] = [None, Some(&mut Counters::default())].map(|counters| {
        let mut function = file.parse(entry).expect("synthetic MIR is valid");
        file.with_context(entry, |context| pass.run(&mut function, context, counters)).ok()?;
        if is_fixed {
            function.verify().expect("a pass keeps a function valid");
        }
        Some(printed(&function))
    });
    assert_eq!(plain, counted);
    plain.is_some()
}

/// A function's document, without the lines that begin and end it.
fn printed(function: &Function) -> String {
    let mut text = String::new();
    function.print(&mut text, PrintOptions::default());
    text["---\n".len()..text.len() - "...\n".len()].to_owned()
}
