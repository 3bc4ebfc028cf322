//! Gives libFuzzer's inputs to the mask and the parser.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cuhip_fuzz::source::mask(bytes));
