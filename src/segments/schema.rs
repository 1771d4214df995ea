//! The frame's columns. `docs/reference/exports.md` describes them for users.
//!
//! The rows of an utterance are adjacent and in order of position. A [`Score`] column holds `f32` and uses NaN for a
//! missing value; a [`Column`] uses null.

use std::fmt;

use polars::prelude::PlSmallStr;
use serde::{Deserialize, Serialize};
use strum::{EnumMessage, EnumString, IntoStaticStr, VariantArray};

use crate::acoustics::verification::Rejection;
use crate::audio::Measure;
use crate::phonology::Tone;

/// The columns that describe a segment. They hold text unless a type is named.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Column {
    Utterance,
    Speaker,
    /// `train` or `test`.
    Split,
    /// `u32`: counts the prompt's phones from 0.
    Position,
    /// `u32`: counts the prompt's syllables or words from 0.
    Unit,
    /// The unit as written in the prompt.
    Word,
    Phone,
    /// `u8`: the unit's tone after sandhi.
    Tone,
    /// `correct`, `incorrect` or `unsure`.
    Label,
    /// The label as imported, before any edit.
    SourceLabel,
    /// The phone that an annotator heard instead.
    Heard,
    /// The name of a [`crate::corpus::ErrorKind`].
    Error,
    /// The phones that an annotator heard added before this one.
    InsertedBefore,
    InsertedAfter,
    /// `u8`: the tone that an annotator heard.
    HeardTone,
    /// An annotator's note.
    Note,
    /// `f32`: the experts' mean grade, from 0 to 2.
    Grade,
    /// Each expert's grade as a digit.
    Marks,
    /// `pattern` or `outside` where the error is simulated.
    Simulated,
    /// `f32`: seconds from the start of the utterance.
    Start,
    End,
    /// The name of a [`Status`].
    Status,
    /// Why the utterance failed verification or could not be scored.
    Rejection,
    /// `u64`: fingerprint of all that the utterance's scores were computed from.
    Stamp,
}

impl Column {
    pub const fn name(self) -> &'static str {
        self.into_str()
    }
}

impl From<Column> for PlSmallStr {
    fn from(column: Column) -> Self {
        Self::from_static(column.name())
    }
}

impl AsRef<str> for Column {
    fn as_ref(&self) -> &str {
        self.name()
    }
}

/// How far a segment's scores can be trusted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    #[default]
    Accepted,
    /// Only part of the prompt was spoken. The phones that were have their scores.
    Partial,
    /// The sound is silence, noise or another sentence. That is a result: no phone of the prompt was said.
    Rejected,
    /// Nothing is known of the sound, because it could not be read or awaits scoring. That is no result.
    Unscored,
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn of(rejection: Option<&Rejection>) -> Self {
        match rejection {
            None => Self::Accepted,
            Some(Rejection::Partial { .. }) => Self::Partial,
            Some(Rejection::Silence | Rejection::Noise | Rejection::OtherSentence) => Self::Rejected,
            Some(Rejection::Unreadable(_)) => Self::Unscored,
        }
    }
}

/// A column of acoustic scores, named `family:name`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Score<'a> {
    /// Log posterior of an attribute: at most 0, and higher where the attribute is present.
    Attribute(Pooling, &'a str),
    /// Mean log posterior of a phone. Less its log prior, it is the likelihood in Xu's equations.
    Phone(&'a str),
    /// As `Phone`, for the model of that phone's mispronounced tokens, where there is one.
    Variant(&'a str),
    /// Further evidence that holds for the row's own phone only, so a borrowed row cannot lend it.
    Cue(&'a str),
    /// Log posterior of an attribute, from the listener's classifier of its category.
    Listener(&'a str),
    /// Log posterior of a tone, the same on every row of a unit.
    Tone(Tone),
    /// A phonetic measure in seconds or hertz, missing where it does not apply.
    Measure(Measure),
    /// The same as a z-score among the speaker's segments. It is derived, never stored.
    Normalised(Measure),
    /// 1 on a training speaker's tokens of the phones that they merge with others, and else 0.
    Merged,
}

impl<'a> Score<'a> {
    pub fn name(self) -> String {
        // Room for the whole name spares it growing, for hundreds of columns in each utterance.
        let mut name = String::with_capacity(48);
        fmt::Write::write_fmt(&mut name, format_args!("{self}")).expect("memory takes every write");
        name
    }

    /// `None` for a describing column, and for a score of a family that articula does not compute.
    pub fn parse(column: &'a str) -> Option<Self> {
        Some(match column.split_once(':')? {
            ("attribute", name) => Self::Attribute(Pooling::Mean, name),
            ("phone", name) => Self::Phone(name),
            ("variant", name) => Self::Variant(name),
            ("cue", name) => Self::Cue(name),
            ("listener", name) => Self::Listener(name),
            ("tone", number) => Self::Tone(number.parse().ok()?),
            ("measure", name) => Self::Measure(name.parse().ok()?),
            ("normalised", name) => Self::Normalised(name.parse().ok()?),
            ("doubt", "merged") => Self::Merged,
            (family, name) => Self::Attribute(family.strip_prefix("attribute-")?.parse().ok()?, name),
        })
    }
}

impl fmt::Display for Score<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Attribute(Pooling::Mean, name) => write!(f, "attribute:{name}"),
            Self::Attribute(pooling, name) => write!(f, "attribute-{}:{name}", pooling.name()),
            Self::Phone(name) => write!(f, "phone:{name}"),
            Self::Variant(name) => write!(f, "variant:{name}"),
            Self::Cue(name) => write!(f, "cue:{name}"),
            Self::Listener(name) => write!(f, "listener:{name}"),
            Self::Tone(tone) => write!(f, "tone:{tone}"),
            Self::Measure(measure) => write!(f, "measure:{}", measure.name()),
            Self::Normalised(measure) => write!(f, "normalised:{}", measure.name()),
            Self::Merged => f.write_str("doubt:merged"),
        }
    }
}

pub fn is_score(column: &str) -> bool {
    column.contains(':')
}

/// How a segment's frames become one attribute score.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    EnumMessage,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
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
        self.into()
    }
}
