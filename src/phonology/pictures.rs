//! What feedback draws: the mouth's posture for a set of attributes, and a tone's contour among its neighbours.
//!
//! The built-in tables lie outside the packs' own files, whose text is part of a project's stamps.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use toml::Spanned;

use super::definition::Word;
use super::tones::MIN_PAUSE;
use super::{Pack, Script, Tone};
use crate::error::Fault;

static COMMON: LazyLock<Pictures> =
    LazyLock::new(|| Pictures::built_in(include_str!("../../datasets/packs/pictures/common.toml")));
static MANDARIN: LazyLock<Pictures> =
    LazyLock::new(|| Pictures::built_in(include_str!("../../datasets/packs/pictures/mandarin.toml")));

/// Where the passage is narrowest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    Lips,
    LipOnTeeth,
    Teeth,
    Ridge,
    BehindRidge,
    Curled,
    Palate,
    Velum,
    Throat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Manner {
    Stop,
    Affricate,
    Fricative,
    Nasal,
    Lateral,
    Approximant,
}

/// The mouth at one moment. What is `None` is at rest, or does not matter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Posture {
    pub place: Option<Place>,
    pub manner: Option<Manner>,
    /// Of the tongue's body, from 0 (low) to 1 (high).
    pub height: Option<f32>,
    /// From 0 (front) to 1 (back).
    pub backness: Option<f32>,
    pub round: Option<bool>,
    pub voice: Option<bool>,
    pub puff: Option<bool>,
}

/// A moment of a phone that glides.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Start,
    Middle,
    End,
}

/// Postures by the attributes that call for them, with spaces between their names.
type Postures = BTreeMap<Word, Posture>;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Pictures {
    mouth: Postures,
    mouth_at_start: Postures,
    mouth_at_end: Postures,
    tones: Vec<Spanned<ToneInContext>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct ToneInContext {
    number: Tone,
    before_syllable: Option<Vec<u8>>,
    #[serde(default)]
    after_tone: BTreeMap<String, Vec<u8>>,
}

pub(super) const NO_CONTOUR: &str = "a contour is a list of pitch levels from 1 to 5";

pub(super) fn is_contour(levels: &[u8]) -> bool {
    !levels.is_empty() && levels.iter().all(|level| (1..=5).contains(level))
}

impl Posture {
    fn with(self, change: &Self) -> Self {
        Self {
            place: change.place.or(self.place),
            manner: change.manner.or(self.manner),
            height: change.height.or(self.height),
            backness: change.backness.or(self.backness),
            round: change.round.or(self.round),
            voice: change.voice.or(self.voice),
            puff: change.puff.or(self.puff),
        }
    }
}

impl Pictures {
    fn built_in(source: &str) -> Self {
        toml::from_str(source).expect("a test reads the tables")
    }

    fn at(&self, phase: Phase) -> &Postures {
        match phase {
            Phase::Start => &self.mouth_at_start,
            Phase::Middle => &self.mouth,
            Phase::End => &self.mouth_at_end,
        }
    }

    pub(super) fn check(&self, pack: &Pack) -> Result<(), Fault> {
        for (names, posture) in [&self.mouth, &self.mouth_at_start, &self.mouth_at_end].into_iter().flatten() {
            for name in names.get_ref().split(' ') {
                pack.known_attribute(&Spanned::new(names.span(), name.to_owned()))?;
            }
            if [posture.height, posture.backness].iter().flatten().any(|share| !(0.0..=1.0).contains(share)) {
                return Err(pack.fault(names, "height and backness lie between 0 and 1"));
            }
        }
        for entry in &self.tones {
            let ToneInContext { before_syllable, after_tone, .. } = entry.get_ref();
            if !before_syllable.iter().chain(after_tone.values()).all(|contour| is_contour(contour)) {
                return Err(pack.fault(entry, NO_CONTOUR));
            }
        }
        Ok(())
    }
}

#[doc(hidden)]
impl Pack {
    /// Later ones override earlier ones.
    fn picture_layers(&self) -> impl DoubleEndedIterator<Item = &Pictures> {
        [Some(&*COMMON), (self.script == Script::Pinyin).then(|| &*MANDARIN), Some(&self.pictures)]
            .into_iter()
            .flatten()
    }

    /// The mouth for a sound with these attributes. `None` where nothing tells where the tongue or the lips are.
    pub fn posture(&self, attributes: &[&str], phase: Phase) -> Option<Posture> {
        let changed = |posture: Posture, phase| {
            let mut rules: Vec<_> = self.picture_layers().flat_map(|layer| layer.at(phase)).collect();
            rules.retain(|(names, _)| names.get_ref().split(' ').all(|name| attributes.contains(&name)));
            rules.sort_by_key(|(names, _)| names.get_ref().split(' ').count());
            rules.iter().fold(posture, |posture, (_, change)| posture.with(change))
        };
        let posture = changed(changed(Posture::default(), Phase::Middle), phase);
        (posture.place.is_some() || posture.height.is_some()).then_some(posture)
    }

    /// The end of a phone that an attribute belongs to, if it belongs to one.
    pub fn phase_of(&self, attribute: &str) -> Option<Phase> {
        let has = |phase| self.picture_layers().any(|layer| layer.at(phase).keys().any(|it| it.get_ref() == attribute));
        [Phase::Start, Phase::End].into_iter().find(|&phase| has(phase))
    }

    /// A tone's pitch levels after the tone `previous`, and before `pause` seconds of silence or the end of speech.
    pub fn contour(&self, tone: Tone, previous: Option<Tone>, pause: Option<f32>) -> Option<&[u8]> {
        let alone = &self.tone(tone)?.contour;
        let entry = self
            .picture_layers()
            .rev()
            .flat_map(|layer| &layer.tones)
            .map(Spanned::get_ref)
            .find(|it| it.number == tone);
        let in_context = entry.and_then(|entry| {
            let joined = entry.before_syllable.as_ref().filter(|_| pause.is_some_and(|pause| pause < MIN_PAUSE));
            previous.and_then(|previous| entry.after_tone.get(&previous.to_string())).or(joined)
        });
        Some(in_context.unwrap_or(alone))
    }
}
