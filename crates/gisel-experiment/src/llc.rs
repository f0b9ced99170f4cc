//! How `llc` spells a target and a list of rules.

use gisel_aarch64::{CodeModel, RelocationModel};

use crate::mir_file::TargetOptions;

/// The values of `-relocation-model`.
pub const RELOCATION_MODELS: &[(&str, RelocationModel)] = &[
    ("static", RelocationModel::Static),
    ("pic", RelocationModel::Pic),
    ("dynamic-no-pic", RelocationModel::DynamicNoPic),
];
/// The values of `-code-model`.
pub const CODE_MODELS: &[(&str, CodeModel)] =
    &[("tiny", CodeModel::Tiny), ("small", CodeModel::Small), ("large", CodeModel::Large)];

/// The name of `value` among `choices`. It is empty for `None`.
fn name_of<T: Copy + PartialEq>(choices: &[(&'static str, T)], value: Option<T>) -> &'static str {
    choices.iter().find(|choice| Some(choice.1) == value).map_or("", |choice| choice.0)
}

/// How the flag that turns rules off ends.
pub const DISABLE: &str = "-disable-rule";
/// How the flag that turns all other rules off ends.
pub const ONLY_ENABLE: &str = "-only-enable-rule";

/// What the rule lists of `pass` start with: its name in lower case, without dashes.
pub fn option_prefix(pass: &str) -> String {
    pass.replace('-', "").to_lowercase()
}

/// The flag that turns `rules` of `pass` off.
pub fn disable_flag(pass: &str, rules: &str) -> String {
    format!("-{}{DISABLE}={rules}", option_prefix(pass))
}

/// The flags that give `llc` this target, apart from the level. What is not set has none.
pub fn target_flags(target: &TargetOptions) -> Vec<String> {
    let TargetOptions { triple, cpu, features, codegen, optimizes: _ } = target;
    let threshold = codegen.post_index_use_threshold.map(|it| it.to_string());
    let values = [
        ("mtriple", triple.as_ref().map_or("", |triple| triple.as_str())),
        ("mcpu", cpu),
        ("mattr", features.trim_matches(',')),
        ("relocation-model", name_of(RELOCATION_MODELS, codegen.relocation_model)),
        ("code-model", name_of(CODE_MODELS, codegen.code_model)),
        ("force-legal-indexing", if codegen.forces_legal_indexing { "1" } else { "" }),
        ("post-index-use-threshold", threshold.as_deref().unwrap_or("")),
    ];
    let given = values.into_iter().filter(|(_, value)| !value.is_empty());
    given.map(|(name, value)| format!("-{name}={value}")).collect()
}

/// The target that a recorded run of `llc` had. Its other flags do not reach the combiners.
pub fn target_of(llc_flags: &[String]) -> Result<TargetOptions, String> {
    let mut target = TargetOptions::default();
    let mut features = Vec::new();
    for (name, value) in llc_flags.iter().filter_map(|flag| flag.split_once('=')) {
        let invalid = || format!("invalid value '{value}' for {name}");
        match name.trim_start_matches('-') {
            "mtriple" => {
                target.triple = Some(value.parse().map_err(|why| format!("{}: {why}", invalid()))?);
            }
            "mcpu" => target.cpu = value.into(),
            "mattr" => features.push(value),
            "relocation-model" => {
                let model = named(RELOCATION_MODELS, value).ok_or_else(invalid)?;
                target.codegen.relocation_model = Some(model);
            }
            "code-model" => {
                target.codegen.code_model = Some(named(CODE_MODELS, value).ok_or_else(invalid)?);
            }
            _ => {}
        }
    }
    target.features = features.join(",");
    Ok(target)
}

fn named<T: Copy>(choices: &[(&str, T)], name: &str) -> Option<T> {
    choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1)
}
