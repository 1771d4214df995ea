//! The list of guessed readings, which is also where users correct them.
//!
//! Each guess ends with a tag made from its word and reading. Any line without a fitting tag is the user's: it is kept
//! as typed, and read as a lexicon.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::corpus::Corpus;
use crate::error::AtPath;
use crate::formats::text::{self, UTF_8};
use crate::phonology::{Lexicon, Pack, Script};
use crate::project::{Project, files};
use crate::{Result, storage};

const HEADER: &str = "# Guessed readings.";
const ADVICE: &str = "Correct a wrong one in its line and import again: lines that you change or add are kept.";

/// The user's `corrections`, then the corpus's guesses.
pub(super) fn list(pack: &Pack, corpus: &Corpus, corrections: &str) -> String {
    let guesses = guesses(pack, corpus).map(|line| format!("{line} {}\n", tag(&line)));
    format!("\u{feff}{HEADER} {ADVICE}\n{corrections}{}", guesses.format(""))
}

/// One line for each guessed word and reading, with the first utterance that has it.
fn guesses(pack: &Pack, corpus: &Corpus) -> impl Iterator<Item = String> {
    // A character's reading depends on its neighbours, so they are listed with it.
    let reach = usize::from(pack.script == Script::Pinyin);
    let mut first_use: BTreeMap<(String, String), &str> = BTreeMap::new();
    for utterance in &corpus.utterances {
        let units = &utterance.prompt.units;
        for at in units.iter().positions(|unit| unit.guessed) {
            let around = &units[at.saturating_sub(reach)..units.len().min(at + reach + 1)];
            let word: String = around.iter().map(|unit| unit.text.as_str()).collect();
            let around =
                if utterance.prompt.text.contains(&word) && !word.contains(|it: char| reach > 0 && it.is_ascii()) {
                    around
                } else {
                    &units[at..=at]
                };
            let word = around.iter().map(|unit| unit.text.as_str()).collect();
            first_use.entry((word, around.iter().map(|unit| pack.reading(unit)).join(" "))).or_insert(&utterance.id);
        }
    }
    first_use.into_iter().map(|((word, reading), id)| format!("{word}\t{reading}\t# {}", id.escape_debug()))
}

/// Made from the letters and digits before the comment, which saving from a spreadsheet leaves alone.
fn tag(line: &str) -> String {
    let entry: String = line.chars().take_while(|&it| it != '#').filter(|it| it.is_alphanumeric()).collect();
    format!("[{:04x}]", storage::fingerprint(&entry) as u16)
}

fn read(project: &Project) -> Result<String> {
    let path = project.path(files::GUESSES);
    let bytes = if path.exists() { std::fs::read(&path).at(&path)? } else { Vec::new() };
    let text = text::decode(&bytes, UTF_8).map_err(|fault| fault.in_file(path))?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The lines that the user wrote, and the readings in them.
pub(super) fn corrections(project: &Project, pack: &Pack) -> Result<(String, Lexicon)> {
    let text = read(project)?;
    let is_ours = |line: &str| line.contains(HEADER) || line.trim_end_matches(|it| it != ']').ends_with(&tag(line));
    // Our lines stay as empty ones, so that a mistake is named by its true line.
    let lines = text.lines().map(|line| if is_ours(line) { "" } else { line }).collect_vec();
    let lexicon =
        Lexicon::parse(&lines.join("\n"), pack).map_err(|fault| fault.in_file(project.path(files::GUESSES)))?;
    Ok((lines.iter().filter(|line| !line.trim().is_empty()).map(|line| format!("{line}\n")).collect(), lexicon))
}

/// Format 1 wrote no tags. Its own lines are the guesses of the corpus that it imported.
pub(in crate::project) fn tag_old_guesses(project: &Project) -> Result<()> {
    let (Ok(text), Ok(corpus)) = (read(project), project.imported()) else { return Ok(()) };
    let mut phones = corpus.utterances.iter().flat_map(|utterance| utterance.prompt.phones());
    if text.is_empty() || phones.any(|(_, phone)| phone.index() >= project.pack().phones.len()) {
        return Ok(());
    }
    let guesses: std::collections::HashSet<String> = guesses(project.pack(), &corpus).collect();
    let tagged =
        |line: &str| if guesses.contains(line) { format!("{line} {}\n", tag(line)) } else { format!("{line}\n") };
    storage::replace(
        &project.path(files::GUESSES),
        format!("\u{feff}{}", text.lines().map(tagged).format("")).as_bytes(),
    )
}
