//! See [`gisel_fuzz::mir`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    gisel_fuzz::mir(input);
});
