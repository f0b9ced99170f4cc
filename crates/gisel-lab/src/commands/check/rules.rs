//! `check FILE.td` and `check --rule`: judges rules themselves, with no input.

use gisel_combiner::Stage;
use gisel_experiment::{Catalog, Config, Setup, is_rule_file};
use gisel_files::{Error, Result, output};
use gisel_report::{progress, table};
use gisel_review::{Effort, Judgement, Standing, judge};
use serde::Serialize;

use super::{Args, ensure_solver_works, prover};

const VERSION: u32 = 1;
/// Where a built-in rule is judged, if several passes have it and none is named.
const STAGES: [Stage; 4] =
    [Stage::PreLegalizer, Stage::PostLegalizer, Stage::Lowering, Stage::Unoptimized];

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    solver: Option<&'static str>,
    rules: &'a [Judgement],
    notes: Vec<String>,
}

/// The files of TableGen among the inputs.
pub(super) fn settings(args: &Args) -> Vec<String> {
    args.inputs.iter().filter(|it| is_rule_file(it)).map(|it| it.display().to_string()).collect()
}

pub(super) fn run(args: &Args, catalog: &Catalog) -> Result<()> {
    let files = settings(args);
    if args.rule.is_empty() && files.len() < args.inputs.len() {
        return Err(Error::Usage(format!(
            "to check the rewrites that its rules make in other input, write `--strategy {}`",
            files[0]
        )));
    }
    if args.reduce.is_some() || args.work.is_wanted() {
        return Err(Error::Usage(
            "--reduce, --report and --trace are for the rewrites of some input".into(),
        ));
    }
    let (catalog, named) = (args.llc.configure(catalog)?, args.llc.selection().stages);
    let stages = named.as_deref().unwrap_or(&STAGES);
    let mut setup = Setup::new(
        &Config::of_strategies(&[&args.strategy[..], &files].concat())?,
        &catalog,
        stages,
    )?;
    let mut rules = Vec::from_iter(setup.placed.iter().copied().filter(|_| args.rule.is_empty()));
    for selector in &args.rule {
        let mut selected = setup.select(&catalog, selector, stages)?;
        selected.sort_by_key(|it| stages.iter().position(|stage| *stage == it.0));
        for rule in selected {
            rules.extend(rules.iter().all(|it| it.1 != rule.1).then_some(rule));
        }
    }

    let (prover, mut judgements) = (&prover(args.no_solver)?, Vec::new());
    for (stage, rule) in progress::files(rules.len()).wrap_iter(rules.into_iter()) {
        judgements.push(judge(setup.pass(stage), rule, Effort::Full, prover)?);
        ensure_solver_works(prover)?;
    }
    let notes = setup.placement_notes(&STAGES);
    let report = Report {
        version: VERSION,
        solver: prover.has_solver().then_some("z3"),
        rules: &judgements,
        notes,
    };
    let written = match args.json {
        true => output::write_json(&args.output, &report),
        false => output::write_to(&args.output, |out| {
            judgements.iter().try_for_each(|it| writeln!(out, "{it}"))?;
            report.notes.iter().try_for_each(|it| writeln!(out, "{it}"))
        }),
    };
    written.or_else(|error| if error.is_closed_pipe() { Ok(()) } else { Err(error) })?;
    faults(&judgements)
}

/// Fails if any rule is unsound or loops.
pub(crate) fn faults(judgements: &[Judgement]) -> Result<()> {
    let count = |is_such: fn(&&Judgement) -> bool| judgements.iter().filter(is_such).count();
    match (count(|it| it.verdict == Standing::Unsound), count(|it| it.rule_loop.is_some())) {
        (0, 0) => Ok(()),
        (0, looping) => Err(Error::Loop(table::counted(looping, "looping rule"))),
        (unsound, _) => Err(Error::Unsound(table::counted(unsound, "unsound rule"))),
    }
}
