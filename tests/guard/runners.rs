//! The set-up file, under test runners that start the browser themselves.

use crate::{REFUSAL, guarded_repo, launch_options};

#[test]
fn playwright_test_exits_75_outside_a_slot_still_lists_and_passes_inside() {
    let repo = guarded_repo();
    let config = format!(
        "export default {{ globalSetup: ['./lib/playwright-guarded.setup.mjs'], timeout: 0, use: {{ launchOptions: {} }} }};",
        launch_options()
    );
    repo.write("playwright.config.ts", config).write(
        "page.spec.ts",
        "import { test, expect } from '@playwright/test';
         test('renders', async ({ page }) => {
           await page.setContent('<h1>hi</h1>');
           expect(await page.locator('h1').innerText()).toBe('hi');
         });",
    );
    repo.sh("playwright test").exits(75).stderr_has(REFUSAL).stderr_has("NOT MEASURED");
    repo.sh("playwright test --list").exits(0).stdout_has("renders");
    repo.sh("browser-slot playwright test").exits(0).stdout_has("1 passed");
}

#[test]
fn vitest_exits_75_with_the_set_up_and_cannot_pass_without_it() {
    let repo = guarded_repo();
    repo.write(
        "page.test.mjs",
        "import { test } from 'vitest';
         import { chromium } from './lib/playwright-guarded.mjs';
         test('swallows', () => chromium.launch({ executablePath: 'missing' }).catch(() => {}), 0);",
    );
    for pool in ["forks", "threads"] {
        repo.sh(&format!("vitest run --pool {pool}")).exits(1).stderr_has(REFUSAL);
    }
    repo.write(
        "vitest.config.mjs",
        "export default { test: { globalSetup: ['./lib/playwright-guarded.setup.mjs'] } };",
    );
    repo.sh("vitest run").exits(75).stderr_has(REFUSAL);
    repo.sh("browser-slot vitest run").exits(0);
}

#[test]
fn vitest_browser_mode_exits_75_outside_a_slot_and_passes_inside() {
    let repo = guarded_repo();
    let config = format!(
        "import {{ playwright }} from '@vitest/browser-playwright';
         const provider = playwright({{ launchOptions: {} }});
         const browser = {{ enabled: true, headless: true, provider, instances: [{{ browser: 'chromium' }}] }};
         export default {{ cacheDir: 'cache', test: {{ globalSetup: ['./lib/playwright-guarded.setup.mjs'], browser }} }};",
        launch_options()
    );
    repo.write("vitest.config.mjs", config).write(
        "page.test.mjs",
        "import { test, expect } from 'vitest';
         test('runs in Chromium', () => expect(navigator.userAgent).toContain('Chrome'));",
    );
    repo.sh("vitest run").exits(75).stderr_has(REFUSAL);
    repo.sh("browser-slot vitest run").exits(0).stdout_has("1 passed");
}
