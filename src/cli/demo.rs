use std::path::PathBuf;

use super::Context;
use crate::project::{Project, Step};
use crate::{Result, tui};

/// Try everything offline, on Mandarin speech with simulated errors
///
/// Makes a project, trains the detectors and writes the report. On a terminal it then opens the workbench.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  articula demo\n  articula demo /tmp/try")]
pub struct Args {
    /// Where the project goes
    #[arg(value_name = "DIR", default_value = "articula-demo")]
    folder: PathBuf,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let project = context.open_to_run(Project::demo(&args.folder)?.root())?;
    context.print("The demo is native Mandarin speech whose prompts were changed: every error in it is simulated.")?;
    project.ensure_with(Step::Train, &context.progress)?;
    context.ensure(&project, Step::Report)?;
    if tui::is_available() {
        context.progress.clear();
        tui::open(&project, tui::Options::from_environment())?;
    }
    context.print(format!("Open the workbench with: articula open {}", args.folder.display()))
}
