//! Agreement with what LLVM 22 did, as recorded by the probe.

use std::fs;
use std::path::Path;

use gisel_ir::{Attrs, Context, Module, Triple};
use gisel_subtarget::{
    Costs, Feature, Key, KeyFormat, Machine, Policies, Resolver, Trace, Warning, ctmark, replay,
};

const CORNERS: &str = include_str!("data/corners.ll");

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn corners() -> Module<'static> {
    Module::parse(CORNERS, &mut Context::new()).unwrap()
}

#[test]
fn keyed_builds_exactly_the_subtargets_that_llvm_built() {
    let at_o0 = ctmark::PROGRAMS.iter().map(|it| format!("data/traces/ctmark-O0-g/{}", it.name));
    let others = [
        "data/traces/ctmark-O3/kimwitu++",
        "data/traces/ctmark-O3/lencod",
        "data/traces/ctmark-O3/sqlite3",
        "data/traces/mixed-targets",
        "tests/data/corners",
        "tests/data/corners-arm64e",
        "tests/data/corners-flags",
    ];
    for path in at_o0.chain(others.map(String::from)) {
        let text = read(&format!("{path}.trace"));
        let trace: Trace = text.parse().unwrap();
        assert_eq!(trace.check_keyed(), Ok(()), "{path}");
        let work =
            replay(trace.units(), Policies::builtin().get("keyed").unwrap(), KeyFormat::Llvm);
        assert_eq!(work.constructions, text.matches("\nsubtarget ").count() as u64, "{path}");
    }
}

#[test]
fn the_check_against_a_trace_can_fail() {
    let text = read("data/traces/mixed-targets.trace");
    for (right, wrong, complaint) in [
        ("el2vmsa,el3,", "el3,", "other features"),
        (r#"subtarget 3 "apple-a14""#, r#"subtarget 3 "apple-m1""#, "another CPU"),
        ("\nq 2 2 1 1\n", "\nq 2 2 0 1\n", "shares"),
        ("\nq 2 2 1 1\n", "\nq 2 0 1 1\n", "shares"),
    ] {
        let trace: Trace = text.replacen(right, wrong, 1).parse().unwrap();
        let error = trace.check_keyed().unwrap_err();
        assert!(error.to_string().contains(complaint), "{wrong}: {error}");
    }
}

#[test]
fn flags_reach_attributes_and_subtargets_as_in_llc() {
    let mut flags = Machine::from_llc_flags(Triple::default(), "cortex-a55", "SME,,-crc");
    (flags.sve_min_bits, flags.sve_max_bits) = (512, 256);
    flags.force_streaming_compatible = true;
    let arm64e = Machine::from_llc_flags("arm64e-apple-ios".parse().unwrap(), "", "");

    let module = corners();
    for (machine, name) in [(flags, "corners-flags"), (arm64e, "corners-arm64e")] {
        let trace: Trace = read(&format!("tests/data/{name}.trace")).parse().unwrap();
        let unit = &trace.units()[0];
        assert!(unit.runs.len() >= module.functions().len());
        for run in &unit.runs {
            let edited = machine.attrs_under_llc(module.functions()[run.function as usize].attrs());
            assert_eq!(edited, *run.attrs);
            assert_eq!(machine.request(&edited), unit.machine.request(&run.attrs));
        }
    }
}

#[test]
fn unknown_names_warn_in_llcs_words() {
    let mut resolver = Resolver::for_llc(Machine::default());
    for function in corners().functions() {
        resolver.get(function.attrs()).unwrap();
    }
    let (collisions, unknown): (Vec<_>, Vec<_>) =
        resolver.warnings().iter().partition(|it| matches!(it, Warning::KeyCollision { .. }));
    let unknown: Vec<_> = unknown.iter().map(ToString::to_string).collect();
    assert_eq!(unknown, Vec::from_iter(include_str!("data/corners.warnings").lines()));
    assert_eq!(collisions.len(), 1);

    let unused = Resolver::for_llc(Machine::from_llc_flags(Triple::default(), "z80", ""));
    assert_eq!(unused.warnings(), [Warning::UnknownCpu("z80".into())]);
}

#[test]
fn llvms_key_gives_a_generic_function_lse_and_the_exact_key_does_not() {
    let module = corners();
    for (format, collides) in [(KeyFormat::Llvm, true), (KeyFormat::Exact, false)] {
        let mut resolver = Resolver::new(Machine::default()).with_key_format(format);
        let [first, second] = ["collides_first", "collides_second"]
            .map(|name| resolver.get(module.function(name).unwrap().attrs()).unwrap());
        assert!(first.has(Feature::LSE));
        assert_eq!(second.has(Feature::LSE), collides);
        assert_eq!(resolver.warnings().len(), usize::from(collides));
    }
}

#[test]
fn the_key_is_llvms_string() {
    let attrs = r#"minsize vscale_range(2,0) "aarch64_pstate_sm_body" "target-cpu"="a64fx""#;
    let (attrs, machine) =
        (attrs.parse::<Attrs>().unwrap(), Machine::new(Triple::default(), "", "+sme"));
    assert_eq!(
        Key::new(&machine.request(&attrs), KeyFormat::Llvm).as_bytes(),
        b"SVEMin256SVEMax4294967168IsStreaming=1IsStreamingCompatible=0a64fxa64fx+smeHasMinSize=1"
    );
}

#[test]
fn streaming_needs_sme() {
    let attrs = Context::new().intern(&r#""aarch64_pstate_sm_enabled""#.parse().unwrap());
    let with = |mattr| Resolver::for_llc(Machine::from_llc_flags(Triple::default(), "", mattr));
    assert!(with("+sve2").get(&attrs).is_err());
    assert!(with("+sme2").get(&attrs).unwrap().modes().streaming);
}

/// The figures were worked out from the traces before the lab existed.
#[test]
fn predictions_equal_those_of_the_reference_model() {
    // `attr-map` measured and fitted, then `two-level` measured and fitted.
    let expected = [
        "+0.62 +0.42 -0.19 -0.10",
        "-0.16 -0.08 -0.18 -0.10",
        "-0.28 -0.04 -0.69 -0.36",
        "-0.18 -0.09 -0.18 -0.09",
        "-0.62 -0.32 -0.63 -0.33",
        "-1.24 -0.64 -1.30 -0.69",
    ];
    let policies = Policies::builtin();
    let tables = [Costs::MEASURED, Costs::FITTED].map(|name| Costs::shipped(name).unwrap());
    for (program, expected) in ctmark::PROGRAMS.iter().zip(expected) {
        let trace = program.trace();
        let work = |name| replay(trace.units(), policies.get(name).unwrap(), KeyFormat::Llvm);
        let keyed = work("keyed");
        let percents = [work("attr-map"), work("two-level")].map(|work| {
            tables.map(|costs| {
                let change = costs.predict(&work) as f64 - costs.predict(&keyed) as f64;
                format!("{:+.2}", 100.0 * change / program.published_instructions as f64)
            })
        });
        assert_eq!(percents.as_flattened().join(" "), expected, "{}", program.name);
    }
}
