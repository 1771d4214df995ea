use std::path::PathBuf;

use super::Context;
use crate::project::{Project, Step};
use crate::{Error, Result};

const EXAMPLES: &str = "Example:
  articula report --project class3

Open class3/report/index.html in a browser. Scores and detectors that are out of date are renewed first.";

/// Measure the detectors on the test speakers and write the report
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The project folder
    #[arg(long, value_name = "DIR")]
    project: PathBuf,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let project = Project::open(&args.project)?;
    context.other_seed(&project)?.map_or(Ok(()), |fault| Err(Error::Setting(fault)))?;
    context.tell_notices(&project)?;
    context.ensure(&project, Step::Report)
}
