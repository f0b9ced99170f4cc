//! The files of a pull request.

use std::path::Path;

use gisel_aarch64::PASSES;
use gisel_combiner::Stage;
use gisel_experiment::Setup;
use gisel_files::{Error, Result, output};
use gisel_review::{RuleTests, Test};
use serde::Serialize;

pub(super) const PULL_REQUEST: &str = "pull-request.md";

#[derive(Serialize)]
pub(super) struct Written {
    pub name: String,
    #[serde(skip)]
    text: String,
    /// Whether `FileCheck` accepts a test with the rules, and without them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passes: Option<[bool; 2]>,
    /// The functions of a MIR test on which their rule does not fire.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub negative_cases: Vec<String>,
}

impl Written {
    pub fn plain(name: &str, text: String) -> Self {
        Self { name: name.into(), text, passes: None, negative_cases: Vec::new() }
    }
}

/// Those of the MIR test, the IR test and the pairs for Alive2. Only rules in several passes need a `stage`.
fn names(rules: &Path, stage: Option<Stage>) -> [String; 3] {
    let stem = rules.file_stem().unwrap_or_default().to_string_lossy();
    let suffix = stage.map(|stage| format!("-{}", stage.key())).unwrap_or_default();
    [
        format!("combine-{stem}{suffix}.mir"),
        format!("combine-{stem}{suffix}.ll"),
        format!("alive2{suffix}.ll"),
    ]
}

/// All that may be written for the file of `rules`.
pub(super) fn all_names(rules: &Path) -> Vec<String> {
    let stages = PASSES.iter().map(|pass| Some(pass.stage)).chain([None]);
    stages.flat_map(|stage| names(rules, stage)).chain([PULL_REQUEST.into()]).collect()
}

/// The files for the rules that the new setup has at `stage`, and what they lack.
pub(super) fn tests(
    rules: &Path,
    [old, new]: [&Setup; 2],
    stage: Stage,
    is_one_of_several: bool,
) -> Result<(Vec<Written>, Vec<String>)> {
    let own = Vec::from_iter(new.placed.iter().filter(|it| it.0 == stage).map(|it| it.1));
    // The test of a port must fail without either version of it.
    let mut without = old.pass(stage).clone();
    own.iter().for_each(|rule| without.rules.delete(rule));
    let RuleTests { mir, ir, alive, cases, gaps, .. } =
        RuleTests::new(new.pass(stage), &without, &own)?;
    let ([mir_name, ir_name, alive_name], mut gaps) =
        (names(rules, is_one_of_several.then_some(stage)), Vec::from_iter(gaps));
    let mut checked = |name: &str, test: Test| {
        let passes =
            test.passes().map_err(|why| gaps.push(format!("{name} has not been run: {why}"))).ok();
        Written { passes, ..Written::plain(name, test.text) }
    };
    let negative_cases = cases.into_iter().filter(|it| !it.1).map(|it| it.0).collect();
    let mir = mir.map(|test| Written { negative_cases, ..checked(&mir_name, test) });
    let files = [
        mir,
        ir.map(|test| checked(&ir_name, test)),
        alive.map(|text| Written::plain(&alive_name, text)),
    ];
    Ok((files.into_iter().flatten().collect(), gaps))
}

pub(super) fn save(directory: &Path, files: &[Written]) -> Result<()> {
    std::fs::create_dir_all(directory)
        .map_err(|source| Error::Output { name: directory.display().to_string(), source })?;
    files.iter().try_for_each(|it| {
        output::write_to(&directory.join(&it.name), |out| out.write_all(it.text.as_bytes()))
    })
}
