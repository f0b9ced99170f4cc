//! The suites: sets of programs, compiled one way.

use gisel_llvm::Pass;

use super::program::{GOOGLETEST, LUA, LUAU, Library, MESHOPT, NEON, SQLITE, ZLIB, ZSTD};

pub struct Suite {
    pub name: &'static str,
    pub programs: &'static [Library],
    /// The optimization level first.
    pub clang_flags: &'static [&'static str],
    /// Retargets the IR, since Debian has headers for Linux only.
    pub triple: Option<&'static str>,
}

const CORPUS: &[Library] = &[LUA, ZLIB, MESHOPT, SQLITE];
const SMALL: &[Library] = &[LUA, ZLIB];
/// Kept out of design and fitting.
const VALIDATION: &[Library] = &[ZSTD, LUAU, GOOGLETEST];
const DARWIN: Option<&str> = Some("arm64-apple-macosx14.0.0");

pub const O0: Suite = Suite::new("o0", CORPUS, &["-O0"]);
pub const O2: Suite = Suite::new("o2", CORPUS, &["-O2"]);

pub const SUITES: &[Suite] = &[
    O0,
    Suite::new("o0-g", SMALL, &["-O0", "-g"]),
    Suite { triple: DARWIN, ..Suite::new("o0-darwin", SMALL, &["-O0"]) },
    Suite::new("o0-neon", &[NEON], &["-O0"]),
    O2,
    Suite::new("o2-g", SMALL, &["-O2", "-g"]),
    Suite::new("oz", SMALL, &["-Oz"]),
    Suite { triple: DARWIN, ..Suite::new("o2-darwin", SMALL, &["-O2"]) },
    Suite::new("o2-neon", &[NEON], &["-O2"]),
    Suite::new("o0-validation", VALIDATION, &["-O0"]),
    Suite::new("o2-validation", VALIDATION, &["-O2"]),
];

impl Suite {
    const fn new(
        name: &'static str,
        programs: &'static [Library],
        clang_flags: &'static [&'static str],
    ) -> Suite {
        Suite { name, programs, clang_flags, triple: None }
    }

    /// The suite without special flags that has input for `pass`.
    pub fn plain(pass: Pass) -> &'static Suite {
        if pass == Pass::O0 { &O0 } else { &O2 }
    }

    /// Whether `pass` is in the pipeline at this suite's optimization level.
    pub fn runs(&self, pass: Pass) -> bool {
        Pass::at_level(if self.clang_flags[0] == "-O0" { 0 } else { 2 }).contains(&pass)
    }

    /// What tells its programs from the same at the same level in another suite, such as `-g`.
    pub fn variant(&self) -> &'static str {
        match self.name {
            "oz" => "-oz",
            name => name[2..].trim_end_matches("-validation").trim_end_matches("-neon"),
        }
    }

    /// Validation runs only when asked for by name.
    pub fn is_validation(&self) -> bool {
        self.name.ends_with("validation")
    }
}
