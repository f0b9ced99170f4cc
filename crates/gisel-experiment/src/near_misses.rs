//! Where a rule from TableGen fires in real code, and what it only just misses there.

use std::collections::BTreeMap;
use std::sync::Arc;

use gisel_combiner::{Executor, Rule, Stage, View};
use gisel_files::Result;
use gisel_mir::{Opcode, Traits};
use gisel_pattern::{Entry, Place, Test};
use serde::Serialize;

use crate::program::Program;
use crate::setup::Setup;
use crate::walk::{Subject, fold_files};
use crate::work::Merge;

/// The one way in which code differs from what a rule matches. Of several, the first counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NearMiss {
    /// None: it came to match after its visit.
    NotRevisited,
    /// The inputs of an instruction that commutes are the other way round.
    Commuted,
    /// A value that must have one use has more.
    SecondUse,
    /// A `G_CONSTANT` is a vector of them.
    Splat,
    /// A type that the pattern fixes is another.
    OtherType,
    /// A flag is there that must not be, or lacking.
    OtherFlags,
    /// The rest of its C++ says no.
    Declined,
}

impl NearMiss {
    /// What a report calls it.
    pub fn name(self) -> &'static str {
        let names = [
            "never revisited",
            "commuted",
            "a second use",
            "a splat",
            "another type",
            "other flags",
            "declined by its C++",
        ];
        names[self as usize]
    }
}

/// What became of one rule in some programs.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Sightings {
    /// How often it fired, by program and then by function.
    pub firings: BTreeMap<String, BTreeMap<String, u64>>,
    /// The instructions that its pass leaves and that it nearly matches, by kind and then by function.
    pub near_misses: BTreeMap<NearMiss, BTreeMap<String, u64>>,
}

impl Sightings {
    /// One for each rule of [`Setup::placed`].
    pub fn find(programs: &[Program], setup: &Setup) -> Result<Vec<Self>> {
        let rule = |(stage, name): &(Stage, &str)| {
            let rules = &setup.pass(*stage).rules;
            rules.rule(rules.id_of(name).expect("a placed rule has an id"))
        };
        let loosened = Vec::from_iter(setup.placed.iter().map(|it| loosened(rule(it))));
        let mut all = BTreeMap::<usize, Self>::new();
        let of_programs = fold_files(programs, |file| {
            let here = Vec::from_iter(
                (0..loosened.len()).filter(|it| file.input.stages.contains(&setup.placed[*it].0)),
            );
            if here.is_empty() {
                return Ok(BTreeMap::new());
            }
            file.fold_functions(|all: &mut BTreeMap<usize, Self>, subject: &Subject<'_>| {
                let Ok(mut combined) = subject.combine(setup) else { return };
                for &index in &here {
                    let ((stage, name), own) = (setup.placed[index], all.entry(index).or_default());
                    let firings = combined.work[stage.key()].counters.firings.iter();
                    let count = firings
                        .filter(|it| setup.pass(stage).rules.rule(it.0.rule).name() == name)
                        .map(|it| it.1)
                        .sum();
                    if count > 0 {
                        own.firings
                            .entry(file.program.name.clone())
                            .or_default()
                            .insert(subject.name().into(), count);
                    }
                    let look = |view: &View<'_>| {
                        let insts = view
                            .blocks()
                            .flat_map(|block| view.insts_in(block))
                            .filter(|it| !view.is_trivially_dead(*it));
                        Vec::from_iter(insts.filter_map(|inst| {
                            Some(loosened[index].iter().find(|it| it.1.fits(view, inst))?.0)
                        }))
                    };
                    for kind in subject.with_copy(|_, context| {
                        View::inspect_at(stage, &mut combined.function, context, look)
                    }) {
                        *own.near_misses
                            .entry(kind)
                            .or_default()
                            .entry(subject.name().into())
                            .or_default() += 1;
                    }
                }
            })
        })?;
        of_programs.into_iter().for_each(|it| all.absorb(it));
        Ok((0..loosened.len()).map(|index| all.remove(&index).unwrap_or_default()).collect())
    }
}

impl Merge for u64 {
    fn absorb(&mut self, next: Self) {
        *self += next;
    }
}

impl Merge for Sightings {
    fn absorb(&mut self, next: Self) {
        self.firings.absorb(next.firings);
        self.near_misses.absorb(next.near_misses);
    }
}

/// The attempts of `rule`, each loosened in each way that applies, in the order of the kinds.
fn loosened(rule: &Rule) -> Vec<(NearMiss, Executor)> {
    let mut all = Vec::new();
    for entry in rule.entries() {
        let tests = Vec::from_iter(entry.all_tests().cloned());
        let without = |is_dropped: fn(&Test) -> bool| {
            Vec::from_iter(tests.iter().filter(|it| !is_dropped(it)).cloned())
        };
        let without_cpp = without(|it| matches!(it, Test::Cpp(_)));
        if rule.needs_llvm() {
            all.push((NearMiss::Declined, entry, without_cpp));
            continue;
        }
        let insts = 0..=tests.iter().filter(|it| matches!(it, Test::Source(_))).count();
        let commuting =
            insts.clone().filter(|it| entry.opcode(*it).traits().contains(Traits::COMMUTATIVE));
        let constants = insts.skip(1).filter(|it| entry.opcode(*it) == Opcode::Constant);
        let others = [
            (NearMiss::SecondUse, tests.iter().map(with_any_uses).collect()),
            (
                NearMiss::Splat,
                constants.fold(tests.clone(), |tests, inst| with_a_splat(&tests, inst)),
            ),
            (NearMiss::OtherType, without(|it| matches!(it, Test::Type(..)))),
            (NearMiss::OtherFlags, without(|it| matches!(it, Test::Flags(..) | Test::NoFlags(..)))),
            (NearMiss::Declined, without_cpp),
        ];
        let commuted = commuting.map(|inst| {
            (NearMiss::Commuted, tests.iter().map(|it| commuted(it, inst, entry)).collect())
        });
        all.extend(
            commuted
                .chain(others)
                .filter(|it| it.1 != tests)
                .map(|(kind, tests)| (kind, entry, tests)),
        );
        all.push((NearMiss::NotRevisited, entry, tests.clone()));
    }
    all.sort_by_key(|it| it.0);
    let executor = |entry: &Entry, tests| {
        Executor::new(rule.name(), Arc::new(Entry { shared: Vec::new(), tests, ..entry.clone() }))
    };
    all.into_iter().map(|(kind, entry, tests)| (kind, executor(entry, tests))).collect()
}

/// `test`, were the first two inputs of `inst` the other way round.
fn commuted(test: &Test, inst: usize, entry: &Entry) -> Test {
    let first = entry.result_count(inst);
    let swap = |place: &Place| match place.operand.checked_sub(first) {
        Some(input @ (0 | 1)) if place.inst == inst => Place { inst, operand: first + 1 - input },
        _ => *place,
    };
    match test {
        Test::Source(place) => Test::Source(swap(place)),
        Test::Type(place, ty) => Test::Type(swap(place), *ty),
        Test::Constant(place, value) => Test::Constant(swap(place), *value),
        Test::Same(a, b) => Test::Same(swap(a), swap(b)),
        Test::CanReplace(a, b) => Test::CanReplace(swap(a), swap(b)),
        Test::Cpp(code) => {
            let [left, right] =
                [first, first + 1].map(|it| format!("State.MIs[{inst}]->getOperand({it})"));
            Test::Cpp(
                Vec::from_iter(code.split(&left).map(|part| part.replace(&right, &left)))
                    .join(&right),
            )
        }
        _ => test.clone(),
    }
}

/// `test`, with each question whether a register has one use made one that always holds.
fn with_any_uses(test: &Test) -> Test {
    let Test::Cpp(code) = test else { return test.clone() };
    let questions = ["MRI.hasOneNonDBGUse(", "MRI.hasOneNonDBGUser(", "MRI.hasOneUse("];
    Test::Cpp(
        questions.iter().fold(code.clone(), |code, it| code.replace(it, "!MRI.use_nodbg_empty(")),
    )
}

/// `tests`, with a vector of one constant where the `G_CONSTANT` `inst` was.
fn with_a_splat(tests: &[Test], inst: usize) -> Vec<Test> {
    let result = Place { inst, operand: 0 };
    let changed = |test: &Test| match *test {
        Test::Opcode(of, _) if of == inst => Test::Cpp(format!(
            "return getIConstantSplatVal(State.MIs[{inst}]->getOperand(0).getReg(), MRI);"
        )),
        Test::Literal(place, value) if place.inst == inst => Test::Constant(result, value),
        _ => test.clone(),
    };
    let is_about_it = |test: &&Test| matches!(test, Test::Cpp(code) if code.contains("getCImm") || code.contains("getIConstantVReg"));
    tests.iter().filter(|it| !is_about_it(it)).map(changed).collect()
}
