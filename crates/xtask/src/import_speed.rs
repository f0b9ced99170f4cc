//! `cargo xtask speed --import`: times `import` beside the plain compile, with debug information.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use gisel_llvm::compile::CLANG_TARGET;
use gisel_llvm::{Scratch, Tool};
use wait4::Wait4;

use crate::{corpus, table};

const FUNCTIONS: usize = 2000;

struct Subject {
    name: String,
    directory: PathBuf,
    files: Vec<PathBuf>,
    flags: &'static [&'static str],
}

pub fn run(lab: &Path, programs: &[String]) -> Result<()> {
    let scratch = Scratch::new()?;
    let mut subjects = vec![many_functions(FUNCTIONS, &scratch)?];
    // The probes are built once, and not for each import.
    many_functions(1, &scratch)?.import(lab, "-O0")?;
    for (_, program) in corpus::select(&["o0".into()], programs) {
        let (sources, name) = (program.sources()?, program.name.into());
        subjects.push(Subject {
            name,
            directory: sources.directory,
            files: sources.files,
            flags: program.flags,
        });
    }
    let mut rows = Vec::new();
    for subject in &subjects {
        for level in ["-O0", "-O2"] {
            eprintln!("{} {level}", subject.name);
            let (plain, import) = (subject.compile(level, &scratch)?, subject.import(lab, level)?);
            let [plain, import, ratio] =
                [plain, import, import / plain].map(|it| format!("{it:.2}"));
            rows.push(table::row![subject.name, level, plain, import, ratio]);
        }
    }
    table::print(&["program", "level", "clang -c -g", "import", "ratio"], 2, rows);
    println!("Measured: seconds of processor time, children included, on one thread.");
    Ok(())
}

/// One file, in which each function has a type and variables of its own.
fn many_functions(count: usize, scratch: &Scratch) -> Result<Subject> {
    let function = |n| {
        format!(
            "struct s{n} {{ int a, b[4]; }};\nint f{n}(struct s{n} *p, int x) {{ int sum = {n}; while (x--) sum += p->b[x & 3] * p->a; return sum; }}\n"
        )
    };
    let file = PathBuf::from(format!("{count}.c"));
    fs::write(scratch.join(&file), String::from_iter((0..count).map(function)))?;
    let (name, directory) = (format!("{count} functions"), scratch.path().into());
    Ok(Subject { name, directory, files: vec![file], flags: &[] })
}

impl Subject {
    fn compile(&self, level: &str, scratch: &Scratch) -> Result<f64> {
        let compile = |file| {
            let mut clang = Command::new(Tool::Clang.path()?);
            clang.args([CLANG_TARGET, "-c", "-g", "-w", level]).args(self.flags).arg(file);
            self.seconds(clang.arg("-o").arg(scratch.join("plain.o")))
        };
        self.files.iter().map(compile).sum()
    }

    fn import(&self, lab: &Path, level: &str) -> Result<f64> {
        let (mut import, corpus) = (Command::new(lab), Scratch::new()?);
        import.args(["import", "--jobs=1", level]).args(&self.files).arg("-o").arg(corpus.path());
        self.seconds(import.args(["--", "-g"]).args(self.flags))
    }

    fn seconds(&self, command: &mut Command) -> Result<f64> {
        let mut child = command.current_dir(&self.directory).stdout(Stdio::null()).spawn()?;
        let ended = child.wait4().context("cannot wait for a child")?;
        ensure!(ended.status.success(), "{command:?} failed");
        Ok((ended.rusage.utime + ended.rusage.stime).as_secs_f64())
    }
}
