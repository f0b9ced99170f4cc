//! See [`gisel_fuzz::cache_equivalence`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    gisel_fuzz::cache_equivalence(input);
});
