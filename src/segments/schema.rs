//! The frame's column names. `docs/formats.md` describes them for users.
//!
//! The rows of an utterance are adjacent and in order of position. Score columns are named
//! `family:name`, hold `f32` and use NaN for a missing value; other columns use null.

use serde::{Deserialize, Serialize};

pub const UTTERANCE: &str = "utterance";
pub const SPEAKER: &str = "speaker";
/// `train` or `test`.
pub const SPLIT: &str = "split";
/// `u32`: counts the prompt's phones from 0.
pub const POSITION: &str = "position";
/// `u32`: counts the prompt's syllables or words from 0.
pub const UNIT: &str = "unit";
/// The unit as written in the prompt.
pub const WORD: &str = "word";
pub const PHONE: &str = "phone";
/// `u8`: the unit's tone after sandhi.
pub const TONE: &str = "tone";
/// `correct`, `incorrect` or `unsure`.
pub const LABEL: &str = "label";
/// The label as imported, before any edit.
pub const SOURCE_LABEL: &str = "source_label";
/// The phone that an annotator heard instead.
pub const HEARD: &str = "heard";
/// `u8`: the tone that an annotator heard.
pub const HEARD_TONE: &str = "heard_tone";
/// `f32`: the experts' mean grade, from 0 to 2.
pub const GRADE: &str = "grade";
/// Each expert's grade as a digit.
pub const MARKS: &str = "marks";
/// `pattern` or `outside` where the error is simulated.
pub const SIMULATED: &str = "simulated";
/// `f32`: seconds from the start of the utterance.
pub const START: &str = "start";
pub const END: &str = "end";
/// Why the utterance failed verification or could not be scored.
pub const REJECTION: &str = "rejection";
/// `u64`: fingerprint of all that the utterance's scores were computed from.
pub const STAMP: &str = "stamp";

/// 1 on a training speaker's tokens of the phones that they merge with others, and else 0.
pub const MERGED: &str = "doubt:merged";

/// How a segment's frames become one attribute score.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    /// The mean log posterior over all frames (Li, Eq. 1).
    #[default]
    Mean,
    /// The mean over the best unbroken half of the frames, found by dynamic programming.
    Dp,
    /// The mean around the attribute's landmark: the burst, the vowel onset or the coda.
    Landmark,
}

impl Pooling {
    pub const ALL: [Self; 3] = [Self::Mean, Self::Dp, Self::Landmark];

    pub fn name(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::Dp => "dp",
            Self::Landmark => "landmark",
        }
    }
}

/// Log posterior of an attribute: at most 0, and higher where the attribute is present.
pub fn attribute(pooling: Pooling, name: &str) -> String {
    match pooling {
        Pooling::Mean => format!("attribute:{name}"),
        other => format!("attribute-{}:{name}", other.name()),
    }
}

/// Mean log posterior of a phone. Less its log prior, it is the likelihood in Xu's equations.
pub fn phone(name: &str) -> String {
    format!("phone:{name}")
}

/// As [`phone`], for the model of that phone's mispronounced tokens, where there is one.
pub fn variant(name: &str) -> String {
    format!("variant:{name}")
}

/// Further evidence that holds for the row's own phone only, so a borrowed row cannot lend it.
pub fn cue(name: &str) -> String {
    format!("cue:{name}")
}

/// Log posterior of a tone, the same on every row of a unit.
pub fn tone(tone: u8) -> String {
    format!("tone:{tone}")
}

pub fn is_score(column: &str) -> bool {
    column.contains(':')
}
