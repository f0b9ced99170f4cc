//! The C++ programs that look inside LLVM, carried as source.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::cache::hash;
use crate::{Limits, Scratch, Tool, run};

/// A program that is built against the installed LLVM 22.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Probe {
    /// A small `llc` that runs the combiners under a chosen strategy and counts their work.
    CombinerOracle,
    /// A program that, under Callgrind, tells apart what a combiner's driver and rules execute.
    CombinerProfiler,
    /// A pass plugin that traces subtarget queries.
    Subtarget,
    /// A program that prints the legalizer's answers over a grid of types and features.
    Legality,
    /// A program that prints what `ShuffleVectorInst` says about masks.
    Shuffle,
}

const HEADERS: [(&str, &str); 13] = [
    ("added-rules.h", include_str!("../probes/added-rules.h")),
    ("driver.h", include_str!("../probes/driver.h")),
    ("edits.h", include_str!("../probes/edits.h")),
    ("meter.h", include_str!("../probes/meter.h")),
    ("needs.h", include_str!("../probes/needs.h")),
    ("numbering.h", include_str!("../probes/numbering.h")),
    ("questions.h", include_str!("../probes/questions.h")),
    ("representatives.h", include_str!("../probes/representatives.h")),
    ("rule-scope.h", include_str!("../probes/rule-scope.h")),
    ("screen.h", include_str!("../probes/screen.h")),
    ("table.h", include_str!("../probes/table.h")),
    ("use-order.h", include_str!("../probes/use-order.h")),
    ("vtable.h", include_str!("../probes/vtable.h")),
];

const COMBINE: &str = "-Wl,--wrap=_ZN4llvm8Combiner20combineMachineInstrsEv";
const DRIVER_FIRST: &str = "-Wl,-u,_ZN4llvm8CombinerD2Ev";
const ROUND: &str =
    "-Wl,--wrap=_ZN4llvm21RAIIDelegateInstallerC1ERNS_15MachineFunctionEPNS1_8DelegateE";
const TRACKER: &str = "-Wl,--wrap=_ZN4llvm24MachineModuleSlotTrackerC1ENS_12function_refIFPNS_\
                       15MachineFunctionERKNS_8FunctionEEEEPKS2_b";
const REPRESENTATIVE: &str = "-Wl,--wrap=_ZNK4llvm18TargetLoweringBase23findRepresentativeClassEPKNS_\
                              18TargetRegisterInfoENS_3MVTE";
/// Valgrind 3.19 cannot read Clang's DWARF 5.
const SLIM: &str = "-Wl,--gc-sections,--strip-debug";
const OPEN: &str = "-fno-access-control";

/// What a small `llc` needs of LLVM.
const BACK_END: [&str; 4] = ["aarch64codegen", "aarch64asmparser", "mirparser", "irreader"];

impl Probe {
    /// With LLVM's identity, this decides whether a built copy, or an answer of one, is current.
    pub fn version(self) -> String {
        let headers = HEADERS.map(|(_, text)| text).concat();
        hash(format!("{}{headers}{:?}", self.source(), self.flags()))
    }

    fn source(self) -> &'static str {
        match self {
            Probe::CombinerOracle => include_str!("../probes/combiner-oracle.cpp"),
            Probe::CombinerProfiler => include_str!("../probes/combiner-profiler.cpp"),
            Probe::Subtarget => include_str!("../probes/subtarget-probe.cpp"),
            Probe::Legality => include_str!("../probes/legality-probe.cpp"),
            Probe::Shuffle => include_str!("../probes/shuffle-probe.cpp"),
        }
    }

    fn flags(self) -> &'static [&'static str] {
        match self {
            // Its driver is held against LLVM's, so it is optimized alike. A library of rules calls
            // its copy of LLVM.
            Probe::CombinerOracle => {
                &["-O2", OPEN, SLIM, COMBINE, ROUND, TRACKER, REPRESENTATIVE, "-rdynamic", "-ldl"]
            }
            Probe::CombinerProfiler => &["-O2", OPEN, SLIM, COMBINE, "-rdynamic", "-ldl"],
            // Binding symbols lazily would add to the cost of a cache's first query.
            Probe::Subtarget => &["-O2", "-shared", "-fPIC", "-ldl", "-Wl,-z,now"],
            Probe::Legality => &[],
            Probe::Shuffle => &["-O1", OPEN],
        }
    }

    /// Compiles and links it to `output`, which takes some seconds.
    pub fn build(self, output: &Path) -> Result<()> {
        let build = || {
            let libraries = self.libraries()?;
            // Of two copies of an inline function, the linker keeps the first. If that were the
            // oracle's, it would change what LLVM's own driver costs.
            let first = match self {
                Probe::CombinerOracle | Probe::CombinerProfiler => {
                    [strings(&[DRIVER_FIRST]), libraries.clone()].concat()
                }
                _ => Vec::new(),
            };
            compile(&first, self.source(), &[libraries, strings(self.flags())].concat(), output)
        };
        build().context(
            "cannot build against LLVM 22's headers and libraries (on Debian, `apt install llvm-22-dev`)",
        )
    }

    /// What to link it with.
    fn libraries(self) -> Result<Vec<String>> {
        let is_shared = ask(&["--shared-mode"])? == ["shared"];
        let statically = |components: &[&str]| {
            let libraries =
                ask(&[&["--link-static", "--libs", "--system-libs"], components].concat());
            libraries.map(|all| all.iter().filter_map(|it| system_library(it)).collect())
        };
        Ok(match self {
            // Only a static link lets a probe stand between two of LLVM's functions.
            Probe::CombinerOracle | Probe::CombinerProfiler => statically(&BACK_END)?,
            _ if is_shared => ask(&["--link-shared", "--libs"])?,
            // A static tool lends a plugin its own symbols.
            Probe::Subtarget => Vec::new(),
            Probe::Legality | Probe::Shuffle => statically(&BACK_END)?,
        })
    }
}

/// Compiles `source`, which implements `added-rules.h` or `needs.h`, to a library for the oracle.
pub(crate) fn build_rules(source: &str, output: &Path) -> Result<()> {
    compile(
        &[],
        source,
        &strings(&["-O2", OPEN, SLIM, "-w", "-shared", "-fPIC", "-fno-plt"]),
        output,
    )
}

fn compile(
    first_flags: &[String],
    source: &str,
    own_flags: &[String],
    output: &Path,
) -> Result<()> {
    let scratch = Scratch::new()?;
    for (name, text) in HEADERS.into_iter().chain([("probe.cpp", source)]) {
        fs::write(scratch.join(name), text)?;
    }
    let mut flags = ask(&["--cxxflags", "--ldflags"])?;
    flags.push(format!("-Wl,-rpath,{}", ask(&["--libdir"])?.join(" ")));
    // Some of LLVM's classes have more members with assertions.
    flags.extend((ask(&["--assertion-mode"])? == ["OFF"]).then(|| "-DNDEBUG".into()));
    let compile = |compiler: &Path, linker: Option<&Path>| {
        let mut command = Limits::default().command(compiler)?;
        command.args(first_flags).arg(scratch.join("probe.cpp")).args(&flags).args(own_flags);
        command.args(linker.map(|path| format!("--ld-path={}", path.display())));
        run(command.env("TMPDIR", scratch.path()).arg("-o").arg(output)).map(drop)
    };
    // A build of LLVM may have no Clang, or one that compiles for AArch64 alone.
    let lld = Tool::Lld.path().ok();
    (Tool::ClangCxx.path().and_then(|clang| compile(&clang, lld.as_deref())))
        .or_else(|error| compile(Path::new("c++"), None).map_err(|_| error))
}

/// The words of `llvm-config`'s answer.
fn ask(questions: &[&str]) -> Result<Vec<String>> {
    let answer = run(Tool::LlvmConfig.command()?.args(questions))?;
    Ok(answer.split_whitespace().map(String::from).collect())
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

/// Names a library so that its development package is not needed, or drops one that no probe uses.
fn system_library(flag: &str) -> Option<String> {
    match flag {
        "-lz" => Some("-l:libz.so.1".into()),
        "-lzstd" => Some("-l:libzstd.so.1".into()),
        _ if flag.contains("xml2") || flag.contains("libz3") => None,
        _ => Some(flag.into()),
    }
}
