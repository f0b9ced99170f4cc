//! What each cache design answers once a context has died, and its addresses are used again.

use std::fs;

use gisel_llvm::cache::Cache;
use gisel_llvm::{Scratch, Tool, run};

#[test]
#[ignore = "needs LLVM 22"]
fn the_check_of_the_module_helps_only_while_its_address_is_new() -> anyhow::Result<()> {
    let (probe, scratch) = (Cache::open()?.subtarget_probe()?, Scratch::new()?);
    let report = scratch.join("stale");
    let mut llc = Tool::Llc.command()?;
    llc.args(["-mtriple=aarch64", "-filetype=null", "/dev/null", "-load-pass-plugin"]).arg(probe);
    run(llc.env("SUBTARGET_PROBE_CONTEXTS", &report))?;

    let report = fs::read_to_string(report)?;
    let is_stale = |design: &str| {
        let line = report.lines().find_map(|line| line.strip_prefix(design)).unwrap();
        let counts: Vec<_> = line.split_whitespace().map(|count| count != "0").collect();
        // What comes between, for modules on the heap, is the allocator's choice.
        [counts[0], counts[2]]
    };
    assert_eq!(is_stale("two-level"), [true, true], "{report}");
    assert_eq!(is_stale("three-level"), [false, true], "{report}");
    assert_eq!(is_stale("best"), [false, false], "{report}");
    Ok(())
}
