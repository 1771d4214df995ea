//! Each sound, tone and stress that a recording attempted, and how it went.

use std::ops::Range;

use itertools::Itertools;

use super::mouths::Mouths;
use crate::acoustics::notes::NoteKind;
use crate::assessment::{AssessedPhone, AssessedTone, Assessment, Insertion, UnitStatus, Verdict};
use crate::detectors::certainty::Certainty;
use crate::phonology::{NEUTRAL_TONE, OTHER_TONE, Pack, PhoneClass, PhoneId, SoundName, Spelling, Tone, Unit};

/// An insertion has no score. It ranks under any confident error.
const INSERTION_SCORE: f64 = 0.5;
const ORDINALS: [&str; 8] = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"];

/// What a learner can practise.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Sound(SoundName),
    Tone(Tone),
    /// The tones of recordings whose pitch hardly moved.
    Pitch,
    Stress,
    /// A sound that was added.
    Extra(SoundName),
}

impl Target {
    /// As a learner knows it: `zh`, `/θ/`, `tone 3`.
    pub fn label(&self) -> String {
        match self {
            Self::Sound(name) => name.symbol.clone(),
            Self::Tone(NEUTRAL_TONE) => "neutral tone".into(),
            Self::Tone(tone) => format!("tone {tone}"),
            Self::Pitch => "tones".into(),
            Self::Stress => "word stress".into(),
            Self::Extra(name) => format!("extra {}", name.symbol),
        }
    }

    /// `as in “thin”`
    pub fn example(&self) -> Option<String> {
        let (Self::Sound(name) | Self::Extra(name)) = self else { return None };
        name.key_word.as_ref().map(|word| format!("as in “{word}”"))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Outcome {
    /// It was wrong, yet no other sound or tone of the language.
    Off,
    Omitted,
    Added,
    Heard(Target),
    StressedElsewhere,
    /// With the words of the recording's note.
    Flat(String),
}

pub(super) struct Attempt {
    pub target: Target,
    pub unit: usize,
    pub certainty: Certainty,
    pub outcome: Outcome,
    pub score: f64,
    /// The bytes of the unit's letters that are at fault.
    pub letters: Option<Range<usize>>,
    pub movement: Option<String>,
    /// Of a sound that was surely wrong.
    pub mouths: Option<Mouths>,
}

/// A recording's units as they were read, with the attempts in those that were.
pub(super) struct Attempts {
    pub spellings: Vec<Spelling>,
    pub all: Vec<Attempt>,
}

fn certainty(verdict: Verdict, doubtful: bool) -> Certainty {
    match verdict {
        Verdict::Incorrect => Certainty::Sure,
        Verdict::Correct if doubtful => Certainty::Doubtful,
        Verdict::Correct => Certainty::Right,
    }
}

/// Results name a phone as it is spelled.
fn phone_spelled(pack: &Pack, name: &str) -> Option<PhoneId> {
    pack.phone_named(name).or_else(|| pack.phone_ids().find(|&phone| pack.phone(phone).spelled == name))
}

fn sound_name(pack: &Pack, name: &str) -> SoundName {
    let unknown = || SoundName { symbol: name.to_owned(), key_word: None };
    phone_spelled(pack, name).map_or_else(unknown, |phone| pack.sound_name(phone))
}

impl Attempts {
    pub fn of(pack: &Pack, assessment: &Assessment) -> Self {
        let mut phones = assessment.phones.iter().into_group_map_by(|phone| phone.unit);
        let tones = assessment.tones.iter().into_grouping_map_by(|tone| tone.unit).reduce(|first, _, _| first);
        let mut insertions = assessment.insertions.iter().into_group_map_by(|insertion| insertion.unit);
        let flat = assessment.notes.iter().find(|note| note.kind == NoteKind::FlatPitch).map(|note| &note.text);
        let mut attempts = Self { spellings: Vec::new(), all: Vec::new() };
        for (index, unit) in assessment.units.iter().enumerate() {
            let (phones, tone) = (phones.remove(&index).unwrap_or_default(), tones.get(&index).copied());
            let reading = phones.iter().filter_map(|it| phone_spelled(pack, &it.phone)).collect_vec();
            let spelling = pack.spelling(&unit.written, &reading, tone.map(|it| it.tone));
            let read = ReadUnit { pack, index, written: &unit.written, reading: &reading, spelling: &spelling };
            if unit.status != UnitStatus::Skipped {
                attempts.all.extend(phones.iter().enumerate().map(|(place, phone)| read.phone(place, phone)));
                attempts.all.extend(tone.map(|tone| read.tone(tone, flat)));
                attempts.all.extend(unit.stress.as_ref().and_then(|stress| {
                    let certainty = certainty(stress.verdict, stress.doubtful);
                    Some(read.stress(stress.expected?, certainty, 1.0 - f64::from(stress.rating) / 100.0))
                }));
            }
            attempts.all.extend(insertions.remove(&index).into_iter().flatten().map(|it| read.insertion(it)));
            attempts.spellings.push(spelling);
        }
        attempts
    }
}

struct ReadUnit<'a> {
    pack: &'a Pack,
    index: usize,
    written: &'a Unit,
    reading: &'a [PhoneId],
    spelling: &'a Spelling,
}

impl ReadUnit<'_> {
    fn attempt(&self, target: Target, certainty: Certainty, outcome: Outcome, score: f64) -> Attempt {
        Attempt { target, unit: self.index, certainty, outcome, score, letters: None, movement: None, mouths: None }
    }

    fn phone(&self, place: usize, phone: &AssessedPhone) -> Attempt {
        let is_schwa = self.written.is_schwa(self.pack, self.reading, place);
        let name = if is_schwa { self.pack.schwa_name() } else { sound_name(self.pack, &phone.phone) };
        let movement = phone.feedback.first().map(|it| it.advice.clone());
        let (outcome, movement) = if phone.omitted {
            (Outcome::Omitted, Some("Take the time to make this sound.".into()))
        } else if phone.heard == phone.phone {
            (Outcome::Off, movement)
        } else {
            (Outcome::Heard(Target::Sound(sound_name(self.pack, &phone.heard))), movement)
        };
        let attempt = self.attempt(Target::Sound(name), certainty(phone.verdict, phone.doubtful), outcome, phone.score);
        let mouths = (attempt.certainty == Certainty::Sure).then(|| self.mouths(place, phone)).flatten();
        Attempt { letters: self.spelling.phones.get(place).cloned(), movement, mouths, ..attempt }
    }

    /// Phones that are spelled alike, as the i of xi and of shi, are made in different places.
    fn mouths(&self, place: usize, phone: &AssessedPhone) -> Option<Mouths> {
        let spelled = |id: &PhoneId| &self.pack.phone(*id).spelled;
        let is_read = |reading: &&Vec<PhoneId>| reading.iter().map(spelled).eq(self.reading.iter().map(spelled));
        let target = *self.written.readings().find(is_read).map_or(self.reading, Vec::as_slice).get(place)?;
        let confusion = self.pack.confusions(target).into_iter().filter(|it| *spelled(it) == phone.heard).exactly_one();
        let heard = confusion.ok().or_else(|| phone_spelled(self.pack, &phone.heard));
        let heard = heard.filter(|_| !phone.omitted && phone.heard != phone.phone);
        Mouths::new(self.pack, target, heard, phone.feedback.first().filter(|_| !phone.omitted))
    }

    fn tone(&self, tone: &AssessedTone, flat: Option<&String>) -> Attempt {
        let certainty = certainty(tone.verdict, tone.doubtful);
        if let Some(note) = flat {
            return self.attempt(Target::Pitch, certainty, Outcome::Flat(note.clone()), tone.score);
        }
        let is_named = ![tone.tone, OTHER_TONE].contains(&tone.heard);
        let outcome = if is_named { Outcome::Heard(Target::Tone(tone.heard)) } else { Outcome::Off };
        Attempt {
            movement: tone.advice.clone(),
            ..self.attempt(Target::Tone(tone.tone), certainty, outcome, tone.score)
        }
    }

    /// `syllable` should have been stressed.
    fn stress(&self, syllable: usize, certainty: Certainty, score: f64) -> Attempt {
        let vowels = self.reading.iter().positions(|&phone| self.pack.phone(phone).class == PhoneClass::Vowel);
        let vowels = vowels.collect_vec();
        let letters = vowels.get(syllable).and_then(|&vowel| {
            // A vowel alone is hard to see as a syllable, so the consonant before it is marked too.
            let has_onset = syllable > 0 && vowels[syllable - 1] + 1 < vowel;
            let first = if syllable == 0 { 0 } else { vowel - usize::from(has_onset) };
            Some(self.spelling.phones.get(first)?.start..self.spelling.phones.get(vowel)?.end)
        });
        let ordinal = ORDINALS.get(syllable).unwrap_or(&"marked");
        let movement = format!("Make the {ordinal} syllable of “{}” longer and stronger.", self.spelling.letters);
        let attempt = self.attempt(Target::Stress, certainty, Outcome::StressedElsewhere, score);
        Attempt { letters, movement: Some(movement), ..attempt }
    }

    fn insertion(&self, insertion: &Insertion) -> Attempt {
        let is_schwa = self.pack.schwa().is_some_and(|schwa| self.pack.phone(schwa).spelled == insertion.heard);
        let name = if is_schwa { self.pack.schwa_name() } else { sound_name(self.pack, &insertion.heard) };
        let attempt = self.attempt(Target::Extra(name), Certainty::Sure, Outcome::Added, INSERTION_SCORE);
        Attempt { movement: Some("Go straight on to the next sound.".into()), ..attempt }
    }
}
