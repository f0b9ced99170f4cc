//! A side of a comparison, which either runs now or was saved.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use gisel_combiner::Stage;
use gisel_experiment::{Catalog, Config, Measurement, Program, ProgramResult, Setup};
use gisel_files::{Error, Result};

const BUILD_PREFIX: &str = "llvm=";
const SAVED_SUFFIX: &str = ".json";

/// What `--old` or `--new` says.
#[derive(Clone)]
pub(super) enum Choice {
    Config(Config),
    Saved(PathBuf),
    /// `llvm=DIR`
    Build(PathBuf),
}

pub(super) enum Side {
    Live(Setup),
    Saved(Measurement),
}

impl Choice {
    pub fn is_saved(&self) -> bool {
        matches!(self, Self::Saved(_))
    }

    pub fn build(&self) -> Option<&Path> {
        if let Self::Build(directory) = self { Some(directory) } else { None }
    }

    /// Whether some `llc` does just this.
    pub fn is_an_llc(&self) -> bool {
        self.build().is_some() || self.to_string() == "llvm"
    }

    /// The files that it reads.
    pub fn files(&self) -> Vec<&Path> {
        match self {
            Self::Config(config) => config.files().collect(),
            Self::Saved(path) => vec![path],
            Self::Build(_) => Vec::new(),
        }
    }
}

impl FromStr for Choice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(directory) = text.strip_prefix(BUILD_PREFIX) {
            return Ok(Self::Build(directory.into()));
        }
        saved_path(text).map(Self::Saved).or_else(|_| text.parse().map(Self::Config))
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Config(config) => config.fmt(f),
            Self::Saved(path) => path.display().fmt(f),
            Self::Build(directory) => write!(f, "{BUILD_PREFIX}{}", directory.display()),
        }
    }
}

pub(super) fn saved_path(text: &str) -> Result<PathBuf> {
    let path = text.to_ascii_lowercase().ends_with(SAVED_SUFFIX).then(|| text.into());
    path.ok_or_else(|| Error::Usage(format!("the name of a saved result ends in {SAVED_SUFFIX}")))
}

impl Side {
    pub fn new(choice: &Choice, catalog: &Catalog, stages: &[Stage]) -> Result<Self> {
        match choice {
            Choice::Config(config) => Setup::new(config, catalog, stages).map(Self::Live),
            Choice::Saved(path) => Measurement::load(path).map(Self::Saved),
            Choice::Build(_) => unreachable!("builds have a report of their own"),
        }
    }

    /// What runs now, if anything does.
    pub fn setup(&self) -> Option<&Setup> {
        if let Self::Live(setup) = self { Some(setup) } else { None }
    }

    /// What to run again to vouch for a result that does not say what it depends on.
    fn rerun(&self, programs: &[Program], catalog: &Catalog) -> Option<Setup> {
        let Self::Saved(saved) = self else { return None };
        if saved.is_self_contained() || programs.is_empty() {
            return None;
        }
        let config = saved.config.parse().ok()?;
        let mut setup = Setup::new(&config, catalog, &Program::stages(programs)).ok()?;
        if saved.avoids_loops {
            setup.avoid_loops();
        }
        Some(setup)
    }
}

/// Turns rules 61 to 63 off on both sides, if either is at level `basic` or was saved from a
/// comparison that was.
pub(super) fn avoid_loops(sides: &mut [Side; 2], stages: &[Stage]) -> Result<()> {
    let calls_for_it = |side: &Side| match side {
        Side::Live(setup) => setup.runs_at_basic(stages),
        Side::Saved(saved) => saved.avoids_loops,
    };
    if !sides.iter().any(calls_for_it) {
        return Ok(());
    }
    for side in sides {
        match side {
            Side::Live(setup) => setup.avoid_loops(),
            Side::Saved(saved) if saved.has_looping_rules => {
                return Err(Error::Usage(format!(
                    "level basic needs rules 61 to 63 off on both sides, and a saved result has \
                     them on: save it again with `{},pre.disable=61-63`",
                    saved.config
                )));
            }
            Side::Saved(_) => {}
        }
    }
    Ok(())
}

/// Runs the sides that are not saved, together, and prices those that are.
pub(super) fn measure(
    sides: &[Side; 2],
    programs: &[Program],
    catalog: &Catalog,
    with_size: bool,
) -> Result<[Measurement; 2]> {
    let reruns = sides.each_ref().map(|side| side.rerun(programs, catalog));
    let setups = [0, 1].map(|side| sides[side].setup().or(reruns[side].as_ref()));
    let (live, model): (Vec<_>, _) = (setups.into_iter().flatten().collect(), catalog.cost_model());
    let lacks_size = |side: &Side| match side {
        Side::Live(_) => false,
        Side::Saved(saved) => saved.programs.iter().all(|it| it.size_gaps.is_none()),
    };
    if with_size && sides.iter().any(lacks_size) {
        return Err(Error::Usage("a saved result has no size: save it again with --size".into()));
    }
    let mut fresh = gisel_experiment::measure(programs, &live, model)?;
    if with_size {
        gisel_experiment::measure_size(programs, &live, &mut fresh)?;
    }
    // The inputs may be a part of what was saved.
    let is_wanted = |saved: &ProgramResult| {
        let is_same = |it: &Program| (it.name(), it.level()) == (&saved.name, saved.level);
        programs.is_empty() || programs.iter().any(is_same)
    };
    Ok([0, 1].map(|side| match &sides[side] {
        Side::Live(_) => fresh.remove(0),
        Side::Saved(saved) => {
            let mut saved = saved.clone();
            saved.programs.retain(is_wanted);
            saved.reprice(model);
            if reruns[side].is_some() {
                saved.complete_from(&fresh.remove(0));
            }
            saved
        }
    }))
}
