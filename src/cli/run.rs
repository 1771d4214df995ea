use super::{Context, import, open, score, train};
use crate::Result;
use crate::project::Step;
use crate::project::pipeline::report;

const EXAMPLES: &str = "Examples:
  articula run speechocean762 --project en --language english
  articula run utterances.tsv --project zh --language mandarin --simulate-errors 0.09";

/// Import, score, train and report in one go, redoing only what is stale
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The project folder; it is made if need be
    #[arg(long, value_name = "DIR")]
    project: std::path::PathBuf,
    #[command(flatten)]
    import: import::Options,
    #[command(flatten)]
    score: score::Options,
    #[command(flatten)]
    train: train::Options,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let project = import::step(&args.project, args.import, context)?;
    args.score.remember(&project)?;
    args.train.remember(&project)?;
    [Step::Score, Step::Train].into_iter().try_for_each(|step| context.ensure(&project, step))?;
    if project.edited()?.imported().is_homework() {
        // Without labels, the detectors' figures tell a teacher nothing.
        project.ensure_with(Step::Report, &context.progress)?;
        context.print(format!("The detectors' report: {}", report::page(&project).display()))?;
    } else {
        context.ensure(&project, Step::Report)?;
    }
    open::invite_to_review(&project, context)
}
