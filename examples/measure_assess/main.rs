//! Measures `assess` with the pretrained models, and prints `reports/assess.md`.
//!
//!     cargo run --release --example measure_assess -- CORPORA [SECTION]... > reports/assess.md
//!
//! CORPORA holds the corpora that the sections name.

use std::error::Error;
use std::path::{Path, PathBuf};

use articula::internals::corpus::{self, Corpus, Split, Utterance};
use articula::internals::progress::Silent;
use articula::{Assessment, Assessor};

mod english;
mod findings;
mod mandarin;
mod ratings;
mod slips;
mod stress;
mod tones;

type Outcome<T> = Result<T, Box<dyn Error>>;
type Section = fn(&Path) -> Outcome<String>;

const SECTIONS: &[(&str, Section)] = &[
    // In the order of the page.
    ("mandarin", mandarin::section),
    ("english", english::section),
    ("ratings", ratings::section),
    ("slips", slips::section),
    ("stress", stress::section),
    ("tones", tones::section),
];

fn read_corpus(assessor: &Assessor, source: &Path) -> Outcome<Corpus> {
    Ok(corpus::read(&[source.to_owned()], assessor.pack(), &corpus::Options::default(), &Silent)?.corpus)
}

fn test_utterances(assessor: &Assessor, source: &Path) -> Outcome<Vec<Utterance>> {
    let corpus = read_corpus(assessor, source)?;
    Ok(corpus.utterances.iter().filter(|it| corpus.split_of(it) == Split::Test).cloned().collect())
}

/// As `articula assess` judges a class.
fn assess(assessor: &Assessor, utterances: &[Utterance]) -> Outcome<Vec<Assessment>> {
    let mut all = Vec::new();
    assessor.assess_all(utterances, &Silent, |assessment| {
        all.push(assessment);
        Ok(())
    })?;
    Ok(all)
}

/// `4.2% (21 of 500)`
fn rate(hits: impl IntoIterator<Item = bool>) -> String {
    let (found, all) = hits.into_iter().fold((0, 0), |(found, all), hit| (found + u32::from(hit), all + 1));
    format!("{:.1}% ({found} of {all})", 100.0 * f64::from(found) / f64::from(all))
}

fn main() -> Outcome<()> {
    let mut arguments = std::env::args().skip(1);
    let corpora = arguments.next().map(PathBuf::from).ok_or("usage: measure_assess CORPORA [SECTION]...")?;
    let wanted: Vec<String> = arguments.collect();
    println!("# `assess` with the pretrained models\n");
    println!("Written by `cargo run --release --example measure_assess -- CORPORA`.");
    for (_, section) in SECTIONS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name)) {
        println!("\n{}", section(&corpora)?.trim());
    }
    Ok(())
}
