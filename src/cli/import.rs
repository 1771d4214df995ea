use std::path::{Path, PathBuf};

use super::Context;
use crate::Result;
use crate::corpus::MAX_SIMULATED_RATE;
use crate::error::Fault;
use crate::formats::text;
use crate::project::Project;
use crate::project::exchange::{self, Returned};
use crate::project::pipeline::import::{self, Request, Settings};

const EXAMPLES: &str = "Examples:
  articula import recordings/ --project class3 --language mandarin
  articula import prompts.csv --check --language mandarin --encoding gbk
  articula import --project class3                  reads the same sources again
  articula import week2.zip --add --project class3 --text \"这是我的书\"";

/// Reads recordings, prompts and labels into a project
///
/// The kind of each source is told from its content: a folder of audio with prompts, TextGrids, ELAN, CTM or HTK
/// labels, a Kaldi data folder, speechocean762, OMPAL, or a table of utterances or of scored segments.
/// A bad file is named and the rest go through. The project remembers its sources and options.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The project's folder; it is made if need be
    #[arg(long, value_name = "DIR", required_unless_present = "check")]
    project: Option<PathBuf>,
    /// List every problem and change nothing; exits with 1 if there is any
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
#[group(id = "import")]
pub struct Options {
    /// Folders, zip files, tables or label files [default: those of the last import]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// mandarin, english, or the file of a language pack
    #[arg(long, value_name = "LANGUAGE")]
    language: Option<String>,
    /// Keep the project's earlier sources beside these
    #[arg(long)]
    add: bool,
    /// What the named sources' recordings read, unless they have a prompt file; it is remembered with them
    #[arg(long, value_name = "PROMPT")]
    text: Option<String>,
    /// The class list, as text, CSV or xlsx [default: a file called roster in the sources]
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    /// Change this share of the prompts' phones, so that native speech has known errors; 0 turns it off
    #[arg(long, value_name = "RATE", value_parser = rate)]
    simulate_errors: Option<f64>,
    /// A phone whose experts' mean grade, from 0 to 2, is under this counts as an error [default: 0.5]
    #[arg(long, value_name = "GRADE", value_parser = grade)]
    error_grade: Option<f64>,
    /// Words and their readings, one on each line, that override the built-in ones
    #[arg(long, value_name = "FILE")]
    lexicon: Option<PathBuf>,
    /// Of the text files named here without a byte order mark, such as gbk or big5 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<String>,
    /// The tier with the phones, by name or by number from 1; `none` aligns afresh
    #[arg(long, value_name = "TIER")]
    phone_tier: Option<String>,
    /// The tier with the words or sentences, by name or by number from 1
    #[arg(long, value_name = "TIER")]
    word_tier: Option<String>,
    /// What names a recording's speaker: 0 is its file, 1 its folder, 2 the one above [default: told from the names]
    #[arg(long, value_name = "N")]
    speaker_level: Option<u8>,
    /// Recordings that changed but kept their names were only converted or amplified: their edits follow them
    #[arg(long)]
    same_takes: bool,
}

fn rate(text: &str) -> Result<f64, String> {
    let rate = text.parse().ok().filter(|rate| (0.0..=MAX_SIMULATED_RATE).contains(rate));
    rate.ok_or_else(|| format!("expected a share from 0 to {MAX_SIMULATED_RATE}, such as 0.09"))
}

fn grade(text: &str) -> Result<f64, String> {
    import::check_error_grade(text.parse().unwrap_or(f64::NAN)).map_err(|fault| fault.to_string())
}

fn encoding(label: &str) -> Result<String, String> {
    text::encoding(label).map(|_| label.to_owned()).map_err(|fault| fault.to_string())
}

impl Options {
    fn request(self, context: &Context) -> Request {
        let Self { sources, language, add, simulate_errors, lexicon, encoding, phone_tier, word_tier, .. } = self;
        let speaker_level = self.speaker_level.map(usize::from);
        let settings = Settings {
            sources,
            lexicon,
            encoding,
            phone_tier,
            word_tier,
            speaker_level,
            simulate_errors,
            error_grade: self.error_grade,
            roster: self.roster,
            ..Settings::default()
        };
        Request {
            settings,
            language,
            text: self.text,
            adds: add,
            seed: context.seed,
            has_same_takes: self.same_takes,
            is_strict: false,
        }
    }
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    if let (Some(root), false) = (&args.project, args.check) {
        return step(root, args.options, context).map(drop);
    }
    let request = args.options.request(context);
    if let Some((_, exports)) = returned_exports(args.project.as_deref(), &request)? {
        return exports.iter().try_for_each(|export| context.print(format!("import: {export}")));
    }
    let summary = import::check(args.project.as_deref(), &request, &context.progress)?;
    summary.remarks().try_for_each(|remark| context.print(remark))?;
    context.print(summary.to_string())?;
    if summary.faults.is_empty() {
        Ok(())
    } else {
        Err(Fault::new("the check found problems; nothing was changed").into())
    }
}

/// Where the sources are the project's own exports, their edits go to the journal and the corpus stays.
fn returned_exports(root: Option<&Path>, request: &Request) -> Result<Option<(Project, Vec<Returned>)>> {
    let Some(project) = root.map(Project::find).transpose()?.flatten() else { return Ok(None) };
    Ok(exchange::returned(&project, &request.settings)?.map(|exports| (project, exports)))
}

pub fn step(root: &Path, options: Options, context: &Context) -> Result<Project> {
    let request = options.request(context);
    if let Some((project, exports)) = returned_exports(Some(root), &request)? {
        for export in exports {
            export.record(&project)?;
            context.print(format!("import: {export}"))?;
        }
        return context.open_to_run(root);
    }
    let (project, summary) = import::import(root, &request, &context.progress)?;
    context.print(summary.to_string())?;
    context.tell_notices(&project).map(|()| project)
}
