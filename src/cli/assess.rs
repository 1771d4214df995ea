mod outputs;
mod source;

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use self::outputs::Outputs;
use self::source::Source;
use super::Context;
use super::assessing::{self, Setup};
use crate::acoustics::verification::Rejection;
use crate::assessment::{self, Assessment, Assessor, Audio, ClassWork, JsonLine, Submission};
use crate::corpus::{Recording, SourceData};
use crate::error::Fault;
use crate::phonology::Pack;
use crate::{Error, Result};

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
    #[command(flatten)]
    assessing: assessing::Args,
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
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let setup = args.assessing.setup(context)?;
    let inputs: Vec<&PathBuf> = [&args.source].into_iter().chain(&args.roster).chain(&args.assessing.lexicon).collect();
    args.outputs.check(setup.project.as_ref(), &inputs)?;
    args.text.iter().try_for_each(|text| setup.pack.read_prompt(text, &setup.lexicon).map(drop))?;
    let source = Source::open(&args.source, setup.encoding)?;
    let class = match &args.text {
        Some(text) if !source.path.is_dir() => assess_one(&args, text, &setup, context),
        _ => source.read(&args, &setup, context).and_then(|data| {
            let class = assess_class(&args, &source, &data, &setup.assessor(context)?, context)?;
            summarise(&setup.pack, &class).iter().filter(|_| !args.json).try_for_each(|part| context.print(part))?;
            Ok(class)
        }),
    };
    match class {
        Err(Error::Cancelled) => Ok(()),
        class => args.outputs.write(&setup.pack, &class?, context),
    }
}

fn assess_one(args: &Args, text: &str, setup: &Setup, context: &Context) -> Result<ClassWork> {
    if args.roster.is_some() {
        return Err(Error::Setting(
            Fault::new("--roster is for a class, and this is one recording").fix("name its folder"),
        ));
    }
    let (audio, assessor) = (Audio::read(&args.source)?, setup.assessor(context)?);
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
