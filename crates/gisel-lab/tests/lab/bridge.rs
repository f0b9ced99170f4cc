//! `compare` with real LLVM in the loop: sizes, instructions, times, and two builds.

use gisel_lab::Registry;
use gisel_lab::combiner::Stage;
use gisel_lab::combiner::prelude::*;
use gisel_lab::experiment::{Program, Selection, Setup, measure, measure_size};
use gisel_llvm::Tool;
use serde_json::{Value, json};

use crate::desk::{Desk, assert_says};

/// MIR text cannot describe `a` or `sum`. Rules 188 and 192 of `pre` turn their divisions into
/// multiplications.
const TRAPS: &str = "struct G { ~G(); }; void use(int);
    void a(int x, int y) { G g; use(x / 7); use(y / 9); use(x % 11); use(y % 13); }
    int sum(int n, ...) { __builtin_va_list l; __builtin_va_start(l, n); return __builtin_va_arg(l, int) / 5; }
    struct Pair { char text[24]; }; void copy(Pair *p) { Pair own = *p; use(own.text[p->text[0]]); }";
const RULES_OFF: &str = "-aarch64prelegalizercombiner-disable-rule=188,192";

/// The executable bytes that `llc` makes of each file in `c`, by `llvm-objdump`.
fn direct_bytes(desk: &Desk, flags: &str) -> Vec<u64> {
    let [llc, objdump] =
        [Tool::Llc, Tool::Objdump].map(|tool| tool.path().unwrap().display().to_string());
    let bytes = |(_, file): (_, gisel_experiment::corpus::SourceFile)| {
        let headers = desk.run(
            &format!(
                "{llc} -O{} -global-isel -global-isel-abort=2 -relocation-model=pic {flags} -filetype=obj c/{} -o a.o && {objdump} -h a.o",
                file.level, file.bitcode.unwrap().display()
            ),
            0,
        );
        let sections = headers.lines().filter(|line| line.ends_with("TEXT"));
        sections
            .map(|line| u64::from_str_radix(line.split_whitespace().nth(2).unwrap(), 16).unwrap())
            .sum()
    };
    desk.imported().into_iter().map(bytes).collect()
}

fn sizes(report: &Value) -> [u64; 2] {
    ["old", "new"].map(|side| report["rows"][0][side]["text_bytes"].as_u64().unwrap())
}

fn with_traps(flags: &str) -> Desk {
    let desk = Desk::with(&[("a.cpp", TRAPS)]);
    desk.run(&format!("lab import a.cpp -o c --no-trace {flags}"), 0);
    desk
}

#[test]
#[ignore = "needs LLVM 22"]
fn sizes_are_those_of_a_direct_compile() {
    let desk = with_traps("");
    let expected = ["", RULES_OFF].map(|flags| direct_bytes(&desk, flags)[0]);
    assert_ne!(expected[0], expected[1]);
    assert_eq!(sizes(&desk.json("lab compare c --new pre.disable=188+192 --size")), expected);

    // Without its bitcode, the same change is not called none.
    let (_, file) = &desk.imported()[0];
    desk.write("loose.mir", &desk.mir(file));
    let report = desk.json("lab compare loose.mir --new pre.disable=188+192 --size");
    assert_eq!(report["rows"][0]["change"]["text_bytes"], Value::Null);
    assert_says(&report["notes"].to_string(), "which MIR cannot describe");
}

/// The legalizer builds the load anew, so the store becomes the first user of `%b`, and decides
/// whether the two offsets are added. In the text, the load comes first.
#[test]
#[ignore = "needs LLVM 22"]
fn sizes_follow_the_order_of_llvms_use_lists() {
    let source = r#"target triple = "aarch64-linux-gnu"
        define void @f(ptr %p, ptr %q, i64 %x) {
          %a = getelementptr i8, ptr %p, i64 264
          store volatile ptr %a, ptr %q
          %b = getelementptr i8, ptr %a, i64 256
          %v = load <2 x ptr>, ptr %b
          store <2 x ptr> %v, ptr %q
          store i64 %x, ptr %b
          ret void
        }"#;
    let desk = Desk::with(&[("a.ll", source)]);
    desk.run("lab import a.ll -o c --no-trace -- -Xclang -disable-llvm-passes", 0);
    // A fix is beyond LLVM's own combiner, and this one has nothing to mend here.
    let report = desk.json("lab compare c --new fix-zero-vscale --size");
    assert_eq!(sizes(&report), [direct_bytes(&desk, "")[0]; 2]);
}

/// Unsound, so that the same code can be had from another source.
fn urem_to_xor(view: &View, urem: Inst) -> Option<Rewrite> {
    let [result, x, y] = view.regs(urem);
    replace_root(move |r| r.build(Opcode::Xor, result, [x, y]))
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_users_rule_reaches_landing_pads_and_variadic_functions() {
    let source = "struct G { ~G(); }; void use(unsigned); struct Text { char bytes[24]; }; void keep(Text *);
        void a(unsigned x, unsigned y, Text *p) { G g; Text own = *p; keep(&own); use(x OP y); }
        int b(unsigned x, ...) { __builtin_va_list l; __builtin_va_start(l, x); return x OP __builtin_va_arg(l, unsigned); }";
    let rule = rule!(urem_to_xor: Urem);
    let registry = Registry::builtin().with_rule(rule, &[Stage::Unoptimized, Stage::PreLegalizer]);
    for level in [0, 2] {
        let desk = Desk::with(&[("a.cpp", source)]);
        let expected = ["^", "%"].map(|operator| {
            desk.run(
                &format!("lab import a.cpp -o c --no-trace -O{level} -- -g -DOP={operator}"),
                0,
            );
            Some(direct_bytes(&desk, "")[0])
        });
        assert_ne!(expected[0], expected[1]);
        let programs = Selection::default().programs(&[desk.path("c")]).unwrap();
        let setup = |config: &str| {
            Setup::new(&config.parse().unwrap(), &registry, &Program::stages(&programs))
        };
        let setups = [&setup("urem_to_xor").unwrap(), &setup("llvm").unwrap()];
        let mut sides = measure(&programs, &setups, registry.cost_model()).unwrap();
        measure_size(&programs, &setups, &mut sides).unwrap();
        assert_eq!([0, 1].map(|side| sides[side].programs[0].text_bytes), expected);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn code_that_objects_share_counts_once() {
    let source = |name| {
        format!(
            "[[gnu::noinline]] inline int shared(int x) {{ return x * x + 3; }} int {name}(int x) {{ return shared(x); }}"
        )
    };
    let desk = Desk::with(&[("a.cpp", &source("a")), ("b.cpp", &source("b"))]);
    for target in ["aarch64-linux-gnu", "arm64-apple-macos"] {
        desk.run(&format!("lab import a.cpp b.cpp -o c --no-trace -- --target={target}"), 0);
        let apart = direct_bytes(&desk, "");
        // `a` and `b` are a branch each.
        assert_eq!(
            sizes(&desk.json("lab compare c --size"))[0],
            apart[0] + 4,
            "{target}: {apart:?}"
        );
    }
}

#[test]
#[ignore = "needs LLVM 22 and Valgrind"]
fn the_measured_figure_leads_and_covers_later_passes() {
    let desk = with_traps("");
    let line = "lab compare c --new pre.disable=188+192 --confirm";
    let confirmed = &desk.json(line)["confirmed"];
    let difference = |pair: &Value| pair[1].as_i64().unwrap() - pair[0].as_i64().unwrap();
    let (compile, pre) = (&confirmed["compiles"][0], &confirmed["passes"][0]);
    assert_eq!((&compile["functions"], &pre["differing_counters"]), (&json!([3, 3]), &json!([])));
    // A division is less work for every later pass than what replaces it.
    assert!(
        difference(&compile["instructions"]) < 2 * difference(&pre["measured_instructions"]).min(0)
    );
    let printed = desk.run(line, 0);
    assert!(printed.find("code generation") < printed.find("visits"), "{printed}");
    assert!(!printed.contains("refuted"), "{printed}");
    let shipped = include_str!("../../../gisel-cost/data/combiner-costs.json");
    let mut table: Value = serde_json::from_str(shipped).unwrap();
    table["passes"]["pre"]["later"]["live"] = json!(0);
    desk.write("costs.json", &table.to_string());
    assert_says(&desk.run(&format!("{line} --cost-model costs.json"), 0), "refuted");
}

#[test]
#[ignore = "needs LLVM 22"]
fn two_builds_are_sized_and_timed() {
    let desk = with_traps("");
    let llc = Tool::Llc.path().unwrap();
    desk.script("mine/bin/llc", &format!("exec {} {RULES_OFF} \"$@\"", llc.display()));
    let report = desk.json("lab compare c --new llvm=mine --size --time --seconds 0");
    assert_eq!(sizes(&report), ["", RULES_OFF].map(|flags| direct_bytes(&desk, flags)[0]));
    assert!(report["time"]["rows"][0]["new_ns"].as_u64() > Some(0));

    let time = &desk.json("lab compare c --new single-round --time --seconds 0")["time"]["rows"][0];
    assert!(time["old_ns"].as_u64() < time["whole"]["old_ns"].as_u64());
    desk.script("mine/bin/llc", "echo 'LLVM version 21.1.0'");
    assert_says(&desk.run("lab compare c --new llvm=mine", 1), "is of LLVM 21.1.0, before 22");
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_takes_the_stack_objects_that_lowering_adds() {
    let source = "typedef int V __attribute__((vector_size(16)));
        V put(V v, int x, long i) { v[i] = x; return v; }";
    let desk = Desk::with(&[("a.c", source)]);
    desk.run("lab import a.c -o c --no-trace", 0);
    // The lab adds a `G_FREEZE`, which takes no bytes.
    let report = desk.json("lab compare c --new fix-poison-index --size");
    assert_eq!(report["rows"][0]["live_functions_changed"], 1);
    assert_eq!(sizes(&report), [direct_bytes(&desk, "")[0]; 2]);
}
