//! The script blocks of Vue, Svelte and Astro files.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    for file in ["scripts/a.vue", "scripts/a.astro"] {
        guardlint_fuzz::lint_agrees(file, text);
    }
});
