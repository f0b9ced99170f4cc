//! Headers as LLVM prints them take a short cut, which must read what the general way does.

use gisel_mir::{Function, Operand, ParseOptions, PrintOptions};

/// As `llc-22` prints it.
const PRINTED: &str = "\
name:            f
registers:
  - { id: 0, class: _, preferred-register: '', flags: [  ] }
  - { id: 1, class: _, preferred-register: '', flags: [  ] }
stack:
  - { id: 0, name: '', type: default, offset: 0, size: 8, alignment: 8, 
      stack-id: default, callee-saved-register: '', callee-saved-restored: true, 
      debug-info-variable: '', debug-info-expression: '', debug-info-location: '' }
  - { id: 1, name: x.addr, type: default, offset: 0, size: 4096, alignment: 16, 
      stack-id: default, callee-saved-register: '', callee-saved-restored: true, 
      debug-info-variable: '', debug-info-expression: '', debug-info-location: '' }
body:             |
  bb.0:
    %0:_(p0) = G_FRAME_INDEX %stack.0
    %1:_(p0) = G_FRAME_INDEX %stack.1.x.addr
";

#[test]
fn either_way_reads_the_same_objects_and_prints_a_new_alignment() {
    for text in [PRINTED.to_owned(), PRINTED.replace("{ id", "{  id")] {
        let mut function = Function::parse(&text, &ParseOptions::default()).unwrap();
        let last = function.insts().last().unwrap();
        let Operand::Stack(slot) = function.operands(last)[1] else { panic!("no stack object") };
        let object = function.stack_object(slot);
        assert_eq!((object.size, object.align, object.is_fixed), (4096, 16, false));

        function.set_stack_align(slot, 32);
        let mut printed = String::new();
        function.print(&mut printed, PrintOptions::default());
        assert_eq!(printed, format!("---\n{}...\n", PRINTED.replace("ment: 16", "ment: 32")));
    }
}
