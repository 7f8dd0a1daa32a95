//! `guardlint list`

use std::io::stdout;

use serde_json::json;

use super::{Format, Global};
use crate::graph::{self, Purpose};
use crate::model::{Exit, Needs, UsageError};
use crate::report::{output, scripts};

/// List the package scripts that need a browser
#[derive(clap::Args)]
#[command(after_help = "Examples:
  guardlint list                   the browser scripts, one id a line
  guardlint list --needs unknown   those that could not be traced
  guardlint list --all             a table of all, with the reason for each")]
pub struct Args {
    /// The class to list
    #[arg(long, value_enum, default_value = "browser", conflicts_with = "all")]
    needs: Needs,
    /// Print a table of every script
    #[arg(long)]
    all: bool,
    /// JSON always holds every script
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Parse every file that a script reaches, without the byte scan
    #[arg(long)]
    exhaustive: bool,
}

pub fn run(global: &Global, args: &Args) -> Result<Exit, UsageError> {
    let verdicts = graph::on_workers(|| Ok(global.graph(Purpose::Classify, args.exhaustive)?.scripts()))?;
    output::print(&match args.format {
        Format::Json => output::json(&json!({ "scripts": verdicts })),
        Format::Text if args.all => scripts::table(&verdicts, output::wants_colour(&stdout())),
        Format::Text => scripts::ids(&verdicts, args.needs),
    });
    if args.format == Format::Text {
        output::eprint(&scripts::counts(&verdicts));
    }
    Ok(Exit::Pass)
}
