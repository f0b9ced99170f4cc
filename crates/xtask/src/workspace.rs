//! Where the project's own files and programs are.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use gisel_llvm::run;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask is in crates/")
}

/// Which `gisel-lab` program to judge.
#[derive(clap::Args)]
pub struct LabArgs {
    /// The gisel-lab program [default: a fresh release build]
    #[arg(long, value_name = "PATH")]
    lab: Option<PathBuf>,
}

impl LabArgs {
    pub fn program(&self) -> Result<PathBuf> {
        if let Some(lab) = &self.lab {
            return lab.canonicalize().with_context(|| format!("cannot find {}", lab.display()));
        }
        let mut build = Command::new(env!("CARGO"));
        build.args(["build", "--release", "--package=gisel-lab", "--bin=gisel-lab"]);
        build
            .arg("--message-format=json-render-diagnostics")
            .stderr(std::process::Stdio::inherit());
        let executable = run(build.current_dir(root()))?.lines().find_map(|line| {
            let message: serde_json::Value = serde_json::from_str(line).ok()?;
            message["executable"].as_str().map(PathBuf::from)
        });
        executable.context("cargo built no gisel-lab program")
    }
}
