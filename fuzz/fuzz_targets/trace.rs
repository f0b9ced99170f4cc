//! See [`gisel_fuzz::trace`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| _ = gisel_fuzz::trace(input));
