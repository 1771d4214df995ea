//! Training examples for the tone networks.

use std::collections::HashMap;

use fastrand::Rng;

use super::contour::{self, Contour, LONG_PAUSE, Perturbation, Syllable, contours};
use super::inputs::{ENCODER_PARTS, Inventory, write_encoder, write_pitch};
use super::prior::TonePrior;
use crate::frontend::features::Features;
use crate::learning::mlp::{Dataset, softmax};

/// The pitch network sees each example this often, each time in another manner.
pub const PERTURBATIONS: usize = 16;
/// An utterance of so few syllables is a word said alone, as carefully as learners speak.
const MAX_WORD_SYLLABLES: usize = 4;
/// Such words are rare among sentences, and count this many times.
const WORD_WEIGHT: usize = 3;
/// How much a tone that is also right counts beside the expected one.
const OTHER_RIGHT_TONE: f32 = 0.2;

/// A training utterance.
pub struct ToneUtterance<'a> {
    pub speaker: &'a str,
    pub fold: usize,
    pub features: &'a Features,
    pub syllables: Vec<Syllable>,
    /// For each syllable the right tones, counted from 0, with the expected one first. Empty where unknown.
    pub tones: Vec<Vec<usize>>,
}

impl ToneUtterance<'_> {
    fn labelled(&self) -> impl Iterator<Item = usize> {
        (0..self.tones.len()).filter(|&at| !self.tones[at].is_empty())
    }

    fn weight(&self) -> usize {
        if self.syllables.len() <= MAX_WORD_SYLLABLES { WORD_WEIGHT } else { 1 }
    }

    /// How many training examples it gives.
    pub fn examples(&self) -> usize {
        self.labelled().count() * self.weight()
    }
}

/// What both networks learn from.
pub struct ToneDataset<'a> {
    inventory: Inventory,
    utterances: &'a [&'a ToneUtterance<'a>],
    passages: Vec<Vec<Contour>>,
    /// A lesson and a syllable in it.
    examples: Vec<(usize, usize)>,
    /// Each speaker's lessons that are single words.
    words: HashMap<&'a str, Vec<usize>>,
    pub prior: TonePrior,
    seed: u64,
}

impl<'a> ToneDataset<'a> {
    pub fn new(inventory: Inventory, utterances: &'a [&'a ToneUtterance<'a>], seed: u64) -> Self {
        let (mut examples, mut words) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for (index, utterance) in utterances.iter().enumerate() {
            examples.extend(utterance.labelled().flat_map(|at| std::iter::repeat_n((index, at), utterance.weight())));
            if utterance.syllables.len() <= MAX_WORD_SYLLABLES {
                words.entry(utterance.speaker).or_default().push(index);
            }
        }
        let labelled =
            utterances.iter().flat_map(|it| it.labelled().map(|at| (&it.syllables[at].phones[..], it.tones[at][0])));
        let prior = TonePrior::count(inventory.tones, labelled);
        let passages = utterances.iter().map(|it| contours(&it.features.pitch, &it.syllables)).collect();
        Self { inventory, utterances, passages, examples, words, prior, seed }
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        let (utterance, at) = self.examples[example % self.examples.len()];
        let (syllable, right) = (&self.utterances[utterance].syllables[at], &self.utterances[utterance].tones[at]);
        let log_ratios = self.prior.log_ratios(&syllable.phones, Some(right[0]));
        outputs.iter_mut().zip(log_ratios).for_each(|(output, log_ratios)| *output += log_ratios);
        softmax(outputs);
        let credit = |(rank, &tone): (usize, &usize)| outputs[tone] * if rank == 0 { 1.0 } else { OTHER_RIGHT_TONE };
        let credits: Vec<f32> = right.iter().enumerate().map(credit).collect();
        let total: f32 = credits.iter().sum();
        right.iter().zip(credits).for_each(|(&tone, credit)| outputs[tone] -= credit / total);
    }

    /// A syllable's passage as it was, or recast as learners speak: a few syllables alone, or words strung together.
    fn resample_context(&self, utterance: usize, at: usize, random: &mut Rng) -> (Vec<Contour>, usize) {
        let passage = &self.passages[utterance];
        let words = self.words.get(self.utterances[utterance].speaker).filter(|_| passage.len() <= MAX_WORD_SYLLABLES);
        if let Some(words) = words.filter(|_| random.f32() < 0.5) {
            let (count, pause) = (random.usize(2..7), random.f32() * LONG_PAUSE);
            let (place, mut joined, mut moved) = (random.usize(..count), Vec::<Contour>::new(), 0);
            for index in 0..count {
                let first = joined.len();
                joined.extend(
                    &self.passages[if index == place { utterance } else { words[random.usize(..words.len())] }],
                );
                if index == place {
                    moved = first + at;
                }
                if index > 0 {
                    joined[first].pause_before = pause * random.f32();
                }
            }
            return (joined, moved);
        }
        let reach = if random.f32() < 0.15 { 0..2 } else { contour::REACH..contour::REACH + 1 };
        let first = at.saturating_sub(random.usize(reach.clone()));
        let mut kept = passage[first..passage.len().min(at + 1 + random.usize(reach))].to_vec();
        kept[0].pause_before = LONG_PAUSE;
        (kept, at - first)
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
        let (utterance, at) = dataset.examples[example % dataset.examples.len()];
        let mut random = Rng::with_seed(dataset.seed.rotate_left(32) ^ example as u64);
        let (passage, moved) = dataset.resample_context(utterance, at, &mut random);
        let perturbation = Perturbation { range: 0.65 + 0.6 * random.f32(), slowness: 0.8 + 0.6 * random.f32() };
        write_pitch(&passage, moved, perturbation, &dataset.utterances[utterance].syllables[at], input);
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
        ENCODER_PARTS * self.0.utterances[0].features.main.width()
    }

    fn outputs(&self) -> usize {
        self.0.inventory.tones
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        let (utterance, at) = self.0.examples[example];
        let utterance = self.0.utterances[utterance];
        write_encoder(&utterance.features.main, &utterance.syllables[at], input);
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        self.0.gradient(example, outputs);
    }
}
