use super::{Context, import, score, train};
use crate::Result;
use crate::project::Step;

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
    [Step::Score, Step::Train, Step::Report].into_iter().try_for_each(|step| context.ensure(&project, step))
}
