//! `gisel-lab import`, with this program standing in for LLVM's tools under their names.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use gisel_lab::corpus::Manifest;
use libtest_mimic::{Arguments, Trial};
use tempfile::TempDir;

const TOOLS: [&str; 4] = ["prlimit", "clang-22", "opt-22", "llc-22"];

fn main() -> ExitCode {
    let words: Vec<String> = env::args().collect();
    if let Some(tool) = TOOLS.iter().find(|tool| Path::new(&words[0]).ends_with(tool)) {
        let Err(message) = stand_in(tool, &words[1..]) else { return ExitCode::SUCCESS };
        eprintln!("{message}");
        return ExitCode::FAILURE;
    }
    let tests: [(&str, fn()); 8] = [
        ("a_host_build_is_retargeted", a_host_build_is_retargeted),
        ("failures_and_fallbacks_are_listed", failures_and_fallbacks_are_listed),
        ("only_what_changed_is_redone", only_what_changed_is_redone),
        ("a_full_disk_loses_nothing", a_full_disk_loses_nothing),
        ("a_limit_on_files_loses_nothing", a_limit_on_files_loses_nothing),
        ("a_killed_import_resumes", a_killed_import_resumes),
        ("a_missing_tool_names_its_package", a_missing_tool_names_its_package),
        ("ir_must_be_for_aarch64", ir_must_be_for_aarch64),
    ];
    let trials = tests.map(|(name, test)| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit_code()
}

/// Each tool copies its input to its output, and logs that. Words in the input make it fail.
fn stand_in(tool: &str, arguments: &[String]) -> Result<(), String> {
    let has = |flag: &str| arguments.iter().any(|word| word == flag);
    if tool == "prlimit" {
        let command = &arguments[arguments.iter().position(|word| word == "--").unwrap() + 1..];
        return Err(Command::new(&command[0]).args(&command[1..]).exec().to_string());
    } else if has("-mavx2") {
        return Err("clang-22: error: unsupported option '-mavx2' for target 'aarch64'".into());
    } else if has("--version") || has("-###") {
        return Ok(());
    }
    let output = arguments.iter().position(|word| word == "-o").map(|at| &arguments[at + 1]);
    let input = arguments.iter().find(|word| word.ends_with(".c") || word.ends_with(".bc"));
    let text = match input.filter(|_| tool != "opt-22") {
        Some(path) => fs::read_to_string(path).unwrap(),
        None => io::read_to_string(io::stdin()).unwrap(),
    };
    let desk = PathBuf::from(env::var_os("DESK").unwrap());
    if text.contains("broken") {
        return Err("In file included\nbroken.c:1:1: error: expected a type".into());
    } else if tool == "llc-22" && text.contains("large") && desk.join("full").exists() {
        output.into_iter().for_each(|path| fs::write(path, "half").unwrap());
        return Err("LLVM ERROR: IO failure on output stream: No space left on device".into());
    } else if tool == "llc-22"
        && text.contains("large")
        && let Ok(script) = fs::read_to_string(desk.join("signal"))
    {
        output.into_iter().for_each(|path| fs::write(path, "half").unwrap());
        return Err(Command::new("/bin/sh").args(["-c", &script]).exec().to_string());
    } else if tool == "llc-22" && text.contains("scalable") {
        eprintln!("warning: Instruction selection used fallback path for wide");
    }
    if has("-E") {
        print!("{}", fs::read_to_string(desk.join("header.h")).unwrap_or_default());
    } else if let Some(path) = output {
        fs::write(path, &text).unwrap();
        let mut log = File::options().create(true).append(true).open(desk.join("log")).unwrap();
        log.write_all(format!("{tool} {text}: {}\n", arguments.join(" ")).as_bytes()).unwrap();
    }
    Ok(())
}

struct Desk(TempDir);

impl Desk {
    fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        fs::create_dir(desk.path("bin")).unwrap();
        for tool in TOOLS {
            std::os::unix::fs::symlink(env::current_exe().unwrap(), desk.path("bin").join(tool))
                .unwrap();
        }
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Returns all that the import printed, and the tools' log of it.
    fn import(&self, arguments: &str, status: i32) -> (String, String) {
        self.write("log", "");
        let mut lab = Command::new(env!("CARGO_BIN_EXE_gisel-lab"));
        lab.args(["import", "-j1", "--name=p", "-o", "corpus"]).args(arguments.split(' '));
        lab.current_dir(&self.0).env("PATH", self.path("bin")).env("DESK", self.0.path());
        let output = lab.env("GISEL_LAB_CACHE", self.path("cache")).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let signal = output.status.signal().map(|signal| 128 + signal);
        assert_eq!(output.status.code().or(signal), Some(status), "{printed}");
        (printed, fs::read_to_string(self.path("log")).unwrap())
    }

    /// The number of half-written files in the corpus.
    fn drafts(&self) -> usize {
        let files = walkdir::WalkDir::new(self.path("corpus")).into_iter().flatten();
        files.filter(|file| fs::read(file.path()).is_ok_and(|bytes| bytes == b"half")).count()
    }

    /// Each file of the manifest with its level, and the text of its last MIR.
    fn files(&self) -> Vec<String> {
        let corpus = self.path("corpus");
        let files = Manifest::read(&corpus).unwrap().programs.into_iter().flat_map(|it| it.files);
        let mir = |path| fs::read_to_string(corpus.join(path)).unwrap();
        files
            .map(|it| {
                format!(
                    "{} -O{} {}",
                    it.source,
                    it.level,
                    mir(it.mir().last().unwrap().1.to_owned())
                )
            })
            .collect()
    }
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

fn a_host_build_is_retargeted() {
    let database = r#"[
        {"directory": ".", "file": "a.c", "command": "ccache gcc -m64 @flags -c a.c -o a.o"},
        {"directory": ".", "file": "a.c", "arguments": ["gcc", "-DSHARED", "-O3", "-c", "a.c"]},
        {"directory": ".", "file": "fast.S", "command": "gcc -c fast.S"}]"#;
    let desk =
        Desk::with(&[("compile_commands.json", database), ("flags", "-O3 -mavx2"), ("a.c", "one")]);
    let (printed, log) = desk.import("--no-trace compile_commands.json", 0);
    assert_says(&printed, "Dropped, as not for Clang on AArch64: -m64, -mavx2");
    assert_says(&printed, "Skipped 1 file, as neither C nor C++: fast.S");
    assert_says(&log, "--target=aarch64-linux-gnu");
    assert_says(&log, "-DSHARED");
    assert!(!log.contains("-m64") && !desk.path("a.o").exists());
    assert_eq!(desk.files(), ["a.c -O3 one"; 2]);
}

fn failures_and_fallbacks_are_listed() {
    let desk = Desk::with(&[("a.c", "scalable"), ("b.c", "broken")]);
    let (printed, _) = desk.import("--no-trace a.c b.c", 0);
    assert_says(&printed, "left out of p at -O2:\n  b.c: broken.c:1:1: error: expected a type\n");
    assert_says(&printed, "Fell back from GlobalISel in p at -O2:\n  a.c: wide\n");
    assert_says(&desk.import("--no-trace b.c", 1).0, "no file compiled");
    assert_eq!(desk.files(), ["a.c -O2 scalable"]);
    desk.write("b.c", "mended");
    assert_says(&desk.import("--no-trace b.c", 0).0, "replaces p at -O2, which loses 1 file: a.c");
}

fn only_what_changed_is_redone() {
    let desk = Desk::with(&[("a.c", "one"), ("b.c", "two")]);
    let compiles = |arguments| {
        desk.import(&format!("--no-trace a.c b.c {arguments}"), 0).1.matches("clang-22 ").count()
    };
    assert_eq!(compiles("-O2"), 2);
    assert_eq!(desk.import("--no-trace a.c b.c -O2", 0).1, "");
    desk.write("b.c", "three");
    assert_eq!(compiles("-O2"), 1);
    desk.write("a.c", "four");
    assert_eq!(compiles("-O2"), 1);
    desk.write("header.h", "new");
    assert_eq!(compiles("-O2"), 2);
    assert_eq!(compiles("-O0"), 2);
    assert_eq!(desk.files(), ["a.c -O2 four", "b.c -O2 three", "a.c -O0 four", "b.c -O0 three"]);
}

fn a_full_disk_loses_nothing() {
    let desk = Desk::with(&[("a.c", "one"), ("b.c", "large")]);
    desk.import("--no-trace a.c -O0", 0);
    desk.write("full", "");
    let (printed, _) = desk.import("--no-trace a.c b.c", 1);
    assert_says(&printed, "the same command resumes it");
    assert_eq!(printed.matches("No space left on device").count(), 1, "{printed}");
    assert_eq!(desk.files(), ["a.c -O0 one"]);

    fs::remove_file(desk.path("full")).unwrap();
    let (_, log) = desk.import("--no-trace a.c b.c", 0);
    assert!(log.lines().all(|line| line.starts_with("llc-22 large")), "{log}");
    assert_eq!(desk.files(), ["a.c -O0 one", "a.c -O2 one", "b.c -O2 large"]);
}

fn a_limit_on_files_loses_nothing() {
    let desk = Desk::with(&[("a.c", "one"), ("b.c", "two")]);
    desk.import("--no-trace a.c b.c", 0);
    desk.write("b.c", "large");
    desk.write("signal", "kill -XFSZ $$");
    assert_says(&desk.import("--no-trace a.c b.c", 1).0, "the same command resumes it");
    assert_eq!(desk.files(), ["a.c -O2 one", "b.c -O2 two"]);
    assert_eq!(desk.drafts(), 0);
}

fn a_killed_import_resumes() {
    let desk = Desk::with(&[("a.c", "one"), ("b.c", "large"), ("signal", "kill -KILL $PPID")]);
    desk.import("--no-trace a.c -O0", 0);
    desk.import("--no-trace a.c b.c", 128 + 9);
    assert_eq!(desk.files(), ["a.c -O0 one"]);

    fs::remove_file(desk.path("signal")).unwrap();
    let (_, log) = desk.import("--no-trace a.c b.c", 0);
    assert!(log.lines().all(|line| line.starts_with("llc-22 large")), "{log}");
    assert_eq!(desk.files(), ["a.c -O0 one", "a.c -O2 one", "b.c -O2 large"]);
    assert_eq!(desk.drafts(), 0);
}

fn a_missing_tool_names_its_package() {
    let desk = Desk::with(&[("a.c", "one")]);
    assert_says(&desk.import("a.c --instructions", 1).0, "apt install valgrind");
    assert_says(&desk.import("a.c", 1).0, "--no-trace");
    fs::remove_file(desk.path("bin/clang-22")).unwrap();
    assert_says(&desk.import("a.c", 1).0, "apt install clang-22");
    assert!(!desk.path("corpus").exists());
}

fn ir_must_be_for_aarch64() {
    let desk =
        Desk::with(&[("a.ll", "\u{feff}any"), ("b.ll", "target triple = \"x86_64-pc-linux\"\r\n")]);
    let (printed, log) = desk.import("--no-trace a.ll b.ll", 0);
    assert_says(&printed, "b.ll: it is IR for x86_64-pc-linux");
    assert_says(&log, "-mtriple=aarch64-linux-gnu");
    assert_eq!(desk.files(), ["a.ll -O2 any"]);
}
