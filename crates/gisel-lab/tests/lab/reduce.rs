//! The reducer, on faults whose smallest form is known.

use gisel_lab::mir::{Function, Opcode};
use gisel_lab::synth::functions::{FunctionStream, Profile};
use gisel_lab::{MirFile, TargetOptions, reduce};

fn has(function: &Function, opcode: Opcode) -> bool {
    function.insts().any(|inst| function.opcode(inst) == opcode)
}

#[test]
fn only_what_the_fault_needs_is_left() {
    let mut stream = FunctionStream::new(Profile::O2, 1);
    (stream.size, stream.debug_percent) = (Some(200), 100);
    let text = stream.module(0..4);
    let file = MirFile::read(&text, &TargetOptions::default()).unwrap();
    for entry in file.functions() {
        let function = file.parse(entry).unwrap();
        let small = reduce::file(&file, entry, &function, |it, _| has(it, Opcode::PtrAdd)).unwrap();
        assert!(!small.contains("debug-location") && small.lines().count() < 16, "{small}");

        let reread = MirFile::read(&small, &TargetOptions::default()).unwrap();
        let function = reread.parse(&reread.functions()[0]).unwrap();
        assert!(has(&function, Opcode::PtrAdd), "{small}");
        assert!(function.inst_count() <= 4 && function.blocks().len() == 1, "{small}");
    }
}

#[test]
fn a_fault_that_is_not_there_is_not_reduced() {
    let text = FunctionStream::new(Profile::O0, 0).module(0..1);
    let file = MirFile::read(&text, &TargetOptions::default()).unwrap();
    assert!(reduce::function(&file.parse(&file.functions()[0]).unwrap(), |_| false).is_none());
}
