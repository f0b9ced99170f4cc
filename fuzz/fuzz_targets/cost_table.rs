//! See [`gisel_fuzz::cost_table`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    gisel_fuzz::cost_table(input);
});
