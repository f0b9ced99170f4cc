//! What is refused, with which words, and where. In each input, `^` marks the place of the fault.

use gisel_mir::{Documents, Function, ParseOptions};

const PRELUDE: &str = "name: f\nbody: |\n bb.0:\n  %x:_(s32) = COPY $w0\n  %p:_(p0) = COPY $x1\n  ";

/// Lines after [`PRELUDE`], and a part of the message.
const BODIES: &[(&str, &str)] = &[
    ("RET_ReallyLR implicit ^%bb .sub_32", "not a register's name"),
    ("%y:_(s32) = ^G_NOPE %x", "no opcode `G_NOPE`"),
    ("^%y:_(s32) = G_ADD %x", "takes 3 operands"),
    ("^G_ADD %x, %x, %x", "1 results"),
    ("^%y:_(s64) = G_ADD %x, %x", "%x is s32"),
    ("^%y:_(s32) = G_ADD %x, %z", "%z is never defined"),
    ("^%y:_(s32) = G_ADD %x, %y", "computed from itself"),
    ("G_BR %bb.0\n bb.1:\n  %a:_(s32) = COPY %b\n bb.2:\n  ^%b:_(s32) = COPY %a", "from itself"),
    ("^%y:_(<2 x s32>) = G_SHUFFLE_VECTOR %x, %x, shufflemask(0, 1)", "since LLVM 22"),
    ("^G_MEMCPY %p, %p, %x, 0 :: (load (s8)), (store (s8))", "the `store`, and then"),
    ("^%y:_(<2 x s16>) = G_VECREDUCE_ADD %x", "gives a scalar"),
    ("^%y:_(s32) = G_ADD %x, $w0", "physical register"),
    ("^%y:_(s32) = G_ADD %x, 1", "must be a register"),
    ("^%y:_(s32) = COPY %x\n  %y:_(s32) = COPY %x", "more than once"),
    ("^%y:_ = COPY %x", "needs a type"),
    ("%y:_(s32) = COPY ^%x(s64)", "is s32, not s64"),
    ("^$x0 = COPY %x", "differ in size"),
    ("^%y:_(s32) = G_CONSTANT i64 1", "64 bits"),
    ("%y:_(s32) = G_FCONSTANT float ^1.0e39", "`float` holds"),
    ("%y:_(s32) = G_FCONSTANT float ^0x3FF0000000000001", "`float` holds"),
    ("^%y:_(s16) = G_ZEXT %x", "cannot turn s32 into s16"),
    ("^%y:_(s32) = G_SEXT_INREG %x, 32", "from 1 to 31"),
    ("^%y:_(s32) = G_LOAD %p", "memory operands"),
    ("^%y:_(s32) = G_LOAD %x :: (load (s32))", "not a pointer"),
    ("^%y:_(s32) = G_ZEXTLOAD %p :: (load (s32))", "too large"),
    ("%y:_(s32) = G_LOAD %p :: (load (s32), align ^3)", "power of two"),
    ("^%y:_(<3 x s32>) = G_BUILD_VECTOR %x, %x", "do not make"),
    ("^%y:_(s1) = G_ICMP floatpred(olt), %x, %x", "wrong kind"),
    ("%y:_(p0) = G_FRAME_INDEX ^%stack.0", "no object 0"),
    ("G_BR %^bb.4", "no block"),
    ("G_BR %bb.0\n  ^G_TRAP", "terminator"),
    ("^%y:_(s32) = G_PHI %x, %bb.0", "come first"),
    ("bb.1:\n  ^%y:_(s32) = G_PHI %x, %bb.1", "not a predecessor"),
    ("^bb.0:", "defined twice"),
    ("%y:_(^s8388609) = G_IMPLICIT_DEF", "2^23"),
    ("%y:_(^<1 x s32>) = G_IMPLICIT_DEF", "lanes"),
    ("BL @^\"open", "quote"),
    ("%y:_(s32) = COPY %x ^%x", "end of the line"),
    ("%y:_(s32) = COPY %x^é", "U+00E9"),
    ("RET_ReallyLR implicit $w0,^\u{a0}implicit %x", "U+00A0"),
    ("DBG_VALUE %x, $noreg, !1, ^㻶", "must be ASCII"),
    ("DBG_VALUE %x, $noreg, !1, !DIExpression(^…)", "must be ASCII"),
];

const DOCUMENTS: &[(&str, &str)] = &[
    ("^body: |\n", "no `name:`"),
    ("name: f\n^name: g\n", "`---`"),
    ("name: f\n^%0 = COPY $x0\n", "a key"),
    ("^\tname: f\n", "line up"),
    ("  name: f\n^ body: |\n", "line up"),
    ("name: f\nbody: ^bb.0\n", "expected `|`"),
    ("name: f\nbody: |\n  ^G_TRAP\n", "label"),
    ("name: f\nregisters:\n  - { ^class: _ }\n", "no `id`"),
    ("name: f\nstack: [ { id: 0 }^", "an item"),
    ("name: f\nstack:\n  - { id: ^x }\n", "number"),
    ("name: f\njumpTable:\n  entries:\n    - blocks: [ '%^bb.3' ]\n", "no block"),
    ("name: f\nliveins:\n  - { reg: '$x0', virtual-reg: '%1 ^%2' }\n", "expected `'`"),
];

#[track_caller]
fn assert_refused(marked: &str, message: &str) {
    let error = Function::parse(&marked.replacen('^', "", 1), &ParseOptions::default())
        .err()
        .expect(marked);
    assert!(error.to_string().contains(message), "{marked}: {error}");
    assert_eq!(Some(error.offset()), marked.find('^'), "{marked}: {error}");
}

#[test]
fn faults_are_named_and_placed() {
    BODIES
        .iter()
        .for_each(|(lines, message)| assert_refused(&format!("{PRELUDE}{lines}\n"), message));
    DOCUMENTS.iter().for_each(|(document, message)| assert_refused(document, message));
}

#[test]
fn only_tracked_liveness_demands_that_definitions_come_first() {
    let marked = format!("{PRELUDE}^$w0 = COPY %y\n  %y:_(s32) = COPY %x\n");
    assert_refused(&format!("tracksRegLiveness: true\n{marked}"), "not defined on every path");
    let function = Function::parse(&marked.replace('^', ""), &ParseOptions::default()).unwrap();
    assert_eq!(function.verify(), Ok(()));
}

#[test]
fn deep_nesting_is_refused() {
    assert_refused(&format!("{PRELUDE}BL {}^{}", "(".repeat(256), "(".repeat(100_000)), "256");
    assert_refused(&format!("name: f\nstack: [{{ id: {}^[", "[".repeat(256)), "256");
}

#[test]
fn a_debug_instruction_may_name_an_undefined_register() {
    let text = format!("{PRELUDE}DBG_VALUE %gone:_(s64), $noreg, !1, !DIExpression()");
    let function = Function::parse(&text, &ParseOptions::default()).unwrap();
    assert!(text.ends_with(&function.inst_text(function.insts().last().unwrap())));
}

#[test]
fn the_ir_module_comes_first() {
    assert_eq!(Documents::split("name: f\n--- |\n").unwrap_err().offset(), 8);
}
