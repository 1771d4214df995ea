use clap::CommandFactory;

use super::{Cli, Context};
use crate::Result;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  articula completions bash > ~/.local/share/bash-completion/completions/articula")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "articula", &mut script);
    context.print(String::from_utf8_lossy(&script))
}
