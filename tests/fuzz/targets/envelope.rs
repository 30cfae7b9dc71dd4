//! Fuzzes [`amends_fuzz::envelope`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| amends_fuzz::envelope(bytes));
