//! No output costs its user a file, or a part of one.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use super::{COPIES, Desk, TIMES_EIGHT};

const TIMES: &str = "program,old,new\na,10,11\na,10.1,11.2\n";
const MANIFEST: &str = r#"{"version": 1, "programs": [{"name": "p", "files":
    [{"source": "a.c", "level": 2, "mir": {"pre": "a.pre"}}]}]}"#;

impl Desk {
    /// The exit status of the lab, with redirections as in a shell.
    fn shell(&self, line: &str) -> i32 {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("\"$0\" {line}"), env!("CARGO_BIN_EXE_gisel-lab")]);
        shell.current_dir(self.path("")).output().unwrap().status.code().unwrap()
    }
}

#[test]
fn no_output_replaces_an_input() {
    let files = [
        ("x.mir", TIMES_EIGHT),
        ("a.csv", TIMES),
        ("b.csv", TIMES),
        ("c/corpus.json", MANIFEST),
        ("c/a.pre", COPIES),
        ("loose/y.mir", COPIES),
        ("mine.idioms", "halve: UDIV(x, 2)"),
    ];
    let desk = Desk::with(&files);
    symlink("x.mir", desk.path("soft")).unwrap();
    fs::hard_link(desk.path("x.mir"), desk.path("hard")).unwrap();
    desk.text("compare x.mir --save old.json");
    let saved = desk.read("old.json");
    for line in [
        "noise --html a.csv b.csv",
        "check x.mir -o x.mir",
        "check x.mir -o ./c/../x.mir",
        "check x.mir -o soft",
        "check soft -o hard",
        "check -o x.mir < x.mir",
        "check x.mir >> x.mir",
        "check x.mir --reduce x.mir",
        "check loose -o loose/y.mir",
        "check c -o c/a.pre",
        "combine x.mir --report x.mir",
        "combine x.mir --trace x.mir -o x.mir",
        "compare c --save c/corpus.json",
        "compare c/a.pre --save-old c/corpus.json",
        "compare x.mir --old old.json --save old.json",
        "compare x.mir --old old.json --lit-json .",
        "compare --html c/corpus.json x.mir",
        "compare x.mir --cost-model old.json --save old.json",
        "calibrate c --leave-out p -o c/corpus.json",
        "synth --idioms mine.idioms -o mine.idioms",
    ] {
        assert_eq!(desk.shell(line), 2, "{line}");
        for (name, text) in files.into_iter().chain([("old.json", &saved[..])]) {
            assert_eq!(desk.read(name), text, "{line}");
        }
    }
}

#[test]
fn no_two_outputs_share_a_file() {
    let desk = Desk::with(&[("x.mir", TIMES_EIGHT)]);
    symlink("out.json", desk.path("link")).unwrap();
    for arguments in [
        "combine x.mir -o out.json --report ./out.json",
        "combine x.mir --trace link --report out.json",
        "check x.mir -o out.json --reduce out.json",
        "compare x.mir --save out.json --html out.json",
        "compare x.mir --save out.json --save-old ./out.json",
        "compare x.mir --save runs/new.json --lit-json runs",
        "study shuffle-mask --svg out.json --html out.json",
    ] {
        desk.assert_fails(arguments, 2, "name the same file");
        assert!(!desk.path("out.json").exists(), "{arguments}");
    }
    assert_eq!(desk.shell("combine x.mir --report out > out"), 2);
    assert_eq!(desk.shell("combine x.mir --report /dev/null -o /dev/null"), 0);
}

#[test]
fn what_loses_nothing_is_allowed() {
    let desk =
        Desk::with(&[("x.mir", TIMES_EIGHT), ("c/corpus.json", MANIFEST), ("c/a.pre", COPIES)]);
    let combined = desk.text("combine x.mir");
    desk.text("combine x.mir -o ./x.mir");
    assert_eq!(desk.read("x.mir"), combined);
    for _ in 0..2 {
        desk.text("compare c --save c/before.json --html c/page");
    }
}

#[test]
fn a_log_is_appended_to() {
    let desk = Desk::with(&[("x.mir", TIMES_EIGHT)]);
    let expected = format!("earlier\n{}", desk.text("combine x.mir"));
    for output in ["/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/3 3>>", "/proc/self/fd/1 >>"] {
        desk.write("log", "earlier\n");
        assert_eq!(desk.shell(&format!("combine x.mir -o {output} log")), 0);
        assert_eq!(desk.read("log"), expected, "{output}");
    }
}

#[test]
fn a_file_that_is_written_again_keeps_its_mode_and_its_names() {
    let long = "a text that is longer than the output\n".repeat(200);
    let desk = Desk::with(&[("x.mir", TIMES_EIGHT), ("private", ""), ("twin", &long)]);
    let combined = desk.text("combine x.mir");
    for mode in [0o600, 0o664] {
        fs::set_permissions(desk.path("private"), Permissions::from_mode(mode)).unwrap();
        desk.text("combine x.mir -o private");
        assert_eq!(desk.path("private").metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    fs::hard_link(desk.path("twin"), desk.path("other twin")).unwrap();
    desk.text("combine x.mir -o twin");
    assert_eq!(desk.read("other twin"), combined);

    symlink("absent", desk.path("dangling")).unwrap();
    desk.text("combine x.mir -o dangling");
    assert!(desk.path("dangling").is_symlink());
    assert_eq!(desk.read("absent"), combined);
    let usual = File::create(desk.path("usual")).unwrap().metadata().unwrap().permissions();
    assert_eq!(desk.path("absent").metadata().unwrap().permissions(), usual);
}

#[test]
fn a_read_only_file_is_refused_before_anything_is_written() {
    let desk = Desk::with(&[("x.mir", TIMES_EIGHT), ("kept", "precious")]);
    fs::set_permissions(desk.path("kept"), Permissions::from_mode(0o444)).unwrap();
    desk.assert_fails("combine x.mir --report report.json -o kept", 1, "kept: it is read-only");
    assert_eq!(desk.read("kept"), "precious");
    assert!(!desk.path("report.json").exists());
}
