//! Which tones are right for a unit, given how it was said.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{PhoneId, Tone, Unit, mandarin};

// Both were set by hand.
/// After this many seconds of silence the speaker may have ended a phrase. The closure of a stop is shorter.
pub(super) const MIN_PAUSE: f32 = 0.2;
/// After this many the next word begins afresh.
const LONG_PAUSE: f32 = 0.6;

/// The tones that go with one reading of a unit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToneReading {
    pub phones: Vec<PhoneId>,
    /// In connected speech, with the expected one first.
    pub tones: Vec<Tone>,
    /// Before sandhi.
    pub citation: Vec<Tone>,
    /// The next unit belongs to the same word. A speaker who hesitates there may have made the change already.
    pub is_bound: bool,
}

/// What a unit's tone is judged against.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RightTones {
    /// The expected one comes first. Empty for a unit without tones.
    pub tones: Vec<Tone>,
    /// The written tone, where sandhi has made the expected one out of it.
    pub changed_from: Option<Tone>,
}

impl RightTones {
    /// Tells a student why the expected tone of `text` is not the written one.
    pub fn explain_sandhi(&self, text: &str) -> Option<String> {
        mandarin::explain_sandhi(text, self.changed_from?, *self.tones.first()?)
    }
}

impl Unit {
    /// The right tones of the reading with the phones `said`, before `pause` seconds of silence. The pause is `None`
    /// where the next unit did not follow, so that nobody can tell whether the speaker had it in mind.
    pub fn right_tones(&self, said: &[PhoneId], pause: Option<f32>) -> RightTones {
        let mut tones = self.tones.clone();
        let reading = match &self.tone_readings[..] {
            [only] => Some(only),
            several => several.iter().find(|reading| reading.phones == said),
        };
        // An annotation may have replaced the tones since the prompt was read.
        let Some(reading) = reading.filter(|reading| reading.tones.iter().any(|tone| tones.contains(tone))) else {
            return RightTones { tones, changed_from: None };
        };
        if self.tone_readings.len() > 1 {
            tones.clone_from(&reading.tones);
        }
        if reading.citation != reading.tones && pause.is_none_or(|pause| pause >= MIN_PAUSE) {
            if !reading.is_bound && pause.is_some_and(|pause| pause >= LONG_PAUSE) {
                tones.retain(|tone| !reading.tones.contains(tone));
            }
            tones = reading.citation.iter().copied().chain(tones).unique().collect();
        }
        let changed_from = reading.citation.first().copied().filter(|_| !reading.citation.contains(&tones[0]));
        RightTones { tones, changed_from }
    }
}
