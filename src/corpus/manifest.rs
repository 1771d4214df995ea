//! What the reader of each kind of source hands on.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::leftovers::Leftovers;
use super::scores::{ScoreTable, ScoredRows};
use super::speaker_table::ListedSpeakers;
use super::{Annotation, Class, Recording, Remark, Span, Split, Utterance, posteriors};
use crate::error::Fault;
use crate::phonology::Prompt;

pub const UNNAMED: &str = "";

/// An utterance as its source gives it, before names are made unique and speakers are split.
#[derive(Debug, Clone, Default)]
pub struct Supervision {
    /// Its speaker is [`UNNAMED`] where the recording's folders have to tell.
    pub utterance: Utterance,
    pub facts: SpeakerFacts,
    /// The list has a place for labels of the prompt's phones, filled or not. Timed labels then add only their times.
    pub keeps_prompt: bool,
    pub file: PathBuf,
    pub line: Option<usize>,
    /// The recording's path as a list wrote it, which may be that on another computer.
    pub written_path: Option<String>,
    /// Where a source without sound keeps the utterance's scores.
    pub scored: Option<Scored>,
}

/// What a row or a list says of a speaker.
#[derive(Debug, Clone, Default)]
pub struct SpeakerFacts {
    pub split: Option<Split>,
    pub fields: BTreeMap<String, String>,
}

#[derive(Debug, Clone)]
pub enum Scored {
    Rows(ScoredRows),
    Frames(posteriors::Entry),
}

impl Supervision {
    /// An utterance without labels, named in `file`.
    pub fn new(id: &str, speaker: &str, prompt: Prompt, file: &Path) -> Self {
        let annotations = vec![Annotation::default(); prompt.phones().count()];
        let utterance =
            Utterance { id: id.to_owned(), speaker: speaker.to_owned(), prompt, annotations, ..Utterance::default() };
        Self { utterance, file: file.to_owned(), ..Self::default() }
    }

    pub fn with_audio(mut self, path: PathBuf, span: Option<Span>) -> Self {
        self.utterance.recording = Some(Recording { path, span, fingerprint: 0, channel: None });
        self
    }

    pub fn fault(&self, cause: impl Display) -> Fault {
        Fault { line: self.line, ..Fault::new(cause).in_file(&self.file) }
    }
}

/// What readers have found so far.
#[derive(Default)]
pub struct Manifest {
    pub supervisions: Vec<Supervision>,
    pub faults: Vec<Fault>,
    /// What was guessed or passed over.
    pub notes: Vec<Remark>,
    pub scores: Vec<ScoreTable>,
    pub speakers: ListedSpeakers,
    /// A source lists its utterances, so a recording or a text file beside the list is no fault.
    pub has_lists: bool,
    pub leftovers: Leftovers,
    pub shared: SharedPrompts,
    /// The recordings whose speaker a file's name, a platform or the roster gave.
    pub signed: HashSet<PathBuf>,
    /// The roster and the assignments. Its other parts come from the leftovers.
    pub class: Class,
    /// The sources are homework, or a table has a column of that name.
    pub states_assignments: bool,
}

#[derive(Default)]
pub struct SharedPrompts {
    /// Those that read a prompt which is not their own.
    pub recordings: HashSet<PathBuf>,
    /// Those that hold such a prompt.
    pub folders: HashSet<PathBuf>,
}

impl Manifest {
    /// Takes in what was found for one recording.
    pub fn merge(&mut self, other: Self) {
        self.supervisions.extend(other.supervisions);
        self.faults.extend(other.faults);
        self.notes.extend(other.notes);
    }

    /// The value, or nothing once its fault is listed.
    pub fn check<T>(&mut self, outcome: Result<T, Fault>) -> Option<T> {
        outcome.map_err(|fault| self.faults.push(fault)).ok()
    }

    pub fn add(&mut self, supervisions: impl IntoIterator<Item = Result<Supervision, Fault>>) {
        for supervision in supervisions {
            let supervision = self.check(supervision);
            self.supervisions.extend(supervision);
        }
    }
}

/// A span whose times are in order.
pub fn span(start: f64, end: f64) -> Result<Span, Fault> {
    if !(start.is_finite() && end.is_finite() && start >= 0.0) {
        return Err(
            Fault::new(format!("{start} to {end} are not times in a recording")).fix("give seconds from its start")
        );
    }
    if end <= start {
        return Err(Fault::new(format!("the end, {end} s, is not after the start, {start} s")).fix("correct the times"));
    }
    Ok(Span { start, end })
}

/// A part of a recording is named by where it starts, in hundredths of a second.
pub fn name_of_span(recording: &str, span: Option<Span>) -> String {
    span.map_or_else(|| recording.to_owned(), |span| format!("{recording}_{:07.0}", span.start * 100.0))
}
