//! Inputs that grow in one respect each. Their MIR gives the rules of every pass work to do.

use std::io::{self, Write};

use gisel_llvm::Pass;

/// What an input is given to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// Each pass.
    Combine,
    /// One pass, whose rules scan the input again and again, in LLVM too.
    Rescan(Pass),
    /// The subtarget cache.
    Subtarget,
}

/// A text, as parts of which every second is repeated.
///
/// In a repeated part, `{i}` counts from 1 and `{h}` is one less. Elsewhere `{i}` is its last value.
pub struct Shape {
    pub name: &'static str,
    pub reader: Reader,
    parts: &'static [&'static str],
}

/// Starts a function, in which `%v0`, `%y`, `%p` and `%c` are defined.
const OPENING: &str = "---
name: f{i}
legalized: {legalized}
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x0, $x1, $x2, $w3
    %v0:_(s64) = COPY $x0
    %y:_(s64) = COPY $x1
    %p:_(p0) = COPY $x2
    %c:_(s32) = COPY $w3";

pub const SHAPES: &[Shape] = &[
    mir("functions", &["", FUNCTION]),
    mir("one-block", &["{opening}", STATEMENT, RETURN]),
    mir("blocks", &["{opening}", DIAMOND, CLOSING]),
    mir("uses", &["{opening}", USE, RETURN]),
    mir("chain", &["{opening}", LINK, CLOSING]),
    mir("folding-chain", &["{opening}", FOLDING_LINK, CLOSING]),
    mir("dead-chain", &["{opening}", LINK, RETURN]),
    mir("copy-chain", &["{opening}", COPY, CLOSING]),
    mir("attribute-sets", &["--- |", DEFINITION, "...", FUNCTION]),
    queries("attribute-sets", &["", DEFINITION]),
    queries("trace", &[TRACE_HEADER, "q {i} 0 0 9\nq {i} 1 0 2", "end"]),
    rescan("divisions", Pass::Pre, &["{opening}", DIVISION, RETURN]),
    rescan("extracts", Pass::Pre, &[VECTOR_OPENING, EXTRACT, RETURN]),
    rescan("insert-chain", Pass::Pre, &[VECTOR_OPENING, INSERT, RETURN]),
    rescan("cast-chain", Pass::O0, &["{opening}", CASTS, RETURN]),
    rescan("hint-chain", Pass::Pre, &["{opening}", HINT, RETURN]),
    rescan("minimum-chain", Pass::Pre, &["{opening}", MINIMUM, RETURN]),
    rescan("debug-uses", Pass::Pre, &[DEBUG_OPENING, DEBUG_USE, RETURN]),
    rescan("debug-chain", Pass::O0, &[DEBUG_OPENING, DEBUG_COPY, RETURN]),
];

const RETURN: &str = "    RET_ReallyLR";

const CLOSING: &str = "    $x0 = COPY %v{i}
    RET_ReallyLR implicit $x0";

const FUNCTION: &str = "{opening}
    %k:_(s64) = G_CONSTANT i64 8
    %m:_(s64) = G_MUL %v0, %k
    G_STORE %m, %p :: (store (s64))
    RET_ReallyLR
...";

/// Its load is extended, and its constant is the same every time.
const STATEMENT: &str = "    %o{i}:_(s64) = G_CONSTANT i64 {i}000
    %a{i}:_(p0) = G_PTR_ADD %p, %o{i}
    %l{i}:_(s32) = G_LOAD %a{i} :: (load (s32))
    %e{i}:_(s64) = G_SEXT %l{i}
    %k{i}:_(s64) = G_CONSTANT i64 8
    %m{i}:_(s64) = G_MUL %e{i}, %k{i}
    G_STORE %m{i}, %a{i} :: (store (s64))";

/// Each makes the dominator tree one deeper.
const DIAMOND: &str = "    G_BRCOND %c, %bb.{i}1
    G_BR %bb.{i}0
  bb.{i}1:
    %k{i}:_(s64) = G_CONSTANT i64 8
    %m{i}:_(s64) = G_MUL %v{h}, %k{i}
    G_BR %bb.{i}0
  bb.{i}0:
    %v{i}:_(s64) = G_PHI %v{h}, %bb.{h}0, %m{i}, %bb.{i}1";

/// Of `%y` and of `%p`. A rewrite adds to the uses of `%y`.
const USE: &str = "    %t{i}:_(s64) = COPY %y
    %l{i}:_(s64) = G_LOAD %p :: (volatile load (s64))
    %d{i}:_(s64) = G_MUL %y, %l{i}
    %s{i}:_(s64) = G_ADD %d{i}, %t{i}
    G_STORE %s{i}, %p :: (store (s64))";

const LINK: &str = "    %a{i}:_(s64) = G_MUL %v{h}, %y
    %b{i}:_(s64) = G_OR %a{i}, %y
    %v{i}:_(s64) = G_XOR %b{i}, %v{h}";

const FOLDING_LINK: &str = "    %k{i}:_(s64) = G_CONSTANT i64 {i}
    %v{i}:_(s64) = G_ADD %v{h}, %k{i}";

const COPY: &str = "    %v{i}:_(s64) = COPY %v{h}";

/// Each looks through the uses of `%y` for a remainder.
const DIVISION: &str = "    %l{i}:_(s64) = G_LOAD %p :: (volatile load (s64))
    %d{i}:_(s64) = G_SDIV %y, %l{i}
    G_STORE %d{i}, %p :: (store (s64))";

const VECTOR_OPENING: &str = "{opening}
    %zero:_(s64) = G_CONSTANT i64 0
    %built:_(<2 x s64>) = G_BUILD_VECTOR %y, %v0
    %w0:_(<2 x s64>) = G_LOAD %p :: (load (<2 x s64>))";

const EXTRACT: &str = "    %e{i}:_(s64) = G_EXTRACT_VECTOR_ELT %built, %zero
    G_STORE %e{i}, %p :: (store (s64))";

const INSERT: &str = "    %w{i}:_(<2 x s64>) = G_INSERT_VECTOR_ELT %w{h}, %y, %zero
    G_STORE %w{i}, %p :: (store (<2 x s64>))";

const CASTS: &str = "    %t{i}:_(s32) = G_TRUNC %v{h}
    %v{i}:_(s64) = G_ZEXT %t{i}
    %m{i}:_(s64) = G_MUL %y, %v{i}
    G_STORE %m{i}, %p :: (store (s64))";

const HINT: &str = "    %v{i}:_(s64) = G_ASSERT_ZEXT %v{h}, 32
    %m{i}:_(s64) = G_AND %v{i}, %y
    G_STORE %m{i}, %p :: (store (s64))";

const MINIMUM: &str = "    %v{i}:_(s64) = G_FMINNUM %v{h}, %y
    %c{i}:_(s1) = G_FCMP floatpred(olt), %v{i}, %y
    %s{i}:_(s64) = G_SELECT %c{i}, %v{i}, %y
    G_STORE %s{i}, %p :: (store (s64))";

const DEBUG_OPENING: &str = r#"--- |
  define void @f{i}() !dbg !3 { ret void }
  !llvm.dbg.cu = !{!0}
  !llvm.module.flags = !{!2}
  !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
  !1 = !DIFile(filename: "f.c", directory: ".")
  !2 = !{i32 2, !"Debug Info Version", i32 3}
  !3 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
  !4 = !DILocalVariable(name: "v", scope: !3)
  !5 = !DILocation(line: 1, scope: !3)
...
{opening}
    %zero:_(s64) = G_CONSTANT i64 0
    %product:_(s64) = G_MUL %y, %v0"#;

/// Each use of `%product` that folds away leaves more debug uses ahead of the next.
const DEBUG_USE: &str = "    DBG_VALUE %product, $noreg, !4, !DIExpression(), debug-location !5
    %a{i}:_(s64) = G_AND %product, %zero
    G_STORE %a{i}, %p :: (store (s64))";

/// As each dead copy goes, the debug values of all later ones move to its input.
const DEBUG_COPY: &str = "    %v{i}:_(s64) = COPY %v{h}
    DBG_VALUE %v{i}, $noreg, !4, !DIExpression(), debug-location !5";

/// With an attribute set of its own.
const DEFINITION: &str = r#"  define void @f{i}() nounwind "probe-stack"="p{i}" { ret void }"#;

const TRACE_HEADER: &str = r#"subtarget-trace 1
machine "aarch64-unknown-linux-gnu" "" ""
attrs 0
attrs 1 nounwind
subtarget 0 "" "" "" "enable-select-opt,ete,fp-armv8,fuse-adrp-add,fuse-aes,neon,trbe,use-postra-scheduler""#;

const fn mir(name: &'static str, parts: &'static [&'static str]) -> Shape {
    Shape { name, reader: Reader::Combine, parts }
}

const fn rescan(name: &'static str, pass: Pass, parts: &'static [&'static str]) -> Shape {
    Shape { name, reader: Reader::Rescan(pass), parts }
}

const fn queries(name: &'static str, parts: &'static [&'static str]) -> Shape {
    Shape { name, reader: Reader::Subtarget, parts }
}

impl Shape {
    /// Writes about so many `lines`. MIR says whether it is `legalized`.
    pub fn write(&self, lines: u32, legalized: bool, out: &mut impl Write) -> io::Result<()> {
        let opening = OPENING.replace("{legalized}", &legalized.to_string());
        let parts = self.parts.iter().map(|part| part.replace("{opening}", &opening));
        let parts: Vec<_> = parts.collect();
        let repeated: usize = parts.iter().skip(1).step_by(2).map(|it| it.lines().count()).sum();
        let repeats = lines as usize / repeated;
        for (position, part) in parts.iter().enumerate() {
            let first = if position % 2 == 1 { 1 } else { repeats };
            for i in first..=repeats {
                let text = part.replace("{i}", &i.to_string()).replace("{h}", &(i - 1).to_string());
                writeln!(out, "{text}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use gisel_aarch64::PASSES;
    use gisel_lab::{MirFile, TargetOptions};

    use super::*;

    /// A pass that recursed on its input would need far more stack than it gets here.
    #[test]
    fn no_pass_recurses_on_any_shape() {
        let run = || {
            for shape in SHAPES.iter().filter(|shape| shape.reader == Reader::Combine) {
                for pass in PASSES {
                    let mut text = Vec::new();
                    shape.write(3000, pass.stage.follows_legalizer(), &mut text).unwrap();
                    let text = String::from_utf8(text).unwrap();
                    let file = MirFile::read(&text, &TargetOptions::default()).unwrap();
                    let entry = &file.functions()[0];
                    let mut function = file.parse(entry).unwrap();
                    file.with_context(entry, |it| pass.build().run(&mut function, it, None))
                        .unwrap();
                    function.verify().unwrap();
                }
            }
        };
        std::thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap();
    }
}
