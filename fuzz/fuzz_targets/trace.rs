//! See [`gisel_fuzz::trace`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    gisel_fuzz::trace(input);
});
