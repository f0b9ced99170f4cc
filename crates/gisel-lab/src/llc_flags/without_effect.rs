//! Flags that change nothing about a combiner's run in `llc-22` either.

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

/// Those that are on or off. LLVM 22's combiners read fast-math flags on instructions alone.
const SWITCHES: &[&str] = &[
    "aarch64-enable-gisel-sve",
    "asm-verbose",
    "disable-gisel-legality-check",
    "disable-verify",
    "enable-approx-func-fp-math",
    "enable-no-infs-fp-math",
    "enable-no-nans-fp-math",
    "enable-no-signed-zeros-fp-math",
    "enable-no-trapping-fp-math",
    "enable-sign-dependent-rounding-fp-math",
    "enable-unsafe-fp-math",
    "experimental-debug-variable-locations",
    "global-isel",
    "verify-coalescing",
];

const DENORMALS: &[&str] = &["ieee", "preserve-sign", "positive-zero", "dynamic"];

/// The others, with their values.
const CHOICES: &[(&str, &[&str])] = &[
    ("aarch64-neon-syntax", &["generic", "apple"]),
    ("denormal-fp-math", DENORMALS),
    ("denormal-fp-math-f32", DENORMALS),
    // With `-run-pass`, `llc` prints MIR even so.
    ("filetype", &["null"]),
    ("float-abi", &["default", "soft", "hard"]),
    ("fp-contract", &["fast", "on", "off"]),
    ("frame-pointer", &["all", "non-leaf", "non-leaf-no-reserve", "reserved", "none"]),
    ("global-isel-abort", &["0", "1", "2"]),
    ("march", &["aarch64", "arm64"]),
];

pub(super) struct WithoutEffect;

impl Args for WithoutEffect {
    fn augment_args(command: Command) -> Command {
        let flag = |name: &'static str| Arg::new(name).long(name);
        let switches = SWITCHES.iter().map(|name| {
            flag(name).num_args(0..=1).require_equals(true).value_parser(BoolishValueParser::new())
        });
        let choices = CHOICES.iter().map(|(name, values)| flag(name).value_parser(values.to_vec()));
        let language = Arg::new("language").short('x').value_parser(["mir"]);
        command.args(switches.chain(choices).chain([language]).map(|flag| flag.hide(true)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for WithoutEffect {
    fn from_arg_matches(_: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self)
    }

    fn update_from_arg_matches(&mut self, _: &ArgMatches) -> Result<(), clap::Error> {
        Ok(())
    }
}
