//! Command lines and shell scripts.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| guardlint_fuzz::command_is_explained(text));
