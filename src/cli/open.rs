use std::path::PathBuf;

use super::Context;
use crate::editing::Review;
use crate::error::counted;
use crate::project::Project;
use crate::{Result, project, tui};

/// Open the workbench: review a class's findings, correct labels, inspect the trees, compare detectors
///
/// Press F for a class's findings, ? for the keys and q to quit. Every edit is on disk before the screen shows it.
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

/// Tells a teacher what comes next. A corpus with labels is no class's.
pub fn invite_to_review(project: &Project, context: &Context) -> Result<()> {
    let (corpus, root) = (project.edited()?, project.root().display());
    if corpus.imported().is_labelled() {
        return Ok(());
    }
    let mut lines = vec![String::new()];
    if corpus.imported().is_homework() {
        let review = Review::load(&corpus, None, &context.progress)?;
        let open = counted(review.findings.iter().filter(|it| it.is_open()).count(), "finding");
        lines.push(format!(
            "{}: {open} to review, in the work of {}.",
            review.assignment,
            counted(review.learners(), "learner")
        ));
    }
    lines.push(format!("To confirm or dismiss the findings: articula open \"{root}\", then press F"));
    lines.push(format!("For the learners' sheets: articula export --project \"{root}\" --format sheets --out sheets"));
    context.print(lines.join("\n"))
}
