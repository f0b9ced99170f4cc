//! See [`gisel_fuzz::print_then_parse`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    gisel_fuzz::print_then_parse(input);
});
