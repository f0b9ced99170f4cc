//! Predictions, tables of prices, and the switches for back-tests.

use std::sync::Arc;

use gisel_lab::Registry;
use gisel_lab::combiner::{Requeue, Rule, Step};
use gisel_lab::cost_model::Prediction;
use gisel_lab::experiment::{Program, Selection, Setup, measure};
use gisel_lab::mir::Opcode;
use serde_json::{Value, json};

use super::{Desk, TIMES_EIGHT, assert_says, column};

const SHIPPED: &str = include_str!("../../../../gisel-cost/data/combiner-costs.json");

/// A desk with `costs.json`, in which the `-O0` pass has these prices and no others.
fn desk_with_prices(terms: &[(&str, f64)], mul_to_shl: Value) -> Desk {
    let mut table: Value = serde_json::from_str(SHIPPED).unwrap();
    let pass = &mut table["passes"]["o0"];
    pass["terms"].as_object_mut().unwrap().values_mut().for_each(|price| *price = json!(0));
    let rules = pass["rules"].as_object_mut().unwrap();
    rules.values_mut().for_each(|prices| *prices = json!({"attempt": 0, "firing": 0}));
    rules["mul_to_shl"] = mul_to_shl;
    terms.iter().for_each(|(term, price)| pass["terms"][term] = json!(price));
    pass["errors"] = json!({"total": 0.02, "large_change": 0.1, "small_change": 0.01});
    pass["later"]["dead"] = json!(250);
    Desk::with(&[("a.mir", TIMES_EIGHT), ("costs.json", &table.to_string())])
}

const ONE_ROUND: &str =
    "compare a.mir -O0 --old fixed-point --new single-round --cost-model costs.json";
const DELETED: &str = "compare a.mir -O0 --new delete=mul_to_shl --cost-model costs.json";

#[test]
fn a_prediction_is_counts_times_prices_and_shows_its_error() {
    let desk = desk_with_prices(&[("queue", 100.0)], json!({"attempt": 30, "firing": 970}));
    let json = desk.json(ONE_ROUND);
    assert_eq!(column(&json, "/old/predicted_instructions"), json!([10 * 100 + 1000]));
    assert_eq!(column(&json, "/new/predicted_instructions"), json!([6 * 100 + 1000]));
    assert_eq!(
        column(&json, "/change/predicted_instructions"),
        json!([{"percent": -20.0, "error": 2.0}])
    );
}

#[test]
fn a_firing_costs_more_where_its_edits_are_noted() {
    let desk = desk_with_prices(&[], json!({"attempt": 0, "firing": 1000, "noting": 200}));
    let json = desk.json(&ONE_ROUND.replace("single-round", "single-pass"));
    assert_eq!(column(&json, "/old/predicted_instructions"), json!([1000]));
    assert_eq!(column(&json, "/new/predicted_instructions"), json!([1200]));
}

#[test]
fn a_small_change_is_no_more_certain_than_the_least_error() {
    let desk = desk_with_prices(&[("queue", 1.0)], json!({"attempt": 0, "firing": 990}));
    let change = column(&desk.json(ONE_ROUND), "/change/predicted_instructions");
    assert_eq!(change, json!([{"percent": -0.4, "error": 1.0}]));
}

#[test]
fn an_error_is_that_of_the_prices_whose_counts_change() {
    let prices = json!({"attempt": 0, "firing": 1000, "error": 0.5});
    let desk = desk_with_prices(&[("queue", 100.0)], prices);
    let error = |command: &str| column(&desk.json(command), "/change/predicted_instructions/error");
    assert_eq!(error(ONE_ROUND), json!([2.0]));
    let deleted = error(DELETED)[0].as_f64().unwrap();
    // Half of the firing, in a pass of 1,600.
    assert!((31.25..32.0).contains(&deleted), "{deleted}");
}

#[test]
fn a_change_that_rests_on_average_prices_claims_no_error() {
    let desk = desk_with_prices(&[("queue", 1.0)], json!({}));
    let error = |command: &str| column(&desk.json(command), "/change/predicted_instructions/error");
    assert_eq!(error(DELETED), json!([null]));
    assert!(error(ONE_ROUND)[0].is_number());
}

#[test]
fn the_whole_compile_pays_for_the_dead_code_that_is_left() {
    let desk = desk_with_prices(&[("queue", 100.0)], json!({"attempt": 0, "firing": 0}));
    let file = json!({"source": "a.c", "level": 0, "mir": {"o0": "a.mir"}, "compile_instructions": 100_000});
    let manifest = json!({"version": 1, "programs": [{"name": "a", "files": [file]}]});
    desk.write("corpus.json", &manifest.to_string());
    let command = ONE_ROUND.replace("a.mir", ".");
    // Four fewer are queued, and the constant 8 stays.
    assert_eq!(column(&desk.json(&command), "/change/whole_compile/percent"), json!([-0.15]));
    assert_says(&desk.text(&command), "changes the instructions of the whole compile by -0.15%");
    assert_says(&desk.text(&command), "| predicted | 100,000 | 99,850 | -0.15%");
}

#[test]
fn a_compile_that_nobody_counted_is_marked_as_estimated() {
    let file = json!({"source": "a.c", "level": 0, "mir": {"o0": "a.mir"}});
    let manifest = json!({"version": 1, "programs": [{"name": "a", "files": [file]}]});
    let desk = Desk::with(&[("corpus.json", &manifest.to_string()), ("a.mir", TIMES_EIGHT)]);
    let change = &desk.json("compare . --new fixed-point")["rows"][0]["change"];
    assert!(change["whole_compile"].is_null() && change["estimated_whole_compile"].is_object());
    assert_says(&desk.text("compare . --new fixed-point"), "≈ marks a total that is estimated");
}

#[test]
fn skipping_opcodes_saves_their_visits_and_only_what_llvm_can_run_has_an_error() {
    let terms = [("queue", 100.0), ("visit_without_rules", 1000.0)];
    let desk = desk_with_prices(&terms, json!({"attempt": 0, "firing": 0}));
    // Of the oracle's 6 visits, three are of G_CONSTANT or G_SHL, which have no rule at -O0.
    // Two of those are made by the rule, and so are still queued.
    let compare = |switch| format!("compare a.mir -O0 --new {switch} --cost-model costs.json");
    for (switch, saving) in [("skip-table", 3000), ("skip-worklist", 3100)] {
        let row = &desk.json(&compare(switch))["rows"][0];
        let predicted = |side: &str| row[side]["predicted_instructions"].as_u64().unwrap();
        assert_eq!(predicted("old") - predicted("new"), saving);
        assert_eq!(row["functions_changed"], 0);
        assert!(row["change"]["predicted_instructions"]["error"].is_number());
    }
    let tracked = desk.text("compare a.mir -O0 --new tracked");
    assert_says(&tracked, "an estimate that no run of LLVM confirms");
}

#[test]
fn the_cheap_key_saves_the_same_on_each_query() {
    let row =
        &Desk::with(&[("a.mir", TIMES_EIGHT)]).json("compare a.mir --new cheap-key")["rows"][0];
    let cache = |side: &str, key: &str| row[side]["cache"][key].as_u64().unwrap();
    let saving = cache("old", "predicted_instructions") - cache("new", "predicted_instructions");
    assert_eq!(saving, 9 * (2690 - 1460));
}

#[test]
fn a_damaged_table_is_refused() {
    let desk = desk_with_prices(&[("queue", -1.0)], json!({}));
    desk.assert_fails(ONE_ROUND, 1, "the pass `o0` has the negative number -1");
    for (old, new, message) in [
        ("\"version\": 2", "\"version\": 3", "is of version 3"),
        ("\"queue\"", "\"walk\"", "lacks the term \"queue\""),
        ("\"queue\"", "\"cue\"", "unknown variant `cue`"),
    ] {
        desk.write("costs.json", &SHIPPED.replace(old, new));
        desk.assert_fails(ONE_ROUND, 1, message);
    }
}

#[test]
fn calibration_needs_programs_on_both_sides() {
    let desk = Desk::with(&[("a.mir", TIMES_EIGHT)]);
    desk.assert_fails("calibrate a.mir --leave-out b -o t.json", 2, "choose from a.mir");
    desk.assert_fails("calibrate a.mir --leave-out a.mir -o t.json", 1, "no MIR to fit on");
    assert!(!desk.path("t.json").exists());
}

fn prediction(registry: &Registry, config: &str) -> Option<Prediction> {
    let programs = Selection::default().programs(&["synth:o0,functions=5"]).unwrap();
    let setup =
        Setup::new(&config.parse().unwrap(), registry, &Program::stages(&programs)).unwrap();
    measure(&programs, &[&setup], registry.cost_model()).unwrap()[0].programs[0].prediction()
}

#[test]
fn a_rule_in_rust_is_priced_by_what_it_asks() {
    let registry = Registry::builtin().with_switch("mine", |setup| {
        let rule = Rule::new("mine", &[Opcode::Load], |_, _| None);
        setup.passes.iter_mut().for_each(|pass| pass.rules.push(rule.clone()));
    });
    let registry = registry.with_switch("curious", |setup| {
        let rule = Rule::new("curious", &[Opcode::Load], |view, load| {
            view.known_bits(view.src(load, 0));
            None
        });
        setup.passes.iter_mut().for_each(|pass| pass.rules.push(rule.clone()));
    });
    let prices =
        ["llvm", "mine", "curious"].map(|it| prediction(&registry, it).unwrap().instructions);
    assert!(prices.is_sorted_by(|a, b| a < b), "{prices:?}");
}

#[test]
fn a_requeue_policy_is_priced_only_if_it_reports_its_work() {
    struct Idle(u64);
    impl Requeue for Idle {
        fn edited(&mut self, _: &mut Step<'_, '_>) {}
        fn work(&self) -> u64 {
            self.0
        }
    }
    let with = |work| {
        let registry = Registry::builtin().with_strategy("mine", move |pass| {
            pass.requeue = Some(Arc::new(move || Box::new(Idle(work))));
        });
        prediction(&registry, "mine")
    };
    assert_eq!(with(0), None);
    let (estimate, plain) = (with(100).unwrap(), prediction(&Registry::builtin(), "llvm").unwrap());
    assert!(estimate.instructions > plain.instructions);
    assert_eq!(estimate.error, None);
}
