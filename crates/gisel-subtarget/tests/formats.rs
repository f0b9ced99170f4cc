//! The text of traces and cost tables.

use std::fmt::Debug;
use std::str::FromStr;

use gisel_ir::InputError;
use gisel_subtarget::{Costs, Trace};

const TRACE: &str = r#"subtarget-trace 1
llvm 22.1.8
machine "aarch64" "" ""
machine "aarch64" "a\22 b" "+lse"
option force-streaming 1
attrs 0 cold
subtarget 0 "" "" "" ""
q 7 0 0 3
end
"#;

/// Each case replaces one part of `valid`, and gives where the error points and what it says.
fn assert_faults<T: FromStr<Err = InputError> + Debug>(valid: &str, cases: &[[&str; 4]]) {
    for [right, wrong, at, message] in cases {
        let text = valid.replacen(right, wrong, 1);
        let error = text.parse::<T>().unwrap_err();
        assert!(error.to_string().contains(message), "{wrong}: {error}");
        assert!(text[error.offset()..].starts_with(at), "{wrong}: at {}", error.offset());
    }
}

fn as_users_save_it(text: &str) -> [String; 5] {
    [
        text.into(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.trim_end().into(),
        text.replace('\n', "\r"),
        format!("# A note.\n{}", text.replace('\n', " \n\n\t")),
    ]
}

#[test]
fn a_trace_reads_the_same_however_it_was_saved() {
    for text in as_users_save_it(TRACE) {
        assert!(Trace::is_trace(&text));
        let trace: Trace = text.parse().unwrap();
        let [empty, unit] = trace.units() else { panic!("{trace:?}") };
        assert_eq!((empty.queries(), unit.queries()), (0, 3));
        assert_eq!((&*unit.machine.cpu, unit.machine.force_streaming), ("a\" b", true));
        assert_eq!((unit.runs[0].function, unit.runs[0].attrs.to_string()), (7, "cold".into()));
    }
}

#[test]
fn faults_in_a_trace_are_named_and_pointed_at() {
    assert_faults::<Trace>(
        TRACE,
        &[
            ["trace 1", "trace 2", "2", "version 1"],
            ["end\n", "", "\n", "cut short"],
            ["end\n", "end\nq 7 0 0 1", "q 7 0 0 1", "nothing may follow"],
            ["llvm 22.1.8", "q 0 0 0 1", "q 0", "needs a `machine`"],
            ["\"aarch64\"", "\"x86_64\"", "\"x86", "not an AArch64 triple"],
            ["force-streaming", "fast", "fast", "unknown option"],
            ["end", "option force-streaming 0", "force-streaming 0", "before its unit's queries"],
            ["cold", "cold chilly", "chilly", "a function attribute"],
            ["cold", "cold\nattrs 0 hot", "0 hot", "attribute set 0 is defined twice"],
            ["q 7 0 0", "q 7 5 0", "5", "attribute set 5 is not defined"],
            ["q 7 0 0", "machine \"arm64\" \"\" \"\"\nq 7 0 0", "0 0 3", "set 0 is not defined"],
            ["q 7 0 0", "q 7 0 5", "5", "subtarget 5 is not defined"],
            ["0 3", "0 0", "0\nend", "a count from 1"],
            ["0 3", "0 3 4", "4", "the end of the line"],
            ["0 3", "0 4000000000", "q", "over the limit"],
        ],
    );
}

#[test]
fn a_cost_table_prints_as_it_is_read() {
    let costs = Costs::default();
    assert_eq!((costs.key_build, costs.construction), (2690, 2_620_000));
    for text in as_users_save_it(&costs.to_string()) {
        assert_eq!(text.parse(), Ok(costs));
    }
}

#[test]
fn only_a_table_of_version_2_may_lack_the_later_entries() {
    let costs = Costs::default();
    let entry = format!("attribute-hit {}\n", costs.attribute_hit);
    let short = costs.to_string().replace(&entry, "");
    assert!(short.parse::<Costs>().unwrap_err().to_string().contains("lacks `attribute-hit`"));
    assert_eq!(short.replace("costs 3", "costs 2").parse(), Ok(costs));
}

#[test]
fn faults_in_a_cost_table_are_named_and_pointed_at() {
    assert_faults::<Costs>(
        &Costs::default().to_string(),
        &[
            ["subtarget-costs 3\n", "", "last-check", "expected `subtarget-costs 3`"],
            ["costs 3", "costs 1", "1", "version 3"],
            ["switch 11000\n", "", "\n", "lacks `switch`"],
            ["switch", "key-build", "key-build 11000", "given twice"],
            ["switch", "swatch", "swatch", "one of last-check, module-check"],
            ["2690", "2,690", "2,690", "a whole number"],
            ["2690", "2 690", "690", "the end of the line"],
        ],
    );
}
