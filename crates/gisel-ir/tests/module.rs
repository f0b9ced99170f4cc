//! The top level of a module, and triples.

use gisel_ir::{Attr, Context, GlobalKind, Linkage, Module, ObjectFormat, Os, Triple};

fn parse(text: &str) -> Module<'_> {
    Module::parse(text, &mut Context::new()).unwrap()
}

const MODULE: &str = r#"; A comment with a " and a {
source_filename = "a;b.c"
target triple = "arm64-apple-macosx14.0.0"
$pick = comdat any
@0 = private unnamed_addr constant i8 1
@tls = external thread_local(initialexec) global i32
@other = hidden alias i8, ptr @0
define weak_odr { i32, i32 } @"odd\20name"(ptr byval({ i8 }) %p) #0 comdat($pick) personality ptr @outside !note !1 {
  ; } "
  call void asm "}", ""() /* } */
  ret { i32, i32 } { i32 1, i32 2 }
}
declare extern_weak i32 @outside(...) cold
attributes #0 = { minsize }
!1 = !{!"}", !0}
!0 = !DIBasicType(name: "a;b")
"#;

#[test]
fn the_top_level_is_read_however_the_file_was_saved() {
    let as_saved_on_windows = format!("\u{feff}{}", MODULE.trim_end().replace('\n', "\r\n"));
    let as_in_mir = MODULE.replace('\n', "\n  ");
    for text in [MODULE, &as_saved_on_windows, &as_in_mir, &MODULE.replace('\n', "\r")] {
        let module = parse(text);
        assert!(module.triple().unwrap().unwrap().is_darwin());

        let [odd, outside] = module.functions() else { panic!("{:?}", module.functions()) };
        assert_eq!((odd.name(), odd.is_definition()), ("odd name", true));
        assert!(odd.attrs().has(Attr::MinSize) && !odd.attrs().has(Attr::Cold));
        assert!(!outside.is_definition() && outside.attrs().has(Attr::Cold));

        let global = |name| module.global(name).unwrap();
        assert_eq!(global("odd name").linkage, Linkage::WeakOdr);
        assert!(global("tls").is_thread_local && global("tls").is_declaration);
        assert!(global("other").is_dso_local && !global("outside").is_dso_local);
        assert_eq!(global("other").kind, GlobalKind::Alias);
        assert_eq!(module.global_as_written("0").unwrap().linkage, Linkage::Private);
        assert!(module.global("0").is_none() && module.function("tls").is_none());

        let nodes: Vec<_> = module.metadata_nodes().collect();
        assert_eq!(nodes, [(0, r#"!DIBasicType(name: "a;b")"#), (1, r#"!{!"}", !0}"#)]);
    }
}

#[test]
fn sizes_are_those_that_llc_emits() {
    let module = parse(include_str!("data/globals.ll"));
    let recorded: Vec<_> = include_str!("data/globals.sizes").lines().collect();
    assert_eq!(recorded.len(), 15);
    for (name, size) in recorded.iter().map(|line| line.split_once(' ').unwrap()) {
        let ours = module.global(name).unwrap().alloc_size(&Triple::default());
        assert_eq!(ours, Some(size.parse().unwrap()), "@{name}");
    }
}

#[test]
fn faults_are_named_and_pointed_at() {
    let deep = format!("@g = external global {}i8{}", "{".repeat(300), "}".repeat(300));
    for (text, at, message) in [
        ("define void @f() { ret void", "{", "never closed"),
        ("declare void @f()\ndeclare i8 @f(i8)", "@f(i8)", "defined twice"),
        ("declare void @f() nounwound", "nounwound", "a function attribute"),
        ("declare void @f() vscale_range(3)", "@f", "powers of two"),
        (r#"declare void @f() "target-features"="neon""#, "@f", "must start with"),
        (r#"declare void @f() "target-features"="+neon,""#, "@f", "a comma too many"),
        ("@g = external global %missing", "@g", "undefined type"),
        ("%t = type { %t }\n@g = external global %t", "@g", "nesting deeper than 256"),
        ("@g = external global i8388609", "i8388609", "2^23"),
        (&deep, "{", "nesting deeper than 256"),
        ("int main() {}", "int", "a definition or a declaration"),
    ] {
        let error = Module::parse(text, &mut Context::new()).unwrap_err();
        assert!(error.to_string().contains(message), "{text}: {error}");
        assert!(text[error.offset()..].starts_with(at), "{text}: at {}", error.offset());
    }
}

#[test]
fn triples_give_system_format_and_pointer_width() {
    use {ObjectFormat::*, Os::*};
    for (text, expected) in [
        ("aarch64", (Other, Elf, 64)),
        ("aarch64-linux-gnu", (Linux, Elf, 64)),
        ("aarch64-linux-gnu_ilp32", (Linux, Elf, 32)),
        ("arm64-darwin", (Darwin, MachO, 64)),
        ("arm64_32-apple-watchos", (Darwin, MachO, 32)),
        ("aarch64-w64-mingw32", (Windows, Coff, 64)),
        ("aarch64-none-macho", (Other, MachO, 64)),
    ] {
        let triple = Triple::parse(text).unwrap();
        assert_eq!(
            (triple.os(), triple.object_format(), triple.pointer_bits()),
            expected,
            "{text}"
        );
    }
    assert!(!Triple::parse("aarch64_be-linux").unwrap().is_little_endian());
    assert!(parse(r#"target triple = "x86_64-pc-linux-gnu""#).triple().is_err());
}
