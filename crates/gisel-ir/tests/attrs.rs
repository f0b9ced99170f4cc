//! Attribute sets: canonical order as LLVM 22 prints it, and interning.

use gisel_ir::{Attrs, Context, Module};

fn attrs(text: &str) -> Attrs {
    text.parse().unwrap()
}

#[test]
fn sets_print_as_llvm_prints_them() {
    let module = Module::parse(include_str!("data/attributes.ll"), &mut Context::new()).unwrap();
    let recorded: Vec<_> = include_str!("data/attributes.txt").lines().collect();
    assert_eq!(module.functions().len(), recorded.len());
    for (function, recorded) in module.functions().iter().zip(recorded) {
        assert_eq!(**function.attrs(), attrs(recorded), "@{}", function.name());
        // This one attribute is spelt differently in a group.
        let outside_a_group = recorded
            .replace("alignstack=16", "alignstack(16)")
            .replace("alignstack=8", "alignstack(8)");
        assert_eq!(function.attrs().to_string(), outside_a_group);
    }
}

#[test]
fn a_context_has_one_set_for_each_meaning() {
    let mut context = Context::new();
    let first = context.intern(&attrs(r#""k"="" nounwind vscale_range(2)"#));
    assert_eq!(first, context.intern(&attrs(r#"vscale_range(2,2) nounwind "k""#)));
    assert_ne!(first, context.intern(&attrs(r#"vscale_range(2,4) nounwind "k""#)));
}

#[test]
fn an_id_never_returns_in_a_later_context() {
    let id_in_new_context = || Context::new().intern(&attrs("nounwind")).id();
    assert_ne!(id_in_new_context(), id_in_new_context());
}

#[test]
fn a_fault_is_pointed_at() {
    for (text, offset) in [("cold chilly", 5), ("vscale_range(1,x)", 15), (r#"hot "open"#, 4)] {
        assert_eq!(text.parse::<Attrs>().unwrap_err().offset(), offset, "{text}");
    }
}
