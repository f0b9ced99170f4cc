//! Holds the legality tables against LLVM's answers, which `cargo xtask record` writes.
//! `legality-probe.cpp` describes their format.

use std::collections::{BTreeMap, BTreeSet};

use gisel_aarch64::{AArch64, CodeModel, CodegenOptions};
use gisel_combiner::{Action, Query, Target, Unanswerable};
use gisel_ir::{Attrs, Triple};
use gisel_mir::{AtomicOrdering, MemFlags, MemOperand, Opcode, Ty};
use gisel_subtarget::{Machine, Subtarget};

const RECORDING: &str = include_str!("data/legality.txt");

/// The queries that get an action, by form, action and `OPCODE/VARIANT`.
type Answers = BTreeMap<[&'static str; 3], &'static str>;

fn with_target<T>(features: &str, work: impl FnOnce(&AArch64) -> T) -> T {
    let (triple, attrs) = (Triple::default(), Attrs::default());
    let mut options = CodegenOptions::default();
    options.code_model = (features == "large").then_some(CodeModel::Large);
    let machine = Machine::new(triple.clone(), "", features.trim_start_matches("large"));
    let subtarget = Subtarget::new(&triple, &machine.request(&attrs));
    work(&AArch64::new(&triple, options, &subtarget, &attrs))
}

#[test]
fn tables_agree_with_llvm() {
    let mut sections = RECORDING.split("\nfeatures ");
    let header: Vec<_> = sections.next().unwrap().lines().collect();
    assert_eq!(header[0], "legality 2");
    let [types, memory] =
        [1, 2].map(|line| header[line].split(' ').skip(1).map(parse_type).collect::<Vec<_>>());

    let mut first = None;
    let mut wrong = Vec::new();
    for section in sections {
        let features = section.lines().next().unwrap();
        let own: Answers = section.lines().skip(1).flat_map(parse_line).collect();
        let mut answers = first.get_or_insert_with(|| own.clone()).clone();
        answers.extend(own);
        with_target(features, |target| {
            for (question @ [form, ..], listed) in answers {
                let seconds = match form {
                    "single" => &[Ty::NONE][..],
                    "pair" => &types,
                    _ => &memory,
                };
                let (rows, gets_action) = (parse_rows(listed, &types, seconds), asker(question));
                for &a in &types {
                    let row = rows.iter().find(|row| row[0].contains(&a));
                    for &b in seconds {
                        let expected = row.is_some_and(|row| row[1].contains(&b));
                        if gets_action(target, a, b) != expected {
                            wrong.push(format!("{features} {question:?} {a}, {b}: {expected}"));
                        }
                    }
                }
            }
        });
    }
    assert!(wrong.is_empty(), "LLVM says:\n{}", wrong.join("\n"));
}

#[test]
fn exactly_the_opcodes_of_llvms_legalizer_have_an_answer() {
    let words = RECORDING.split([' ', '/', ':']);
    let recorded: BTreeSet<_> = words.filter(|word| word.starts_with("G_")).collect();
    let access = MemOperand::new(MemFlags::empty(), Ty::S64, 8);
    let answered = with_target("", |target| {
        let query = |opcode| Query::new(opcode, &[Ty::S64; 3]).accessing(&access);
        let answered = Opcode::ALL.iter().filter(|it| target.legality(&query(**it)).is_ok());
        BTreeSet::from_iter(answered.map(|opcode| opcode.name()))
    });
    assert_eq!(answered, recorded);
}

#[test]
fn half_a_question_has_no_answer() {
    let ask = |opcode, types| with_target("", |it| it.legality(&Query::new(opcode, types)));
    assert_eq!(ask(Opcode::Load, &[Ty::S64, Ty::P0]), Err(Unanswerable::NoAccess(Opcode::Load)));
    let too_few = Unanswerable::TooFewTypes { opcode: Opcode::Shl, given: 1, needed: 2 };
    assert_eq!(ask(Opcode::Shl, &[Ty::S64]), Err(too_few));
}

/// Tells whether the lab gives a query of two types the action of this question.
fn asker([form, action, name]: [&str; 3]) -> impl Fn(&AArch64, Ty, Ty) -> bool {
    let (opcode, variant) = name.split_once('/').unwrap_or((name, "p0"));
    let opcode = Opcode::from_name(opcode).unwrap();
    let ordering = match variant {
        "monotonic" => Some(AtomicOrdering::Monotonic),
        "acquire" => Some(AtomicOrdering::Acquire),
        "release" => Some(AtomicOrdering::Release),
        "seq_cst" => Some(AtomicOrdering::SeqCst),
        _ => None,
    };
    let third = ordering.map_or_else(|| parse_type(variant), |_| Ty::P0);
    let action = match action {
        "Legal" => Some(Action::Legal),
        "Custom" => Some(Action::Custom),
        _ => None,
    };
    let is_access = form == "access";
    move |target, a, b| {
        let Some(action) = action else { return target.widens_product(a) };
        let mut access = MemOperand::new(MemFlags::empty(), b, 1);
        access.ordering = ordering;
        let types = match opcode {
            Opcode::IndexedStore => [third, a, Ty::S64],
            _ if is_access => [a, third, Ty::S64],
            _ => [a, b, third],
        };
        target.legality(&Query::new(opcode, &types).accessing(&access)) == Ok(action)
    }
}

fn parse_line(line: &'static str) -> Answers {
    let (heading, queries) = line.split_once(':').unwrap();
    let words: Vec<_> = heading.split(' ').collect();
    words[2..].iter().map(|opcode| ([words[0], words[1], *opcode], queries)).collect()
}

/// Lists of first types, each with the second types that go with them.
fn parse_rows(text: &str, firsts: &[Ty], seconds: &[Ty]) -> Vec<[Vec<Ty>; 2]> {
    let list = |text: &str, all: &[Ty]| match text {
        "*" => all.to_vec(),
        _ => text.split(',').map(parse_type).collect(),
    };
    let rows = text.split_whitespace().map(|row| row.split_once(':').unwrap_or((row, "*")));
    rows.map(|(first, second)| [list(first, firsts), list(second, seconds)]).collect()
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
