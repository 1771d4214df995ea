//! One assessed utterance. It serialises to the line that `assess --json` prints.

use serde::{Serialize, Serializer};

use super::Feedback;
use crate::phonology::Tone;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Assessment {
    pub utterance: String,
    pub accepted: bool,
    /// Why the recording was rejected.
    pub reason: Option<String>,
    pub phones: Vec<AssessedPhone>,
    pub tones: Vec<AssessedTone>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub insertions: Vec<Insertion>,
    #[serde(skip)]
    pub speaker: String,
    /// Each syllable or word as written in the prompt.
    #[serde(skip)]
    pub units: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Correct,
    Incorrect,
}

impl Verdict {
    pub fn of(flagged: bool) -> Self {
        if flagged { Self::Incorrect } else { Self::Correct }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::Incorrect => "incorrect",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AssessedPhone {
    /// Index into [`Assessment::units`].
    pub unit: usize,
    pub phone: String,
    /// Seconds.
    #[serde(serialize_with = "rounded")]
    pub start: f64,
    #[serde(serialize_with = "rounded")]
    pub end: f64,
    /// From 0 to 1; higher is more likely wrong.
    #[serde(serialize_with = "rounded")]
    pub score: f64,
    pub verdict: Verdict,
    pub heard: String,
    pub feedback: Vec<Feedback>,
    /// The learner left the phone out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub omitted: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AssessedTone {
    pub unit: usize,
    /// Expected after sandhi.
    pub tone: Tone,
    pub heard: Tone,
    /// From 0 to 1; higher is more likely wrong.
    #[serde(serialize_with = "rounded")]
    pub score: f64,
    pub verdict: Verdict,
    /// What to do with the pitch.
    #[serde(skip)]
    pub advice: Option<String>,
}

/// A phone that the prompt does not ask for.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Insertion {
    /// The unit that it lies in or follows.
    pub unit: usize,
    pub heard: String,
    #[serde(serialize_with = "rounded")]
    pub start: f64,
    #[serde(serialize_with = "rounded")]
    pub end: f64,
}

fn rounded<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64((value * 1e4).round() / 1e4)
}
