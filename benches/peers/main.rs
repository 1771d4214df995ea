//! Runs articula and its peers side by side, and writes the tables in docs/speed.md.

mod audio;
mod measure;
mod page;
mod svm;
mod tables;
mod training;
mod trees;

use std::path::PathBuf;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Times articula beside other programs on the same input
#[derive(Parser)]
pub struct Options {
    /// Only the measurements whose names start with one of these, such as trees or trees/wide [default: all]
    only: Vec<String>,
    /// A scored project of the English corpus
    #[arg(long, value_name = "DIR", default_value = "en")]
    project: PathBuf,
    /// The folder of the corpora
    #[arg(long, value_name = "DIR", default_value = "../shared/corpora")]
    corpora: PathBuf,
    /// Time articula alone, and leave docs/speed.md as it is
    #[arg(long)]
    alone: bool,
    /// A Python that has the peers' packages
    #[arg(long, value_name = "PROGRAM", default_value = "python3")]
    python: PathBuf,
    /// An Rscript that has the C50 package
    #[arg(long, value_name = "PROGRAM", default_value = "Rscript")]
    rscript: PathBuf,
    /// Weka's library
    #[arg(long, value_name = "JAR", default_value = "/usr/share/java/weka.jar")]
    weka: PathBuf,
    /// Where to keep the generated inputs [default: a temporary folder]
    #[arg(long, value_name = "DIR")]
    scratch: Option<PathBuf>,
    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|start| name.starts_with(start))
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let temporary = tempfile::tempdir()?;
    let scratch = options.scratch.as_deref().unwrap_or(temporary.path());
    std::fs::create_dir_all(scratch)?;
    trees::run(&options, scratch)?;
    svm::run(&options, scratch)?;
    training::run(&options, scratch)?;
    audio::run(&options, scratch)
}
