//! `guardlint schema`

use crate::config;
use crate::model::Exit;
use crate::report::output;

/// Print the JSON schema of guardlint.toml
#[derive(clap::Args)]
#[command(after_help = "Examples:
  guardlint schema > guardlint.schema.json

Then start guardlint.toml with the line `#:schema ./guardlint.schema.json`.")]
pub struct Args {}

pub fn run() -> Exit {
    output::print(&format!("{:#}\n", config::schema().as_value()));
    Exit::Pass
}
