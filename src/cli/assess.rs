use std::path::PathBuf;

use super::Context;
use crate::assessment::{self, Assessment, Assessor, Models, assessor, pretrained};
use crate::error::Fault;
use crate::formats::text;
use crate::phonology::Pack;
use crate::progress::Progress;
use crate::project::Project;
use crate::project::pipeline::score;
use crate::{Error, Result, corpus, report, storage};

const EXAMPLES: &str = "Examples:
  articula assess take.wav --text \"这是我的书\" --language mandarin
  articula assess class3/ --language english --handout class3.html
  articula assess take.wav --text \"we call it bear\" --project en --json";

/// Say which sounds of a recording were off, and how to mend them
///
/// A rejected recording, such as silence or another sentence, is a result: the exit status stays 0.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// One recording, with --text; or anything that `import` reads, such as a class's folder
    #[arg(value_name = "AUDIO|SOURCE")]
    source: PathBuf,
    /// What the learner was asked to say
    #[arg(long, value_name = "PROMPT")]
    text: Option<String>,
    /// mandarin, english, or the file of a language pack
    #[arg(long, value_name = "LANGUAGE", required_unless_present = "project")]
    language: Option<String>,
    /// Use this project's models instead of the ready-made ones
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Print one line of JSON per utterance
    #[arg(long)]
    json: bool,
    /// Also write a page to print, with what each learner should practise
    #[arg(long, value_name = "FILE")]
    handout: Option<PathBuf>,
    /// Words and their readings, one on each line, that override the built-in ones
    #[arg(long, value_name = "FILE")]
    lexicon: Option<PathBuf>,
    /// Of text files without a byte order mark, such as gbk or big5
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    encoding: String,
    /// Folder with Whisper-base's model.safetensors, instead of a download
    #[arg(long, value_name = "DIR")]
    encoder: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let (pack, models, encoder) = models(&args)?;
    let mut options = corpus::Options { encoding: text::encoding(&args.encoding)?, ..corpus::Options::default() };
    if let Some(path) = &args.lexicon {
        options.lexicon = corpus::read_lexicon(path, &pack, options.encoding)?;
    }
    let show = |assessment: &Assessment| match args.json {
        true => context.print(serde_json::to_string(assessment).map_err(Error::internal)?),
        false => context.print(assessment::render(&pack, assessment)),
    };
    let assessor = |models| Assessor::new(&pack, models, encoder.as_deref(), &context.progress);
    let mut all = Vec::new();
    if let Some(text) = &args.text {
        let utterance = assessor::utterance(&pack, &args.source, text, &options.lexicon)?;
        all.push(assessor(models)?.assess(&utterance)?);
        show(&all[0])?;
    } else {
        let reading = corpus::read(std::slice::from_ref(&args.source), &pack, &options, &context.progress)?;
        reading.faults.iter().for_each(|fault| context.progress.note(&fault.to_string()));
        if reading.corpus.utterances.is_empty() {
            let fault = Fault::new("found no recording with a prompt").in_file(&args.source);
            return Err(fault.fix("give one recording's prompt with --text, or put a .txt file beside each").into());
        }
        assessor(models)?.assess_all(&reading.corpus.utterances, &context.progress, |assessment| {
            show(&assessment).map(|()| all.push(assessment))
        })?;
    }
    let learners = || assessment::learners(&pack, &all);
    if all.len() > 1 && !args.json {
        context.print(format!("\nWhat to practise first\n\n{}", assessment::render_class(&pack, &learners())))?;
    }
    if let Some(path) = &args.handout {
        storage::replace(path, report::handout(&pack, &learners())?.as_bytes())?;
        context.progress.note(&format!("Wrote {}", path.display()));
    }
    Ok(())
}

/// With the folder of the encoder, where one is named.
fn models(args: &Args) -> Result<(Pack, Models, Option<PathBuf>)> {
    let asked = args.language.as_deref().map(Pack::load).transpose()?;
    let Some(root) = &args.project else {
        let pack = asked.ok_or_else(|| Error::Setting(Fault::new("name a --language or a --project")))?;
        return pretrained::models(&pack).map(|models| (pack, models, args.encoder.clone()));
    };
    let project = Project::open(root)?;
    if let Some(asked) = asked.filter(|asked| asked.name != project.pack().name) {
        let cause = format!("the project's language is {}, not {}", project.pack().name, asked.name);
        return Err(Fault::new(cause).in_file(root).into());
    }
    let settings: score::Settings = project.settings(score::SETTINGS)?;
    Ok((project.pack().clone(), project.models()?, args.encoder.clone().or(settings.encoder)))
}
