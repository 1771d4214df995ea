//! The command line: parses, calls the library and prints.

mod assess;
mod assessing;
mod completions;
mod demo;
mod export;
mod import;
mod merge;
mod meter;
mod open;
mod report;
mod run;
mod runs;
mod score;
mod serve;
mod sweep;
mod train;
mod tree;

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use strum::{EnumMessage, ParseError, VariantArray};

use crate::error::{Fault, printable};
use crate::progress::Progress;
use crate::project::{Project, Step, pipeline};
use crate::{Error, Result};
use meter::Meter;

const EXAMPLES: &str = "Examples:
  articula demo
  articula assess take.wav --text \"这是我的书\" --language mandarin
  articula serve lesson.txt --language mandarin
  articula run recordings/ --project class3 --language mandarin
  articula open class3";

/// Finds the phones a language learner mispronounced and says which movement of the mouth to change.
#[derive(Parser)]
#[command(name = "articula", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Seed for splits, simulated errors and training; a project remembers it, and another one redoes every step [default: 0]
    #[arg(long, global = true, value_name = "N")]
    seed: Option<u32>,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Assess(assess::Args),
    Serve(serve::Args),
    Run(run::Args),
    Import(import::Args),
    Score(score::Args),
    Train(train::Args),
    Report(report::Args),
    Runs(runs::Args),
    Sweep(sweep::Args),
    Open(open::Args),
    Merge(merge::Args),
    Export(export::Args),
    Tree(tree::Args),
    Completions(completions::Args),
}

/// What every command gets besides its own arguments.
struct Context {
    seed: Option<u64>,
    threads: Option<u16>,
    progress: Meter,
    /// Nobody reads standard output any more.
    is_unread: AtomicBool,
}

impl Context {
    /// Opens a project to run steps on. Another `--seed` makes it another experiment, from the split on.
    fn open_to_run(&self, root: &Path) -> Result<Project> {
        let project = Project::open(root)?;
        let project = match self.seed {
            Some(seed) => pipeline::import::reseed(&project, seed, &self.progress)?,
            None => project,
        };
        self.tell_notices(&project).map(|()| project)
    }

    /// Opens a project whose experiment the command leaves as it is.
    fn open(&self, root: &Path) -> Result<Project> {
        let project = Project::open(root)?;
        if let Some(fault) = self.other_seed(&project)? {
            self.progress.note(&format!("note: --seed changes nothing here: {}", fault.cause));
        }
        Ok(project)
    }

    fn other_seed(&self, project: &Project) -> Result<Option<Fault>> {
        let recorded = project.seed()?;
        let fault = |seed| {
            let remedy = format!("`articula run --project DIR --seed {seed}` splits, scores and trains with that seed");
            Fault::new(format!("the project is the experiment of seed {recorded}")).in_file(project.root()).fix(remedy)
        };
        Ok(self.seed.filter(|&seed| seed != recorded).map(fault))
    }

    fn tell_notices(&self, project: &Project) -> Result<()> {
        project.notices()?.iter().for_each(|notice| self.progress.note(&format!("note: {notice}")));
        Ok(())
    }

    /// Brings a step up to date, and prints what it did.
    fn ensure(&self, project: &Project, step: Step) -> Result<()> {
        self.print(project.ensure_with(step, &self.progress)?.unwrap_or_else(|| match step {
            Step::Import => "The import is up to date.".to_owned(),
            Step::Score => pipeline::score::UP_TO_DATE.to_owned(),
            Step::Train => "The detectors are up to date.".to_owned(),
            Step::Report => format!("The report is up to date: {}", pipeline::report::page(project).display()),
        }))
    }

    /// Brings a step up to date where standard output is for something else.
    fn ensure_aside(&self, project: &Project, step: Step) -> Result<()> {
        project.ensure_with(step, &self.progress)?.inspect(|summary| self.tell(summary));
        Ok(())
    }

    fn tell(&self, text: &str) {
        self.progress.note(text);
    }

    /// JSON may hold control characters that [`Self::print`] would spell out in a way that JSON lacks.
    fn print_json(&self, json: &str) -> Result<()> {
        let escaped = |it: char| if it.is_control() && it > '~' { format!("\\u{:04x}", it as u32) } else { it.into() };
        self.print(json.trim_end().chars().map(escaped).collect::<String>())
    }

    /// Writes a result and a line break to standard output. A reader that has left, as `head` does, stops no work.
    fn print(&self, text: impl AsRef<str>) -> Result<()> {
        match self.progress.aside(|| writeln!(std::io::stdout(), "{}", printable(text.as_ref()))) {
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => self.is_unread.store(true, Ordering::Relaxed),
            outcome => outcome.map_err(Error::Output)?,
        }
        Ok(())
    }
}

/// Parses the names of an enum's values, with their doc comments as help.
fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + EnumMessage + Into<&'static str> + FromStr<Err = ParseError> + Copy + Send + Sync,
{
    let possible = |&value: &T| {
        let name: &'static str = value.into();
        let aliases = value.get_serializations().iter().copied().filter(|&alias| alias != name);
        PossibleValue::new(name).aliases(aliases).help(value.get_documentation().unwrap_or_default())
    };
    PossibleValuesParser::new(T::VARIANTS.iter().map(possible)).try_map(|word| word.parse())
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let context = Context {
        seed: cli.seed.map(u64::from),
        threads: cli.threads,
        progress: Meter::default(),
        is_unread: false.into(),
    };
    let outcome = dispatch(cli, &context);
    context.progress.clear();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // With standard error closed as well, the exit status is all that is left to say.
            let _ = writeln!(std::io::stderr(), "articula: {}", printable(&error.to_string()));
            ExitCode::FAILURE
        }
    }
}

fn dispatch(cli: Cli, context: &Context) -> Result<()> {
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global().map_err(Error::internal)?;
    }
    match cli.command {
        Command::Demo(args) => demo::run(args, context),
        Command::Assess(args) => assess::run(args, context),
        Command::Serve(args) => serve::run(args, context),
        Command::Run(args) => run::run(args, context),
        Command::Import(args) => import::run(args, context),
        Command::Score(args) => score::run(args, context),
        Command::Train(args) => train::run(args, context),
        Command::Report(args) => report::run(args, context),
        Command::Runs(args) => runs::run(args, context),
        Command::Sweep(args) => sweep::run(args, context),
        Command::Open(args) => open::run(args, context),
        Command::Merge(args) => merge::run(args, context),
        Command::Export(args) => export::run(args, context),
        Command::Tree(args) => tree::run(args, context),
        Command::Completions(args) => completions::run(args, context),
    }
}
