//! Gives libFuzzer's inputs to the readers of built files.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cuhip_fuzz::built::read_as_built_file(bytes));
