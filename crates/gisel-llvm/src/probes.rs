//! The C++ programs that look inside LLVM, carried as source.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::{Tool, run};

/// A program that is built against the installed LLVM 22.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Probe {
    /// A small `llc` that runs the combiners under a chosen strategy and counts their work.
    CombinerOracle,
    /// A program that, under Callgrind, tells apart what a combiner's driver and rules execute.
    CombinerProfiler,
    /// A library for `LD_PRELOAD` that traces subtarget queries.
    Subtarget,
    /// A program that prints the legalizer's answers over a grid of types and features.
    Legality,
    /// A program that prints what `ShuffleVectorInst` says about masks.
    Shuffle,
}

const ORACLE_FLAGS: &[&str] = &[
    "-O1",
    "-fno-access-control",
    "-Wl,--gc-sections",
    // Valgrind 3.19 cannot read Clang's DWARF 5.
    "-Wl,--strip-debug",
    "-Wl,--wrap=_ZN4llvm8Combiner20combineMachineInstrsEv",
    "-Wl,--wrap=_ZN4llvm21RAIIDelegateInstallerC1ERNS_15MachineFunctionEPNS1_8DelegateE",
    // By soname, so that their development packages are not needed.
    "-l:libz.so.1",
    "-l:libzstd.so.1",
];
const ORACLE_LIBRARIES: &[&str] =
    &["--link-static", "aarch64codegen", "aarch64asmparser", "mirparser", "irreader"];
// Binding symbols lazily would add to the cost of a cache's first query.
const SUBTARGET_FLAGS: &[&str] = &["-O2", "-DNDEBUG", "-shared", "-fPIC", "-ldl", "-Wl,-z,now"];
const PROFILER_FLAGS: &[&str] = &[
    "-O2",
    "-DNDEBUG",
    "-fno-access-control",
    "-Wl,--gc-sections",
    "-Wl,--strip-debug",
    "-Wl,--wrap=_ZN4llvm8Combiner20combineMachineInstrsEv",
    "-l:libz.so.1",
    "-l:libzstd.so.1",
];

impl Probe {
    /// Its C++ source. With LLVM's version, this decides whether a built copy is current.
    pub fn source(self) -> &'static str {
        match self {
            Probe::CombinerOracle => include_str!("../probes/combiner-oracle.cpp"),
            Probe::CombinerProfiler => include_str!("../probes/combiner-profiler.cpp"),
            Probe::Subtarget => include_str!("../probes/subtarget-probe.cpp"),
            Probe::Legality => include_str!("../probes/legality-probe.cpp"),
            Probe::Shuffle => include_str!("../probes/shuffle-probe.cpp"),
        }
    }

    /// Compiles and links it to `output`, which takes some seconds.
    pub fn build(self, output: &Path) -> Result<()> {
        let (flags, libraries) = match self {
            Probe::CombinerOracle => (ORACLE_FLAGS, ORACLE_LIBRARIES),
            Probe::CombinerProfiler => (PROFILER_FLAGS, ORACLE_LIBRARIES),
            Probe::Subtarget => (SUBTARGET_FLAGS, &["--link-shared"][..]),
            Probe::Shuffle => (&["-O1", "-fno-access-control"][..], &["--link-shared"][..]),
            Probe::Legality => (&[][..], &["--link-shared"][..]),
        };
        Tool::Lld.path()?;
        let source = tempfile::Builder::new().suffix(".cpp").tempfile()?;
        fs::write(&source, self.source())?;
        let hint = "cannot build against LLVM 22; on Debian, run `apt install llvm-22-dev`";
        let mut config = Tool::LlvmConfig.command()?;
        config.args(["--cxxflags", "--ldflags", "--libs"]).args(libraries);
        let llvm_flags = run(&mut config).context(hint)?;
        let mut compile = Tool::ClangCxx.command()?;
        compile.arg(source.path()).arg("-fuse-ld=lld").args(llvm_flags.split_whitespace());
        run(compile.args(flags).arg("-o").arg(output)).context(hint)?;
        Ok(())
    }
}
