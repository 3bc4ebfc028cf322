//! Gives libFuzzer's inputs to the lexer.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cuhip_fuzz::source::lex(bytes));
