//! The records that every source becomes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ExpertRatings;
use crate::audio::Span;
use crate::phonology::{PhoneId, Prompt, Tone};
use crate::storage;

/// Experts grade a phone from 0 to this.
pub const BEST_GRADE: f32 = 2.0;
/// The line between the grades 0, wrong, and 1, accented.
pub const DEFAULT_ERROR_GRADE: f32 = 0.5;
/// An inserted sound that is no phone of the language, or that nobody named.
pub const UNNAMED_PHONE: &str = "?";
/// The field of an utterance that names the homework it was handed in for.
pub const ASSIGNMENT: &str = "assignment";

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
    pub fields: Fields,
}

/// Values that articula only carries along, by the name of their column.
pub type Fields = BTreeMap<String, String>;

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
    /// The user's own columns in a table of utterances.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub fields: Fields,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// Relative to the project folder, or absolute.
    pub path: PathBuf,
    /// The utterance's part of a longer file.
    pub span: Option<Span>,
    /// Hash of the file's content.
    pub fingerprint: u64,
    /// The speaker's own channel, counted from 0, where the source names one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub channel: Option<u16>,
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
    /// What kind of error it is, where somebody said so. [`Self::error_kind`] reads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ErrorKind>,
    /// Phones that were added just before this one, with spaces between. [`UNNAMED_PHONE`] stands for any other sound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inserted_before: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inserted_after: Option<Box<str>>,
    /// The user's own columns in a table of segments.
    #[serde(skip_serializing_if = "Fields::is_empty")]
    pub fields: Fields,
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

/// How a phone went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
pub enum ErrorKind {
    Substitution,
    Deletion,
    /// A sound was added beside the phone, which may itself be correct.
    Insertion,
    /// It is the phone, badly said.
    Distortion,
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
spelled!(ErrorKind {
    Substitution => "substitution", Deletion => "deletion", Insertion => "insertion", Distortion => "distortion"
});
spelled!(Simulated { Pattern => "pattern", Outside => "outside" });

impl Label {
    /// `error_grade` is the user's line, if they set one.
    pub fn of_grade(grade: f32, error_grade: Option<f32>) -> Self {
        if grade < error_grade.unwrap_or(DEFAULT_ERROR_GRADE) { Self::Incorrect } else { Self::Correct }
    }
}

impl Corpus {
    /// Whether every utterance has sound. Scores that came without it cannot be made again.
    pub fn is_recorded(&self) -> bool {
        self.utterances.iter().all(|utterance| utterance.recording.is_some())
    }

    /// Whether the source says of any phone or tone how it was pronounced.
    pub fn is_labelled(&self) -> bool {
        let has_labels =
            |it: &Utterance| !it.heard_tones.is_empty() || it.annotations.iter().any(|it| it.label.is_some());
        self.utterances.iter().any(has_labels)
    }

    /// Learners' assignments without labels, from which a model would learn their errors as right.
    pub fn is_homework(&self) -> bool {
        self.utterances.iter().any(|utterance| !utterance.assignment().is_empty()) && !self.is_labelled()
    }

    pub fn split_of(&self, utterance: &Utterance) -> Split {
        self.speakers[&utterance.speaker].split
    }
}

impl Recording {
    /// What tells this sound from any other, whatever the file's name.
    pub fn content(&self) -> (u64, Option<Span>) {
        let of_channel = self.channel.map(|channel| storage::fingerprint(&(self.fingerprint, channel)));
        (of_channel.unwrap_or(self.fingerprint), self.span)
    }
}

impl Annotation {
    /// `None` where nothing is wrong, or nobody said how.
    pub fn error_kind(&self) -> Option<ErrorKind> {
        let own = self.error.or(self.heard.map(|_| ErrorKind::Substitution));
        let has_insertion = self.inserted_before.is_some() || self.inserted_after.is_some();
        own.filter(|_| self.label == Some(Label::Incorrect)).or(has_insertion.then_some(ErrorKind::Insertion))
    }

    pub fn source_label(&self) -> Option<Label> {
        self.replaced_label.unwrap_or(self.label)
    }
}

impl Utterance {
    /// Empty where the source does not tell assignments apart.
    pub fn assignment(&self) -> &str {
        self.fields.get(ASSIGNMENT).map_or("", String::as_str)
    }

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
