use std::path::PathBuf;

use super::Context;
use crate::{Result, project, tui};

/// Open the workbench: listen and correct labels, inspect the trees, compare detectors
///
/// Press ? for the keys and q to quit. Every edit is on disk before the screen shows it.
/// ARTICULA_PLAYER names a command that plays a WAV file, and NO_COLOR turns colours off.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:\n  articula open class3\n  articula open class3 --annotator mei --blind")]
pub struct Args {
    /// The project folder
    #[arg(value_name = "DIR")]
    project: PathBuf,
    /// The name that signs your edits [default: ARTICULA_ANNOTATOR, else the login name]
    #[arg(long, value_name = "NAME")]
    annotator: Option<String>,
    /// Hide the detectors' suggestions and other people's labels
    #[arg(long)]
    blind: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let annotator = project::annotator(args.annotator.as_deref());
    let options = tui::Options { annotator, is_blind: args.blind, ..tui::Options::from_environment() };
    tui::open(&context.open(&args.project)?, options)
}
