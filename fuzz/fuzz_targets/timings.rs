//! See [`gisel_fuzz::timings`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    gisel_fuzz::timings(input);
});
