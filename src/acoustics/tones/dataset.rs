//! Training examples for the tone networks.
//!
//! They imitate learners: sentences are slowed, moved to other ranges and cut up. Words get other lengths and loudness,
//! because a native's long third tone would otherwise excuse any long syllable.

use std::collections::HashMap;
use std::ops::Range;

use fastrand::Rng;

use super::contour::{Contour, MAX_PAUSE_FRAMES, Syllable, contours};
use super::inputs::{EncoderView, Inventory, Perturbation, RANGE_CONTEXT, log_uniform, write_pitch};
use super::prior::TonePrior;
use crate::frontend::features::Features;
use crate::learning::mlp::{Dataset, softmax};

// The numbers in this file were set by hand.
/// The pitch network sees each example this often, each time perturbed in another way.
pub const PERTURBATIONS: usize = 16;
/// An utterance of so few syllables is a word said alone, as carefully as learners speak.
const MAX_WORD_SYLLABLES: usize = 4;
/// Such words are rare among sentences, and count this many times.
const WORD_WEIGHT: usize = 3;
/// How much a tone that is also right counts beside the expected one.
const OTHER_RIGHT_TONE: f32 = 0.2;
/// A word is this often shown in a string of its speaker's words.
const STRUNG_SHARE: f32 = 0.5;
const STRUNG_WORDS: Range<usize> = 2..7;
/// A syllable is this often cut out of its sentence, with one neighbour at most on each side.
const ISOLATED_SHARE: f32 = 0.15;
/// A syllable before a pause is this often shown alone, if it has so many voiced frames. Few speakers say words alone.
const FINAL_ALONE_SHARE: f32 = 0.5;
const MIN_FINAL_FRAMES: f32 = 6.0;
/// A native's length and loudness give away the tone of a word said alone, and a learner's do not. So they are this
/// often drawn afresh: a lone rime's frames and another's factor from these ranges, and the loudness from any syllable.
const VARIED_SHARE: f32 = 0.85;
const LONE_FRAMES: Range<f32> = 8.0..30.0;
const WORD_LENGTH_FACTORS: Range<f32> = 0.7..1.4;
const OTHER_LOUDNESS_SHARE: f32 = 0.6;
/// The end of a word's syllable is this often cut off. Many speakers leave out the whole rise of a dipping tone.
const CUT_SHARE: f32 = 0.35;
const KEPT: Range<f32> = 0.75..1.0;
const KEPT_OF_DIP: Range<f32> = 0.45..1.0;
/// Words are slow already, and their pace is varied this much of what a sentence's is.
const WORD_STRETCH: f32 = 0.5;

/// A training utterance.
pub struct ToneUtterance<'a> {
    pub speaker: &'a str,
    pub fold: usize,
    pub features: &'a Features,
    pub syllables: Vec<Syllable>,
    /// For each syllable the right tones, counted from 0, with the expected one first. Empty where unknown.
    pub tones: Vec<Vec<usize>>,
    /// For each syllable, whether the expected tone falls and rises again.
    pub dips: Vec<bool>,
}

impl ToneUtterance<'_> {
    /// The syllables whose tone is known.
    pub fn labelled(&self) -> impl Iterator<Item = usize> {
        (0..self.tones.len()).filter(|&at| !self.tones[at].is_empty())
    }

    fn is_word(&self) -> bool {
        self.syllables.len() <= MAX_WORD_SYLLABLES
    }

    fn weight(&self) -> usize {
        if self.is_word() { WORD_WEIGHT } else { 1 }
    }

    /// How many training examples it gives.
    pub fn examples(&self) -> usize {
        self.labelled().count() * self.weight()
    }
}

#[derive(Clone, Copy)]
struct Example {
    utterance: usize,
    syllable: usize,
}

/// What both networks learn from.
pub struct ToneDataset<'a> {
    inventory: Inventory,
    utterances: &'a [&'a ToneUtterance<'a>],
    passages: Vec<Vec<Contour>>,
    examples: Vec<Example>,
    /// Each speaker's utterances that are single words.
    words: HashMap<&'a str, Vec<usize>>,
    pub prior: TonePrior,
    seed: u64,
}

impl<'a> ToneDataset<'a> {
    pub fn new(inventory: Inventory, utterances: &'a [&'a ToneUtterance<'a>], seed: u64) -> Self {
        let mut examples = Vec::new();
        let mut words: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, utterance) in utterances.iter().enumerate() {
            for syllable in utterance.labelled() {
                examples.extend(std::iter::repeat_n(Example { utterance: index, syllable }, utterance.weight()));
            }
            if utterance.is_word() {
                words.entry(utterance.speaker).or_default().push(index);
            }
        }
        let expected_tones =
            utterances.iter().flat_map(|it| it.labelled().map(|at| (&it.syllables[at].phones[..], it.tones[at][0])));
        let prior = TonePrior::count(inventory.tones, expected_tones);
        let passages = utterances.iter().map(|it| contours(&it.features.pitch, &it.syllables)).collect();
        Self { inventory, utterances, passages, examples, words, prior, seed }
    }

    /// Indices past the end go round again.
    fn example(&self, index: usize) -> Example {
        self.examples[index % self.examples.len()]
    }

    fn syllable(&self, example: Example) -> &Syllable {
        &self.utterances[example.utterance].syllables[example.syllable]
    }

    /// The loss is the negative log of the right tones' weighted posteriors, with the prior added to the logits.
    fn gradient(&self, index: usize, outputs: &mut [f32]) {
        let example = self.example(index);
        let right = &self.utterances[example.utterance].tones[example.syllable];
        let prior = self.prior.log_ratios(&self.syllable(example).phones, Some(right[0]));
        outputs.iter_mut().zip(prior).for_each(|(logit, prior)| *logit += prior);
        softmax(outputs);
        let weight = |tone: usize| if tone == right[0] { 1.0 } else { OTHER_RIGHT_TONE };
        let credits: Vec<f32> = right.iter().map(|&tone| outputs[tone] * weight(tone)).collect();
        let total: f32 = credits.iter().sum();
        right.iter().zip(credits).for_each(|(&tone, credit)| outputs[tone] -= credit / total);
    }

    /// A passage for a syllable, its place there and a perturbation. They are real, or such as learners speak.
    fn resample(&self, example: Example, random: &mut Rng) -> (Vec<Contour>, usize, Perturbation) {
        let (utterance, whole) = (self.utterances[example.utterance], &self.passages[example.utterance]);
        let own = whole[example.syllable];
        let is_final = whole.get(example.syllable + 1).is_none_or(|next| next.pause_before >= MAX_PAUSE_FRAMES);
        let is_taken_alone = !utterance.is_word()
            && is_final
            && own.voiced_frames() >= MIN_FINAL_FRAMES
            && random.f32() < FINAL_ALONE_SHARE;
        let (mut passage, place) = if is_taken_alone {
            (vec![Contour { pause_before: MAX_PAUSE_FRAMES, ..own }], 0)
        } else if utterance.is_word() && random.f32() < STRUNG_SHARE {
            self.among_words(example, &self.words[utterance.speaker], random)
        } else {
            self.excerpt(example, random)
        };
        let mut stretch = if utterance.is_word() { WORD_STRETCH } else { 1.0 };
        if (utterance.is_word() || is_taken_alone) && random.f32() < VARIED_SHARE {
            let is_alone = is_taken_alone || whole.len() == 1;
            passage[place] = self.varied(example, passage[place], is_alone, random);
            stretch = if is_alone { 0.0 } else { stretch };
        }
        (passage, place, Perturbation::random(random, stretch))
    }

    fn varied(&self, example: Example, mut contour: Contour, is_alone: bool, random: &mut Rng) -> Contour {
        let utterance = self.utterances[example.utterance];
        if utterance.is_word() && random.f32() < CUT_SHARE {
            contour =
                contour.cut_to(log_uniform(if utterance.dips[example.syllable] { KEPT_OF_DIP } else { KEPT }, random));
        }
        if random.f32() < OTHER_LOUDNESS_SHARE {
            let other = self.example(random.usize(..self.examples.len()));
            contour = contour.swelling_like(&self.passages[other.utterance][other.syllable]);
        }
        contour.lasting(match is_alone {
            true => log_uniform(LONE_FRAMES, random),
            false => contour.rime_frames() * log_uniform(WORD_LENGTH_FACTORS, random),
        })
    }

    fn among_words(&self, example: Example, words: &[usize], random: &mut Rng) -> (Vec<Contour>, usize) {
        let count = random.usize(STRUNG_WORDS);
        let max_pause = random.f32() * MAX_PAUSE_FRAMES;
        let own_turn = random.usize(..count);
        let (mut passage, mut place) = (Vec::<Contour>::new(), 0);
        for turn in 0..count {
            let first = passage.len();
            if turn == own_turn {
                place = first + example.syllable;
                passage.extend(&self.passages[example.utterance]);
            } else {
                passage.extend(&self.passages[words[random.usize(..words.len())]]);
            }
            if turn > 0 {
                passage[first].pause_before = max_pause * random.f32();
            }
        }
        (passage, place)
    }

    fn excerpt(&self, Example { utterance, syllable }: Example, random: &mut Rng) -> (Vec<Contour>, usize) {
        let whole = &self.passages[utterance];
        let neighbours = if random.f32() < ISOLATED_SHARE { 0..2 } else { RANGE_CONTEXT..RANGE_CONTEXT + 1 };
        let first = syllable.saturating_sub(random.usize(neighbours.clone()));
        let end = whole.len().min(syllable + 1 + random.usize(neighbours));
        let mut passage = whole[first..end].to_vec();
        passage[0].pause_before = MAX_PAUSE_FRAMES;
        (passage, syllable - first)
    }
}

pub struct PitchDataset<'a>(pub &'a ToneDataset<'a>);

impl Dataset for PitchDataset<'_> {
    fn count(&self) -> usize {
        self.0.examples.len() * PERTURBATIONS
    }

    fn inputs(&self) -> usize {
        self.0.inventory.pitch_inputs()
    }

    fn outputs(&self) -> usize {
        self.0.inventory.tones
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        let dataset = self.0;
        let mut random = Rng::with_seed(dataset.seed.rotate_left(32) ^ example as u64);
        let example = dataset.example(example);
        let (passage, place, perturbation) = dataset.resample(example, &mut random);
        write_pitch(&passage, place, perturbation, dataset.syllable(example), input);
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        self.0.gradient(example, outputs);
    }
}

pub struct EncoderDataset<'a>(pub &'a ToneDataset<'a>);

impl Dataset for EncoderDataset<'_> {
    fn count(&self) -> usize {
        self.0.examples.len()
    }

    fn inputs(&self) -> usize {
        EncoderView::TRAINED.inputs(&self.0.utterances[0].features.main)
    }

    fn outputs(&self) -> usize {
        self.0.inventory.tones
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        let example = self.0.example(example);
        EncoderView::TRAINED.write(
            &self.0.utterances[example.utterance].features.main,
            self.0.syllable(example),
            input,
        );
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        self.0.gradient(example, outputs);
    }
}
