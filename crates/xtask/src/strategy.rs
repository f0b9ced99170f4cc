//! The strategies that are checked, in the lab's spelling and in the oracle's.

use std::fmt;

use clap::ValueEnum;
use gisel_llvm::Pass;

/// How a pass is driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Strategy {
    /// What LLVM 22 does
    Llvm,
    /// 0:basic:1, without pre-legalizer rules 61 to 63
    FixedPoint,
    /// 1:basic:1, without pre-legalizer rules 61 to 63
    SingleRound,
    /// 1:single:
    SinglePass,
    /// 0:basic:1 with every rule, on which the pre-legalizer pass may loop
    Looping,
    /// The lab's own, whose output one more round of LLVM must leave alone
    Tracked,
}

impl Strategy {
    /// The strategies that are checked by default. Those left out equal `Llvm` for that pass.
    pub fn checked(pass: Pass) -> &'static [Strategy] {
        use Strategy::*;
        match pass {
            Pass::O0 => &[Llvm, FixedPoint, SinglePass],
            Pass::Pre => &[Llvm, FixedPoint, SingleRound, Looping],
            _ => &[Llvm, FixedPoint, SingleRound],
        }
    }

    /// The flags that select it in `gisel-lab combine`.
    pub fn lab_flags(self, pass: Pass) -> Vec<String> {
        let named = match self {
            Strategy::Looping => Strategy::FixedPoint.to_string(),
            // LLVM has to read the output, and refuses the `G_VSCALE` of 0 that its own rules make.
            Strategy::Tracked => format!("{self},fix-zero-vscale"),
            _ => self.to_string(),
        };
        [format!("--strategy={named}")].into_iter().chain(self.rule_switch(pass)).collect()
    }

    /// The flags that select it in the oracle.
    pub fn oracle_flags(self, pass: Pass) -> Vec<String> {
        let fields = match self {
            Strategy::Llvm | Strategy::Tracked => "::",
            Strategy::FixedPoint | Strategy::Looping => "0:basic:1",
            Strategy::SingleRound => "1:basic:1",
            Strategy::SinglePass => "1:single:",
        };
        [format!("-strategy={pass}:{fields}")].into_iter().chain(self.rule_switch(pass)).collect()
    }

    /// At level `basic`, rules 61 to 63 and rule 105 undo each other for ever.
    fn rule_switch(self, pass: Pass) -> Option<String> {
        (pass == Pass::Pre && matches!(self, Strategy::FixedPoint | Strategy::SingleRound))
            .then(|| "-aarch64prelegalizercombiner-disable-rule=61-63".to_owned())
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no strategy is hidden").get_name())
    }
}
