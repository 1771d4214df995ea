//! One line of the journal. `docs/workbench.md` describes the format.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::reading::{PhoneSequence, Place};
use crate::corpus::{Label, Span};
use crate::error::Fault;
use crate::phonology::Tone;
use crate::storage;

/// One step that can be undone, or the undoing or redoing of one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub(in crate::project) format: u32,
    pub(in crate::project) id: String,
    /// The newest entries of the journal when this one was made: what its author could have seen.
    pub(in crate::project) after: Vec<String>,
    pub by: String,
    pub at: Timestamp,
    #[serde(flatten)]
    pub(in crate::project) action: Action,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::project) enum Action {
    Edits(Vec<Edit>),
    Undo(String),
    Redo(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub utterance: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::project) place: Option<Place>,
    #[serde(rename = "set")]
    pub change: Change,
}

/// `None` and the empty note clear a value, also one that the source has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Label(Option<Label>),
    /// A phone's name in the pack.
    Heard(Option<String>),
    /// The tone heard in the phone's syllable.
    Tone(Option<Tone>),
    Note(String),
    Span(Option<Span>),
    Prompt(String),
}

impl Change {
    /// Whether the utterance must be scored again.
    pub fn moves_phones(&self) -> bool {
        matches!(self, Self::Span(_) | Self::Prompt(_))
    }
}

impl Edit {
    /// A change to the phone at `position` of the utterance as it reads now.
    pub fn new(reading: &PhoneSequence, utterance: &str, position: usize, change: Change) -> Self {
        Self { utterance: utterance.to_owned(), place: Some(reading.place(position)), change }
    }

    pub fn prompt(utterance: &str, text: &str) -> Self {
        Self { utterance: utterance.to_owned(), place: None, change: Change::Prompt(text.to_owned()) }
    }

    /// The edited phone's position in `reading`, if it has that phone.
    pub fn position(&self, reading: &PhoneSequence) -> Option<usize> {
        reading.find(self.place.as_ref()?)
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
    /// Empty for an undo or a redo.
    pub fn edits(&self) -> &[Edit] {
        match &self.action {
            Action::Edits(edits) => edits,
            Action::Undo(_) | Action::Redo(_) => &[],
        }
    }

    pub(in crate::project) fn parse(line: &[u8]) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let entry = serde_json::from_slice::<Self>(line);
        let format = entry.as_ref().map(|entry| entry.format);
        storage::check_format(
            format.or_else(|_| serde_json::from_slice(line).map(|it: Version| it.format)).unwrap_or(0),
        )?;
        let entry = entry.map_err(|cause| {
            let cause = cause.to_string().replace(" at line 1 column ", " at column ");
            Fault::new(format!("not a journal entry: {cause}")).fix("mend or delete that line; the others are kept")
        })?;
        entry.edits().iter().try_for_each(Edit::check)?;
        Ok(entry)
    }
}

/// Who signs new edits: the name given, else `ARTICULA_ANNOTATOR`, else the login name.
pub fn annotator(given: Option<&str>) -> String {
    let known = ["ARTICULA_ANNOTATOR", "USER", "USERNAME", "LOGNAME"].iter().filter_map(|key| std::env::var(key).ok());
    let mut names = given.map(str::to_owned).into_iter().chain(known);
    names.find(|name| !name.trim().is_empty()).unwrap_or_else(|| "anonymous".to_owned())
}
