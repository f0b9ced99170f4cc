//! Cache equivalence on names of the fuzzer's choosing, which can imitate any part of a key.

use arbitrary::{Result, Unstructured};
use gisel_lab::ir::{Attrs, Triple};
use gisel_lab::subtarget::{Machine, Policies};
use gisel_subtarget::equivalence::{Event, Scenario, check_answers, check_sharing};

const KEYWORDS: [&str; 5] = ["", "minsize", "nounwind", "vscale_range(1,16)", "vscale_range(2,0)"];
const STRING_KEYS: [&str; 6] = [
    "target-cpu",
    "tune-cpu",
    "target-features",
    "aarch64_pstate_sm_body",
    "aarch64_pstate_sm_compatible",
    "frame-pointer",
];
const NAMES: [&str; 7] = ["", "generic", "neoverse-n1", "+sve2", "-neon", ",", "HasMinSize=0"];

/// Every policy gives the uncached answers, and `keyed` and `two-level` share identically.
pub fn cache_equivalence(bytes: &[u8]) -> bool {
    let Ok(scenario) = scenario(&mut Unstructured::new(bytes)) else { return false };
    let policies = Policies::builtin();
    for policy in policies.iter() {
        assert_eq!(check_answers(policy, &scenario), Ok(()), "{scenario:#?}");
    }
    let pair = ["keyed", "two-level"].map(|name| policies.get(name).expect("it is built in"));
    assert_eq!(check_sharing(pair, &scenario), Ok(()), "{scenario:#?}");
    scenario.events.len() > 1
}

fn scenario(input: &mut Unstructured<'_>) -> Result<Scenario> {
    let machine = Machine::new(Triple::default(), &name(input)?, &name(input)?);
    let mut functions: [Attrs; 4] = Default::default();
    let mut events = Vec::new();
    while !input.is_empty() {
        let (context, function) =
            (input.int_in_range(0..=2)?, input.choose_index(functions.len())?);
        let attrs = &mut functions[function];
        match input.int_in_range(0..=5)? {
            0 => events.push(Event::DropContext(context)),
            1 => *attrs = input.choose(&KEYWORDS)?.parse().expect("the keywords are valid"),
            2 | 3 => attrs.set_string(input.choose(&STRING_KEYS)?, &name(input)?),
            _ => {}
        }
        events.push(Event::Query { context, function: function as u32, attrs: attrs.clone() });
    }
    Ok(Scenario::new(machine, events))
}

/// Two real names run together, and now and then any text after them.
fn name(input: &mut Unstructured<'_>) -> Result<String> {
    let free = if input.ratio(1, 8)? { input.arbitrary()? } else { "" };
    Ok([input.choose(&NAMES)?, input.choose(&NAMES)?, free].concat())
}
