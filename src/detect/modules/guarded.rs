//! The packages that can start a browser.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::config::Config;
use crate::detect::project::split_package;
use crate::model::path;

const GUARDED: [&str; 6] = [
    "playwright",
    "playwright-core",
    "playwright-chromium",
    "playwright-firefox",
    "playwright-webkit",
    "playwright-extra",
];

/// The exports of Playwright's test package that start a browser.
pub const LAUNCHERS: [&str; 5] = ["chromium", "firefox", "webkit", "_electron", "_android"];

/// Other drivers, and libraries that are built on one. `*` ends a family of names.
#[rustfmt::skip]
const DRIVERS: &[&str] = &[
    // Puppeteer, Playwright and their forks
    "puppeteer", "puppeteer-core", "puppeteer-extra", "puppeteer-cluster", "puppeteer-firefox", "puppeteer-real-browser",
    "puppeteer-stream", "@cloudflare/puppeteer", "@cloudflare/playwright", "rebrowser-puppeteer*", "rebrowser-playwright*",
    "patchright", "patchright-core", "camoufox-js", "camoufox", "playwright-aws-lambda", "chrome-aws-lambda", "browserless",
    "@astral/astral", "astral", "carlo", "cloakbrowser",
    // WebDriver and other protocols
    "webdriverio", "webdriver", "@wdio/cli", "selenium-webdriver", "wd", "nightwatch", "nightmare", "testcafe", "taiko",
    "protractor", "testem", "chromeless", "phantom", "phantomjs", "phantomjs-prebuilt", "node-horseman", "casperjs", "slimerjs",
    "chrome-launcher", "chromium-edge-launcher", "chrome-remote-interface", "chrome-debugging-client", "web-ext", "web-ext-run",
    "vibium", "@lightpanda/browser",
    // Audits and measurements
    "lighthouse", "@lhci/cli", "@unlighthouse/core", "pa11y", "pa11y-ci", "backstopjs", "estimo", "@size-limit/time", "tachometer",
    "browsertime", "sitespeed.io", "phantomas", "@memlab/api", "memlab", "fuite", "critical", "penthouse", "minimalcss",
    // Pictures, PDFs and videos
    "capture-website", "pageres", "webshot", "node-webshot", "node-html-to-image", "convert-svg-*", "svgexport", "svg2png",
    "svg-to-img", "pwa-asset-generator", "html-pdf", "html-pdf-node", "html-pdf-chrome", "html5-to-pdf", "pdf-creator-node",
    "wkhtmltopdf", "wkhtmltoimage",
    "puppeteer-html-pdf", "pdf-puppeteer", "md-to-pdf", "markdown-pdf", "mdpdf", "pagedjs-cli", "@vivliostyle/cli",
    "@marp-team/marp-cli", "decktape", "timecut", "timesnap", "@remotion/renderer", "@remotion/cli", "@revideo/renderer",
    "mermaid-isomorphic", "rehype-mermaid", "rehype-mermaidjs", "remark-mermaidjs", "gatsby-remark-mermaid",
    "@beoe/rehype-mermaid", "@mermaid-js/mermaid-cli", "astro-pdf", "gatsby-plugin-printer", "prisma-erd-generator",
    // Prerendering
    "@prerenderer/renderer-puppeteer", "prerender-spa-plugin", "vite-plugin-prerender", "react-snap", "rollup-plugin-critical",
    "html-critical-webpack-plugin", "critical-css-webpack-plugin",
    // Crawlers and agents
    "@crawlee/playwright", "@crawlee/puppeteer", "@crawlee/stagehand", "website-scraper-puppeteer", "headless-chrome-crawler",
    "@browserbasehq/stagehand", "@playwright/mcp", "chrome-devtools-mcp", "whatsapp-web.js", "venom-bot",
    "@wppconnect-team/wppconnect", "@open-wa/wa-automate",
    // Parts of test runners
    "jest-puppeteer", "jest-environment-puppeteer", "jest-playwright-preset", "jest-environment-playwright",
    "jest-environment-selenium", "jest-environment-webdriver", "vitest-environment-puppeteer", "@jest-runner/electron",
    "@web/test-runner-chrome", "@web/test-runner-playwright", "@web/test-runner-puppeteer", "@web/test-runner-webdriver",
    "@web/test-runner-selenium", "@storybook/addon-storyshots-puppeteer", "mocha-headless-chrome", "jasmine-browser-runner",
];

/// Packages that a lockfile shows to depend on a driver, though importing them starts no browser: they work on a page
/// that they are given, or only their command starts one. What depends on them is not in doubt either.
#[rustfmt::skip]
const PASSIVE: &[&str] = &[
    "@types/*", "eslint-plugin-*", "eslint-config-*", "@vitest/*", "vitest", "vitest-browser-*", "@storybook/addon-vitest",
    "@axe-core/playwright", "@axe-core/puppeteer", "@axe-core/webdriverjs", "@axe-core/webdriverio", "axe-playwright",
    "@percy/playwright", "@percy/puppeteer", "@argos-ci/playwright", "@chromatic-com/playwright", "@clerk/testing",
    "allure-playwright", "expect-puppeteer", "@testing-library/cypress", "chromium-bidi", "react-native", "@react-native/*",
    "expo", "@expo/cli", "vite-plus", "wxt", "vite-plugin-web-extension",
];

/// Plugins that start a browser whenever Vite serves or watches.
pub const LAUNCHING_PLUGINS: [&str; 2] = ["vite-plugin-web-extension", "vite-plugin-electron"];

/// Tools whose command has a row in the table of programs. The repo of such a tool uses it as any other repo does.
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "vite", "vite-node", "vitepress", "vitest", "jest", "jest-cli", "mocha", "ava", "rollup", "rolldown", "webpack",
    "webpack-cli", "@rspack/cli", "@rsbuild/core", "@rslib/core", "tsup", "tsdown", "unbuild", "eslint", "prettier",
    "stylelint", "astro", "next", "nuxt", "gatsby", "storybook", "@docusaurus/core", "@sveltejs/kit", "@sveltejs/package",
    "@react-router/dev", "@remix-run/dev", "@11ty/eleventy", "tsx", "ts-node", "jiti", "payload",
];

/// Packages that start a browser only through some of their exports.
pub const PARTIAL_DRIVERS: &[(&str, &[&str])] = &[
    ("cypress", &["run", "open"]),
    ("@nuxt/test-utils", &["createPage", "createBrowser", "getBrowser"]),
    ("@vscode/test-electron", &["runTests"]),
    ("vscode-test", &["runTests"]),
    ("@vscode/test-web", &["runTests", "open"]),
    ("karma", &["Server"]),
    ("@puppeteer/browsers", &["launch"]),
    ("@web/test-runner", &["startTestRunner"]),
    (
        "crawlee",
        &[
            "PlaywrightCrawler",
            "AdaptivePlaywrightCrawler",
            "PuppeteerCrawler",
            "launchPlaywright",
            "launchPuppeteer",
            "BrowserPool",
        ],
    ),
];

pub struct Guarded {
    packages: Vec<String>,
}

impl Guarded {
    pub fn new(config: &Config) -> Self {
        Self { packages: GUARDED.iter().map(|&name| name.to_owned()).chain(config.packages.iter().cloned()).collect() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.packages.iter().map(String::as_str)
    }

    pub fn is_guarded(&self, name: &str) -> bool {
        self.names().any(|guarded| guarded == name)
    }

    /// Whether a text has the name of a guarded package in it.
    pub fn is_named_in(&self, text: &str) -> bool {
        // The names of the built-in ones all start with the first.
        let mut names = self.names().take(1).chain(self.names().skip(GUARDED.len()));
        names.any(|name| memchr::memmem::find(text.as_bytes(), name.as_bytes()).is_some())
    }

    /// Whether a package can start a browser by itself, through any of its exports.
    pub fn can_launch(&self, name: &str) -> bool {
        self.is_guarded(name) || self.is_test_package(name) || is_driver(name) || launching_exports(name).is_some()
    }

    /// Whether every value that the package's main entry exports has a lower-case name, so that the rest are types.
    pub fn has_only_lowercase_values(&self, specifier: &str) -> bool {
        GUARDED[..5].contains(&specifier)
    }

    /// Whether a specifier names Playwright's test runner, which is a bypass only where a launcher is taken.
    pub fn is_test_package(&self, specifier: &str) -> bool {
        let (name, subpath) = split_package(specifier);
        let entry = subpath.trim_end_matches(".mjs").trim_end_matches(".js");
        name == "@playwright/test" && matches!(entry, "" | "index")
            || entry == "test" && self.is_guarded(name)
            || name.starts_with("@playwright/experimental-ct-") && entry.is_empty()
    }
}

/// One of the lists above, arranged for asking about every name in a lockfile.
struct Names {
    exact: FxHashSet<&'static str>,
    families: Vec<&'static str>,
}

impl Names {
    fn new(list: &[&'static str]) -> Self {
        let families = list.iter().filter_map(|name| name.strip_suffix('*')).collect();
        Self { exact: list.iter().copied().collect(), families }
    }

    fn has(&self, name: &str) -> bool {
        self.exact.contains(name) || self.families.iter().any(|family| name.starts_with(family))
    }
}

pub fn drivers() -> impl Iterator<Item = &'static str> {
    DRIVERS.iter().copied()
}

pub fn is_driver(name: &str) -> bool {
    static NAMES: LazyLock<Names> = LazyLock::new(|| Names::new(DRIVERS));
    NAMES.has(name)
}

pub fn is_passive(name: &str) -> bool {
    static NAMES: LazyLock<Names> = LazyLock::new(|| Names::new(PASSIVE));
    NAMES.has(name)
}

pub fn is_launching_plugin(specifier: &str) -> bool {
    LAUNCHING_PLUGINS.contains(&split_package(specifier).0)
}

pub fn is_tool(name: &str) -> bool {
    static NAMES: LazyLock<Names> = LazyLock::new(|| Names::new(TOOLS));
    NAMES.has(name)
}

/// Whether a module is the command of a tool, as `mocha/bin/_mocha`, `@playwright/test/cli` and `vitest/vitest.mjs` are.
pub fn is_command(name: &str, subpath: &str) -> bool {
    let is_entry =
        subpath.split('/').any(|part| part == "bin") || ["cli", name].contains(&path::without_extension(subpath));
    is_entry && (is_tool(name) || name == "@playwright/test" || launching_exports(name).is_some())
}

/// The exports through which a package starts a browser, if only some do.
pub fn launching_exports(name: &str) -> Option<&'static [&'static str]> {
    PARTIAL_DRIVERS.iter().find(|(package, _)| *package == name).map(|(_, exports)| *exports)
}

/// Whether a specifier names what Vitest gives its tests and configs. That is so in Vitest's own repo too.
pub fn is_runner_api(specifier: &str) -> bool {
    matches!(specifier, "vitest" | "vitest/config")
}
