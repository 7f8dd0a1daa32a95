//! The programs that packages install.

use crate::model::path;

/// The program that `npx` starts for a package.
pub fn bin_of_package(package: &str) -> String {
    let bin = match package {
        "@playwright/test" => "playwright",
        "@playwright/mcp" => "playwright-mcp",
        "@playwright/cli" => "playwright-cli",
        "@lhci/cli" => "lhci",
        "@changesets/cli" => "changeset",
        "@mermaid-js/mermaid-cli" => "mmdc",
        "@arethetypeswrong/cli" => "attw",
        "@web/test-runner" => "wtr",
        "@wdio/cli" => "wdio",
        "@storybook/test-runner" => "test-storybook",
        "typescript" => "tsc",
        "jest-cli" => "jest",
        "@angular/cli" => "ng",
        "@axe-core/cli" => "axe",
        "@nestjs/cli" => "nest",
        "@marp-team/marp-cli" => "marp",
        "@puppeteer/browsers" => "puppeteer",
        "@sentry/cli" => "sentry-cli",
        "@capacitor/cli" => "cap",
        "@moonrepo/cli" => "moon",
        "@tauri-apps/cli" => "tauri",
        "@vscode/test-cli" => "vscode-test",
        "@vscode/test-web" => "vscode-test-web",
        "@stoplight/spectral-cli" => "spectral",
        "@opennextjs/cloudflare" => "opennextjs-cloudflare",
        "@vue/cli-service" => "vue-cli-service",
        "aws-cdk" => "cdk",
        "backstopjs" => "backstop",
        "firebase-tools" => "firebase",
        "cpy-cli"
        | "grunt-cli"
        | "gulp-cli"
        | "markdownlint-cli"
        | "netlify-cli"
        | "ember-cli"
        | "pageres-cli"
        | "postcss-cli"
        | "capture-website-cli" => package.trim_end_matches("-cli"),
        _ if let Some(scope) = package.strip_prefix('@').and_then(|name| name.strip_suffix("/cli")) => scope,
        _ if package.starts_with('@') => path::file_name(package),
        _ => package,
    };
    bin.to_owned()
}
