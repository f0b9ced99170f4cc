//! `cargo xtask speed`: times the lab beside LLVM, in turns, on the same files.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use gisel_lab::{MirFile, TargetOptions};
use gisel_llvm::{Pass, Report, Tool};

use crate::cache::{Cache, convert};
use crate::corpus::suite::Suite;
use crate::job::Job;
use crate::reference::silent_flags;
use crate::strategy::Strategy;
use crate::workspace::LabArgs;
use crate::{compare_speed, corpus, import_speed, table};

#[derive(clap::Args)]
pub struct Args {
    /// The passes to time: o0, pre, post, lowering
    #[arg(long, value_delimiter = ',', default_value = "o0")]
    pass: Vec<Pass>,

    /// The programs of the corpus to time them on
    #[arg(long, value_delimiter = ',', default_value = "lua,sqlite")]
    program: Vec<String>,

    /// Runs of each program on each file, of which the fastest counts
    #[arg(long, default_value_t = 5, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,

    /// Time the pass alone, and not the whole command, which takes LLVM a minute on SQLite
    #[arg(long)]
    pass_only: bool,

    /// Time `import` beside the plain compile instead
    #[arg(long, conflicts_with_all = ["pass", "pass_only", "repeats"])]
    import: bool,

    /// Time `compare` on this corpus beside LLVM's combiners instead
    #[arg(long, value_name = "CORPUS", conflicts_with_all = ["program", "pass_only", "import"])]
    compare: Option<PathBuf>,

    #[command(flatten)]
    lab: LabArgs,
}

/// A command that takes this long is not repeated.
const SLOW_SECONDS: f64 = 10.0;

pub fn run(args: Args) -> Result<()> {
    if args.import {
        return import_speed::run(&args.lab.program()?, &args.program);
    }
    if let Some(corpus) = &args.compare {
        return compare_speed::run(&args.lab.program()?, corpus, &args.pass, args.repeats);
    }
    let cache = Cache::open()?;
    let scratch = tempfile::tempdir()?;
    let (lab, oracle) = (args.lab.program()?, cache.oracle()?);
    let bench = Bench { lab, oracle, repeats: args.repeats, notes: scratch.path().join("notes") };
    let (mut pass_rows, mut command_rows) = (Vec::new(), Vec::new());
    for &pass in &args.pass {
        let suite = Suite::plain(pass);
        for name in &args.program {
            let program = suite.programs.iter().find(|program| program.name == name);
            let program = program.with_context(|| format!("the corpus has no program `{name}`"))?;
            eprintln!("{name}: {pass}");
            let inputs = corpus::inputs(&cache, suite, program, pass)?;
            let files: Vec<_> = inputs.iter().map(|input| input.path.as_path()).collect();
            pass_rows.push([table::row![pass, name], bench.pass_row(pass, &files)?].concat());
            if !args.pass_only {
                command_rows
                    .push([table::row![pass, name], bench.command_row(pass, &files)?].concat());
            }
        }
    }
    println!(
        "The pass alone, on one thread, with the lab counting, in nanoseconds for each input instruction:"
    );
    let header = ["pass", "program", "instructions", "LLVM", "lab", "speed-up", "just walking"];
    table::print(&header, 2, pass_rows);
    if !args.pass_only {
        println!("\nThe whole command, in seconds for all files, and the highest peak in MiB:");
        #[rustfmt::skip]
        let header = [
            "pass", "program", "llc-22", "lab, 1 thread", "speed-up", "lab, all cores", "over 1 thread",
            "just copying", "llc-22 MiB", "lab MiB",
        ];
        table::print(&header, 2, command_rows);
    }
    println!("Measured: the fastest of {} runs on each file, taken in turns.", args.repeats);
    Ok(())
}

/// The programs run without limits, whose wrapper would be timed too.
struct Bench {
    lab: PathBuf,
    oracle: PathBuf,
    repeats: u32,
    /// Where a program leaves its report.
    notes: PathBuf,
}

impl Bench {
    fn pass_row(&self, pass: Pass, files: &[&Path]) -> Result<Vec<String>> {
        let (mut instructions, mut totals) = (0, [0; 3]);
        for file in files {
            let (mut best, mut sizes) = ([u64::MAX; 2], [0, 0]);
            for _ in 0..self.repeats {
                let mut oracle = Command::new(&self.oracle);
                oracle.args(silent_flags(pass));
                let mut lab = Job::new(pass, Strategy::Llvm).lab_command(Command::new(&self.lab));
                lab.args(["--jobs=1", "--count"]);
                for (side, mut command) in [oracle, lab].into_iter().enumerate() {
                    discard_output(command.arg("--report").arg(&self.notes), file)?;
                    let report = Report::parse(&fs::read_to_string(&self.notes)?)?.pass(pass);
                    (best[side], sizes[side]) = (best[side].min(report.ns), report.instrs_in);
                }
            }
            ensure!(
                sizes[0] == sizes[1],
                "{}: the two read {sizes:?} instructions",
                file.display()
            );
            instructions += sizes[0];
            totals = [totals[0] + best[0], totals[1] + best[1], totals[2] + walking_ns(file)?];
        }
        let [llvm, lab, walking] =
            totals.map(|ns| format!("{:.1}", ns as f64 / instructions as f64));
        Ok(table::row![instructions, llvm, lab, ratio(totals[0] as f64, totals[1] as f64), walking])
    }

    fn command_row(&self, pass: Pass, files: &[&Path]) -> Result<Vec<String>> {
        let job = Job::new(pass, Strategy::Llvm);
        let mut llc = Command::new(Tool::Llc.path()?);
        llc.args(&job.flags);
        let mut one_thread = job.lab_command(Command::new(&self.lab));
        one_thread.arg("--jobs=1");
        let commands = [llc, one_thread, job.lab_command(Command::new(&self.lab))];

        let (mut seconds, mut peak_kib, mut copying) = ([0.0; 3], [0; 3], 0.0);
        for file in files {
            copying += self.copying_seconds(file)?;
            let mut best = [0.0; 3];
            for (side, command) in commands.iter().enumerate() {
                let mut time = Command::new(Tool::Time.path()?);
                time.args(["--format=%M", "--output"]).arg(&self.notes).arg(command.get_program());
                best[side] = discard_output(time.args(command.get_args()), file)?;
                let kib: u64 = fs::read_to_string(&self.notes)?.trim().parse()?;
                peak_kib[side] = peak_kib[side].max(kib);
            }
            for _ in 1..self.repeats {
                for (best, command) in
                    best.iter_mut().zip(&commands).filter(|(b, _)| **b < SLOW_SECONDS)
                {
                    let mut again = Command::new(command.get_program());
                    *best = best.min(discard_output(again.args(command.get_args()), file)?);
                }
            }
            seconds.iter_mut().zip(best).for_each(|(sum, best)| *sum += best);
        }
        let [llc, one, all] = seconds;
        let (llc_kib, lab_kib) = (peak_kib[0], peak_kib[1].max(peak_kib[2]));
        Ok(table::row![
            format!("{llc:.3}"),
            format!("{one:.3}"),
            ratio(llc, one),
            format!("{all:.3}"),
            ratio(one, all),
            format!("{copying:.3}"),
            llc_kib / 1024,
            lab_kib / 1024,
        ])
    }

    /// A program that reads `file` and discards it, as the others do their output.
    fn copying_seconds(&self, file: &Path) -> Result<f64> {
        (0..self.repeats).try_fold(f64::MAX, |best, _| {
            let start = Instant::now();
            let status = Command::new("cat").arg(file).stdout(Stdio::null()).status()?;
            ensure!(status.success(), "cat cannot read {}", file.display());
            Ok(best.min(start.elapsed().as_secs_f64()))
        })
    }
}

/// The time to look at each instruction's opcode and operands once, just after reading its function.
fn walking_ns(file: &Path) -> Result<u64> {
    let text = fs::read_to_string(file)?;
    let file = MirFile::read(&text, &TargetOptions::default())?;
    file.functions().iter().try_fold(0, |sum, entry| {
        let function = file.parse(entry)?;
        let start = Instant::now();
        for inst in function.insts() {
            black_box((function.opcode(inst), function.operands(inst).last().copied()));
        }
        Ok(sum + start.elapsed().as_nanos() as u64)
    })
}

/// Runs `command` on `file`, and returns the seconds that it took.
fn discard_output(command: &mut Command, file: &Path) -> Result<f64> {
    let start = Instant::now();
    convert(command, file, Path::new("/dev/null"))?;
    Ok(start.elapsed().as_secs_f64())
}

fn ratio(llvm: f64, lab: f64) -> String {
    format!("{:.1}x", llvm / lab)
}
