//! The text of a configuration.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use gisel_aarch64::PASSES;
use gisel_combiner::{BitsCache, Stage};
use gisel_files::{Error, Result};

/// How one side of an experiment differs from LLVM 22: settings, with commas between them.
///
/// | Setting | Meaning |
/// |---|---|
/// | `single-round`, `1:basic:1` | The strategy of every pass |
/// | `pre=single-round` | The strategy of one pass: `o0`, `pre`, `post` or `lowering` |
/// | `my.td`, `post=my.td` | The rules of a file of TableGen, on |
/// | `disable=copy_prop+61-63` | Rules off, by name, group, id or range; also `enable=`, `only=` and `delete=` |
/// | `post.disable=25` | The same in one pass |
/// | `move=RULE:post`, `post.move=RULE` | Rules into another pass |
/// | `before=RULE:OTHER` | One rule ahead of another |
/// | `known-bits-depth=4`, `pre.known-bits-cache=query` | How known bits are found, in every pass or in one |
/// | `cache=two-level` | The cache policy |
/// | Any other name | A switch of the [`Catalog`](crate::Catalog) |
///
/// A later setting overrides an earlier one.
///
/// ```
/// let text = "pre=1:single:,disable=61-63,cache=two-level";
/// assert_eq!(text.parse::<gisel_experiment::Config>()?.to_string(), text);
/// # Ok::<(), gisel_files::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    pub(crate) settings: Vec<Setting>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    /// A switch, or the strategy of every pass. Only a catalog can tell which.
    Word(String),
    Strategy(Stage, String),
    Rules(Option<Stage>, Verb, Vec<String>),
    /// The first is tried before the second.
    Before(Option<Stage>, [String; 2]),
    File(Option<Stage>, PathBuf),
    Cache(String),
    BitsDepth(Option<Stage>, u32),
    BitsCache(Option<Stage>, BitsCache),
}

const BITS_CACHES: [(&str, BitsCache); 3] =
    [("none", BitsCache::None), ("query", BitsCache::Query), ("pass", BitsCache::Pass)];

/// Without a cache, the time of a query grows exponentially with its depth.
const MOST_DEPTH: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Disable,
    Enable,
    Only,
    Delete,
    /// Its pass is where they go.
    Move,
}

const VERBS: [(&str, Verb); 5] = [
    ("disable", Verb::Disable),
    ("enable", Verb::Enable),
    ("only", Verb::Only),
    ("delete", Verb::Delete),
    ("move", Verb::Move),
];

/// `llvm`, which changes nothing.
impl Default for Config {
    fn default() -> Self {
        Self { settings: vec![Setting::Word("llvm".into())] }
    }
}

impl Config {
    /// Whether it turns any rule off or on.
    pub fn switches_rules(&self) -> bool {
        let switches = |it: &Setting| {
            matches!(it, Setting::Rules(_, Verb::Disable | Verb::Enable | Verb::Only, _))
        };
        self.settings.iter().any(switches)
    }

    /// The one setting `FILE.td` or `PASS=FILE.td`, whose name may hold commas.
    pub fn of_rule_file(text: &str) -> Option<Self> {
        is_rule_file(text).then(|| Self { settings: vec![Setting::word(text)] })
    }

    /// The files of TableGen that it reads.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.settings
            .iter()
            .filter_map(|it| if let Setting::File(_, path) = it { Some(&**path) } else { None })
    }

    /// What repeats of `--strategy` mean. Each is in the oracle's form, or is a configuration.
    pub fn of_strategies(choices: &[String]) -> Result<Self> {
        let parse = |choice: &String| match choice.contains(['=', ',']) {
            true => choice.parse(),
            false => Ok(Self { settings: vec![Setting::word(choice)] }),
        };
        let config: Self = choices.iter().map(parse).collect::<Result<_>>()?;
        if config.settings.iter().any(|setting| matches!(setting, Setting::Cache(_))) {
            return Err(Error::Usage("only compare and subtarget run a cache policy".into()));
        }
        Ok(config)
    }
}

/// LLVM's configuration if there is none, and otherwise the settings of each in turn.
impl FromIterator<Config> for Config {
    fn from_iter<I: IntoIterator<Item = Config>>(parts: I) -> Self {
        let settings: Vec<_> = parts.into_iter().flat_map(|part| part.settings).collect();
        if settings.is_empty() { Self::default() } else { Self { settings } }
    }
}

impl FromStr for Config {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let settings = text.split(',').map(|setting| Setting::parse(setting.trim()));
        Ok(Self { settings: settings.collect::<Result<_>>()? })
    }
}

impl Setting {
    fn parse(text: &str) -> Result<Self> {
        let unknown = || {
            Error::Usage(format!(
                "`{text}` is not a setting: use FILE.td, STRATEGY, PASS=STRATEGY, disable=RULE+RULE, \
                 enable=RULE, only=RULE, delete=RULE, PASS.disable=RULE, move=RULE:PASS, \
                 before=RULE:RULE, known-bits-depth=N, known-bits-cache=KIND or cache=POLICY, \
                 where PASS is o0, pre, post or lowering"
            ))
        };
        let Some((key, value)) = text.split_once('=').filter(|_| !is_rule_file(text)) else {
            // In `disable=61,62`, the 62 must not pass for a number of rounds.
            let is_ids = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
            return if is_ids { Err(unknown()) } else { Ok(Self::word(text)) };
        };
        let (key, value) = (key.trim(), value.trim());
        let (scope, verb) = match key.split_once('.') {
            Some((scope, verb)) => (Some(stage(scope).ok_or_else(unknown)?), verb),
            None => (None, key),
        };
        match (stage(key), VERBS.iter().find(|known| known.0 == verb)) {
            _ if value.is_empty() => Err(unknown()),
            (Some(stage), _) => Ok(Self::Strategy(stage, value.into())),
            (_, Some(&(_, verb))) => {
                let (rules, scope) = match value.rsplit_once(':').filter(|_| verb == Verb::Move) {
                    Some((rules, to)) => (
                        rules,
                        Some(stage(to.trim()).filter(|_| scope.is_none()).ok_or_else(unknown)?),
                    ),
                    None => (value, scope),
                };
                Ok(Self::Rules(scope, verb, rules.split('+').map(|it| it.trim().into()).collect()))
            }
            _ if verb == "before" => {
                let (first, second) = value.split_once(':').ok_or_else(unknown)?;
                Ok(Self::Before(scope, [first, second].map(|it| it.trim().into())))
            }
            _ if verb == "known-bits-depth" => match value.parse() {
                Ok(depth @ ..=MOST_DEPTH) => Ok(Self::BitsDepth(scope, depth)),
                _ => Err(Error::Usage(format!("`{text}`: the depth is from 0 to {MOST_DEPTH}"))),
            },
            _ if verb == "known-bits-cache" => match BITS_CACHES.iter().find(|it| it.0 == value) {
                Some(&(_, cache)) => Ok(Self::BitsCache(scope, cache)),
                None => Err(Error::Usage(format!("`{text}`: the cache is none, query or pass"))),
            },
            _ if key == "cache" => Ok(Self::Cache(value.into())),
            _ => Err(unknown()),
        }
    }

    /// Reads the oracle's `PASS:STRATEGY` too.
    fn word(text: &str) -> Self {
        if is_rule_file(text) {
            let scoped = text
                .split_once(['=', ':'])
                .and_then(|(key, path)| Some((stage(key.trim())?, path.trim())));
            return Self::File(scoped.map(|it| it.0), scoped.map_or(text, |it| it.1).into());
        }
        let scoped = text.split_once(':').and_then(|(key, rest)| Some((stage(key)?, rest)));
        scoped.map_or_else(|| Self::Word(text.into()), |(at, rest)| Self::Strategy(at, rest.into()))
    }
}

/// Whether `name` ends in `.td`.
pub fn is_rule_file(name: impl AsRef<Path>) -> bool {
    name.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("td"))
}

fn stage(key: &str) -> Option<Stage> {
    PASSES.iter().map(|pass| pass.stage).find(|stage| stage.key() == key)
}

impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.settings.iter().map(Setting::to_string).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(word) => f.write_str(word),
            Self::Strategy(stage, choice) => write!(f, "{}={choice}", stage.key()),
            Self::Cache(policy) => write!(f, "cache={policy}"),
            Self::BitsDepth(scope, depth) => {
                scope.iter().try_for_each(|stage| write!(f, "{}.", stage.key()))?;
                write!(f, "known-bits-depth={depth}")
            }
            Self::BitsCache(scope, cache) => {
                scope.iter().try_for_each(|stage| write!(f, "{}.", stage.key()))?;
                write!(f, "known-bits-cache={}", BITS_CACHES[*cache as usize].0)
            }
            Self::File(scope, path) => {
                scope.iter().try_for_each(|stage| write!(f, "{}=", stage.key()))?;
                path.display().fmt(f)
            }
            Self::Before(scope, [first, second]) => {
                scope.iter().try_for_each(|stage| write!(f, "{}.", stage.key()))?;
                write!(f, "before={first}:{second}")
            }
            Self::Rules(scope, verb, rules) => {
                scope.iter().try_for_each(|stage| write!(f, "{}.", stage.key()))?;
                write!(f, "{}={}", VERBS[*verb as usize].0, rules.join("+"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_shown_reads_back_the_same() {
        for (typed, shown) in [
            ("single-round", "single-round"),
            ("1:single:", "1:single:"),
            ("a=b/my.td, post = my.TD,pre:my.td", "a=b/my.td,post=my.TD,pre=my.td"),
            ("move=a+b:post,pre.before=a:b,delete=c", "post.move=a+b,pre.before=a:b,delete=c"),
            (
                "known-bits-depth = 3,pre.known-bits-cache=pass",
                "known-bits-depth=3,pre.known-bits-cache=pass",
            ),
            ("pre:0:dce:1, post = llvm", "pre=0:dce:1,post=llvm"),
            ("post.only=copy_prop + 3-5,enable=*", "post.only=copy_prop+3-5,enable=*"),
        ] {
            let config: Config = typed.parse().unwrap();
            assert_eq!(config.to_string(), shown);
            assert_eq!(shown.parse::<Config>().unwrap(), config);
        }
    }

    #[test]
    fn slips_are_refused() {
        for text in [
            "",
            "llvm,",
            "disable=61,62",
            "disable=",
            "mid=llvm",
            "pre.cache=keyed",
            "before=a",
            "known-bits-depth=17",
            "known-bits-cache=all",
            "move=a:mid",
        ] {
            assert!(text.parse::<Config>().is_err(), "{text}");
        }
    }
}
