//! What a prompt asks the learner to say.

use serde::{Deserialize, Serialize};

use super::PhoneId;

/// 1 to 4, or 5 for the neutral tone.
pub type Tone = u8;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub text: String,
    pub units: Vec<Unit>,
}

/// A syllable in Mandarin, a word in English. A speaker may pause between units.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// As written in the prompt: `这儿`, `zher4`, `BEAR`.
    pub text: String,
    pub phones: Vec<PhoneId>,
    /// Other right ways to say the unit: `the` before a vowel, `shei` beside `shui`.
    pub alternatives: Vec<Vec<PhoneId>>,
    /// The tone expected after sandhi, then any others that are also right. Empty without tones.
    pub tones: Vec<Tone>,
    /// The syllable ends in an r that has no phone of its own.
    pub rhotic: bool,
    /// The reading is a guess, so a mismatch may be the guess's fault.
    pub guessed: bool,
}

impl Prompt {
    /// Each phone with the index of its unit, in order of position.
    pub fn phones(&self) -> impl Iterator<Item = (usize, PhoneId)> + '_ {
        self.units.iter().enumerate().flat_map(|(index, unit)| unit.phones.iter().map(move |&phone| (index, phone)))
    }
}
