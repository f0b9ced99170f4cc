//! `gisel-lab compare`: the table of old, new, difference and geometric mean.

mod builds;
mod confirmed;
mod document;
mod figures;
mod headline;
mod lit;
mod notes;
mod origin;
mod plots;
mod report;
mod side;
mod timed;

use std::path::PathBuf;

use gisel_experiment::{
    Budget, Catalog, Comparison, Confirmation, Growth, Program, Timing, files_of,
};
use gisel_files::{Error, Files, Result};

use self::origin::Origin;
use self::report::Report;
use self::side::{Choice, Side};
use crate::format_flags::FormatFlags;
use crate::llc_flags::LlcFlags;

pub(super) const CONFIG_HELP: &str = "\
An INPUT is a corpus, a .mir or .trace file, a directory of .mir files, or a synthetic stream:
synth:o0 or synth:o2, and then any of ,functions=N ,seed=N ,legalized

A CONFIG is settings with commas between them:
  my.td                      the rules of a file of TableGen; post=my.td for another pass
  single-round               a strategy: llvm, fixed-point, single-round, single-pass, ...
  0:single:1                 or ROUNDS:LEVEL:SWEEP
  pre=single-round           for one pass: o0, pre, post or lowering
  disable=copy_prop+61-63    rules by name, group, id or range; also enable=, only=, delete=
  post.disable=25            for one pass
  move=RULE:post             a rule into another pass
  before=RULE:OTHER          one rule ahead of another
  known-bits-depth=4         how deep known bits go; known-bits-cache=query or pass keeps them
  cache=two-level            the subtarget cache's policy
  upstream                   LLVM 22 with the later changes that the lab can express";

const EXAMPLES: &str = "\
Examples:
  gisel-lab compare corpus --new my.td --size --confirm
  gisel-lab compare synth:o2 --old fixed-point --new single-round
  gisel-lab compare corpus -O2 --new disable=extending_loads --diffs 3 --html report.html
  gisel-lab compare corpus --old llvm=build-main --new llvm=build-mine --confirm --size
  gisel-lab compare corpus --save before.json    # and later: compare corpus --old before.json";

#[derive(clap::Args)]
#[command(after_help = format!("{CONFIG_HELP}\n\n{EXAMPLES}"), args_override_self = true)]
pub(crate) struct Args {
    /// What to run on; not needed if both sides are saved results
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The baseline: a configuration, a saved result whose name ends in .json, or llvm=DIR
    #[arg(long, value_name = "CONFIG", default_value = "llvm")]
    old: Choice,

    /// What to compare with it, likewise
    #[arg(long, value_name = "CONFIG", default_value = "llvm")]
    new: Choice,

    /// Measure executable bytes, by letting LLVM compile both sides
    #[arg(long)]
    size: bool,

    /// Measure the instructions of both sides in real LLVM, later passes included
    #[arg(long)]
    confirm: bool,

    /// Time real LLVM under both, with a control and a verdict
    #[arg(long)]
    time: bool,

    /// About how long each side of --confirm or --time may take; `all` measures everything
    #[arg(long, value_name = "N|all", default_value = "30", value_parser = budget)]
    seconds: Budget,

    /// List the N functions that grew most, with their diffs
    #[arg(long, value_name = "N")]
    diffs: Option<usize>,

    /// Save the new side's result, to compare with later
    #[arg(long, visible_alias = "save-new", value_name = "FILE.json", value_parser = side::saved_path)]
    save: Option<PathBuf>,

    /// Save the old side's result
    #[arg(long, value_name = "FILE.json", value_parser = side::saved_path)]
    save_old: Option<PathBuf>,

    /// Write old.json and new.json into DIR, for the LLVM test suite's compare.py
    #[arg(long, value_name = "DIR")]
    lit_json: Option<PathBuf>,

    #[command(flatten)]
    format: FormatFlags,

    #[command(flatten)]
    llc: LlcFlags,
}

/// Without `--diffs`, this many of the functions that grew are named.
const GROWN_FUNCTIONS: usize = 5;

pub(super) fn budget(text: &str) -> std::result::Result<Budget, std::num::ParseIntError> {
    if text == "all" { Ok(Budget::UNLIMITED) } else { text.parse().map(Budget::of_seconds) }
}

pub(crate) fn files(args: &Args) -> Result<Files> {
    let lit = args.lit_json.iter().flat_map(|directory| lit::FILES.map(|it| directory.join(it)));
    Ok(args
        .format
        .files()?
        .reads(files_of(&args.inputs))
        .reads([&args.old, &args.new].into_iter().flat_map(Choice::files))
        .writes("--save", &args.save)
        .writes("--save-old", &args.save_old)
        .writes("--lit-json", lit))
}

pub(crate) fn run(args: &Args, catalog: &Catalog) -> Result<()> {
    args.check()?;
    let catalog = args.llc.configure(catalog)?;
    let programs = args.llc.selection().programs(&args.inputs)?;
    if args.has_a_build() {
        return builds::run(args, &programs);
    }
    let stages = Program::stages(&programs);
    let mut sides =
        [Side::new(&args.old, &catalog, &stages)?, Side::new(&args.new, &catalog, &stages)?];
    side::avoid_loops(&mut sides, &stages)?;
    let setups = sides[0].setup().zip(sides[1].setup()).map(<[_; 2]>::from);
    if let Some(setups) = setups.filter(|_| args.time) {
        Timing::check(&programs, setups)?;
    }

    let [old, new] = side::measure(&sides, &programs, &catalog, args.size)?;
    let comparison = Comparison::new(old, new)?;
    if args.llc.changes_the_run() && !comparison.sides().iter().all(|it| it.is_self_contained()) {
        return Err(Error::Input(
            "a result of version 1 does not say which flags of llc it was saved with, and these \
             do not repeat its figures: save it again"
                .into(),
        ));
    }
    let mut grown = comparison.grew_most(args.diffs.unwrap_or(GROWN_FUNCTIONS));
    if let Some(setups) = setups.filter(|_| args.diffs.is_some()) {
        Growth::add_diffs(&mut grown, &programs, setups)?;
    }
    for (path, measurement) in [&args.save_old, &args.save].into_iter().zip(comparison.sides()) {
        if let Some(path) = path {
            measurement.save(path)?;
        }
    }

    let mut report = Report::new([&args.old, &args.new], &comparison, grown);
    let measures = args.size || args.confirm || args.time;
    report.origin = Origin::new(&comparison, catalog.cost_model(), measures);
    for setup in sides.iter().filter_map(Side::setup) {
        report.notes.extend(setup.placement_notes(&stages));
    }
    report.placements = sides[1].setup().map(|it| it.placements(&stages)).unwrap_or_default();
    if let Some(setups) = setups.filter(|_| args.confirm) {
        report.confirmed = Some(Confirmation::measure(
            &programs,
            setups,
            &comparison,
            catalog.cost_model(),
            args.seconds,
        )?);
    }
    if let Some(setups) = setups.filter(|_| args.time) {
        report.time = Some(Timing::measure(&programs, setups, &comparison, args.seconds)?);
    }
    if let Some(directory) = &args.lit_json {
        lit::write(directory, &report)?;
    }
    args.format.emit(&document::document(&report), &report)
}

impl Args {
    fn has_a_build(&self) -> bool {
        self.old.build().or(self.new.build()).is_some()
    }

    fn check(&self) -> Result<()> {
        let both_saved = self.old.is_saved() && self.new.is_saved();
        let problem = if both_saved
            && (!self.inputs.is_empty() || self.llc.selects() || self.llc.changes_the_run())
        {
            "both sides are saved results, so no INPUT and no flag of llc applies"
        } else if !both_saved && self.inputs.is_empty() {
            "name an INPUT: a corpus, a .mir file, or a stream such as synth:o2"
        } else if self.has_a_build() && !(self.old.is_an_llc() && self.new.is_an_llc()) {
            "beside llvm=DIR, the other side is another build, or `llvm` for the LLVM 22 in use"
        } else if self.has_a_build()
            && (self.save.is_some()
                || self.save_old.is_some()
                || self.diffs.is_some()
                || self.llc.changes_the_passes())
        {
            "the lab runs no pass for a build of LLVM, so --save, --diffs and lists of rules do not apply"
        } else if (self.confirm || self.time) && (self.old.is_saved() || self.new.is_saved()) {
            "--confirm and --time run both configurations, so neither can be a saved result"
        } else if self.size && self.llc.selection().stages.is_some_and(|stages| stages.is_empty()) {
            "--size needs a pass, after which llc goes on"
        } else {
            return Ok(());
        };
        Err(Error::Usage(problem.into()))
    }
}
