//! The IR module that starts a stream: its triple, globals, attributes and debug metadata.

use std::io::{self, Write};

use super::builder::DebugScope;

/// What the IR says about one function.
pub(super) struct Declaration {
    pub number: u64,
    /// The index of its attribute set.
    pub attributes: usize,
    pub has_debug_info: bool,
}

const GLOBALS: &str = "
  @counter = dso_local global i64 0
  @table = dso_local global [256 x i64] zeroinitializer
  @hidden = internal constant [64 x i32] zeroinitializer
  @imported = external global [256 x i64]
  @optional = extern_weak global [16 x i64]
  declare void @callee(...)
";

// `llc` renumbers metadata in the order in which it is reached, and the lab keeps numbers as they
// are. So these are in `llc`'s order already, and each function adds three nodes of its own.
const SHARED_METADATA: &str = r#"
  !llvm.dbg.cu = !{!0}
  !llvm.module.flags = !{!2}
  !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
  !1 = !DIFile(filename: "synth.c", directory: ".")
  !2 = !{i32 2, !"Debug Info Version", i32 3}
  !4 = !DISubroutineType(types: !5)
  !5 = !{null}
  !8 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
"#;

/// The metadata of each function with debug information, in order.
pub(super) fn debug_scopes() -> impl Iterator<Item = DebugScope> {
    // The shared types are first reached from the first function, and so are numbered within it.
    let first = DebugScope { subprogram: 3, variable: 7 };
    let others =
        (9..).step_by(3).map(|subprogram| DebugScope { subprogram, variable: subprogram + 2 });
    std::iter::once(first).chain(others)
}

pub(super) fn write_ir<'a>(
    out: &mut dyn Write,
    darwin: bool,
    attribute_sets: impl Iterator<Item = &'a str>,
    functions: impl Iterator<Item = Declaration>,
) -> io::Result<()> {
    let triple = if darwin { "arm64-apple-macosx14.0.0" } else { "aarch64-unknown-linux-gnu" };
    write!(out, "--- |\n  target triple = \"{triple}\"{GLOBALS}")?;
    let (mut scopes, mut with_debug_info) = (debug_scopes(), 0);
    for Declaration { number, attributes, has_debug_info } in functions {
        write!(out, "  define void @f{number}() #{attributes}")?;
        if let Some(scope) = has_debug_info.then(|| scopes.next()).flatten() {
            write!(out, " !dbg !{}", scope.subprogram)?;
            with_debug_info += 1;
        }
        writeln!(out, " {{\n    ret void\n  }}")?;
    }
    for (index, set) in attribute_sets.enumerate() {
        writeln!(out, "  attributes #{index} = {{ {set} }}")?;
    }
    if with_debug_info > 0 {
        out.write_all(SHARED_METADATA.as_bytes())?;
    }
    for DebugScope { subprogram, variable } in debug_scopes().take(with_debug_info) {
        let variables = variable - 1;
        writeln!(
            out,
            "  !{subprogram} = distinct !DISubprogram(name: \"f\", file: !1, type: !4, \
             spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{variables})\n  \
             !{variables} = !{{!{variable}}}\n  \
             !{variable} = !DILocalVariable(name: \"v\", scope: !{subprogram}, type: !8)"
        )?;
    }
    writeln!(out, "...")
}
