//! Proptest strategies for queries that are meant to catch a cache out.
//!
//! Values come from small pools, so that equal and nearly equal sets meet often.

use gisel_ir::{Attrs, Triple};
use gisel_subtarget::equivalence::{Event, Scenario};
use gisel_subtarget::{Machine, Unit};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::Knobs;

const FUNCTIONS: u32 = 4;
const CONTEXTS: u8 = 3;

/// An attribute set is one choice from each row.
const CHOICES: [&[&str]; 11] = [
    &[
        "",
        r#""target-cpu"="""#,
        r#""target-cpu"="generic""#,
        r#""target-cpu"="apple-m1""#,
        r#""target-cpu"="apple-a14""#,
        r#""target-cpu"="unheard-of""#,
    ],
    &["", r#""tune-cpu"="""#, r#""tune-cpu"="generic""#, r#""tune-cpu"="cortex-a55""#],
    &[
        "",
        r#""target-features"="""#,
        r#""target-features"="+lse,+crc""#,
        r#""target-features"="+crc,+lse""#,
        r#""target-features"="+sve2,-neon""#,
        r#""target-features"="+sme,-fullfp16""#,
        r#""target-features"="-fullfp16,+sme""#,
        r#""target-features"="+unheard-of""#,
    ],
    &["", "vscale_range(1,16)", "vscale_range(2,16)", "vscale_range(1,2)", "vscale_range(1,0)"],
    &["", r#""aarch64_pstate_sm_enabled""#, r#""aarch64_pstate_sm_body""#],
    &["", r#""aarch64_pstate_sm_compatible""#],
    &["", "minsize"],
    // Sets that differ only here collide in LLVM's key. A later attribute replaces an earlier one.
    &[
        "",
        "",
        "",
        r#""target-cpu"="neoverse-n1" "tune-cpu"="""#,
        r#""target-cpu"="" "tune-cpu"="neoverse-n1""#,
    ],
    // The rest are irrelevant to the subtarget.
    &["", "nounwind", "optsize"],
    &["", "uwtable", "memory(none)"],
    &["", r#""frame-pointer"="all""#],
];

/// Streams of every small shape.
pub fn units() -> impl Strategy<Value = Vec<Unit>> {
    let counts = (1..4_u32, 1..12_u32, 1..6_u32, 1.0..40.0);
    (counts, 1..8_u16, 1..8_u16, any::<u64>()).prop_map(|(counts, sets, subtargets, seed)| {
        let (units, functions, queries_per_function, run_length) = counts;
        let sets = sets.min(functions as u16);
        let subtargets = subtargets.min(sets);
        let knobs = Knobs { units, functions, queries_per_function, sets, subtargets, run_length };
        knobs.generate(seed).expect("the knobs are in range")
    })
}

/// Machines with and without defaults of their own.
fn machine() -> impl Strategy<Value = Machine> {
    let names = (select(&["", "generic", "cortex-a53"][..]), select(&["", "+sme", "-neon"][..]));
    let forced = [prop::bool::weighted(0.1); 2];
    (names, [select(&[0, 256, 512][..]), select(&[0, 256][..])], forced).prop_map(
        |((cpu, features), [min, max], [streaming, compatible])| {
            let mut machine = Machine::new(Triple::default(), cpu, features);
            (machine.sve_min_bits, machine.sve_max_bits) = (min, max);
            (machine.force_streaming, machine.force_streaming_compatible) = (streaming, compatible);
            machine
        },
    )
}

/// Functions whose attributes change while they live, in relevant and irrelevant ways, asked about
/// in alternation, in several contexts that come and go. Some scenarios have keys that collide.
pub fn scenario() -> impl Strategy<Value = Scenario> {
    let start = CHOICES.map(|row| prop_oneof![2 => Just(""), 1 => select(row)]);
    (machine(), start, vec(step(), 1..60)).prop_map(|(machine, start, steps)| {
        let mut functions = [start; FUNCTIONS as usize];
        let (mut context, mut function) = (0, 0);
        let mut events = Vec::new();
        for step in steps {
            match step {
                Step::AskAgain => {}
                Step::TurnTo(other) => function = other,
                Step::Edit(row, choice) => {
                    functions[function as usize][row] = *choice.get(CHOICES[row]);
                }
                Step::Enter(other) => context = other,
                Step::DropContextAndTurnTo(other) => {
                    events.push(Event::DropContext(context));
                    function = other;
                }
            }
            let text = functions[function as usize].join(" ");
            let attrs: Attrs = text.parse().expect("every choice is valid");
            events.push(Event::Query { context, function, attrs });
        }
        Scenario::new(machine, events)
    })
}

/// What happens before the next query.
#[derive(Clone, Debug)]
enum Step {
    AskAgain,
    TurnTo(u32),
    /// The current function gets another choice in one row.
    Edit(usize, Index),
    Enter(u8),
    DropContextAndTurnTo(u32),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        1 => Just(Step::AskAgain),
        3 => (0..FUNCTIONS).prop_map(Step::TurnTo),
        5 => (0..CHOICES.len(), any::<Index>()).prop_map(|(row, choice)| Step::Edit(row, choice)),
        1 => (0..CONTEXTS).prop_map(Step::Enter),
        1 => (0..FUNCTIONS).prop_map(Step::DropContextAndTurnTo),
    ]
}
