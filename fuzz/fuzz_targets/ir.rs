//! See [`gisel_fuzz::ir`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    gisel_fuzz::ir(input);
});
