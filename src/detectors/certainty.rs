//! How sure a finding is. Phones, tones and stress share one scale: the log odds that the token is wrong.

/// From here on a token is doubtful: it is as likely wrong as right.
pub const DOUBTFUL: f32 = 0.0;
/// From here on articula is sure: the odds are nine to one.
pub const SURE: f32 = 2.2;
/// The odds are 99 to one.
pub const BEYOND_DOUBT: f32 = 4.6;

/// How much evidence makes a finding `incorrect`.
///
/// ```
/// use articula::{AssessorOptions, Strictness};
///
/// let options = AssessorOptions::default().strictness(Strictness::Strict);
/// ```
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Strictness {
    /// Only the plainest errors
    Lenient,
    /// What articula is sure of
    #[default]
    Normal,
    /// Doubtful sounds and tones too
    Strict,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Right,
    Doubtful,
    Sure,
}

impl Strictness {
    pub(crate) fn certainty(self, log_odds: f32) -> Certainty {
        let line = match self {
            Self::Lenient => BEYOND_DOUBT,
            Self::Normal => SURE,
            Self::Strict => DOUBTFUL,
        };
        match log_odds {
            _ if log_odds > line => Certainty::Sure,
            _ if log_odds > DOUBTFUL => Certainty::Doubtful,
            _ => Certainty::Right,
        }
    }
}
