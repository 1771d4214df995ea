//! One assessed utterance. It serialises to the line that `assess --json` prints.

use serde::{Serialize, Serializer};

use super::{AssessedUnit, Feedback, Ratings};
use crate::acoustics::notes::Note;
use crate::acoustics::verification::Rejection;
use crate::detectors::certainty::Certainty;
use crate::phonology::Tone;

/// What was right and wrong in one recording. As JSON, it is the line that `articula assess --json` prints.
///
/// ```
/// use articula::{Assessor, Audio, Rejection};
///
/// let assessment = Assessor::pretrained("english")?.assess(&Audio::new(&[0.0; 16_000], 16_000), "we call it bear")?;
/// assert_eq!((assessment.accepted, &assessment.reason), (false, &Some(Rejection::Silence)));
/// assert_eq!(assessment.units[3].text, "bear");
/// assert_eq!(serde_json::to_value(&assessment)?["reason"], "the recording is silent");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Assessment {
    /// The recording's name. It is empty for sound that a program hands over.
    pub utterance: String,
    pub speaker: String,
    /// The homework that it was handed in for. It is empty where the source does not tell.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub assignment: String,
    /// Whether the recording is the whole prompt, however well it is said.
    pub accepted: bool,
    /// Why it is not.
    #[serde(serialize_with = "in_words")]
    pub reason: Option<Rejection>,
    /// Absent where nothing of the prompt was said.
    pub ratings: Option<Ratings>,
    /// Each syllable or word of the prompt.
    pub units: Vec<AssessedUnit>,
    pub phones: Vec<AssessedPhone>,
    pub tones: Vec<AssessedTone>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub insertions: Vec<Insertion>,
    pub notes: Vec<Note>,
}

/// Whether a phone or a tone was said as the prompt asks.
///
/// ```
/// assert_eq!(articula::Verdict::Incorrect.name(), "incorrect");
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Correct,
    Incorrect,
}

impl Verdict {
    #[doc(hidden)]
    pub fn of(flagged: bool) -> Self {
        if flagged { Self::Incorrect } else { Self::Correct }
    }

    pub(crate) fn certainty(self, doubtful: bool) -> Certainty {
        match self {
            Self::Incorrect => Certainty::Sure,
            Self::Correct if doubtful => Certainty::Doubtful,
            Self::Correct => Certainty::Right,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::Incorrect => "incorrect",
        }
    }
}

/// One phone of the prompt.
///
/// ```
/// use articula::{AssessedPhone, Assessment, Verdict};
///
/// fn mistakes(assessment: &Assessment) -> Vec<String> {
///     let describe = |it: &AssessedPhone| format!("{} for {} in {}", it.heard, it.phone, assessment.units[it.unit].text);
///     assessment.phones.iter().filter(|phone| phone.verdict == Verdict::Incorrect).map(describe).collect()
/// }
/// assert!(mistakes(&Assessment::default()).is_empty());
/// ```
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
    /// The phone passes, but articula is not sure of it.
    pub doubtful: bool,
    /// The evidence in this token alone, before the learner's other tokens are weighed.
    #[doc(hidden)]
    #[serde(skip)]
    pub log_odds: f32,
    /// The phone that it sounds like: its own if it is right, unclear or no phone of the language, and `sil` if
    /// nothing was said.
    pub heard: String,
    /// What to change, most important first. It is empty for a phone that is plainly right.
    pub feedback: Vec<Feedback>,
    /// The learner left the phone out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub omitted: bool,
}

/// The tone of one syllable.
///
/// ```
/// use articula::{AssessedTone, Assessor, Audio, Verdict};
///
/// # let take = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1-with-sound/source/ann/02.ogg");
/// // The speaker says sa1.
/// let assessment = Assessor::pretrained("mandarin")?.assess(&Audio::read(take)?, "sa3")?;
/// assert!(matches!(assessment.tones[0], AssessedTone { tone: 3, heard: 1, verdict: Verdict::Incorrect, .. }));
/// # Ok::<(), articula::Error>(())
/// ```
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
    /// The tone passes, but articula is not sure of it.
    pub doubtful: bool,
    /// The evidence in this token alone, before the learner's other tokens are weighed.
    #[doc(hidden)]
    #[serde(skip)]
    pub log_odds: f32,
    /// What to do with the pitch.
    #[serde(skip)]
    pub advice: Option<String>,
}

/// A phone that the prompt does not ask for.
///
/// ```
/// let assessment = articula::Assessment::default();
/// for articula::Insertion { unit, heard, start, .. } in &assessment.insertions {
///     println!("an extra {heard} after {}, at {start:.2} s", assessment.units[*unit].text);
/// }
/// ```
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

fn in_words<S: Serializer>(reason: &Option<Rejection>, serializer: S) -> Result<S::Ok, S::Error> {
    reason.as_ref().map(Rejection::to_string).serialize(serializer)
}

pub(super) fn rounded<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64((value * 1e4).round() / 1e4)
}
