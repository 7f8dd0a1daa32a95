//! `guardlint completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::model::Exit;
use crate::report::output;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  guardlint completions bash > ~/.local/share/bash-completion/completions/guardlint
  guardlint completions zsh > ~/.zfunc/_guardlint
  guardlint completions fish > ~/.config/fish/completions/guardlint.fish")]
pub struct Args {
    /// The shell that will read it
    #[arg(value_enum)]
    shell: Shell,
}

pub fn run(args: &Args) -> Exit {
    // The generators would offer hidden subcommands too.
    let whole = Cli::command();
    let mut public = clap::Command::new("guardlint")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments())
        .subcommands(whole.get_subcommands().filter(|command| !command.is_hide_set()));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut public, "guardlint", &mut script);
    output::print_bytes(&script);
    Exit::Pass
}
