use std::path::PathBuf;

use super::{Context, report};
use crate::project::demo;
use crate::project::pipeline::{score, train};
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
    let project = context.open(demo::unpack(&args.folder)?.root())?;
    context.print("The demo is native Mandarin speech whose prompts were changed: every error in it is simulated.")?;
    score::score(&project, &context.progress)?;
    train::train(&project, &context.progress)?;
    report::step(&project, context)?;
    if tui::is_available() {
        context.progress.clear();
        tui::open(&project, tui::Options::from_environment())?;
    }
    context.print(format!("Open the workbench with: articula open {}", args.folder.display()))
}
