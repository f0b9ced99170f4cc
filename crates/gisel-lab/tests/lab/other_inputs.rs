//! Input that is not LLVM 22's MIR: other versions', IR, bitcode, and files that were saved badly.

use std::fs::{self, File};
use std::io::Seek;
use std::process::{Command, Stdio};

use crate::common::{Outcome, lab, lab_in};

#[track_caller]
fn read_back(input: &str) -> String {
    let outcome = lab("combine -run-pass=none", &[("in.mir", input)]);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    outcome.stdout
}

fn function(keys: &str, lines: &str) -> String {
    format!("name: f\n{keys}body: |\n  bb.0:\n    {lines}\n")
}

#[test]
fn keys_of_llvm_19_become_those_of_22() {
    let old =
        "hasEHCatchret: true\nframeInfo:\n  savePoint:  ''\n  hasCalls: true\n  restorePoint: ''\n";
    let new = "hasEHContTarget: true\nframeInfo:\n  hasCalls: true\n";
    assert_eq!(read_back(&function(old, "G_TRAP")), read_back(&function(new, "G_TRAP")));
}

#[test]
fn references_in_double_quotes_are_renumbered_too() {
    let keys = r#"liveins: [ { reg: "$x0", virtual-reg: "%7" } ]
jumpTable: { kind: block-address, entries: [ { id: 0, blocks: [ "%bb.5", '%bb.5' ] } ] }
"#;
    let printed = read_back(&function(keys, "%7:gpr64 = COPY $x0\n  bb.5:"));
    // `llc-22` gives these numbers.
    assert!(printed.contains(r#"virtual-reg: "%0""#), "{printed}");
    assert!(printed.contains(r#"[ "%bb.1", '%bb.1' ]"#), "{printed}");
}

#[test]
fn a_comment_over_several_lines_hides_the_labels_in_it() {
    let start = "INLINEASM &\"/*\", 1 ; /*\n  bb.1:\n    INLINEASM &nop, 0";
    let commented = format!("{start} /* é\n  bb.2:\n    G_TRAP\n  bb.1: */\n    G_TRAP");
    let printed = read_back(&function("", &commented));
    // `llc-22` reads two blocks and one trap.
    assert_eq!(printed, read_back(&function("", &format!("{start}\n    G_TRAP"))));
    assert!(printed.contains("  bb.1:"), "{printed}");
}

#[test]
fn later_spellings_become_those_of_22() {
    let pairs = [
        ("(<4 x f32>) = G_IMPLICIT_DEF", "(<4 x s32>) = G_IMPLICIT_DEF"),
        ("(i8) = G_LOAD %p :: (load (i8))", "(s8) = G_LOAD %p(p0) :: (load (s8))"),
        ("(i64) = G_CTTZ_ZERO_POISON %p", "(s64) = G_CTTZ_ZERO_UNDEF %p(p0)"),
        ("(bf16) = G_FCONSTANT bfloat -2.000000e+00", "(s16) = G_FCONSTANT bfloat 0xRC000"),
        ("(f16) = G_FCONSTANT half 9.997560e-02", "(s16) = G_FCONSTANT half 0xH2E66"),
        ("(f16) = G_FCONSTANT half +inf", "(s16) = G_FCONSTANT half 0xH7C00"),
        ("(f16) = G_FCONSTANT half -qnan", "(s16) = G_FCONSTANT half 0xHFE00"),
        ("(f16) = G_FCONSTANT half +nan(0x5)", "(s16) = G_FCONSTANT half 0xH7E05"),
        ("(f16) = G_FCONSTANT half +snan(0x5)", "(s16) = G_FCONSTANT half 0xH7C05"),
        ("(f32) = G_FCONSTANT float f0x3F800000", "(s32) = G_FCONSTANT float 1.000000e+00"),
        (
            "(f128) = G_FCONSTANT fp128 1.000000e-01",
            "(s128) = G_FCONSTANT fp128 0xL999999999999999A3FFB999999999999",
        ),
    ];
    for (later, current) in pairs {
        let printed = read_back(&function("", &format!("%p:_(p0) = COPY $x0\n    %r:_{later}")));
        assert!(printed.contains(&format!("%r:_{current}\n")), "{printed}");
    }
}

#[test]
fn ir_and_bitcode_get_the_command_that_converts_them() {
    let directory = tempfile::tempdir().unwrap();
    let inputs: [&[u8]; 4] = [
        b"; ModuleID = 'a.c'\nsource_filename = \"a.c\"\n",
        b"\n%pair = type { i8, i8 }\ndefine void @f() {\n  ret void\n}\n",
        b"BC\xC0\xDE\x35\x14\0\0",
        b"\xDE\xC0\x17\x0B\0\0\0\0",
    ];
    for input in inputs {
        fs::write(directory.path().join("input"), input).unwrap();
        let outcome = lab_in(directory.path(), "combine input", Stdio::null());
        assert_eq!(outcome.status, 1);
        assert!(outcome.stderr.contains("`llc-22 -O2 -global-isel -stop-"), "{}", outcome.stderr);
    }
}

#[test]
fn a_file_that_seems_empty_does_not_pass_in_silence() {
    let old_mac = format!("# A comment.\n{}", function("", "G_TRAP")).replace('\n', "\r");
    for (input, status, message) in [(old_mac.as_str(), 1, "CR alone"), ("", 0, "no functions")] {
        let outcome = lab("combine", &[("in.mir", input)]);
        assert_eq!(outcome.status, status);
        assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
    }
}

#[test]
fn paths_may_have_blanks_and_any_letters() {
    let directory = tempfile::tempdir().unwrap();
    let odd = directory.path().join("größe 项目");
    fs::create_dir(&odd).unwrap();
    for line in [
        "synth --functions 1 --size 10 -o @f.mir",
        "combine @f.mir -o @out.mir --report @report.json --trace @visits",
        "check @out.mir --no-solver -o @verdicts",
        "explain @out.mir --html @misses.html",
        "rules @out.mir",
        "compare @out.mir --save @saved.json --lit-json @lit",
        "compare @out.mir --old @saved.json",
        "noise @lit/old.json @lit/new.json --metric visits",
        "study spill-cost --sizes 2 --ll @module.ll",
        "subtarget @module.ll @out.mir",
    ] {
        let path = |word: &str| word.replace('@', &format!("{}/ä ", odd.display()));
        let mut command = Command::new(env!("CARGO_BIN_EXE_gisel-lab"));
        let output = command.args(line.split(' ').map(path)).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }
    assert_eq!(fs::read_dir(odd).unwrap().count(), 9);
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("huge");
    File::create(&path).unwrap().set_len((4 << 30) + 1).unwrap();
    for arguments in ["combine huge", "combine", "subtarget -", "noise huge"] {
        let mut stdin = File::open(&path).unwrap();
        let outcome = lab_in(directory.path(), arguments, stdin.try_clone().unwrap().into());
        assert_eq!((outcome.status, stdin.stream_position().unwrap()), (1, 0));
        assert!(outcome.stderr.contains("over the limit of 4 GiB"), "{}", outcome.stderr);
    }
}

#[test]
fn each_shell_gets_its_completions() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let outcome = lab(&format!("completions {shell}"), &[]);
        assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
        assert!(outcome.stdout.contains("queries-per-function"), "{shell}");
    }
}

#[test]
fn bf16_is_moved_but_never_taken_for_half() {
    let start =
        "%b:_(bf16) = COPY $h0\n    %v:_(<4 x bf16>) = COPY $d1\n    %f:_(f32) = COPY $s2\n    ";
    let outcome =
        |line: &str| lab("check", &[("in.mir", &function("", &format!("{start}{line}")))]);
    for line in [
        "%r:_(bf16) = G_FPTRUNC %f",
        "%r:_(f32) = G_FPEXT %b",
        "%r:_(s16) = G_FADD %b, %b",
        "%r:_(<4 x i1>) = G_FCMP floatpred(olt), %v, %v",
        "%r:_(bf16) = G_SITOFP %f",
        "%r:_(bf16) = nnan G_FNEG %b",
    ] {
        let Outcome { status, stderr, .. } = outcome(line);
        assert!(status == 1 && stderr.contains("`bf16`") && stderr.contains(":7:5"), "{stderr}");
    }
    for line in ["%r:_(bf16) = G_FNEG %b", "%r:_(<2 x bf16>) = G_BUILD_VECTOR %b, %b"] {
        assert_eq!(outcome(line).status, 0, "{line}");
    }
}

#[test]
fn a_later_cast_between_an_integer_and_a_float_is_a_copy() {
    let cast = function("", "%i:_(i32) = COPY $w0\n    %f:_(f32) = G_BITCAST %i");
    assert!(read_back(&cast).contains("%f:_(s32) = COPY %i(s32)"));
}
