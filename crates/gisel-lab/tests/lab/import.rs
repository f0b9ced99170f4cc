//! `gisel-lab import`, with real LLVM.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use gisel_llvm::{Pass, Tool};
use serde_json::{Value, json};

use crate::desk::{Desk, assert_says};

/// Its MIR holds the value of `GAIN`.
const GAIN: &str =
    "#ifndef GAIN\n#define GAIN 1\n#endif\nint f(int x) { return x + 1000 + GAIN; }\n";

/// Imports the build in `b`, in which each of `commands` compiles its file, and which must not change.
fn import_build(desk: &Desk, commands: &[(&str, &str)], status: i32) -> Value {
    let entry = |(file, command): &(&str, &str)| json!({"directory": ".", "file": file, "command": command});
    desk.write(
        "b/compile_commands.json",
        &Value::from_iter(commands.iter().map(entry)).to_string(),
    );
    let before = desk.listing("b");
    let printed = desk.run("lab import b -o c --json 2>/dev/null", status);
    assert_eq!(desk.listing("b"), before, "{commands:?}");
    serde_json::from_str(&printed).unwrap()
}

#[test]
#[ignore = "needs LLVM 22"]
fn clangs_driver_says_what_a_command_means() {
    let commands = [
        "cc -z now -O2 -DGAIN=3 -c a.c",
        "cc -O2 -DGAIN=3 -c a.c --output=a.o",
        "cc -arch arm64 -arch x86_64 -isysroot /sdk --optimize=2 --define-macro GAIN=3 -c a.c",
        "aarch64-linux-gnu-gcc -mabi=lp64 -O2 -DGAIN=3 -c a.c",
        "c++ @not-built-yet.modmap -O2 -DGAIN=3 -c a.c",
        "cc -flto -fsanitize=cfi -fvisibility=hidden -fwhole-program-vtables -O2 -DGAIN=3 -c a.c",
        "cc -include h.h -O2 -c a.c",
        "cc -Xclang -include-pch -Xclang h.h.pch -Xclang -include -Xclang h.h -O2 -c a.c",
        "cc -I #odd -O2 -DGAIN=3 -c a.c",
        "ccache gcc -m32 -march=native -mavx2 -mfpmath=sse -fcf-protection -aux-info x -O2 -DGAIN=3 a.c lib.a",
        "cc -O2 -DGAIN=3 -Xlinker -O0 -S -save-temps -MD -MF a.o -MJ a.o --write-dependencies a.c",
        "cc -O2 -DGAIN=3 -g -gsplit-dwarf --coverage -fstack-usage -ftime-trace=a.o -c a.c",
        "cc -O2 -DGAIN=3 -fsave-optimization-record -save-stats -fmodules -fmodules-cache-path=m -c a.c",
        "cc -O2 -DGAIN=3 -mllvm -stats -mllvm -info-output-file=a.o -ftime-report -c a.c",
    ];
    let files = [
        ("b/a.c", GAIN),
        ("b/a.o", "mine"),
        ("b/h.h", "enum {E};\n#define GAIN 3"),
        ("b/h.h.pch", "x86"),
    ];
    let desk = Desk::with(&files);
    for command in commands {
        import_build(&desk, &[("a.c", command)], 0);
        let [(_, file)] = &desk.imported()[..] else { panic!("{command}") };
        let mir = desk.mir(file);
        assert!(
            file.level == 2 && mir.contains("i32 1003") && !mir.contains("optnone"),
            "{command}"
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn what_cannot_be_imported_is_named() {
    let desk = Desk::with(&[
        ("b/a.c", GAIN),
        ("b/bad.c", "int f( {"),
        ("b/m.cppm", "export module m; export int f(int x) { return x + 1; }"),
        ("b/user.cpp", "import m; int g() { return f(1); }"),
        ("b/fast.S", ""),
    ]);
    let commands = [
        ("a.c", "clang-cl /O2 /DGAIN=3 -c a.c"),
        ("bad.c", "cc -O2 -c bad.c"),
        ("m.cppm", "c++ -std=c++20 -O2 -mavx2 -fmodule-output=m.pcm -c m.cppm"),
        ("user.cpp", "c++ -std=c++20 -O2 -fmodule-file=m=m.pcm -c user.cpp"),
        ("fast.S", "cc -c fast.S"),
    ];
    let summary = import_build(&desk, &commands, 0);
    for part in ["`clang-cl` takes MSVC's flags", "bad.c:1:8: error", "it imports C++ modules"] {
        assert_says(&summary["rows"].to_string(), part);
    }
    assert_eq!(
        (&summary["skipped"], &summary["dropped_flags"]),
        (&json!(["fast.S"]), &json!(["-mavx2"]))
    );
    assert_eq!(Vec::from_iter(desk.imported().into_iter().map(|it| it.1.source)), ["m.cppm"]);
    assert_says(&desk.run("lab import b/a.c -o c -- -mcpu=neoverse-typo", 1), "neoverse-typo");
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_mir_is_what_llc_prints() {
    let source = "struct G { ~G(); }; void use(int);
        static inline int sum(int *p, int n) { int s = 0; while (n--) s += *p++; return s; }
        void a(int *p, int n) { G g; char text[64]; use(sum(p, n)); use(text[n]); }
        int b(int *p) { return sum(p, 9) / 7; }";
    let desk = Desk::with(&[("a.cpp", source)]);
    desk.run("lab import a.cpp -o c -O0 -O2 -- -g -fstack-protector-strong", 0);
    for (_, file) in desk.imported() {
        assert!(file.trace.is_some());
        for &pass in Pass::at_level(file.level) {
            let (llc, bitcode) = (Tool::Llc.path().unwrap(), file.bitcode.as_ref().unwrap());
            let expected = desk.run(&format!(
                "{} -O{} -global-isel -global-isel-abort=2 -relocation-model=pic -stop-before={} <c/{}",
                llc.display(), file.level, pass.llc_name(), bitcode.display()
            ), 0);
            let actual = fs::read_to_string(desk.path("c").join(file.input_of(pass).unwrap()));
            assert_eq!(actual.unwrap(), expected, "{pass} at -O{}", file.level);
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn invalid_functions_and_fallbacks_are_named_and_counted() {
    let jumps = "int cg(unsigned char *p) { static void *t[] = {&&a, &&b}; goto *t[*p]; a: return 1; b: return 2; }
        int fine(int x) { return x * 8; }";
    let scalable = |name| {
        format!(
            "define <vscale x 4 x i32> @{name}(<vscale x 4 x i32> %x) \"target-features\"=\"+sve\" {{ ret <vscale x 4 x i32> %x }}\n"
        )
    };
    let desk = Desk::with(&[("a.c", jumps), ("w.ll", &["f", "g", "h"].map(scalable).concat())]);
    let printed = desk.run("lab import a.c -o c -O0 -O2 -- --target=arm64_32-apple-watchos9", 0);
    assert_says(&printed, "Invalid as MIR, and left out of a at -O2:\n  a.c: cg: ");
    assert_says(&desk.run("lab compare c --new single-round", 0), "cg");

    let fallbacks = &desk.json("lab import w.ll -o c")["rows"][0]["fallbacks"];
    assert_eq!(*fallbacks, json!([{"source": "w.ll", "functions": ["f", "g", "h"]}]));
    let printed = desk.run("lab import w.ll -o c", 0);
    assert_says(&printed, "w.ll: f, g, h");
    let row = printed.lines().find(|line| line.contains("-O2")).unwrap();
    assert!(row.trim_end_matches([' ', '|']).ends_with(" 3"), "{row}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn programs_of_one_name_are_kept_apart() {
    let desk =
        Desk::with(&[("alpha/main.c", GAIN), ("beta/main.c", GAIN), ("old/beta/main.c", GAIN)]);
    for input in ["alpha", "beta", "old/beta", "beta", "alpha/main.c", "beta/main.c", "old/beta"] {
        desk.run(&format!("lab import {input} -o c --no-trace"), 0);
    }
    let names = Vec::from_iter(desk.imported().into_iter().map(|it| it.0));
    assert_eq!(names, ["alpha", "beta", "old-beta", "main", "beta-main"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn only_what_changed_is_redone() {
    let uses_header = format!("#include <h.h>\n{GAIN}");
    let desk = Desk::with(&[("a.c", GAIN), ("b.c", &uses_header), ("far/h.h", "")]);
    let redone = || {
        let before = desk.listing("c");
        desk.run("lab import a.c b.c -o c --name p -O0 -- -Inear -Ifar", 0);
        let after = desk.listing("c");
        assert!(before.is_empty() || before.len() == after.len(), "{after:#?}");
        let is_new = |path| before.get(path) != after.get(path);
        after
            .keys()
            .filter(|path| path.extension().is_some_and(|it| it == "bc") && is_new(*path))
            .count()
    };
    assert_eq!([redone(), redone()], [2, 0]);
    for (header, value) in [("far/h.h", 5), ("near/h.h", 6)] {
        desk.write(header, &format!("#define GAIN {value} - 1"));
        assert_eq!(redone(), 1);
        assert_says(&desk.mir(&desk.imported()[1].1), &format!("i32 {value}"));
    }
    fs::write(desk.path("c").join(desk.imported()[0].1.mir().next().unwrap().1), "").unwrap();
    assert_eq!(redone(), 1);
    assert_says(&desk.run("lab import b.c -o c --name p -O0 -- -Ifar", 0), "loses 1 file: a.c");
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_import_that_is_stopped_changes_nothing_and_leaves_nothing() {
    let desk = Desk::with(&[("a.c", GAIN), ("b.c", GAIN)]);
    let import = "lab import a.c b.c -o c --name p -j1";
    desk.run(import, 0);
    let contents = || Vec::from_iter(desk.imported().iter().map(|(_, file)| desk.mir(file)));
    let before = contents();
    let scratch = || {
        let all = desk.listing("").into_keys();
        all.filter(|path| {
            path.parent().unwrap().ends_with("tmp") || path.to_string_lossy().contains("/c/.")
        })
        .count()
    };
    let until = |holds: &dyn Fn() -> bool| {
        let wait = |_: &u32| {
            holds() || {
                std::thread::sleep(Duration::from_millis(20));
                false
            }
        };
        (0..3000).find(wait).expect("it happens within a minute");
    };

    // Clang waits for ever at the pipe, once `a.c` is done.
    desk.write("a.c", "int changed(void) { return 7; }");
    desk.write("b.c", "#include \"pipe\"");
    desk.run("mkfifo pipe", 0);
    let files = desk.listing("c/p").len();
    let mut lab = desk.command(import).process_group(0).stdout(Stdio::null()).spawn().unwrap();
    until(&|| desk.listing("c/p").len() >= files + 5 && scratch() > 0);
    desk.run(&format!("kill -KILL -{}", lab.id()), 0);
    lab.wait().unwrap();
    until(&|| scratch() == 0);
    assert_eq!(contents(), before);

    desk.write("b.c", &format!("char large[] = \"{}\";", "x".repeat(100_000)));
    assert_says(&desk.run(&format!("ulimit -f 100; {import}"), 1), "the same command resumes it");
    assert_eq!((contents(), scratch()), (before, 0));
    desk.run(import, 0);
    assert_says(&contents()[0], "changed");
    assert_eq!(desk.listing("c/p").len(), files);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_level_does_not_undo_the_users_flag_for_size() {
    let desk = Desk::with(&[("a.c", GAIN)]);
    desk.run("lab import a.c -o c -O0 -O2 --no-trace -- -Oz", 0);
    let is_small = |(_, file): &(_, _)| desk.mir(file).contains("minsize");
    assert_eq!(Vec::from_iter(desk.imported().iter().map(is_small)), [false, true]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn ir_must_be_for_aarch64() {
    let any = "\u{feff}define void @f() { ret void }\r\n";
    let desk = Desk::with(&[("a.ll", any), ("b.ll", "target triple = \"x86_64-pc-linux\"\r\n")]);
    assert_says(&desk.run("lab import a.ll b.ll -o c", 0), "b.ll: it is IR for x86_64-pc-linux");
    assert_says(&desk.mir(&desk.imported()[0].1), "aarch64-unknown-linux-gnu");
}

#[test]
#[ignore = "needs LLVM 22 and Valgrind"]
fn a_build_without_libraries_imports_the_same_and_says_what_it_lacks() {
    let desk = Desk::with(&[("a.c", GAIN), (".valgrindrc", "--no-such-option")]);
    desk.run("lab import a.c -o c", 0);
    let expected = desk.mir(&desk.imported()[0].1);
    desk.script("own/bin/llc", &format!("exec {} \"$@\"", Tool::Llc.path().unwrap().display()));
    let printed = desk
        .run("export VALGRIND_OPTS=--nor-this; lab import a.c -o c --llvm own --instructions", 0);
    assert_says(&printed, "No subtarget queries were traced: ");
    let (_, file) = &desk.imported()[0];
    assert!(file.trace.is_none() && file.compile_instructions > Some(1_000_000));
    assert_eq!(desk.mir(file), expected);
}

#[test]
fn another_version_of_llvm_is_refused() {
    let desk = Desk::with(&[("a.c", GAIN)]);
    desk.script("bin/llc-22", "echo 'LLVM (http://llvm.org/):'; echo '  LLVM version 14.0.6'");
    for (line, advice) in [
        ("unset GISEL_LAB_LLVM; PATH=$PWD/bin; lab import a.c -o c", "apt install llvm-22"),
        ("lab import a.c -o c --llvm .", ". has no `llc` of LLVM 22"),
        ("export GISEL_LAB_LLVM=bin; lab import a.c -o c", "bin has no `llc` of LLVM 22"),
    ] {
        let printed = desk.run(line, 1);
        assert_says(&printed, advice);
        assert_says(&printed, "llc-22 is of LLVM 14.0.6");
    }
    assert!(!desk.path("c").exists());
}
