//! Compiles bitcode from start to end in the oracle, which runs LLVM's combiners under a chosen
//! configuration or takes the lab's edits in their place. Nothing is resumed from text.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

use crate::cache::{convert, file_hash, hash};
use crate::{Code, Edits, Limits, Oracle, Pass, Probe, Report, Scratch, Tool, run};

/// One run of the back end.
#[derive(Clone, Debug)]
pub struct Compile {
    /// The module.
    pub bitcode: PathBuf,
    /// `llc`'s flags, and the oracle's `-strategy`.
    pub flags: Vec<String>,
    /// What is done otherwise than these say.
    pub plan: Plan,
}

/// What the lab wants of a [`Compile`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Plan {
    /// By a pass's short name and a function's. The pass does not run on such a function.
    pub edits: BTreeMap<&'static str, BTreeMap<String, Edits>>,
    /// The functions to leave to SelectionDAG.
    pub fall_back: Vec<String>,
    /// The meter's slot for each function. Any other has slot 0.
    pub slots: BTreeMap<String, usize>,
}

/// The use lists of a function that are not in layout order, one after another. A use is the number
/// of its instruction, counted through the function, and that of its operand.
pub type UseOrder = Vec<(usize, usize)>;

/// What a compile made, and what some of its passes took and gave.
#[derive(Debug)]
pub struct Observed {
    scratch: Scratch,
    /// The code of the object.
    pub code: Code,
}

impl Observed {
    /// The files of MIR before and after `pass`.
    pub fn around(&self, pass: Pass) -> [PathBuf; 2] {
        around(&self.scratch, pass)
    }

    /// What the MIR before `pass` does not say, by function.
    pub fn use_orders(&self, pass: Pass) -> Result<BTreeMap<String, UseOrder>> {
        let lines = fs::read_to_string(uses_before(&self.scratch, pass))?;
        let functions =
            serde_json::Deserializer::from_str(&lines).into_iter::<(String, UseOrder)>();
        Ok(functions.collect::<Result<_, _>>()?)
    }
}

fn around(scratch: &Scratch, pass: Pass) -> [PathBuf; 2] {
    ["before", "after"].map(|side| scratch.join(format!("{side}-{pass}.mir")))
}

fn uses_before(scratch: &Scratch, pass: Pass) -> PathBuf {
    scratch.join(format!("uses-{pass}.json"))
}

impl Compile {
    /// Stands for all that decides its result, apart from the build of LLVM.
    pub fn key(&self) -> Result<String> {
        let (version, plan) = (Probe::CombinerOracle.version(), serde_json::to_string(&self.plan)?);
        Ok(format!("{version} {:?} {} {}", self.flags, hash(plan), file_hash(&self.bitcode)?))
    }
}

impl Oracle {
    /// Runs `compile`, and keeps the MIR around each of `passes`.
    pub fn observe(&self, compile: &Compile, passes: &[Pass]) -> Result<Observed> {
        let scratch = Scratch::new()?;
        let mut oracle = Limits::default().apply(&self.command(&[compile], &scratch)?)?;
        for &pass in passes {
            let [before, after] = around(&scratch, pass);
            oracle.arg(format!("-capture={pass}={}", before.display()));
            oracle.arg(format!("-capture-result={pass}={}", after.display()));
            oracle.arg(format!("-capture-uses={pass}={}", uses_before(&scratch, pass).display()));
        }
        run(oracle.arg("-give-up=120"))?;
        Ok(Observed { code: Code::of(&scratch.join("object"))?, scratch })
    }

    /// Writes the object of `compile` to `path`.
    pub fn write_object(&self, compile: &Compile, path: &Path) -> Result<()> {
        let observed = self.observe(compile, &[])?;
        Ok(fs::copy(observed.scratch.join("object"), path).map(drop)?)
    }

    /// The work of each pass in `compile`. If one does not settle, the error names the rules.
    pub fn report(&self, compile: &Compile) -> Result<Report> {
        Report::parse(&self.cache.remember("reports", &compile.key()?, || {
            let scratch = Scratch::new()?;
            let mut oracle = Limits::default().apply(&self.command(&[compile], &scratch)?)?;
            oracle.arg(format!("-stop-after={}", Pass::Lowering.llc_name())).arg("-filetype=null");
            run(oracle.args(["-give-up=120", "-count", "-report"]).arg(scratch.join("report")))?;
            Ok(fs::read_to_string(scratch.join("report"))?)
        })?)
    }

    /// How long the drivers of `passes` take in `compile`, and how long it does from start to exit.
    pub fn time(&self, compile: &Compile, passes: &[Pass]) -> Result<[Duration; 2]> {
        let scratch = Scratch::new()?;
        let mut oracle = Limits::default().apply(&self.command(&[compile], &scratch)?)?;
        oracle.args(["-give-up=120", "-report"]).arg(scratch.join("report"));
        let start = Instant::now();
        run(&mut oracle)?;
        let whole = start.elapsed();
        let report = Report::parse(&fs::read_to_string(scratch.join("report"))?)?;
        Ok([Duration::from_nanos(passes.iter().map(|pass| report.pass(*pass).ns).sum()), whole])
    }

    /// A module in which only `functions` of `bitcode` have bodies.
    pub fn extract(&self, bitcode: &Path, functions: &[&str]) -> Result<PathBuf> {
        let key = format!("{functions:?} {}", file_hash(bitcode)?);
        self.cache.entry(format!("samples/{}.bc", hash(&key)), &key, |draft| {
            let mut extract = Tool::Extract.command()?;
            extract.args(functions.iter().map(|function| format!("--func={function}")));
            convert(extract.arg("--keep-const-init"), &std::path::absolute(bitcode)?, draft)
        })
    }

    /// Runs `compiles`, which have the same flags, in one process. It is not under limits.
    pub(crate) fn command(&self, compiles: &[&Compile], scratch: &Scratch) -> Result<Command> {
        let mut oracle = Command::new(&self.program);
        oracle.args(&compiles[0].flags).args(["-filetype=obj", "-o"]).arg(scratch.join("object"));
        for (number, compile) in compiles.iter().enumerate() {
            let plan = scratch.join(format!("{number}.json"));
            fs::write(&plan, serde_json::to_string(&compile.plan)?)?;
            oracle.arg("-plan").arg(plan).arg(std::path::absolute(&compile.bitcode)?);
        }
        Ok(oracle)
    }
}
