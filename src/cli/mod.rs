//! The command line: parses, calls the library and prints.

mod assess;
mod completions;
mod demo;
mod export;
mod import;
mod merge;
mod meter;
mod open;
mod report;
mod run;
mod score;
mod train;
mod tree;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;
use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use strum::{EnumMessage, ParseError, VariantArray};

use crate::error::printable;
use crate::{Error, Result};
use meter::Meter;

const EXAMPLES: &str = "Examples:
  articula demo
  articula assess take.wav --text \"这是我的书\" --language mandarin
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
    /// Seed for splits, simulated errors and training; a project remembers it [default: 0]
    #[arg(long, global = true, value_name = "N")]
    seed: Option<u32>,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Assess(assess::Args),
    Run(run::Args),
    Import(import::Args),
    Score(score::Args),
    Train(train::Args),
    Report(report::Args),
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
}

impl Context {
    /// Opens a project, which remembers `--seed` from now on.
    fn open(&self, root: &std::path::Path) -> Result<crate::project::Project> {
        let project = crate::project::Project::open(root)?;
        if let Some(seed) = self.seed {
            project.set_settings("seed", &seed)?;
        }
        Ok(project)
    }

    /// Writes a result and a line break to standard output.
    fn print(&self, text: impl AsRef<str>) -> Result<()> {
        self.progress.aside(|| writeln!(std::io::stdout(), "{}", printable(text.as_ref()))).map_err(Error::Output)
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
    let context = Context { seed: cli.seed.map(u64::from), threads: cli.threads, progress: Meter::default() };
    let outcome = dispatch(cli, &context);
    context.progress.clear();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Output(cause)) if cause.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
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
        Command::Run(args) => run::run(args, context),
        Command::Import(args) => import::run(args, context),
        Command::Score(args) => score::run(args, context),
        Command::Train(args) => train::run(args, context),
        Command::Report(args) => report::run(args, context),
        Command::Open(args) => open::run(args, context),
        Command::Merge(args) => merge::run(args, context),
        Command::Export(args) => export::run(args, context),
        Command::Tree(args) => tree::run(args, context),
        Command::Completions(args) => completions::run(args, context),
    }
}
