use std::path::PathBuf;

use super::Context;
use crate::Result;
use crate::acoustics::front_end::FrontEndKind;
use crate::error::AtPath;
use crate::project::Project;
use crate::workflow::score::{self, Settings};

const EXAMPLES: &str = "Examples:
  articula score --project class3
  articula score --project class3 --front-end mfcc";

/// Fit the acoustic model, then align and score every recording
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The project folder
    #[arg(long, value_name = "DIR")]
    project: PathBuf,
    #[command(flatten)]
    options: Options,
}

/// A project remembers these.
#[derive(clap::Args)]
#[group(id = "scoring")]
#[command(next_help_heading = "Scoring")]
pub struct Options {
    /// Features for the frame classifiers; only whisper needs a download [default: whisper]
    #[arg(long, value_name = "KIND")]
    front_end: Option<FrontEndKind>,
    /// Encoder layers to read, such as 4,6 [default: the language pack's]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = clap::value_parser!(u8).range(0..=6))]
    layers: Option<Vec<u8>>,
    /// Folder with Whisper-base's model.safetensors, instead of a download
    #[arg(long, value_name = "DIR")]
    encoder: Option<PathBuf>,
    /// Use another project's acoustic model instead of fitting one
    #[arg(long, value_name = "DIR")]
    model_from: Option<PathBuf>,
    /// Fit the acoustic model again, so that it learns from corrected labels
    #[arg(long)]
    refit: bool,
}

impl Options {
    fn remember(self, project: &Project) -> Result<()> {
        let absolute = |path: Option<PathBuf>| path.map(|path| path.canonicalize().at(path)).transpose();
        let (encoder, model_from) = (absolute(self.encoder)?, absolute(self.model_from)?);
        project.update_settings(score::SETTINGS, |settings: &mut Settings| {
            settings.front_end = self.front_end.unwrap_or(settings.front_end);
            settings.layers =
                self.layers.map(|it| it.into_iter().map(usize::from).collect()).or(settings.layers.take());
            settings.encoder = encoder.or(settings.encoder.take());
            settings.model_from = model_from.or(settings.model_from.take().filter(|_| !self.refit));
            settings.refits += u32::from(self.refit);
        })?;
        Ok(())
    }
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    step(&context.open(&args.project)?, args.options, context)
}

pub fn step(project: &Project, options: Options, context: &Context) -> Result<()> {
    options.remember(project)?;
    context.print(score::score(project, &context.progress)?.to_string())
}
