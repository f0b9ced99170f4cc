//! `cargo xtask growth`: how time and memory grow when an input is ten times as large.

mod shapes;

use std::fmt;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use gisel_llvm::{Limits, Pass, Tool};
use wait4::Wait4;

use self::shapes::{Reader, SHAPES, Shape};
use crate::job::Job;
use crate::strategy::Strategy;
use crate::table;
use crate::workspace::LabArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The shapes of input [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(SHAPES.iter().map(|it| it.name)))]
    shape: Vec<String>,

    /// About this many lines in the smaller input
    #[arg(long, default_value_t = 30_000, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1000..=1_000_000))]
    lines: u32,

    /// Leave the inputs in this directory
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,

    #[command(flatten)]
    lab: LabArgs,
}

const FACTOR: u32 = 10;
/// Linear growth gives 10, or somewhat more as caches overflow. Quadratic growth gives 100.
const MAX_RATIO: f64 = 30.0;
const LIMITS: Limits = Limits { cpu_seconds: 60, memory_mib: 4096 };
/// A shape that is known to be quadratic gets this many times fewer lines.
const QUADRATIC_DIVISOR: u32 = 20;

pub fn run(args: Args) -> Result<()> {
    let (lab, scratch) = (args.lab.program()?, tempfile::tempdir()?);
    let directory = args.keep.as_deref().unwrap_or(scratch.path());
    std::fs::create_dir_all(directory)?;
    let is_chosen = |name: &str| args.shape.is_empty() || args.shape.iter().any(|it| it == name);
    let (mut rows, mut superlinear) = (Vec::new(), Vec::new());
    for shape in SHAPES.iter().filter(|shape| is_chosen(shape.name)) {
        let (runners, lines) = match shape.reader {
            Reader::Combine => (Pass::ALL.map(Runner::Combine).to_vec(), args.lines),
            Reader::Subtarget => (vec![Runner::Subtarget], args.lines),
            Reader::Rescan(pass) => {
                (vec![Runner::Combine(pass), Runner::Llc(pass)], args.lines / QUADRATIC_DIVISOR)
            }
        };
        for runner in runners {
            let name = format!("{} under {runner}", shape.name);
            eprintln!("{name}");
            let measure = |lines: u32, runs| {
                let input = write_input(directory, shape, lines, runner)?;
                let usage = Usage::of(runner.command(&lab)?.arg(input), runs);
                usage.with_context(|| format!("cannot measure {name} at {lines} lines"))
            };
            // The small input is run as often as it is smaller, so both times are equally precise.
            let (small, large) = (measure(lines, FACTOR)?, measure(lines * FACTOR, 1)?);
            let (time, memory) = (large.seconds / small.seconds, large.mib / small.mib);
            if time.max(memory) > MAX_RATIO && !matches!(shape.reader, Reader::Rescan(_)) {
                superlinear.push(name);
            }
            let figures = [1000.0 * small.seconds, time, small.mib, memory];
            let figures = figures.map(|figure| format!("{figure:.1}"));
            rows.push([table::row![shape.name, runner, lines], figures.into()].concat());
        }
    }
    let header = ["shape", "run by", "lines", "ms", "time grows", "MiB", "memory grows"];
    table::print(&header, 2, rows);
    println!(
        "Measured on one thread: user time, peak memory, and their ratios at ten times the lines."
    );
    ensure!(superlinear.is_empty(), "over {MAX_RATIO} times: {}", superlinear.join(", "));
    Ok(())
}

/// The text is never held whole, since a child's peak memory starts at its parent's.
fn write_input(directory: &Path, shape: &Shape, lines: u32, runner: Runner) -> Result<PathBuf> {
    let is_legalized = matches!(runner, Runner::Combine(Pass::Post | Pass::Lowering));
    let suffix = match runner {
        Runner::Subtarget => "",
        _ if is_legalized => "-legalized.mir",
        _ => ".mir",
    };
    let path = directory.join(format!("{}-{lines}{suffix}", shape.name));
    let mut file = BufWriter::new(File::create(&path)?);
    shape.write(lines, is_legalized, &mut file)?;
    file.flush()?;
    Ok(path)
}

/// A command that is measured.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Runner {
    Combine(Pass),
    Llc(Pass),
    Subtarget,
}

impl Runner {
    /// The command, without its input.
    fn command(self, lab: &Path) -> Result<Command> {
        let job = |pass| Job::new(pass, Strategy::Llvm);
        let mut command = LIMITS.command(lab)?;
        command.arg("--jobs=1");
        match self {
            Runner::Combine(pass) => command = job(pass).lab_command(command),
            Runner::Subtarget => _ = command.arg("subtarget"),
            Runner::Llc(pass) => {
                command = LIMITS.command(Tool::Llc.path()?)?;
                command.args(job(pass).flags).args(["-mtriple=aarch64", "-o=-"]);
            }
        }
        command.stdout(Stdio::null());
        Ok(command)
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Runner::Combine(pass) => write!(f, "{pass}"),
            Runner::Llc(pass) => write!(f, "llc-22, {pass}"),
            Runner::Subtarget => f.write_str("subtarget"),
        }
    }
}

struct Usage {
    seconds: f64,
    mib: f64,
}

impl Usage {
    /// The mean user time of some runs, and their highest peak of memory.
    fn of(command: &mut Command, runs: u32) -> Result<Usage> {
        let mut usage = Usage { seconds: 0.0, mib: 0.0 };
        for _ in 0..runs {
            let ended = command.spawn()?.wait4()?;
            ensure!(ended.status.success(), "it ended with {}", ended.status);
            usage.seconds += ended.rusage.utime.as_secs_f64() / f64::from(runs);
            usage.mib = usage.mib.max(ended.rusage.maxrss as f64 / f64::from(1 << 20));
        }
        Ok(usage)
    }
}
