//! How often the driver goes over a function, and what it revisits.

use std::fmt;

/// The settings of LLVM's `CombinerInfo` that decide the order of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Strategy {
    /// The most rounds; 0 repeats until one applies no rule.
    pub max_rounds: u32,
    /// What happens after each combine.
    pub level: Level,
    /// Whether a round starts by erasing dead instructions. Above [`Level::Basic`], only the first.
    pub sweeps: bool,
}

/// LLVM's observer levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Revisit what a rule made or changed.
    Basic,
    /// Also erase what it left dead.
    Dce,
    /// Also revisit the users of what changed, and definitions that lost a use.
    SinglePass,
}

/// Text that is neither a strategy's name nor `ROUNDS:LEVEL:SWEEP`.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "`{0}` is not a strategy: use {names}, or ROUNDS:LEVEL:SWEEP such as `0:single:1`, where LEVEL is basic, dce or single",
    names = Strategy::names().collect::<Vec<_>>().join(", ")
)]
pub struct StrategyError(String);

const NAMED: [(&str, &str); 4] = [
    ("llvm", "::"),
    ("fixed-point", "0:basic:1"),
    ("single-round", "1:basic:1"),
    ("single-pass", "1:single:"),
];

const LEVELS: [(&str, Level); 3] =
    [("basic", Level::Basic), ("dce", Level::Dce), ("single", Level::SinglePass)];

impl Strategy {
    /// A strategy from its three settings.
    pub const fn new(max_rounds: u32, level: Level, sweeps: bool) -> Self {
        Self { max_rounds, level, sweeps }
    }

    /// The names that [`Self::with`] knows. Commands, benches and tests all go through this list.
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        NAMED.iter().map(|(name, _)| *name)
    }

    /// This strategy, changed by a name or by `ROUNDS:LEVEL:SWEEP`. An empty field stays as it is.
    pub fn with(self, choice: &str) -> Result<Self, StrategyError> {
        let fields = NAMED.iter().find(|(name, _)| *name == choice).map_or(choice, |named| named.1);
        self.with_fields(fields).ok_or_else(|| StrategyError(choice.to_owned()))
    }

    fn with_fields(mut self, fields: &str) -> Option<Self> {
        for (position, field) in fields.split(':').enumerate() {
            match (position, field) {
                (0..=2, "") if !fields.is_empty() => {}
                (0, _) => self.max_rounds = field.parse().ok()?,
                (1, _) => self.level = LEVELS.iter().find(|(name, _)| *name == field)?.1,
                (2, "0" | "1") => self.sweeps = field == "1",
                _ => return None,
            }
        }
        Some(self)
    }
}

/// Shows `ROUNDS:LEVEL:SWEEP`.
impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.max_rounds, LEVELS[self.level as usize].0, u8::from(self.sweeps))
    }
}
