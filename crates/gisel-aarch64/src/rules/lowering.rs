//! The rules of `aarch64-postlegalizer-lowering`, which prepare legal code for the selector.

mod arithmetic;
mod compares;
mod immediates;
mod lanes;
mod masks;
mod shuffles;
mod stores;

use gisel_combiner::Rule;

pub(crate) fn rules() -> Vec<Rule> {
    [arithmetic::rules(), compares::rules(), lanes::rules(), shuffles::rules(), stores::rules()]
        .concat()
}
