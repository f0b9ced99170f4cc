//! Holds the legality tables against LLVM's answers, which `cargo xtask record` writes.

use std::collections::{BTreeMap, HashSet};

use gisel_aarch64::{AArch64, CodegenOptions};
use gisel_combiner::{Query, Target};
use gisel_ir::{Attrs, Triple};
use gisel_mir::{AtomicOrdering, MemFlags, MemOperand, Opcode, Ty};
use gisel_subtarget::{Machine, Subtarget};

const RECORDING: &str = include_str!("data/legality.txt");

/// The queries that get an action, by form, action and opcode.
type Answers = BTreeMap<[&'static str; 3], HashSet<&'static str>>;

#[test]
fn tables_agree_with_llvm() {
    let mut sections = RECORDING.split("\nfeatures ");
    let header: Vec<_> = sections.next().unwrap().lines().collect();
    assert_eq!(header[0], "legality 1");
    let [types, memory] = [1, 2].map(|line| header[line].split(' ').skip(1).collect::<Vec<_>>());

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
                "single" => &["s1"][..],
                "pair" => &types,
                _ => &memory,
            };
            for (a, b) in types.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
                let spellings = [format!("{a},{b}"), format!("{a},*"), a.to_string()];
                let expected = spellings.iter().any(|query| listed.contains(query.as_str()));
                if (ask(&target, form, opcode, parse_type(a), parse_type(b)) == action) != expected
                {
                    wrong.push(format!("{features} {form} {opcode} {a},{b} {action}: {expected}"));
                }
            }
        }
    }
    assert!(first.is_some_and(|answers| answers.len() > 100), "the recording is cut short");
    assert!(wrong.is_empty(), "LLVM says:\n{}", wrong.join("\n"));
}

fn ask(target: &AArch64, form: &str, opcode: &str, a: Ty, b: Ty) -> String {
    let opcode = Opcode::from_name(opcode).unwrap();
    let mut access = MemOperand::new(MemFlags::empty(), b, 1);
    access.ordering = (form == "atomic").then_some(AtomicOrdering::Monotonic);
    let action = match (form, opcode) {
        ("single", _) => target.legality(&Query::new(opcode, &[a])),
        ("pair", _) => target.legality(&Query::new(opcode, &[a, b])),
        (_, Opcode::IndexedStore) => {
            target.legality(&Query::new(opcode, &[Ty::P0, a, a]).accessing(&access))
        }
        _ => target.legality(&Query::new(opcode, &[a, Ty::P0]).accessing(&access)),
    };
    format!("{action:?}")
}

fn parse_line(line: &'static str) -> Answers {
    let (heading, queries) = line.split_once(':').unwrap();
    let words: Vec<_> = heading.split(' ').collect();
    let entry = |opcode| ([words[0], words[1], opcode], queries.split_whitespace().collect());
    words[2..].iter().copied().map(entry).collect()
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
