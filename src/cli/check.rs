//! `guardlint check`

use std::io::stdout;
use std::path::PathBuf;

use super::{Format, Global};
use crate::graph::{self, Purpose};
use crate::lint;
use crate::model::{Exit, UsageError, path};
use crate::project::Project;
use crate::report::{diagnostics, output};

/// Find the files that load Playwright around the guard
#[derive(clap::Args)]
#[command(after_help = "Examples:
  guardlint check                  the whole repo
  guardlint check scripts/ a.mjs   only these, as a commit hook does
  guardlint check --format json

Exit: 0 pass, 1 fail, 2 wrong call or config, 75 not measured.")]
pub struct Args {
    /// Files and folders to report on [default: the whole repo]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// List each unresolved load, and not only their count
    #[arg(long, short)]
    verbose: bool,
    /// Parse every file whole, without the byte scan: slow, and the reference for the fast path
    #[arg(long)]
    exhaustive: bool,
}

pub fn run(global: &Global, args: &Args) -> Result<Exit, UsageError> {
    let report = graph::on_workers(|| {
        let graph = global.graph(Purpose::Lint, args.exhaustive)?;
        let paths = args.paths.iter().map(|given| named_path(&graph.project, given)).collect::<Result<_, _>>()?;
        Ok(lint::check(graph, &lint::Options { paths, deny_warnings: args.deny_warnings }))
    })?;
    output::print(&match args.format {
        Format::Text => diagnostics::text(&report, args.verbose, output::wants_colour(&stdout())),
        Format::Json => output::json(&report),
    });
    Ok(report.outcome.into())
}

fn named_path(project: &Project, given: &std::path::Path) -> Result<String, UsageError> {
    let wrong = |problem: &str| UsageError::new(format!("{}: {problem}", given.display()));
    match project.find(given) {
        None => Err(wrong("no such file or folder").with_help("name a path in the repo, or none to check it all")),
        Some(file) if path::is_absolute(&file) => {
            Err(wrong("it lies outside the repo").with_help("name that repo with --root DIR"))
        }
        Some(file) => Ok(file),
    }
}
