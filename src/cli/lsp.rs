//! `guardlint lsp`

use super::Global;
use crate::model::{Exit, UsageError};
use crate::{config, lsp};

/// Run the language server on stdin and stdout
#[derive(clap::Args)]
#[command(
    after_help = "An editor starts it. It gives diagnostics as you type, the quick fix, and a hint on each browser \
script in package.json.

Examples:
  guardlint lsp
  guardlint lsp --root packages/site"
)]
pub struct Args {
    /// Has no effect: some clients always pass it
    #[arg(long)]
    stdio: bool,
}

pub fn run(global: &Global) -> Result<Exit, UsageError> {
    let root = global.root.as_deref().map(|named| config::find_root(Some(named))).transpose()?;
    Ok(lsp::serve(root))
}
