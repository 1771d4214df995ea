use std::path::PathBuf;
use std::sync::atomic::Ordering;

use super::{Context, one_of};
use crate::assessment::{self, Assessment, Assessor, AssessorOptions, Audio, JsonLine};
use crate::corpus::SourceData;
use crate::detectors::certainty::Strictness;
use crate::error::Fault;
use crate::formats::text;
use crate::phonology::{Lexicon, Pack};
use crate::progress::Progress;
use crate::project::Project;
use crate::project::exchange::{self, Destination};
use crate::{Error, Result, corpus, report};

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
    /// Use this project's models instead of the pretrained ones
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// How much evidence makes a sound or tone count as wrong
    #[arg(long, value_name = "HOW", value_parser = one_of::<Strictness>(), default_value = "normal")]
    strictness: Strictness,
    /// Print one line of JSON per utterance
    #[arg(long)]
    json: bool,
    /// Also write a page to print, with what each learner should practise
    #[arg(long, value_name = "FILE")]
    handout: Option<PathBuf>,
    /// Replace the handout even if articula did not write it, or it has been changed
    #[arg(long)]
    force: bool,
    /// The folder that names a recording's speaker: 1 is its own folder, 2 the one above [default: told from the names]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    speaker_level: Option<u8>,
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
    let project = args.project.as_deref().map(|root| context.open(root)).transpose()?;
    let pack = pack(&args, project.as_ref())?;
    let handout = args.handout.as_ref().map(|path| {
        project.iter().try_for_each(|project| exchange::check_outside(project, path))?;
        let destination = Destination::new(path, &["html", "htm"], args.force)?;
        destination.check().map(|()| (path, destination))
    });
    let handout = handout.transpose()?;
    let lexicon = lexicon(&args, &pack, project.as_ref(), context)?;
    let class =
        args.text.is_none().then(|| read_class(&args, &pack, &lexicon, context)).transpose()?.unwrap_or_default();
    let (left_out, mut all) = (class.left_out(), Vec::new());
    let assessor = || assessor(&args, &pack, project.as_ref(), lexicon.clone(), context);
    let mut done = |assessment: Assessment| {
        context.print(match args.json {
            true if all.is_empty() => JsonLine::new(&assessment).with(&left_out, &class.notes).text()?,
            true => JsonLine::new(&assessment).text()?,
            false => assessment::render(&pack, &assessment),
        })?;
        all.push(assessment);
        let is_useless = handout.is_none() && context.is_unread.load(Ordering::Relaxed);
        if is_useless { Err(Error::Cancelled) } else { Ok(()) }
    };
    // Mistakes in the input are found before the models are loaded, which may mean a download.
    let outcome = if let Some(text) = &args.text {
        pack.read_prompt(text, &lexicon)?;
        let audio = Audio::read(&args.source)?;
        let utterance = args.source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        done(Assessment { utterance, ..assessor()?.assess(&audio, text)? })
    } else {
        let assessed = assessor()?.assess_all(&class.corpus.utterances, &context.progress, &mut done);
        assessed.and_then(|()| assessment::unassessed(&class).try_for_each(done))
    };
    if let Err(Error::Cancelled) = outcome {
        return Ok(());
    }
    outcome?;
    let learners = || assessment::learners(&pack, &all);
    if all.len() > 1 && !args.json {
        context.print(format!("\nWhat to practise first\n\n{}", assessment::render_class(&learners())))?;
    }
    if !left_out.is_empty() && !args.json {
        context.print(format!("\nLeft out\n\n{}", left_out.join("\n")))?;
    }
    if let Some((path, destination)) = handout {
        let submissions = all.into_iter().map(|assessment| assessment::Submission { assessment, ..Default::default() });
        let class = assessment::ClassWork { submissions: submissions.collect(), left_out, ..Default::default() };
        destination.write_bytes(report::handout(&pack, &class)?.into())?;
        context.progress.note(&format!("Wrote {}", path.display()));
    }
    Ok(())
}

fn pack(args: &Args, project: Option<&Project>) -> Result<Pack> {
    match (args.language.as_deref().map(Pack::load).transpose()?, project) {
        (Some(asked), Some(project)) if asked.name != project.pack().name => {
            let cause = format!("the project's language is {}, not {}", project.pack().name, asked.name);
            Err(Error::Setting(Fault::new(cause).in_file(project.root())))
        }
        (_, Some(project)) => Ok(project.pack().clone()),
        (asked, None) => asked.ok_or_else(|| Error::Setting(Fault::new("name a --language or a --project"))),
    }
}

fn lexicon(args: &Args, pack: &Pack, project: Option<&Project>, context: &Context) -> Result<Lexicon> {
    let encoding = text::encoding(&args.encoding)?;
    let mut lexicon = project.map(Project::lexicon).transpose()?.unwrap_or_default();
    if let Some(path) = &args.lexicon {
        let (own, faults) = corpus::read_lexicon(path, pack, encoding)?;
        faults.iter().for_each(|fault| context.progress.note(&fault.to_string()));
        lexicon.extend(own);
    }
    Ok(lexicon)
}

fn assessor(
    args: &Args,
    pack: &Pack,
    project: Option<&Project>,
    lexicon: Lexicon,
    context: &Context,
) -> Result<Assessor> {
    let mut options =
        AssessorOptions::default().lexicon(lexicon).strictness(args.strictness).progress(&context.progress);
    options.encoder.clone_from(&args.encoder);
    match project {
        Some(project) => context.tell_notices(project).and_then(|()| project.assessor(options)),
        None => Assessor::with_pack(pack.clone(), options),
    }
}

fn read_class(args: &Args, pack: &Pack, lexicon: &Lexicon, context: &Context) -> Result<SourceData> {
    let (encoding, speaker_level) = (text::encoding(&args.encoding)?, args.speaker_level.map(usize::from));
    let options = corpus::Options { encoding, lexicon: lexicon.clone(), speaker_level, ..corpus::Options::default() };
    let data = corpus::read(std::slice::from_ref(&args.source), pack, &options, &context.progress)?;
    data.faults.iter().for_each(|fault| context.progress.note(&fault.to_string()));
    data.notes.iter().for_each(|note| context.progress.note(&format!("note: {note}")));
    if data.corpus.utterances.is_empty() {
        let fault = Fault::new("found no recording with a prompt").in_file(&args.source);
        return Err(fault.fix("give one recording's prompt with --text, or put a .txt file beside each").into());
    }
    Ok(data)
}
