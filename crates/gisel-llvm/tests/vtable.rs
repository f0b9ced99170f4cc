//! The probes find a virtual function on an AArch64 host too.

use std::fs;

use gisel_llvm::compile::CLANG_TARGET;
use gisel_llvm::{Scratch, Tool, run};

const PROGRAM: &str = r#"
#include "vtable.h"
struct S { virtual void a(); virtual void b(); };
int main() { return slotOf(&S::a) != 0 || slotOf(&S::b) != 1; }
"#;

#[test]
#[ignore = "needs LLVM 22 and QEMU"]
fn slots_are_right_under_arms_abi() -> anyhow::Result<()> {
    let scratch = Scratch::new()?;
    let [source, program] = ["a.cpp", "a"].map(|name| scratch.join(name));
    fs::write(&source, PROGRAM)?;
    let mut clang = Tool::Clang.command()?;
    clang.args([
        CLANG_TARGET,
        "-static",
        "-fuse-ld=lld",
        concat!("-I", env!("CARGO_MANIFEST_DIR"), "/probes"),
    ]);
    run(clang.arg(source).arg("-o").arg(&program))?;
    run(Tool::Qemu.command()?.arg(program)).map(drop)
}
