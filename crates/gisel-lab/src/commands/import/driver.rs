//! Asks Clang's driver what it makes of a build's flags.

use std::path::Path;

use anyhow::Result;
use gisel_llvm::cache::{file_hash, hash};
use gisel_llvm::compile::{CLANG_TARGET, clang};
use gisel_llvm::{Failure, Limits, output};

use super::retarget::Flags;

/// The flags of `clang -cc1` that IR does not record, in `llc`'s spelling.
const BACK_END_FLAGS: [(&str, &str); 2] =
    [("-ffunction-sections", "-function-sections"), ("-fdata-sections", "-data-sections")];

/// What the driver tells the compiler proper.
pub(super) struct Invocation(Vec<String>);

impl Invocation {
    /// Moves what Clang refuses for AArch64 to the foreign flags, until it accepts the rest.
    pub fn settle(directory: &Path, file: &Path, flags: &mut Flags) -> Result<Self> {
        loop {
            let mut driver = Limits::default().apply(&clang(directory)?)?;
            driver.args([CLANG_TARGET, "-###", "-c", "-w"]).args(&flags.kept).arg(file);
            let error = match output(&mut driver) {
                Ok(printed) => return Ok(Self::parse(&String::from_utf8_lossy(&printed.stderr))),
                Err(error) => error,
            };
            let messages = error.downcast_ref::<Failure>().map_or("", |failure| &failure.stderr);
            let refused: Vec<_> = messages.lines().filter_map(refused_flag).collect();
            let before = flags.foreign.len();
            flags
                .foreign
                .extend(flags.kept.extract_if(.., |flag| refused.iter().any(|it| names(it, flag))));
            if flags.foreign.len() == before {
                return Err(error);
            }
        }
    }

    fn parse(printed: &str) -> Self {
        let line = printed.lines().find(|line| line.contains("\"-cc1\""));
        Self(line.and_then(shlex::split).unwrap_or_default())
    }

    pub fn relocation_model(&self) -> String {
        let pair = self.0.windows(2).find(|pair| pair[0] == "-mrelocation-model");
        pair.map_or("pic", |pair| &pair[1]).into()
    }

    pub fn llc_flags(&self) -> Vec<String> {
        let given =
            BACK_END_FLAGS.iter().filter(|(flag, _)| self.0.iter().any(|word| word == flag));
        given.map(|(_, flag)| flag.to_string()).collect()
    }
}

/// A digest that changes with the file, and with any header that it includes.
pub(super) fn content(directory: &Path, file: &Path, flags: &Flags) -> Result<String> {
    let mut preprocessor = Limits::default().apply(&clang(directory)?)?;
    preprocessor.args([CLANG_TARGET, "-E", "-w"]).args(&flags.kept).arg(file);
    let expanded = output(&mut preprocessor)?.stdout;
    Ok(format!("{} {}", file_hash(&directory.join(file))?, hash(expanded)))
}

/// The flag that one of the driver's messages objects to.
fn refused_flag(message: &str) -> Option<String> {
    let (_, message) = message.split_once("error: ")?;
    let mut quoted = message.split('\'').skip(1).step_by(2);
    if message.starts_with("unsupported argument") {
        let value = quoted.next()?;
        return Some(format!("{}{value}", quoted.next()?));
    }
    let is_refusal =
        message.starts_with("unknown argument") || message.starts_with("unsupported option");
    quoted.next().filter(|_| is_refusal).map(String::from)
}

/// The driver names `-mfoo=3` as `-mfoo=` too.
fn names(refused: &str, flag: &str) -> bool {
    flag == refused || (refused.ends_with('=') && flag.starts_with(refused))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_its_flag() {
        for (message, flag) in [
            ("unknown argument: '-fconserve-stack'", Some("-fconserve-stack")),
            ("unknown argument '-fipa-pta'; did you mean '-fipa-cp'?", Some("-fipa-pta")),
            ("unsupported argument 'native' to option '-march='", Some("-march=native")),
            ("unsupported option '-mavx2' for target 'aarch64-linux-gnu'", Some("-mavx2")),
            ("no such file or directory: 'a.c'", None),
        ] {
            assert_eq!(refused_flag(&format!("clang-22: error: {message}")).as_deref(), flag);
        }
    }

    #[test]
    fn the_back_end_gets_what_ir_does_not_record() {
        let printed = "Target: aarch64\n \"clang\" \"-cc1\" \"-mrelocation-model\" \"static\" \"-ffunction-sections\"\n";
        let invocation = Invocation::parse(printed);
        assert_eq!(invocation.relocation_model(), "static");
        assert_eq!(invocation.llc_flags(), ["-function-sections"]);
    }
}
