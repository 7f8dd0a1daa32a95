//! The evaluator. The last line is an expression, which is loaded and run; the lines before it declare its names.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (declarations, expression) = text.trim_end().rsplit_once('\n').unwrap_or(("", text));
    let program = format!(
        "import path from 'node:path'\nimport {{ execSync }} from 'node:child_process'\n\
         {declarations}\n;import({expression}\n);execSync({expression}\n)"
    );
    guardlint_fuzz::lint_agrees("scripts/a.mjs", &program);
    guardlint_fuzz::class_agrees(&program);
});
