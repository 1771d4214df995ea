//! Ratings for each word and for the sentence.

mod corrected;
mod pauses;
mod rater;
mod reading;
mod rule;
mod stored;
#[cfg(test)]
mod tests;

use serde::Serialize;

pub use corrected::follow_corrections;
pub use rater::Rater;
pub use reading::{Reading, reads_cue};
pub use stored::ScoredCorpus;

use super::{Assessment, UnitStatus};
use crate::Result;
use crate::acoustics::notes::NoteKind;
use crate::corpus::Aspect;
use crate::detectors::Predictions;
use crate::phonology::{Pack, Prompt};
use crate::segments::Segments;
use crate::segments::schema::Status;
use reading::{Columns, Word};

/// Sentence ratings are learned from sentences. One word goes by the rule, and this many by what was learned.
const MIN_SENTENCE_WORDS: usize = 3;

/// How good a reading was, each from 0 to 100.
///
/// ```
/// if let Some(articula::Ratings { total, fluency, .. }) = articula::Assessment::default().ratings {
///     println!("{total} in all, {fluency} for fluency");
/// }
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Ratings {
    pub total: u8,
    pub accuracy: u8,
    pub fluency: u8,
    pub prosody: u8,
    /// The share of the prompt that was spoken.
    pub completeness: u8,
}

impl Ratings {
    #[doc(hidden)]
    pub fn of(&self, aspect: Aspect) -> u8 {
        [self.accuracy, self.fluency, self.prosody, self.total][aspect as usize]
    }
}

/// All ratings of one reading.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rated {
    pub sentence: Ratings,
    /// By unit of the prompt; 0 where it was skipped.
    pub units: Vec<u8>,
}

/// Rates the assessment and its units. `segments` and `predictions` have a row for each of its phones. Returns what
/// it rated, if anything was said.
pub fn rate(
    pack: &Pack,
    rater: Option<&Rater>,
    prompt: &Prompt,
    segments: &Segments,
    predictions: &Predictions,
    assessment: &mut Assessment,
) -> Result<Option<Reading>> {
    if matches!(Status::of(assessment.reason.as_ref()), Status::Rejected | Status::Unscored) {
        return Ok(None);
    }
    let columns = Columns::new(pack, segments, predictions, rater.map(Rater::detector))?;
    let status = |word: &Word| assessment.units[word.unit].status;
    let note_repeat = |word: &mut Word, _| word.is_repeated = status(word) == UnitStatus::Repeated;
    let mut reading = columns.reading(prompt, 0..assessment.phones.len(), |_| 0.0, note_repeat);
    reading.words.retain(|word| status(word) != UnitStatus::Skipped);
    if reading.words.is_empty() {
        return Ok(None);
    }
    take_evidence(&mut reading, assessment);
    let Rated { sentence, units } = rated(&reading, rater);
    assessment.ratings = Some(sentence);
    assessment.units.iter_mut().zip(units).for_each(|(unit, rating)| unit.rating = rating);
    Ok(Some(reading))
}

/// Gives the reading what the assessment holds against each phone, tone and stress.
fn take_evidence(reading: &mut Reading, assessment: &Assessment) {
    let Assessment { units, phones, tones, notes, .. } = assessment;
    for word in &mut reading.words {
        let own = &phones[phones.partition_point(|it| it.unit < word.unit)..];
        word.phones.iter_mut().zip(own).for_each(|(phone, assessed)| phone.log_odds = assessed.log_odds);
        let stress = units[word.unit].stress.as_ref().filter(|_| word.syllables > 1);
        word.stress = stress.map(|it| f32::from(it.rating) / 100.0);
        word.tone_log_odds = tones.binary_search_by_key(&word.unit, |it| it.unit).ok().map(|at| tones[at].log_odds);
    }
    reading.has_flat_pitch = notes.iter().any(|note| note.kind == NoteKind::FlatPitch);
}

/// Takes what was learned, and the rule for the rest. The reading has at least one word.
fn rated(reading: &Reading, rater: Option<&Rater>) -> Rated {
    let words = &reading.words;
    let word_ratings: Vec<f32> = match rater.and_then(|rater| rater.words(reading)) {
        Some(learned) => {
            words.iter().zip(learned).map(|(word, rating)| rating.min(rule::ceiling(reading, word))).collect()
        }
        None => words.iter().map(rule::word).collect(),
    };
    let mean_word = rule::mean(word_ratings.iter().copied()).unwrap_or(0.0);

    let learned = rater.map(|rater| rater.sentence(reading)).unwrap_or_default();
    let trust = ((words.len() - 1) as f32 / (MIN_SENTENCE_WORDS - 1) as f32).min(1.0);
    let or_rule =
        |aspect: Aspect, ruled: f32| learned[aspect as usize].map_or(ruled, |it| ruled + trust * (it - ruled));
    let fluency = or_rule(Aspect::Fluency, rule::fluency(reading));
    let heard = [or_rule(Aspect::Accuracy, mean_word), fluency, or_rule(Aspect::Prosody, rule::prosody(reading))];

    // A corpus may hold no fluent speaker with wrong words, and no flat voice. So the findings limit what was learned.
    let accuracy = heard[0].min(mean_word);
    let prosody = if reading.has_flat_pitch { heard[2].min(rule::MAX_FLAT_PROSODY) } else { heard[2] };
    let (unlimited, limited) = (rule::total(heard), rule::total([accuracy, fluency, prosody]));
    let total = or_rule(Aspect::Total, unlimited) * limited / unlimited;

    let points = |share: f32| (100.0 * share).round() as u8;
    let mut units = vec![0; reading.units];
    words.iter().zip(word_ratings).for_each(|(word, rating)| units[word.unit] = points(rating));
    let sentence = Ratings {
        total: points(total * words.len() as f32 / reading.units as f32),
        accuracy: points(accuracy),
        fluency: points(fluency * rule::after_repeats(reading)),
        prosody: points(prosody),
        // Rounded down, so that only a whole reading has 100.
        completeness: (100 * words.len() / reading.units) as u8,
    };
    Rated { sentence, units }
}
