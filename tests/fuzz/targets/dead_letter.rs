//! Fuzzes [`amends_fuzz::dead_letter`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    amends_fuzz::dead_letter(bytes);
});
