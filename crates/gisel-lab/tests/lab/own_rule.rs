//! A rule that a user adds to the registry.

use gisel_lab::Registry;
use gisel_lab::combiner::Stage;
use gisel_lab::combiner::prelude::*;

fn never(_: &View, _: Inst) -> Option<Rewrite> {
    None
}

#[test]
fn a_configuration_turns_it_on_and_off_as_any_other() {
    let registry = Registry::builtin().with_rule(rule!(never: Add), &[Stage::PreLegalizer]);
    let enabled = |config| {
        let rules = registry.pass(Stage::PreLegalizer, config).unwrap().rules;
        let table = rules.iter().take(rules.rules().len());
        Vec::from_iter(table.filter(|it| rules.is_enabled(it.0)).map(|it| it.1.name()))
    };
    assert_eq!(enabled("only=never"), ["never"]);
    assert_eq!(enabled("never,only=never"), ["never"]);
    assert_eq!(enabled("only=copy_prop,never"), ["copy_prop", "never"]);
    assert_eq!(enabled("never,disable=never"), enabled("llvm"));
    assert_eq!(enabled("never,never"), [enabled("llvm"), vec!["never"]].concat());
}

#[test]
fn refinement_is_not_claimed_for_a_rule_that_never_fires() {
    let registry = Registry::builtin().with_rule(rule!(never: Add), &[Stage::PreLegalizer]);
    let pass = registry.pass(Stage::PreLegalizer, "only=never").unwrap();
    let complaint = gisel_lab::properties::refinement(&pass).unwrap_err().to_string();
    assert!(complaint.contains("no synthetic function fires a rule"), "{complaint}");
}

#[test]
fn a_question_of_legality_without_an_answer_stops_the_pass() {
    fn asks_half(view: &View, mul: Inst) -> Option<Rewrite> {
        require(view.is_legal(Opcode::Shl, &[view.dst_ty(mul)]))?;
        erase_root()
    }
    let registry = Registry::builtin().with_rule(rule!(asks_half: Mul), &[Stage::PreLegalizer]);
    let pass = registry.pass(Stage::PreLegalizer, "only=asks_half").unwrap();
    let file = gisel_lab::MirFile::read(crate::inputs::TIMES_EIGHT, &Default::default()).unwrap();
    let entry = &file.functions()[0];
    let run = file.with_context(entry, |it| pass.run(&mut file.parse(entry).unwrap(), it, None));
    assert!(run.unwrap_err().to_string().contains("G_SHL is legal with 1 of its 2 types"));
}

/// It makes its root again, and few functions have one.
fn remake(view: &View, root: Inst) -> Option<Rewrite> {
    let [result, x] = view.regs(root);
    replace_root(move |r| r.without_cse(|r| r.build(Opcode::Fpext, result, [x])))
}

#[test]
fn a_rule_that_seldom_loops_has_no_fixed_point() {
    let registry = Registry::builtin().with_rule(rule!(remake: Fpext), &[Stage::PreLegalizer]);
    let pass = registry.pass(Stage::PreLegalizer, "remake,tracked").unwrap();
    let complaint = gisel_lab::properties::fixed_point(&pass).unwrap_err().to_string();
    assert!(complaint.contains("remake") && complaint.contains("given:"), "{complaint}");
}

/// `a - (b - c)` → `a + (c - b)`, with the root's flags on the sum.
fn keeps_flags(view: &View, root: Inst) -> Option<Rewrite> {
    let ([result, a, inner], flags) = (view.regs(root), view.flags(root));
    let [b, c] = view.def_srcs(inner, Opcode::Sub)?;
    replace_root(move |r| {
        let swapped = r.build(Opcode::Sub, r.ty(result), [c, b]);
        r.build_flagged(Opcode::Add, result, [a, swapped], flags - Flags::NSW)
    })
}

/// `(x + y) + (x - y)` → `x + x`, which no idiom has.
fn rare(view: &View, root: Inst) -> Option<Rewrite> {
    let [result, sum, difference] = view.regs(root);
    let [x, y] = view.def_srcs(sum, Opcode::Add)?;
    require(x != y && view.def_srcs(difference, Opcode::Sub)? == [x, y])?;
    replace_root(move |r| r.build(Opcode::Add, result, [x, x]))
}

#[test]
fn refinement_varies_flags_and_seeks_code_for_a_rule_without_a_pattern() {
    let refinement = |rule: Rule| {
        let only = format!("only={}", rule.name());
        let registry = Registry::builtin().with_rule(rule, &[Stage::PreLegalizer]);
        gisel_lab::properties::refinement(&registry.pass(Stage::PreLegalizer, &only).unwrap())
    };
    let complaint = refinement(rule!(keeps_flags: Sub)).unwrap_err().to_string();
    assert!(
        complaint.contains("keeps_flags is unsound") && complaint.contains("nuw"),
        "{complaint}"
    );
    refinement(rule!(rare: Add)).unwrap();
}
