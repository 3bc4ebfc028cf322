//! Gives libFuzzer's inputs to a port.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cuhip_fuzz::source::port(bytes));
