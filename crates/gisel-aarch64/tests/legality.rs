//! Holds the legality tables against LLVM's answers, which `cargo xtask record` writes.

use std::collections::BTreeMap;

use gisel_aarch64::{AArch64, CodegenOptions};
use gisel_combiner::{Action, Query, Target};
use gisel_ir::{Attrs, Triple};
use gisel_mir::{AtomicOrdering, MemFlags, MemOperand, Opcode, Ty};
use gisel_subtarget::{Machine, Subtarget};

const RECORDING: &str = include_str!("data/legality.txt");

/// For each first type, the second ones with which a query gets some action.
type Rows = BTreeMap<&'static str, Vec<&'static str>>;
/// Rows by form, action and opcode.
type Answers = BTreeMap<[&'static str; 3], Rows>;

#[test]
fn tables_agree_with_llvm() {
    let mut sections = RECORDING.split("\nfeatures ");
    let header: Vec<_> = sections.next().unwrap().lines().collect();
    assert_eq!(header[0], "legality 1");
    let [types, memory] = [1, 2].map(|line| {
        header[line].split(' ').skip(1).map(|name| (name, parse_type(name))).collect::<Vec<_>>()
    });

    let mut first = None;
    let mut wrong = Vec::new();
    for section in sections {
        let features = section.lines().next().unwrap();
        let own: Answers = section.lines().skip(1).flat_map(parse_line).collect();
        let mut answers = first.get_or_insert_with(|| own.clone()).clone();
        answers.extend(own);

        let (triple, attrs) = (Triple::default(), Attrs::default());
        let machine = Machine::new(triple.clone(), "", features);
        let subtarget = Subtarget::new(&triple, &machine.request(&attrs));
        let target = AArch64::new(&triple, CodegenOptions::default(), &subtarget, &attrs);
        for ([form, action, opcode], listed) in answers {
            let seconds = match form {
                "single" => &[("*", Ty::NONE)][..],
                "pair" => &types,
                _ => &memory,
            };
            let operation = Opcode::from_name(opcode).unwrap();
            let action = match action {
                "Legal" => Action::Legal,
                "Custom" => Action::Custom,
                _ => Action::WidenScalar,
            };
            for &(first, a) in &types {
                let row = listed.get(first).map_or(&[][..], Vec::as_slice);
                for &(second, b) in seconds {
                    let expected = row.contains(&second) || row == ["*"];
                    if (ask(&target, form, operation, a, b) == action) != expected {
                        wrong.push(format!("{features} {form} {opcode} {a}, {b}: {expected}"));
                    }
                }
            }
        }
    }
    assert!(first.is_some_and(|answers| answers.len() > 100), "the recording is cut short");
    assert!(wrong.is_empty(), "LLVM says:\n{}", wrong.join("\n"));
}

fn ask(target: &AArch64, form: &str, opcode: Opcode, a: Ty, b: Ty) -> Action {
    let mut access = MemOperand::new(MemFlags::empty(), b, 1);
    access.ordering = (form == "atomic").then_some(AtomicOrdering::Monotonic);
    match (form, opcode) {
        ("single", _) => target.legality(&Query::new(opcode, &[a])),
        ("pair", _) => target.legality(&Query::new(opcode, &[a, b])),
        (_, Opcode::IndexedStore) => {
            target.legality(&Query::new(opcode, &[Ty::P0, a, a]).accessing(&access))
        }
        _ => target.legality(&Query::new(opcode, &[a, Ty::P0]).accessing(&access)),
    }
}

fn parse_line(line: &'static str) -> Answers {
    let (heading, queries) = line.split_once(':').unwrap();
    let words: Vec<_> = heading.split(' ').collect();
    let mut rows = Rows::new();
    for query in queries.split_whitespace() {
        let (first, second) = query.split_once(',').unwrap_or((query, "*"));
        rows.entry(first).or_default().push(second);
    }
    words[2..].iter().map(|opcode| ([words[0], words[1], *opcode], rows.clone())).collect()
}

fn parse_type(name: &str) -> Ty {
    let number = |text: &str| text.trim_start_matches(['n', 'p', 's']).parse().unwrap();
    match (name.split_once('x'), name.as_bytes()[0]) {
        (Some((lanes, element)), b'n') => Ty::scalable_vector(number(lanes), parse_type(element)),
        (Some((lanes, element)), _) => Ty::vector(number(lanes), parse_type(element)),
        (None, b'p') => Ty::pointer(number(name), 64),
        (None, _) => Ty::scalar(number(name)),
    }
}
