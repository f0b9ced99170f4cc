//! The cheaper construction of a subtarget finds what LLVM's does.

use std::fs;
use std::process::Command;

use gisel_llvm::cache::Cache;
use gisel_llvm::{Scratch, run};

#[test]
#[ignore = "needs LLVM 22"]
fn a_register_class_has_one_representative_in_each_subtarget() -> anyhow::Result<()> {
    let (oracle, scratch) = (Cache::open()?.oracle()?, Scratch::new()?);
    let features = ["+neon", "+sve2,+sme", "-neon,-fp-armv8", "+ls64"];
    let function = |(number, features): (usize, &&str)| {
        format!("define void @f{number}() \"target-features\"=\"{features}\" {{ ret void }}\n")
    };
    let module = scratch.join("a.ll");
    fs::write(&module, String::from_iter(features.iter().enumerate().map(function)))?;
    // The oracle stops if any answer differs.
    let flags = ["-mtriple=aarch64", "-filetype=null", "-share-representatives=checked"];
    run(Command::new(oracle).args(flags).arg(module)).map(drop)
}
