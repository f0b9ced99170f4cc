//! `gisel-lab import`: compiles a real build with LLVM 22, and keeps what the lab needs of it.

mod summary;

use std::path::{Path, PathBuf};

use gisel_experiment::corpus;
use gisel_files::{Error, Result, output};
use gisel_llvm::import::{Options, Project};

#[derive(clap::Args)]
#[command(after_help = "\
Run it again to resume, to add a program or a level, or to catch up with changed sources.

Examples:
  gisel-lab import build/compile_commands.json -o corpus -O0 -O2
  gisel-lab import src/*.c -o corpus --name lua -- -DLUA_USE_POSIX")]
pub(crate) struct Args {
    /// A compile_commands.json, C, C++ or .ll files, or a directory that holds either
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The corpus to make or add to
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,

    /// The program's name in tables [default: its directory's]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,

    /// Compile at this level; repeat for several [default: the build's, or 2 for plain files]
    #[arg(short = 'O', value_name = "0-3", value_delimiter = ',')]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    levels: Vec<u8>,

    /// Count each whole compile's instructions with Valgrind, which is slow
    #[arg(long)]
    instructions: bool,

    /// Do not trace subtarget queries, which is quicker
    #[arg(long)]
    no_trace: bool,

    /// Print the summary as JSON
    #[arg(long)]
    json: bool,

    /// More flags for Clang, after the build's own
    #[arg(last = true, value_name = "FLAG")]
    clang_flags: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let options = Options {
        levels: args.levels.clone(),
        clang_flags: args.clang_flags.clone(),
        llc_flags: Vec::new(),
        trace: !args.no_trace,
        instructions: args.instructions,
    };
    let programs = Project::read_all(&args.inputs)?;
    let import = corpus::import(&args.output, programs, args.name.as_deref(), &options)?;
    if args.json {
        output::write_json(Path::new("-"), &summary::json(&import))?;
    } else {
        output::print(&summary::Summary(&import).to_string())?;
    }
    let any_compiled = import.rows.iter().any(|row| !row.files.is_empty());
    if any_compiled { Ok(()) } else { Err(Error::Input("no file compiled".into())) }
}
