//! Ratings that are learned from a corpus's experts.
//!
//! They are linear in a few summaries of a reading, so they carry over to accents and lengths that the corpus lacks.
//! On speechocean762's training speakers, trees, small networks and kernels gained about 0.01 in correlation at most.
//!
//! Cues of the pitch gained nothing. Presuming top ratings for natives costs up to 0.01, and lifts the total of the
//! Americans of `english-accents` from 73 to 95; that choice was made with them in view.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::reading::{Phone, Reading, Word};
use super::rule::{self, credit};
use crate::Result;
use crate::corpus::{Aspect, ExpertRatings, learnable_aspects};
use crate::learning::calibration::probability;
use crate::learning::ridge::Ridge;

// These numbers were set by hand.
const PENALTY: f32 = 10.0;
const MIN_RATED_WORDS: usize = 1000;
/// Shares are kept this far from 0 and 1 before their logit is taken.
const MIN_SCORE: f32 = 1e-4;
const MIN_LOST: f32 = 0.005;
/// No phone is shorter than a frame.
const MIN_PHONE_SECONDS: f32 = 0.02;
/// Hesitation for each gap is on a logarithmic scale above this many seconds.
const SHORT_HESITATION: f32 = 0.2;

/// Store it with [`crate::storage`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rater {
    /// The detector whose scores and grades it reads.
    detector: String,
    words: Option<Ridge>,
    sentences: Vec<(Aspect, Ridge)>,
}

impl Rater {
    /// `None` where too few of the readings are rated to learn anything.
    pub(super) fn fit(detector: &str, rated: &[(Reading, &ExpertRatings)]) -> Result<Option<Self>> {
        let inputs = rated.iter().map(|(reading, _)| sentence_inputs(reading)).collect_vec();
        let mut sentences = Vec::new();
        for aspect in learnable_aspects(rated.iter().map(|it| it.1)) {
            let examples = inputs.iter().zip(rated).filter_map(|(inputs, it)| Some((inputs.clone(), it.1.of(aspect)?)));
            sentences.push((aspect, regression(examples)?));
        }
        let (mut words, mut by_experts) = (Vec::new(), 0);
        for (reading, ratings) in rated {
            for (word, inputs) in reading.words.iter().zip(word_inputs(reading)) {
                words.extend(ratings.of_word(word.unit).map(|rating| (inputs, rating)));
                by_experts += usize::from(ratings.of_word(word.unit).is_some() && !ratings.is_presumed);
            }
        }
        let words = (by_experts >= MIN_RATED_WORDS).then(|| regression(words.into_iter())).transpose()?;
        Ok((words.is_some() || !sentences.is_empty()).then(|| Self { detector: detector.to_owned(), words, sentences }))
    }

    pub fn detector(&self) -> &str {
        &self.detector
    }

    pub fn rates_words(&self) -> bool {
        self.words.is_some()
    }

    pub fn rates(&self, aspect: Aspect) -> bool {
        self.sentences.iter().any(|it| it.0 == aspect)
    }

    /// From 0 to 1, for each of the reading's words.
    pub(super) fn words(&self, reading: &Reading) -> Option<Vec<f32>> {
        let regression = self.words.as_ref()?;
        Some(word_inputs(reading).map(|inputs| predict(regression, &inputs)).collect())
    }

    /// From 0 to 1, by [`Aspect`].
    pub(super) fn sentence(&self, reading: &Reading) -> [Option<f32>; Aspect::ALL.len()] {
        let inputs = sentence_inputs(reading);
        Aspect::ALL.map(|aspect| Some(predict(&self.sentences.iter().find(|it| it.0 == aspect)?.1, &inputs)))
    }
}

fn regression(examples: impl Iterator<Item = (Vec<f32>, f32)>) -> Result<Ridge> {
    let examples = examples.collect_vec();
    let rows = examples.iter().map(|(inputs, rating)| (&inputs[..], std::slice::from_ref(rating))).collect_vec();
    Ridge::fit(&rows, PENALTY)
}

fn predict(regression: &Ridge, inputs: &[f32]) -> f32 {
    regression.predict(inputs)[0].clamp(0.0, 1.0)
}

fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    rule::mean(values).unwrap_or(0.0)
}

fn logit(share: f32, margin: f32) -> f32 {
    let share = share.clamp(margin, 1.0 - margin);
    (share / (1.0 - share)).ln()
}

fn worst(word: &Word, share: impl Fn(&Phone) -> f32) -> f32 {
    word.phones.iter().map(share).fold(0.0, f32::max)
}

/// The chance that any of the word's phones is at fault, if each is by its own `share`.
fn any(word: &Word, share: impl Fn(&Phone) -> f32) -> f32 {
    1.0 - word.phones.iter().map(|phone| 1.0 - share(phone)).product::<f32>()
}

fn mean_of_phones(reading: &Reading, value: impl Fn(&Phone) -> f32) -> f32 {
    mean(reading.words.iter().flat_map(|word| &word.phones).map(value))
}

/// Stored regressions depend on the order.
fn word_inputs(reading: &Reading) -> impl Iterator<Item = Vec<f32>> {
    // Experts are milder with a word where the speaker is good.
    let speaker = [mean_of_phones(reading, |it| it.lost).sqrt(), reading.delivery[Aspect::Accuracy as usize]];
    reading.words.iter().map(move |word| {
        let of_phones = |share: fn(&Phone) -> f32| [worst(word, share), mean(word.phones.iter().map(share))];
        let ([worst_lost, mean_lost], any_lost) = (of_phones(|it| it.lost), any(word, |it| it.lost));
        let mut inputs = vec![worst_lost, worst_lost.sqrt(), worst_lost.powi(2), mean_lost, mean_lost.sqrt(), any_lost];
        inputs.extend(of_phones(|it| it.score).into_iter().chain(of_phones(|it| it.lost_by_grader)));
        inputs.extend([any(word, |it| it.score), (word.phones.len() as f32).ln()]);
        inputs.extend([rule::lowest_credit(word), word.tone_log_odds.map_or(1.0, credit)]);
        inputs.extend(speaker.into_iter().flat_map(|level| [level, level * any_lost]));
        inputs
    })
}

/// Means and rates alone, so that length does not count. Stored regressions depend on the order.
fn sentence_inputs(reading: &Reading) -> Vec<f32> {
    let words = &reading.words;
    let of_words = |value: fn(&Word) -> f32| mean(words.iter().map(value));
    let tones = || words.iter().filter_map(|word| word.tone_log_odds);
    let phones = words.iter().map(|word| word.phones.len()).sum::<usize>() as f32;
    let speech: f32 = words.iter().map(Word::seconds).sum();
    let hesitation: f32 = words.iter().map(|word| word.hesitation).sum();
    let sounds = [
        mean_of_phones(reading, |it| it.lost).sqrt(),
        mean_of_phones(reading, |it| logit(it.lost, MIN_LOST)),
        mean_of_phones(reading, |it| it.score),
        mean_of_phones(reading, |it| logit(it.score, MIN_SCORE)),
        mean_of_phones(reading, |it| it.lost_by_grader),
        of_words(|word| worst(word, |it| it.lost)),
        of_words(|word| any(word, |it| it.lost).powi(2)),
        of_words(|word| any(word, |it| it.score)).sqrt(),
        of_words(rule::lowest_credit),
        mean(tones().map(credit)),
        mean(tones().map(|log_odds| probability(log_odds.into()))).sqrt(),
    ];
    let timing = [
        (speech / phones).max(MIN_PHONE_SECONDS).ln(),
        ((speech + hesitation) / phones).max(MIN_PHONE_SECONDS).ln(),
        (hesitation / (words.len() as f32 - 1.0).max(1.0) / SHORT_HESITATION).ln_1p(),
    ];
    sounds.into_iter().chain(timing).chain(reading.delivery).collect()
}
