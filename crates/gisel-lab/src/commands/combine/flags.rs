//! The flags of `combine`, which are spelled as `llc`'s are.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ArgAction;
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use gisel_aarch64::{CodeModel, PASSES, PassName, RelocationModel};
use gisel_combiner::{Pass, Stage};
use gisel_ir::Triple;

use crate::TargetOptions;
use crate::error::{Error, Result};

const AFTER_HELP: &str = "\
Flags take one dash or two, as llc's do. Each pass also has two lists of rule names, ids or ranges:
  -aarch64prelegalizercombiner-disable-rule=61-63
  -aarch64o0prelegalizercombiner-only-enable-rule=copy_prop,mul_to_shl

Example:
  gisel-lab combine -O0 -run-pass=aarch64-O0-prelegalizer-combiner --count --report work.json in.mir";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, args_override_self = true)]
pub(crate) struct Args {
    /// A .mir file, or - for standard input
    #[arg(default_value = "-", value_name = "FILE")]
    pub input: PathBuf,

    /// Where to write the MIR
    #[arg(short, default_value = "-", value_name = "FILE")]
    pub output: PathBuf,

    /// Passes to run [default: the pre-legalizer combiner of the -O level]
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_names())]
    run_pass: Vec<String>,

    /// llvm, fixed-point, single-round, single-pass or ROUNDS:LEVEL:SWEEP; for one pass only, put
    /// o0:, pre: or post: in front
    #[arg(long, value_name = "STRATEGY")]
    strategy: Vec<String>,

    /// Write each pass's totals as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    /// Add rounds, visits, attempts and firings to the report
    #[arg(long)]
    count: bool,

    /// Write a line for each visit; implies --count
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,

    /// Optimization level
    #[arg(short = 'O', default_value_t = 2, value_name = "0-3", value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,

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
    #[arg(long, value_name = "MODEL", value_parser = choice(&[
        ("static", RelocationModel::Static), ("pic", RelocationModel::Pic), ("dynamic-no-pic", RelocationModel::DynamicNoPic),
    ]))]
    relocation_model: Option<RelocationModel>,

    /// How far apart code and data may lie
    #[arg(long, value_name = "MODEL", value_parser = choice(&[
        ("tiny", CodeModel::Tiny), ("small", CodeModel::Small), ("large", CodeModel::Large),
    ]))]
    code_model: Option<CodeModel>,

    /// Rebase runs of stores after the post-legalizer combiner
    #[arg(
        long = "aarch64-postlegalizer-consecutive-memops",
        value_name = "BOOL",
        default_value = "true"
    )]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    rebases_stores: bool,

    /// Verify each function after each pass; input is always verified
    #[arg(long, value_name = "BOOL", default_value = "false", hide_default_value = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    pub verify_machineinstrs: bool,

    /// Leave out successors and probabilities that can be inferred
    #[arg(long)]
    pub simplify_mir: bool,

    /// What `respell` makes of the rule lists: `OPTION=RULES`.
    #[arg(long, hide = true)]
    rule_list: Vec<String>,

    #[command(flatten)]
    _without_effect: WithoutEffect,
}

/// Flags that change nothing about a combiner's run in `llc` either.
#[derive(clap::Args)]
struct WithoutEffect {
    #[arg(short = 'x', hide = true, value_parser = ["mir"])]
    language: Option<String>,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, value_parser = BoolishValueParser::new())]
    global_isel: Option<Option<bool>>,
    #[arg(long, hide = true, value_parser = ["0", "1", "2"])]
    global_isel_abort: Option<String>,
    #[arg(long, hide = true, value_parser = ["aarch64", "arm64"])]
    march: Option<String>,
}

fn pass_names() -> PossibleValuesParser {
    PASSES.iter().map(|pass| pass.name).chain(["none"]).into()
}

fn choice<T: Copy + Send + Sync>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).map(|name| {
        choices.iter().find(|choice| choice.0 == name).expect("clap checked the name").1
    })
}

const DISABLE: &str = "-disable-rule";
const ONLY_ENABLE: &str = "-only-enable-rule";

/// What the rule lists of `pass` start with: its name in lower case, without dashes.
fn option_prefix(pass: &PassName) -> String {
    pass.name.replace('-', "").to_lowercase()
}

/// Rewrites `llc`'s spelling of the arguments of `combine` into the one that clap reads.
pub(crate) fn respell(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = arguments;
    let mut respelled: Vec<_> = arguments.next().into_iter().collect();
    // Only `--jobs` and its number can precede the command.
    let is_command =
        |word: &OsString| word.as_encoded_bytes().first().is_some_and(u8::is_ascii_alphabetic);
    while let Some(argument) = arguments.next() {
        let is_combine = respelled[1..]
            .iter()
            .find(|word| is_command(word))
            .is_some_and(|word| word == "combine");
        let flag = argument.to_str().filter(|text| is_combine && text.starts_with('-'));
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
        let is_rule_list = PASSES.iter().any(|pass| prefix == Some(&option_prefix(pass)));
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

impl Args {
    pub fn counts(&self) -> bool {
        self.count || self.trace.is_some()
    }

    pub fn target(&self) -> TargetOptions {
        let mut target = TargetOptions {
            triple: self.mtriple.clone(),
            cpu: self.mcpu.clone(),
            features: self.mattr.join(","),
            optimizes: self.level > 0,
            ..TargetOptions::default()
        };
        target.codegen.relocation_model = self.relocation_model;
        target.codegen.code_model = self.code_model;
        target
    }

    /// The passes to run, with their strategies and rule switches.
    pub fn passes(&self) -> Result<Vec<Pass>> {
        let default = if self.level == 0 { Stage::Unoptimized } else { Stage::PreLegalizer };
        if self.run_pass.is_empty() {
            return PASSES
                .iter()
                .filter(|pass| pass.stage == default)
                .map(|pass| self.configure(pass))
                .collect();
        }
        let named =
            self.run_pass.iter().filter_map(|name| PASSES.iter().find(|pass| pass.name == name));
        named.map(|pass| self.configure(pass)).collect()
    }

    fn configure(&self, name: &PassName) -> Result<Pass> {
        let mut pass = name.build();
        for choice in &self.strategy {
            let (stage, choice) = match choice.split_once(':') {
                Some((key, rest)) if PASSES.iter().any(|pass| pass.stage.key() == key) => {
                    (key, rest)
                }
                _ => (pass.stage.key(), choice.as_str()),
            };
            let strategy =
                pass.strategy.with(choice).map_err(|error| Error::Usage(error.to_string()))?;
            if stage == pass.stage.key() {
                pass.strategy = strategy;
            }
        }
        for list in self.rule_list.iter().filter_map(|list| list.strip_prefix(&option_prefix(name)))
        {
            let (option, rules) = list.split_once('=').unwrap_or((list, ""));
            let only_these = option == ONLY_ENABLE;
            let switches = rules.split(',').map(|rule| match rule.strip_prefix('!') {
                Some(rule) => (rule, true),
                None => (rule, only_these),
            });
            for (rule, is_enabled) in only_these.then_some(("*", false)).into_iter().chain(switches)
            {
                let switched = pass.rules.set_enabled(rule, is_enabled);
                switched.map_err(|error| Error::Usage(format!("in {}, {error}", name.name)))?;
            }
        }
        pass.epilogue = pass.epilogue.filter(|_| self.rebases_stores);
        Ok(pass)
    }
}
