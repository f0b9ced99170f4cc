//! Known bits and sign bits of every register in `known_bits/*.mir`, against what
//! `cargo xtask record` got from LLVM's `print<gisel-value-tracking>`.

use std::fs;
use std::path::Path;

use gisel_lab::combiner::View;
use gisel_lab::mir::Inst;
use gisel_lab::{MirFile, TargetOptions};

#[test]
fn every_register_agrees_with_llvm() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/known_bits");
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let inputs = paths.filter(|path| path.extension().is_some_and(|e| e == "mir"));
    let (mut compared, mut wrong) = (0, Vec::new());
    for input in inputs {
        let recording = fs::read_to_string(input.with_extension("expected")).unwrap();
        let expected: Vec<_> = recording.lines().filter_map(|l| l.split_once(" Known")).collect();
        let actual = answers(&fs::read_to_string(&input).unwrap());
        assert_eq!(actual.len(), expected.len(), "registers in {}", input.display());
        compared += actual.len();
        for ((place, ours), (_, theirs)) in actual.iter().zip(expected) {
            if ours != theirs {
                wrong.push(format!(
                    "{}: {place}\n  lab:  {ours}\n  LLVM: {theirs}",
                    input.display()
                ));
            }
        }
    }
    println!("compared {compared} registers");
    assert!(compared > 0);
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
}

/// For each typed result, where it is defined and the end of the line that LLVM would print.
fn answers(text: &str) -> Vec<(String, String)> {
    let file = MirFile::read(text, &TargetOptions::default()).unwrap();
    let mut answers = Vec::new();
    for entry in file.functions() {
        let function = file.parse(entry).unwrap();
        let insts: Vec<Inst> = function.blocks().flat_map(|b| function.insts_in(b)).collect();
        file.with_context(entry, |context| {
            View::inspect(&mut function.clone(), context, |view| {
                for inst in insts {
                    for reg in view.results(inst).filter(|reg| view.ty(*reg).is_valid()) {
                        let (known, signs) = (view.known_bits(reg), view.sign_bits(reg));
                        let place = format!("{}: {}", entry.name(), function.inst_text(inst));
                        answers.push((place, format!("Bits:{known} SignBits:{signs}")));
                    }
                }
            });
        });
    }
    answers
}
