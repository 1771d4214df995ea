use std::path::PathBuf;

use super::Context;
use crate::Result;
use crate::project::Project;
use crate::project::pipeline::report::report;

const EXAMPLES: &str = "Example:
  articula report --project class3

Open class3/report/index.html in a browser. The detectors are trained first if labels or settings have changed.";

/// Measure the detectors on the test speakers and write the report
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The project folder
    #[arg(long, value_name = "DIR")]
    project: PathBuf,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    step(&context.open(&args.project)?, context)
}

pub fn step(project: &Project, context: &Context) -> Result<()> {
    context.print(report(project, &context.progress)?.to_string())
}
