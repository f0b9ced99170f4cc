//! The names under which `llc` and the oracle know the combiners.

use std::fmt;
use std::str::FromStr;

use anyhow::anyhow;

/// One of AArch64's combiner passes. Displays and parses as the oracle's short name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Pass {
    /// The only combiner before the legalizer at `-O0`.
    O0,
    /// The optimizing combiner before the legalizer.
    Pre,
    /// The optimizing combiner after the legalizer.
    Post,
    /// The combiner that lowers for selection, at every level.
    Lowering,
}

impl Pass {
    /// Every pass.
    pub const ALL: [Pass; 4] = [Pass::O0, Pass::Pre, Pass::Post, Pass::Lowering];

    /// The combiners in the pipeline of an `-O` level, in their order.
    pub fn at_level(level: u8) -> &'static [Pass] {
        match level {
            0 => &[Pass::O0, Pass::Lowering],
            _ => &[Pass::Pre, Pass::Post, Pass::Lowering],
        }
    }

    /// The name in the oracle's `-strategy` flag and in its report.
    pub fn short_name(self) -> &'static str {
        match self {
            Pass::O0 => "o0",
            Pass::Pre => "pre",
            Pass::Post => "post",
            Pass::Lowering => "lowering",
        }
    }

    /// The name in `-run-pass`.
    pub fn llc_name(self) -> &'static str {
        match self {
            Pass::O0 => "aarch64-O0-prelegalizer-combiner",
            Pass::Pre => "aarch64-prelegalizer-combiner",
            Pass::Post => "aarch64-postlegalizer-combiner",
            Pass::Lowering => "aarch64-postlegalizer-lowering",
        }
    }

    /// How many rules its table has. Their ids count from 0.
    pub fn rule_count(self) -> u32 {
        match self {
            Pass::O0 => 12,
            Pass::Pre => 237,
            Pass::Post => 111,
            Pass::Lowering => 25,
        }
    }

    /// The flags that put this pass in `llc`'s pipeline, for position-independent code.
    pub fn pipeline_flags(self) -> [&'static str; 4] {
        let level = if self == Pass::O0 { "-O0" } else { "-O2" };
        [level, "-global-isel", "-global-isel-abort=2", "-relocation-model=pic"]
    }

    /// The flags that run it alone. Unlike `-run-pass` they print no MIR, which can be nine tenths
    /// of the time.
    pub fn silent_flags(self) -> [String; 3] {
        let name = self.llc_name();
        [format!("-start-before={name}"), format!("-stop-after={name}"), "-filetype=null".into()]
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.short_name())
    }
}

impl FromStr for Pass {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Pass> {
        let pass = Pass::ALL.into_iter().find(|pass| pass.short_name() == name);
        pass.ok_or_else(|| anyhow!("unknown pass `{name}`; expected o0, pre, post or lowering"))
    }
}
