use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Context;
use crate::Result;
use crate::corpus::Split;
use crate::detectors::ALL;
use crate::project::exchange::{Format, Request, Scores, export};

const EXAMPLES: &str = "Examples:
  articula export --project class3 --format sheets --out sheets
  articula export --project class3 --format gradebook --assignment week3 --out marks.xlsx
  articula export --project class3 --format textgrid --out grids
  articula export --project class3 --format xlsx --split test --out labels.xlsx
  articula export --project class3 --format rules --detector kg-tree --phone zh,ch,sh --out rules.txt

Edits made in an exported table or TextGrid come back with
  articula import labels.xlsx --project class3";

/// Write a project's sheets, marks or segments with your corrections, or its trees
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The project folder
    #[arg(long, value_name = "DIR")]
    project: PathBuf,
    /// What to write
    #[arg(long, ignore_case = true, value_parser = super::one_of::<Format>())]
    format: Format,
    /// The file to write; for sheets and TextGrids, the folder
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Only the segments of training or of test speakers
    #[arg(long, value_parser = PossibleValuesParser::new(["train", "test"]).try_map(|word| Split::named(&word).ok_or("")))]
    split: Option<Split>,
    /// Only this speaker; may be repeated
    #[arg(long, value_name = "NAME")]
    speaker: Vec<String>,
    /// Only this assignment, in sheets and the gradebook; may be repeated
    #[arg(long, value_name = "NAME")]
    assignment: Vec<String>,
    /// Only these phones' trees, with commas between them
    #[arg(long, value_name = "PHONES", value_delimiter = ',')]
    phone: Vec<String>,
    /// Only these detectors' scores or trees, with commas between them
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(ALL.iter().map(|detector| detector.name())))]
    detector: Vec<String>,
    /// The acoustic scores in a table [default: none in xlsx, attributes in csv and arff, all in parquet]
    #[arg(long, value_name = "WHICH", value_parser = super::one_of::<Scores>())]
    scores: Option<Scores>,
    /// Replace a file even if articula did not write it, or it holds work that the project does not have
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let Args { project, format, out, split, speaker, assignment, phone, detector, scores, force } = args;
    let (speakers, assignments, phones, detectors) = (speaker, assignment, phone, detector);
    let request = Request { format, out, split, speakers, assignments, phones, detectors, scores, force };
    let project = context.open(&project)?;
    context.tell_notices(&project)?;
    context.print(export(&project, &request, &context.progress)?.to_string())
}
