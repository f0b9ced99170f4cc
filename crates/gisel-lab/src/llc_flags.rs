//! The flags that commands share with `llc`, and its spelling of them.

mod pipeline;
mod without_effect;

use std::ffi::OsString;

use clap::ArgAction;
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use gisel_aarch64::{CodeModel, PASSES, RelocationModel};
use gisel_combiner::Pass;
use gisel_experiment::llc::{
    CODE_MODELS, DISABLE, ONLY_ENABLE, RELOCATION_MODELS, option_prefix, target_flags,
};
use gisel_experiment::{Catalog, Selection, TargetOptions};
use gisel_files::{Error, Result};
use gisel_ir::Triple;
use pipeline::Pipeline;
use without_effect::WithoutEffect;

/// The commands that take these flags.
const COMMANDS: [&str; 6] = ["check", "combine", "compare", "explain", "rules", "try"];
/// The options that can precede a command, with their value as the next word.
const GLOBAL_OPTIONS: [&str; 4] = ["-j", "--jobs", "--cost-model", "--llvm"];

/// Which passes run, and for what target.
#[derive(clap::Args)]
#[command(next_help_heading = "Options of llc, with one dash or two")]
pub(crate) struct LlcFlags {
    /// Passes to run [default: the -O level's pre-legalizer combiner, or all that a corpus recorded]
    #[arg(long, alias = "passes", value_name = "PASS", value_parser = Pipeline::parse)]
    run_pass: Vec<Pipeline>,

    /// Optimization level [default: 2, or all that a corpus recorded]
    #[arg(short = 'O', value_name = "0-3", value_parser = clap::value_parser!(u8).range(0..=3))]
    level: Option<u8>,

    #[command(flatten)]
    target: TargetFlags,

    /// Rebase runs of stores after the post-legalizer combiner
    #[arg(
        long = "aarch64-postlegalizer-consecutive-memops",
        value_name = "BOOL",
        default_value = "true"
    )]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    rebases_stores: bool,

    /// What `respell` makes of the rule lists: `OPTION=RULES`.
    #[arg(long, hide = true)]
    rule_list: Vec<String>,

    #[command(flatten)]
    _without_effect: WithoutEffect,
}

#[derive(clap::Args)]
#[command(args_override_self = true)]
struct TargetFlags {
    /// Target triple [default: the file's, or else AArch64 Linux]
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<Triple>,

    /// CPU of the functions that name none
    #[arg(long, default_value = "", hide_default_value = true, value_name = "CPU")]
    mcpu: String,

    /// Features to add or remove, such as +dotprod,-neon
    #[arg(long, allow_hyphen_values = true, value_name = "FEATURES")]
    mattr: Vec<String>,

    /// Whether code must work at any address
    #[arg(long, value_name = "MODEL", value_parser = choice(RELOCATION_MODELS))]
    relocation_model: Option<RelocationModel>,

    /// How far apart code and data may lie
    #[arg(long, value_name = "MODEL", value_parser = choice(CODE_MODELS))]
    code_model: Option<CodeModel>,

    /// Let an indexed load or store add any step
    #[arg(long, value_name = "BOOL", default_value = "false", hide_default_value = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    force_legal_indexing: bool,

    /// Users of a pointer that are searched for the step of an indexed access [default: 32]
    #[arg(long, value_name = "N")]
    post_index_use_threshold: Option<u32>,
}

fn choice<T: Copy + Send + Sync>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).map(|name| {
        choices.iter().find(|choice| choice.0 == name).expect("clap checked the name").1
    })
}

/// Rewrites `llc`'s spelling of the arguments of [`COMMANDS`] into the one that clap reads.
pub(crate) fn respell(mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut respelled: Vec<_> = arguments.next().into_iter().collect();
    while let Some(word) = arguments.next() {
        respelled.push(word.clone());
        if GLOBAL_OPTIONS.iter().any(|option| word == *option) {
            respelled.extend(arguments.next());
        } else if COMMANDS.iter().any(|command| word == *command) {
            break;
        } else if !word.as_encoded_bytes().starts_with(b"-") {
            respelled.extend(&mut arguments);
        }
    }
    while let Some(argument) = arguments.next() {
        let flag = argument.to_str().filter(|text| text.starts_with('-'));
        let Some(flag) =
            flag.map(|text| text.trim_start_matches('-')).filter(|flag| !flag.is_empty())
        else {
            respelled.push(argument);
            continue;
        };
        let (name, value) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let is_short =
            name.len() == 1 || (name.starts_with(['O', 'j']) && name[1..].parse::<u32>().is_ok());
        let prefix = name.strip_suffix(DISABLE).or(name.strip_suffix(ONLY_ENABLE));
        let is_rule_list = PASSES.iter().any(|pass| prefix == Some(&option_prefix(pass.name)));
        let mut word = OsString::from(match (is_rule_list, is_short) {
            (true, _) => format!("--rule-list={flag}"),
            (false, true) => format!("-{flag}"),
            (false, false) => format!("--{flag}"),
        });
        // The next word is a value, even if it looks like a flag, as `-neon` does.
        if value.is_none() && (is_rule_list || name == "mattr") {
            word.extend([OsString::from("="), arguments.next().unwrap_or_default()]);
        }
        respelled.push(word);
    }
    respelled
}

impl LlcFlags {
    pub fn selection(&self) -> Selection {
        let stages = self.run_pass.iter().flat_map(|list| &list.stages).copied().collect();
        let mut selection = Selection::default();
        selection.stages = (!self.run_pass.is_empty()).then_some(stages);
        selection.level = self.level;
        selection.target = self.target.options().optimizing(self.level != Some(0));
        selection
    }

    /// What `llc` needs to do the same for `target`, apart from triple, passes and rules, each after
    /// a space.
    pub fn spelled(&self, target: &TargetOptions) -> String {
        let mut flags = target_flags(target);
        flags.retain(|flag| !flag.starts_with("-mtriple="));
        flags.extend(self.stores_flag());
        let quoted = |flag: &String| {
            let (name, value) = flag.split_once('=')?;
            Some(format!(" {name}={}", shlex::try_quote(value).ok()?))
        };
        let level =
            self.level.or((!target.optimizes).then_some(0)).map(|level| format!(" -O{level}"));
        flags.iter().filter_map(quoted).chain(level).collect()
    }

    /// Whether a verifier is among the passes.
    pub fn verifies(&self) -> bool {
        self.run_pass.iter().any(|list| list.verifies)
    }

    /// Whether they choose a level or passes.
    pub fn selects(&self) -> bool {
        self.level.is_some() || !self.run_pass.is_empty()
    }

    /// Whether they describe a target, or change a pass.
    pub fn changes_the_run(&self) -> bool {
        !target_flags(&self.target.options()).is_empty() || !self.pass_flags().is_empty()
    }

    /// Those that change a pass, as `llc` spells them.
    fn pass_flags(&self) -> Vec<String> {
        self.rule_list.iter().map(|list| format!("-{list}")).chain(self.stores_flag()).collect()
    }

    /// Whether they change a pass, and not only its target.
    pub fn changes_the_passes(&self) -> bool {
        !self.pass_flags().is_empty()
    }

    fn stores_flag(&self) -> Option<String> {
        (!self.rebases_stores).then(|| "-aarch64-postlegalizer-consecutive-memops=0".into())
    }

    /// `catalog`, with its passes as these flags leave them.
    pub fn configure(&self, catalog: &Catalog) -> Result<Catalog> {
        let mut catalog = catalog.clone();
        catalog.llc_flags = self.pass_flags();
        catalog.passes.iter_mut().try_for_each(|pass| self.configure_pass(pass))?;
        Ok(catalog)
    }

    fn configure_pass(&self, pass: &mut Pass) -> Result<()> {
        let prefix = option_prefix(pass.name);
        for list in self.rule_list.iter().filter_map(|list| list.strip_prefix(&prefix)) {
            let (option, rules) = list.split_once('=').unwrap_or((list, ""));
            let only_these = option == ONLY_ENABLE;
            let switches = rules.split(',').map(|rule| match rule.strip_prefix('!') {
                Some(rule) => (rule, true),
                None => (rule, only_these),
            });
            for (rule, is_enabled) in only_these.then_some(("*", false)).into_iter().chain(switches)
            {
                let switched = pass.rules.set_enabled(rule, is_enabled);
                switched.map_err(|error| Error::Usage(format!("in {}, {error}", pass.name)))?;
            }
        }
        pass.epilogue = pass.epilogue.filter(|_| self.rebases_stores);
        Ok(())
    }
}

impl TargetFlags {
    fn options(&self) -> TargetOptions {
        let mut target = TargetOptions::default();
        target.triple.clone_from(&self.mtriple);
        target.cpu.clone_from(&self.mcpu);
        target.features = self.mattr.join(",");
        target.codegen.relocation_model = self.relocation_model;
        target.codegen.code_model = self.code_model;
        target.codegen.forces_legal_indexing = self.force_legal_indexing;
        target.codegen.post_index_use_threshold = self.post_index_use_threshold;
        target
    }
}
