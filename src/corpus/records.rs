//! The records that every source becomes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ExpertRatings;
use crate::audio::Span;
use crate::phonology::{PhoneId, Prompt, Tone};

/// Experts grade a phone from 0 to this.
pub const BEST_GRADE: f32 = 2.0;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Corpus {
    pub speakers: BTreeMap<String, Speaker>,
    pub utterances: Vec<Utterance>,
    /// The share of phones whose prompt was changed to simulate an error.
    pub simulated_rate: Option<f64>,
    /// The folder of the project when it imported the corpus, so that audio which moves with it can be found.
    pub home: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Speaker {
    pub split: Split,
    /// Whatever the source knows: first language, age, gender.
    pub fields: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    Train,
    Test,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Utterance {
    pub id: String,
    pub speaker: String,
    /// Absent where the source brings scores instead of sound.
    pub recording: Option<Recording>,
    pub prompt: Prompt,
    /// One per prompt phone.
    pub annotations: Vec<Annotation>,
    /// The tone an annotator heard in each unit; empty where nobody listened for tones.
    /// [`crate::phonology::OTHER_TONE`] is a wrong tone that the annotator did not name.
    pub heard_tones: Vec<Option<Tone>>,
    /// Left out where empty, so that an unrated corpus keeps its fingerprint.
    #[serde(default, skip_serializing_if = "ExpertRatings::is_empty")]
    pub ratings: ExpertRatings,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// Relative to the project folder, or absolute.
    pub path: PathBuf,
    /// The utterance's part of a longer file.
    pub span: Option<Span>,
    /// Hash of the file's content.
    pub fingerprint: u64,
}

/// What people know about one prompt phone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Annotation {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<Label>,
    /// The experts' mean, from 0 (wrong) to 2 (right).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grade: Option<f32>,
    /// Each expert's grade as a digit: `22120`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub marks: Option<String>,
    /// The phone said instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heard: Option<PhoneId>,
    /// Times that a person supplied, from the start of the utterance. They are never realigned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// Where a person timed only the word: the phone is aligned inside these times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word_span: Option<Span>,
    /// Set where the prompt was changed; `heard` is then the true prompt's phone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simulated: Option<Simulated>,
    /// The source's label, where an edit has replaced it. Edits are never stored with the corpus.
    #[serde(skip)]
    pub replaced_label: Option<Option<Label>>,
    /// An annotator's, from the journal.
    #[serde(skip)]
    pub note: Option<Box<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    Correct,
    Incorrect,
    /// Left out of training and results.
    Unsure,
}

/// Whether a simulated error follows one of the pack's patterns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
pub enum Simulated {
    Pattern,
    Outside,
}

/// The words that stand for an enum's values in tables.
macro_rules! spelled {
    ($kind:ty { $($value:ident => $word:literal),+ }) => {
        impl $kind {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$value => $word),+
                }
            }

            pub fn named(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$value),)+
                    _ => None,
                }
            }
        }
    };
}

spelled!(Split { Train => "train", Test => "test" });
spelled!(Label { Correct => "correct", Incorrect => "incorrect", Unsure => "unsure" });
spelled!(Simulated { Pattern => "pattern", Outside => "outside" });

impl Corpus {
    /// Whether every utterance has sound. Scores that came without it cannot be made again.
    pub fn is_recorded(&self) -> bool {
        self.utterances.iter().all(|utterance| utterance.recording.is_some())
    }

    pub fn split_of(&self, utterance: &Utterance) -> Split {
        self.speakers[&utterance.speaker].split
    }
}

impl Annotation {
    pub fn source_label(&self) -> Option<Label> {
        self.replaced_label.unwrap_or(self.label)
    }
}

impl Utterance {
    /// Whether the two have the same phones and the same supplied times, which is all that their scores depend on.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        let spans = self.annotations.iter().map(|it| it.span);
        self.prompt.units == other.prompt.units && spans.eq(other.annotations.iter().map(|it| it.span))
    }

    /// The experts' ratings, if it has any and they still hold. A simulated error changes the prompt that they rated.
    pub fn standing_ratings(&self) -> Option<&ExpertRatings> {
        Some(&self.ratings).filter(|it| !it.is_empty() && self.annotations.iter().all(|it| it.simulated.is_none()))
    }

    /// The phones of the prompt that the speaker really read: simulated errors are undone.
    pub fn true_phones(&self) -> impl Iterator<Item = PhoneId> + '_ {
        self.prompt.phones().zip(&self.annotations).map(|((_, phone), annotation)| {
            let is_real_error = annotation.label == Some(Label::Incorrect) && annotation.simulated.is_none();
            annotation.heard.filter(|_| !is_real_error).unwrap_or(phone)
        })
    }
}
