//! See [`gisel_fuzz::driver`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    gisel_fuzz::driver(input);
});
