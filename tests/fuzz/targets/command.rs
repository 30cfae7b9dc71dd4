//! Fuzzes [`amends_fuzz::command`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    amends_fuzz::command(bytes);
});
