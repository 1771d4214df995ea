//! One line of the journal.
//!
//! ```json
//! {"format":2,"id":"5c1f0e7a9b3d2468","after":["e02b77c41a9f3d05"],"by":"mei","at":"2027-01-04T09:30:12.5Z",
//!  "edits":[{"utterance":"a01","speaker":"ann","sound":{"content":"9b8eac1037031357"},
//!            "place":{"position":2,"reading":"zh e|sh iii|sh u"},"set":{"label":"incorrect"}}]}
//! ```
//!
//! Two entries conflict only if neither comes after the other. A line of format 1 has no `speaker` and no `sound`, so the
//! next import or merge adds a `links` entry that ties it to the sound which had its name.

use std::path::Path;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::identity::{Digest, Identity, Sound};
use super::place::{Matching, PhoneSequence, Place};
use crate::corpus::{Annotation, ErrorKind, Label, Span, UNNAMED_PHONE, Utterance};
use crate::error::Fault;
use crate::phonology::{Pack, Tone};
use crate::{Result, storage};

/// One step that can be undone, or the undoing or redoing of one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub(in crate::project) format: u32,
    pub(in crate::project) id: String,
    /// The newest entries of the journal when this one was made: what its author could have seen.
    pub(in crate::project) after: Vec<String>,
    pub by: String,
    pub at: Timestamp,
    /// Other people's labels were hidden from the author.
    #[serde(default, rename = "blind", skip_serializing_if = "std::ops::Not::not")]
    pub(in crate::project) is_blind: bool,
    #[serde(flatten)]
    pub(in crate::project) action: Action,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::project) enum Action {
    Edits(Vec<Edit>),
    Undo(String),
    Redo(String),
    /// The edits made so far to each first utterance belong to the second.
    Links(Vec<(Identity, Identity)>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// These three fields are the utterance's [`Identity`].
    pub utterance: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    speaker: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sound: Option<Sound>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::project) place: Option<Place>,
    #[serde(rename = "set")]
    pub change: Change,
    /// Stands for the cell of a returned export that held the edit, so that it is taken only once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Digest>,
}

/// `None` and the empty note clear a value, also one that the source has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Label(Option<Label>),
    /// A phone's name in the pack.
    Heard(Option<String>),
    /// The tone heard in the phone's syllable.
    Tone(Option<Tone>),
    Note(String),
    Span(Option<Span>),
    Prompt(String),
    /// What went wrong with the phone itself.
    Error(Option<ErrorKind>),
    /// As in [`Annotation::inserted_before`].
    InsertedBefore(Option<String>),
    InsertedAfter(Option<String>),
    /// Whether the phone's word was stressed right.
    Stress(Option<Label>),
    /// The label of the phones that were heard in a longer reading of the phone's word, and that the prompt lacks.
    Optional(Option<Label>),
}

impl Change {
    /// Whether the utterance must be scored again.
    pub fn moves_phones(&self) -> bool {
        matches!(self, Self::Span(_) | Self::Prompt(_))
    }

    /// Whether it says how a phone or a tone was pronounced.
    pub fn is_judgement(&self) -> bool {
        !self.moves_phones() && !matches!(self, Self::Note(_))
    }

    pub fn is_insertion(&self) -> bool {
        matches!(self, Self::InsertedBefore(_) | Self::InsertedAfter(_))
    }

    /// The change of the same field that leaves it without a value.
    pub(super) fn cleared(&self) -> Self {
        match self {
            Self::Heard(_) => Self::Heard(None),
            Self::Error(_) => Self::Error(None),
            Self::InsertedBefore(_) => Self::InsertedBefore(None),
            Self::InsertedAfter(_) => Self::InsertedAfter(None),
            Self::Stress(_) => Self::Stress(None),
            Self::Optional(_) => Self::Optional(None),
            other => other.clone(),
        }
    }

    /// What a change sets, in messages.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Label(_) | Self::Optional(_) => "label",
            Self::Stress(_) => "stress",
            Self::Heard(_) => "heard phone",
            Self::Tone(_) => "heard tone",
            Self::Note(_) => "note",
            Self::Span(_) => "moved phone",
            Self::Prompt(_) => "prompt",
            Self::Error(_) => "error kind",
            Self::InsertedBefore(_) | Self::InsertedAfter(_) => "insertion",
        }
    }

    /// Lays judgements of one phone over its annotation. Other changes are passed over.
    pub fn apply<'a>(changes: impl IntoIterator<Item = &'a Self>, pack: &Pack, annotation: &mut Annotation) {
        for change in changes {
            match change {
                Self::Label(label) => annotation.label = *label,
                Self::Heard(heard) => annotation.heard = heard.as_deref().and_then(|name| pack.phone_named(name)),
                Self::Error(kind) => annotation.error = *kind,
                Self::InsertedBefore(phones) => annotation.inserted_before = phones.as_deref().map(Box::from),
                Self::InsertedAfter(phones) => annotation.inserted_after = phones.as_deref().map(Box::from),
                Self::Tone(_) | Self::Stress(_) | Self::Optional(_) => {}
                Self::Note(_) | Self::Span(_) | Self::Prompt(_) => {}
            }
        }
        // A returned table may name a heard phone and leave the kind as it was.
        annotation.error.take_if(|kind| *kind == ErrorKind::Deletion && annotation.heard.is_some());
    }

    /// What the changes say of a phone by themselves, without its source.
    pub fn annotation<'a>(changes: impl IntoIterator<Item = &'a Self>, pack: &Pack) -> Annotation {
        let mut annotation = Annotation::default();
        Self::apply(changes, pack, &mut annotation);
        annotation
    }
}

impl Edit {
    /// A change to the phone at `position` of the utterance as it reads now.
    pub fn new(utterance: &Utterance, phones: &PhoneSequence, position: usize, change: Change) -> Self {
        Self::at(utterance, Some(phones.place(position)), change)
    }

    pub fn prompt(utterance: &Utterance, text: &str) -> Self {
        Self::at(utterance, None, Change::Prompt(text.to_owned()))
    }

    fn at(utterance: &Utterance, place: Option<Place>, change: Change) -> Self {
        let Identity { utterance, speaker, sound } = Identity::of(utterance);
        Self { utterance, speaker, sound, place, change, origin: None }
    }

    pub fn taken_from(self, origin: Option<Digest>) -> Self {
        Self { origin, ..self }
    }

    pub fn identity(&self) -> Identity {
        Identity { utterance: self.utterance.clone(), speaker: self.speaker.clone(), sound: self.sound }
    }

    /// The edited phone's position in `phones`, if it has that phone.
    pub fn position(&self, phones: &PhoneSequence) -> Option<usize> {
        // A label judges the sound against one phone, and says nothing of another. The rest is about the sound alone.
        let is_of_phone = matches!(self.change, Change::Label(_) | Change::Heard(_) | Change::Error(_));
        phones.find(self.place.as_ref()?, if is_of_phone { Matching::SamePhone } else { Matching::SameSlot })
    }

    pub(in crate::project) fn check(&self) -> Result<(), Fault> {
        match &self.change {
            Change::Span(Some(Span { start, end })) if !(0.0 <= *start && start <= end && end.is_finite()) => {
                Err(Fault::new(format!("{}: a phone cannot last from {start} s to {end} s", self.utterance)))
            }
            _ => Ok(()),
        }
    }
}

impl Entry {
    /// Sorts entries alike in every copy of the journal.
    pub(super) fn order(&self) -> (Timestamp, &str) {
        (self.at, &self.id)
    }

    /// Empty unless the entry is a step.
    pub fn edits(&self) -> &[Edit] {
        match &self.action {
            Action::Edits(edits) => edits,
            Action::Undo(_) | Action::Redo(_) | Action::Links(_) => &[],
        }
    }

    /// `path` and `line` are named if the text is no entry.
    pub(super) fn parse(text: &[u8], path: &Path, line: usize) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let entry = serde_json::from_slice::<Self>(text);
        let format = entry.as_ref().map(|entry| entry.format);
        let format = format.or_else(|_| serde_json::from_slice(text).map(|it: Version| it.format));
        storage::check_format(format.unwrap_or_default(), path)?;
        let entry = entry.map_err(|cause| {
            let cause = cause.to_string().replace(" at line 1 column ", " at column ");
            Fault::new(format!("not a journal entry: {cause}")).fix("mend or delete that line; the others are kept")
        });
        let checked = entry.and_then(|entry| entry.edits().iter().try_for_each(Edit::check).map(|()| entry));
        Ok(checked.map_err(|fault| fault.at_line(line).in_file(path))?)
    }
}

/// Inserted phones as people write them, by the pack's names.
pub fn read_inserted(pack: &Pack, text: &str) -> Result<String, Fault> {
    let name = |symbol| match symbol {
        UNNAMED_PHONE | "？" => Ok(UNNAMED_PHONE),
        symbol => pack.read_phone(symbol).map(|phone| pack.phone(phone).name.as_str()),
    };
    text.split_whitespace().map(name).process_results(|mut names| names.join(" "))
}

/// Who signs new edits: the name given, else `ARTICULA_ANNOTATOR`, else the login name.
pub fn annotator(given: Option<&str>) -> String {
    let known = ["ARTICULA_ANNOTATOR", "USER", "USERNAME", "LOGNAME"].iter().filter_map(|key| std::env::var(key).ok());
    let mut names = given.map(str::to_owned).into_iter().chain(known);
    names.find(|name| !name.trim().is_empty()).unwrap_or_else(|| "anonymous".to_owned())
}
