//! The byte scan and the cut into statements, against the full parse.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = guardlint::internals::decode(bytes.to_vec()).0;
    // A short file is never cut.
    let text = format!("{text}\n//{:256}", "");
    for file in ["scripts/a.js", "scripts/a.ts"] {
        guardlint_fuzz::lint_agrees(file, &text);
    }
});
