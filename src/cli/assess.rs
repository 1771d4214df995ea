mod outputs;
mod source;

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use self::outputs::Outputs;
use self::source::Source;
use super::{Context, one_of};
use crate::acoustics::verification::Rejection;
use crate::assessment::{self, Assessment, Assessor, AssessorOptions, Audio, ClassWork, JsonLine, Submission};
use crate::corpus::{Recording, SourceData};
use crate::detectors::certainty::Strictness;
use crate::error::Fault;
use crate::formats::text;
use crate::phonology::{Lexicon, Pack};
use crate::progress::Progress;
use crate::project::Project;
use crate::{Error, Result, corpus};

const EXAMPLES: &str = "Examples:
  articula assess take.wav --text \"这是我的书\" --language mandarin
  articula assess class3/ --language english --handout class3.html
  articula assess week1.zip --text \"这是我的书\" --language mandarin --roster class.csv --gradebook marks.xlsx --sheets sheets
  articula assess take.wav --text \"we call it bear\" --project en --json";

/// Say which sounds of a recording were off, and how to mend them
///
/// A rejected recording, such as silence or another sentence, is a result: the exit status stays 0.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// One recording, with --text; or anything that `import` reads, such as a class's folder or zip file
    #[arg(value_name = "AUDIO|SOURCE")]
    source: PathBuf,
    /// What the learners were asked to say; in a class, a recording's own .txt goes before it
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
    /// The class list, as text, CSV or xlsx [default: a file called roster in the source]
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
    /// What names a recording's speaker: 0 is its file, 1 its folder, 2 the one above [default: told from the names]
    #[arg(long, value_name = "N")]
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
    let inputs: Vec<&PathBuf> = [&args.source].into_iter().chain(&args.roster).chain(&args.lexicon).collect();
    args.outputs.check(project.as_ref(), &inputs)?;
    let lexicon = lexicon(&args, &pack, project.as_ref(), context)?;
    // Mistakes in the input are found before the models are loaded, which may mean a download.
    args.text.iter().try_for_each(|text| pack.read_prompt(text, &lexicon).map(drop))?;
    let assessor = || assessor(&args, &pack, project.as_ref(), lexicon.clone(), context);
    let source = Source::open(&args)?;
    let class = match &args.text {
        Some(text) if !source.path.is_dir() => assess_one(&args, text, &assessor, context),
        _ => source.read(&args, &pack, &lexicon, context).and_then(|data| {
            let class = assess_class(&args, &source, &data, &assessor()?, context)?;
            summarise(&pack, &class).iter().filter(|_| !args.json).try_for_each(|part| context.print(part))?;
            Ok(class)
        }),
    };
    match class {
        Err(Error::Cancelled) => Ok(()),
        class => args.outputs.write(&pack, &class?, context),
    }
}

fn assess_one(
    args: &Args,
    text: &str,
    assessor: &dyn Fn() -> Result<Assessor>,
    context: &Context,
) -> Result<ClassWork> {
    if args.roster.is_some() {
        return Err(Error::Setting(
            Fault::new("--roster is for a class, and this is one recording").fix("name its folder"),
        ));
    }
    let (audio, assessor) = (Audio::read(&args.source)?, assessor()?);
    let utterance = args.source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let assessment = Assessment { utterance, ..assessor.assess(&audio, text)? };
    context.print(if args.json {
        JsonLine::new(&assessment).text()?
    } else {
        assessment::render(assessor.pack(), &assessment)
    })?;
    let submission = Submission {
        // A sheet and a row need a name, and the file's is all there is.
        assessment: Assessment { speaker: assessment.utterance.clone(), ..assessment },
        recording: Some(Recording { path: args.source.clone(), span: None, fingerprint: 0, channel: None }),
        ..Submission::default()
    };
    Ok(ClassWork { submissions: vec![submission], title: text.to_owned(), ..ClassWork::default() })
}

/// Prints each assessment as it comes.
fn assess_class(
    args: &Args,
    source: &Source,
    data: &SourceData,
    assessor: &Assessor,
    context: &Context,
) -> Result<ClassWork> {
    let (mut class, expected) = (ClassWork::unassessed(data.class()), ClassWork::expected(data));
    class.left_out.iter_mut().for_each(|message| *message = source.shown(message));
    let unusable = std::mem::take(&mut class.submissions);
    let mut done = |mut submission: Submission| {
        if let Some(Rejection::Unreadable(cause)) = &mut submission.assessment.reason {
            *cause = source.shown(cause);
        }
        let assessment = &submission.assessment;
        context.print(match args.json {
            true if class.submissions.is_empty() => {
                source.shown(&JsonLine::new(assessment).with(&expected, &data.notes).text()?)
            }
            true => JsonLine::new(assessment).text()?,
            false => assessment::render(assessor.pack(), assessment),
        })?;
        class.submissions.push(submission);
        let is_useless = args.outputs.paths().next().is_none() && context.is_unread.load(Ordering::Relaxed);
        if is_useless { Err(Error::Cancelled) } else { Ok(()) }
    };
    let mut utterances = data.corpus.utterances.iter();
    assessor.assess_all(&data.corpus.utterances, &context.progress, |assessment| {
        utterances.next().map_or(Ok(()), |utterance| done(Submission::new(assessment, utterance)))
    })?;
    unusable.into_iter().try_for_each(done)?;
    Ok(class)
}

/// The sections that follow a class's recordings.
fn summarise(pack: &Pack, class: &ClassWork) -> Vec<String> {
    let all = class.submissions.iter().map(|it| it.assessment.clone()).filter(|_| class.submissions.len() > 1);
    let sections = [
        ("What to practise first", assessment::render_class(&assessment::learners(pack, &all.collect::<Vec<_>>()))),
        ("Missing", assessment::render_missing(class).join("\n")),
        ("Not on the roster", class.strangers().join("\n")),
        ("Left out", class.left_out.join("\n")),
    ];
    sections.iter().filter(|(_, text)| !text.is_empty()).map(|(title, text)| format!("\n{title}\n\n{text}")).collect()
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
