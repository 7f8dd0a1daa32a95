//! `guardlint init`: gives a repo its guard, its config and two scripts, and overwrites nobody's work.

mod edit;
mod files;
mod guard;
mod manifest;
mod settings;
mod stamp;
mod survey;

use std::path::Path;

use serde::Serialize;

use crate::config::{self, Config, DEFAULT_SLOT_VARIABLE, PackageManager};
use crate::model::{UsageError, path};
pub use edit::{Action, Edit};
use guard::{Guard, Origin};
use survey::Survey;

const MOST_CONFIGS_NAMED: usize = 3;

/// What `init` did, and what is left to the user.
#[derive(Debug, Serialize)]
pub struct Summary {
    /// The guard's main file.
    pub guard: String,
    /// The package that the guard wraps; `None` for a guard that the repo already had.
    pub package: Option<String>,
    pub package_manager: PackageManager,
    pub slot_variable: String,
    pub files: Vec<Edit>,
    pub next: Vec<NextStep>,
}

#[derive(Debug, Serialize)]
pub struct NextStep {
    pub step: String,
    /// A command to run, or a line to add.
    pub example: Option<String>,
}

pub fn run(root: &Path, config: &Config, named_guard: Option<&Path>) -> Result<Summary, UsageError> {
    let survey = Survey::new(root);
    let guard = guard::plan(root, config, &survey, named_guard)?;
    let (package, their_variable) = match &guard.origin {
        Origin::Ours { package, .. } => (Some(package.clone()), None),
        Origin::Theirs { slot_variable } => (None, slot_variable.as_deref().filter(|&v| v != DEFAULT_SLOT_VARIABLE)),
    };
    let slot_variable = config.slot_variable.as_deref().or(their_variable).unwrap_or(DEFAULT_SLOT_VARIABLE).to_owned();
    let guard_files: Vec<String> = guard.edits.iter().map(|edit| edit.path.clone()).collect();

    let before = edit::read_utf8(root, config::FILE_NAME)?;
    let after =
        settings::with_guard(before.as_deref().unwrap_or(settings::EMPTY), config, &guard_files, their_variable);
    Config::parse(after.trim_start_matches('\u{FEFF}'))?;
    let config_edit = Edit::new(config::FILE_NAME, before.as_deref(), after);

    let before = edit::read_utf8(root, "package.json")?;
    let after = manifest::with_scripts(before.as_deref().unwrap_or(manifest::EMPTY))?;
    let manifest_edit = Edit::new("package.json", before.as_deref(), after);

    let package_manager = PackageManager::detect(root, root);
    let next = next_steps(root, &survey, &guard, &slot_variable, package_manager);
    let mut files = guard.edits;
    let main = files[0].path.clone();
    files.extend([config_edit, manifest_edit]);
    files.iter().try_for_each(|edit| edit.apply(root))?;
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Summary { guard: main, package, package_manager, slot_variable, files, next })
}

fn next_steps(root: &Path, survey: &Survey, guard: &Guard, variable: &str, manager: PackageManager) -> Vec<NextStep> {
    let main = &guard.edits[0].path;
    let mut steps = Vec::new();
    let mut add = |step: String, example: Option<String>| steps.push(NextStep { step, example });
    if survey.is_ignored(main) {
        add(format!("Take {main} and the files beside it out of .gitignore, so that they are committed."), None);
    }
    match &guard.origin {
        Origin::Ours { package, can_load, setup } => {
            if !can_load {
                let verb = if manager == PackageManager::Npm { "install" } else { "add" };
                add(
                    "Install Playwright where the guard can load it:".into(),
                    Some(format!("{manager} {verb} -D {package}")),
                );
            }
            let configs = survey.runner_configs_without(setup);
            let (named, others) = configs.split_at(configs.len().min(MOST_CONFIGS_NAMED));
            for config in named {
                let line = format!("globalSetup: ['{}']", path::specifier(config, setup));
                add(format!("In {config}, run the guard's set-up:"), Some(line));
            }
            if !others.is_empty() {
                add(format!("Do the same in {} more, which `guardlint check` lists.", others.len()), None);
            }
        }
        Origin::Theirs { .. } if survey.expects_one(main, variable) => {
            add(format!("Make {main} accept any value of {variable}: in a slot it holds a path, not 1."), None)
        }
        Origin::Theirs { .. } => {}
    }
    let slot = manager.spell_binary("browser-slot", root);
    add(
        format!("Make the files that load Playwright themselves import {main}:"),
        Some(format!("{} check --fix", manager.spell_binary("guardlint", root))),
    );
    add("Keep it so, in CI or a commit hook:".into(), Some(format!("{manager} run {}", manifest::CHECK_SCRIPT)));
    add("See which scripts need a browser:".into(), Some(format!("{manager} run {}", manifest::LIST_SCRIPT)));
    add("Run each of those in a slot:".into(), Some(format!("{slot} {manager} run SCRIPT")));
    steps
}
