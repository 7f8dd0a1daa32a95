//! Whether the guard does its job, and whether test runners' configs call on it.

use std::sync::Arc;

use crate::detect::modules::{FileId, Linker, Target, View};
use crate::detect::pattern;
use crate::detect::scripts::Scripts;
use crate::detect::syntax::{Body, Dialect, ExprKind, Key, Source};
use crate::detect::values::setting::Setting;
use crate::model::{Span, path};

/// A config that has a test runner launch browsers, and that does not run the guard's set-up.
pub struct RunnerConfig {
    pub text: Arc<str>,
    pub span: Span,
    pub runner: BrowserRunner,
}

#[derive(Clone, Copy)]
pub enum BrowserRunner {
    Playwright,
    Vitest,
    /// Web Test Runner, which has no set-up file. Its config imports the guard.
    Web,
}

/// Whether code in the file or its imports names one of the variables. None where some of it cannot be read.
pub fn reads_variable(linker: &Linker, file: &str, variables: &[&str]) -> Option<bool> {
    fn names(source: &Source, body: &Body, variables: &[&str]) -> Option<bool> {
        let is_name = |kind: &ExprKind| matches!(kind, ExprKind::Text(name) | ExprKind::Member(_, Key::Named(name)) if variables.contains(&&**name));
        let mentioning = body
            .functions
            .iter()
            .filter(|inner| variables.iter().any(|name| source.text[inner.span.range()].contains(name)));
        let own = Some(body.exprs.iter().any(|expr| is_name(&expr.kind)));
        any(mentioning.map(|inner| names(source, source.body(inner).ok()?, variables)).chain([own]))
    }
    fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
        let answers: Vec<Option<bool>> = answers.collect();
        if answers.contains(&Some(true)) { Some(true) } else { answers.iter().all(Option::is_some).then_some(false) }
    }
    let view = linker.view(Default::default());
    any(view.import_closure(linker.modules.file_id(file)).into_iter().map(|file| {
        let source = view.source(file).ok()?;
        if variables.iter().any(|name| source.text.contains(name)) {
            names(source, source.top_level().ok()?, variables)
        } else {
            Some(false)
        }
    }))
}

/// The file as an unguarded runner config, if it is one.
pub fn unguarded_runner(scripts: Scripts<'_>, file: &str) -> Option<RunnerConfig> {
    let (name, linker, dir) = (path::file_name(file), scripts.linker, path::parent(file));
    let is_vitest =
        name.starts_with("vite") && ["config", "workspace", "projects"].iter().any(|part| name.contains(part));
    let is_candidate =
        is_vitest || name.contains("config") && (name.contains("playwright") || name.contains(".config."));
    if !is_candidate || !matches!(Dialect::of_path(file), Some(Dialect::Script(_))) {
        return None;
    }
    let source = linker.view(Default::default()).source(linker.modules.file_id(file)).ok()?;
    let text = &source.text;
    let find = |word: &str| {
        source.mentions(word, source.whole()).next().map(|at| Span::new(at as usize, at as usize + word.len()))
    };
    let view = linker.view(Default::default());
    let (id, launcher) = (linker.modules.file_id(file), "@web/test-runner-playwright");
    if text.contains(launcher)
        && let Some(link) = view.links(id).plain.iter().find(|link| *link.specifier == *launcher)
    {
        let (span, runner) =
            (find("playwrightLauncher").unwrap_or(Span { start: link.at, end: link.at }), BrowserRunner::Web);
        return (!reaches_guard(&view, id)).then(|| RunnerConfig { text: text.clone(), span, runner });
    }
    let is_playwright =
        name.starts_with("playwright") || text.contains("@playwright/test") && find("defineConfig").is_some();
    let span = match is_vitest {
        true => find("browser")?,
        false if is_playwright => {
            find("globalSetup").or_else(|| find("export")).or_else(|| find("exports")).unwrap_or_default()
        }
        false => return None,
    };
    let is_unguarded = if is_vitest {
        let config = scripts.config(file, dir).called();
        let (test, lists) =
            (config.get("test"), [config.at("test.projects"), config.at("test.workspace"), config.clone()]);
        let is_unguarded = |project: &Setting| {
            let is_on = project.at("test.browser.enabled").options().iter().any(|option| option.truth() == Some(true));
            is_on && !may_run_guard(linker, &project.get("test"), dir)
        };
        !may_run_guard(linker, &test, dir) && lists.iter().flat_map(Setting::listed).any(is_unguarded)
    } else {
        linker.modules.guards().is_empty() || !may_run_guard(linker, &scripts.config(file, dir).called(), dir)
    };
    let runner = if is_vitest { BrowserRunner::Vitest } else { BrowserRunner::Playwright };
    is_unguarded.then(|| RunnerConfig { text: text.clone(), span, runner })
}

fn reaches_guard(view: &View<'_>, file: FileId) -> bool {
    view.import_closure(file).into_iter().any(|file| view.is_guard(file))
}

/// Whether a config's `globalSetup` reaches the guard, or cannot be read and so might.
fn may_run_guard(linker: &Linker, config: &Setting, dir: &str) -> bool {
    let view = linker.view(Default::default());
    let is_guard = |file: &String| {
        !pattern::is_exact(file)
            || matches!(linker.modules.tool_target(dir, file), Target::File(file) if reaches_guard(&view, file))
    };
    config
        .get("globalSetup")
        .listed()
        .iter()
        .filter(|set_up| !matches!(set_up, Setting::ThirdParty(_)))
        .any(|set_up| set_up.strings().iter().any(is_guard))
}
