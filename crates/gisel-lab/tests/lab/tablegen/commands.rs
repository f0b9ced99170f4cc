//! A file of TableGen as a setting of each command.

use crate::desk::{Desk, assert_says};

const SELECT_OF_NOT: &str = "// select (not c), a, b
def select_of_not : GICombineRule<(defs root:$root),
  (match (G_XOR i1:$not, $c, -1), (G_SELECT $root, $not, $a, $b)),
  (apply (G_SELECT $root, $c, $b, $a))>;
";
const DOUBLE_SMALL: &str = "def double_small : GICombineRule<(defs root:$root),
  (match (G_ADD $root, $x, $x), [{ return VT->getKnownBits(${x}.getReg()).isNonNegative(); }]),
  (apply (G_SHL $root, $x, (i64 1)))>;
def halve : GICombineRule<(defs root:$root, register_matchinfo:$x),
  (match (G_SMULH $root, $a, $b):$mi, [{ return mi_match(${a}.getReg(), MRI, m_GZExt(m_Reg(${x}))); }]),
  (apply [{ B.buildSExt(${root}.getReg(), ${x}); ${mi}->eraseFromParent(); }])>;
";
const FUNCTIONS: &str = "---
name: small
body: |
  bb.0:
    %w:_(s32) = COPY $w0
    %x:_(s64) = G_ZEXT %w
    %sum:_(s64) = G_ADD %x, %x
    %high:_(s64) = G_SMULH %x, %sum
    $x0 = COPY %sum
    $x1 = COPY %high
...
---
name: any
body: |
  bb.0:
    %x:_(s64) = COPY $x0
    %y:_(s64) = COPY $x1
    %c:_(s1) = G_TRUNC %x
    %true:_(s1) = G_CONSTANT i1 true
    %not:_(s1) = G_XOR %c, %true
    %sum:_(s64) = G_ADD %x, %x
    %chosen:_(s64) = G_SELECT %not, %sum, %y
    $x0 = COPY %chosen
...
";

fn desk() -> Desk {
    Desk::with(&[("my.td", SELECT_OF_NOT), ("cpp.td", DOUBLE_SMALL), ("f.mir", FUNCTIONS)])
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_file_is_a_setting_of_every_command() {
    let desk = desk();
    let combined = desk.run("lab combine f.mir --strategy my.td", 0);
    assert_says(&combined, "G_SELECT %c(s1), %y, %sum");
    assert_says(&combined, "In pre, on G_SELECT, select_of_not yields to");
    let report = desk.json("lab compare f.mir --new my.td --confirm");
    assert_eq!(report["rows"][0]["new"]["passes"][0]["combines_by_rule"]["select_of_not"], 1);
    assert_eq!(report["confirmed"]["unconfirmed"], serde_json::json!([]));
    assert_says(&desk.run("lab rules f.mir --config my.td", 0), "select_of_not");
    assert_says(&desk.run("lab check f.mir --strategy my.td", 0), "select_of_not");
    assert_says(&desk.run("lab explain f.mir --strategy my.td", 0), "select_of_not");
    assert_says(
        &desk.run("lab compare f.mir --new post=my.td", 0),
        "is in post, which does not run here",
    );
    assert_says(&desk.run("lab combine f.mir --strategy my.td -o my.td", 2), "my.td");
}

#[test]
#[ignore = "needs LLVM 22"]
fn other_cpp_is_run_by_llvm() {
    let desk = desk();
    let combined = desk.run("lab combine f.mir --strategy cpp.td,my.td", 0);
    ["G_SHL %x", "%high:_(s64) = G_SEXT %w", "G_SELECT %c(s1), %y, %sum"]
        .iter()
        .for_each(|it| assert_says(&combined, it));
    let report = desk.json("lab compare f.mir --new cpp.td,my.td");
    let fired = &report["rows"][0]["new"]["passes"][0]["combines_by_rule"];
    assert!(
        ["double_small", "halve", "select_of_not"].iter().all(|rule| fired[rule] == 1),
        "{fired}"
    );
    assert_says(&report["notes"].to_string(), "real LLVM runs");
    assert_says(&desk.run("lab explain f.mir --strategy cpp.td", 0), "explain leaves out halve");

    desk.write("bad.td", &format!("\n\n{}", DOUBLE_SMALL.replace("isNonNegative", "isSmall")));
    assert_says(&desk.run("lab compare f.mir --new bad.td", 1), "bad.td:3:");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_port_takes_the_place_of_the_built_in_rule_in_each_pass() {
    let desk = desk();
    desk.write("port.td", &SELECT_OF_NOT.replace("select_of_not", "select_same_val"));
    let report = desk.json("lab compare synth:o2,functions=3 -run-pass=aarch64-prelegalizer-combiner,aarch64-postlegalizer-combiner --new port.td");
    let placements = report["placements"].as_array().unwrap();
    assert!(placements.iter().map(|it| &it["pass"]).eq(["pre", "post"]), "{placements:?}");
    assert!(placements.iter().all(|it| it["replaces"] == true));
    assert_says(&report["notes"].to_string(), "select_same_val now yields to");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_file_as_users_save_it_is_read_and_a_slip_is_located() {
    let desk = desk();
    let whole = format!("\u{feff}include \"llvm/Target/GlobalISel/Combine.td\"\n{SELECT_OF_NOT}")
        .replace('\n', "\r\n");
    desk.write("my rules/a=b.td", whole.trim_end());
    assert_says(&desk.run("lab combine f.mir --strategy 'my rules/a=b.td'", 0), "%y, %sum");
    for (from, to, message) in [
        ("G_XOR", "G_XORR", "slip.td:3:11: error: Variable not defined: 'G_XORR'"),
        ("$b, $a)", "$b, $z)", "slip.td:2:5: error: "),
        (">;", ">", "slip.td:4:1: "),
        ("$c, $b, $a", "$c, $c, $a", "select_of_not makes invalid MIR"),
        (
            "(G_SELECT $root, $c, $b, $a)",
            r#"(G_CONSTANT $root, (GITypeOf<"$a"> 0))"#,
            "slip.td:2:1: cannot run select_of_not",
        ),
        (SELECT_OF_NOT, "// nothing", "slip.td defines no GICombineRule"),
    ] {
        desk.write("slip.td", &SELECT_OF_NOT.replace(from, to));
        assert_says(&desk.run("lab combine f.mir --strategy slip.td", 1), message);
    }
}
