//! No text makes a parser panic, and what it accepts can be used.

use gisel_lab::ir::{Attrs, Context, InputError, Module};
use gisel_lab::subtarget::{Costs, KeyFormat, Machine, Policies, Trace, Unit, replay};
use gisel_lab::timings::{Timings, lit, sheet};
use gisel_subtarget::Resolver;

/// A short trace can ask for more queries than a fuzzer has time for.
const MAX_REPLAYED: u64 = 2000;

/// The value, or `None` after checking that the error can be shown in `text`.
pub(crate) fn accepted<T>(text: &str, parsed: Result<T, InputError>) -> Option<T> {
    let check = |error: &InputError| assert!(text.is_char_boundary(error.offset()), "{error:?}");
    parsed.inspect_err(check).ok()
}

/// An IR module. Each attribute set must also survive printing and parsing.
pub fn ir(text: &str) -> bool {
    let Some(module) = accepted(text, Module::parse(text, &mut Context::new())) else {
        return false;
    };
    accepted(text, module.triple());
    module
        .metadata_nodes()
        .for_each(|(number, node)| assert_eq!(module.metadata(number), Some(node)));
    let mut resolver = Resolver::for_llc(Machine::default());
    for function in module.functions() {
        assert_eq!(function.attrs().to_string().parse::<Attrs>().as_ref(), Ok(&**function.attrs()));
        let _ = resolver.get(function.attrs());
    }
    true
}

/// A trace. Every policy must also answer all of its queries.
pub fn trace(text: &str) -> bool {
    let Some(trace) = accepted(text, text.parse::<Trace>()) else { return false };
    assert!(Trace::is_trace(text));
    accepted(text, trace.check_keyed());
    let queries: u64 = trace.units().iter().map(Unit::queries).sum();
    if queries <= MAX_REPLAYED {
        for policy in Policies::builtin().iter() {
            assert_eq!(replay(trace.units(), policy, KeyFormat::Llvm).queries, queries);
        }
    }
    true
}

/// A cost table. It must also survive printing and parsing.
pub fn cost_table(text: &str) -> bool {
    let Some(costs) = accepted(text, text.parse::<Costs>()) else { return false };
    assert_eq!(costs.to_string().parse(), Ok(costs));
    true
}

/// Timings, as CSV or as `lit` writes them. Each change and interval must also be a number.
pub fn timings(text: &str) -> bool {
    let mut from_sheet = Timings::default();
    let from_sheet = accepted(text, sheet::add_rows(&mut from_sheet, text)).map(|()| from_sheet);
    let runs = Vec::from_iter(accepted(text, lit::Run::parse(text)));
    let from_runs = lit::METRICS.map(|metric| lit::timings([&runs, &runs], metric));
    let mut has_times = false;
    for timings in from_sheet.iter().chain(&from_runs) {
        let groups = Vec::from_iter(timings.programs.keys().map(|name| vec![name.as_str()]));
        for change in timings.estimates(&groups).iter().map(|it| it.difference()) {
            let [low, high] = change.interval.unwrap_or([change.percent; 2]);
            assert!(low <= change.percent && change.percent <= high, "{change}");
            has_times = true;
        }
    }
    has_times
}
