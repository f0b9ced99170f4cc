//! A rule, as a switch that a configuration turns on.
//!
//!     cargo run -- compare synth:o2,functions=200 --new double_to_shl --diffs 1

use std::process::ExitCode;

use gisel_lab::Registry;
use gisel_lab::combiner::Stage;
use gisel_lab::combiner::prelude::*;

/// `x + x` → `x << 1`
fn double_to_shl(view: &View, add: Inst) -> Option<Rewrite> {
    let [sum, x, y] = view.regs(add);
    // One bit cannot be shifted by 1.
    require(x == y && view.ty(sum).scalar_bits() > 1)?;
    replace_root(move |r| {
        let one = r.build_int(r.ty(sum), 1);
        r.build(Opcode::Shl, sum, [x, one])
    })
}

fn registry() -> Registry {
    Registry::builtin().with_rule(rule!(double_to_shl: Add), &[Stage::PreLegalizer])
}

fn main() -> ExitCode {
    registry().main()
}

#[test]
fn lean_screens_out_none_of_its_firings() {
    gisel_lab::properties::same_output(&registry(), "double_to_shl", "double_to_shl,lean").unwrap();
}

#[test]
fn tracked_still_ends_at_a_fixed_point() {
    let pass = registry().pass(Stage::PreLegalizer, "double_to_shl,tracked").unwrap();
    gisel_lab::properties::fixed_point(&pass).unwrap();
}

#[test]
fn it_keeps_the_meaning_of_each_function() {
    let pass = registry().pass(Stage::PreLegalizer, "only=double_to_shl").unwrap();
    gisel_lab::properties::refinement(&pass).unwrap();
}
