//! Training examples for the tone networks.

use std::collections::HashMap;

use fastrand::Rng;

use super::contour::{self, Contour, LONG_PAUSE, Manner, Syllable, contours};
use super::inputs::{ENCODER_PARTS, Inventory, write_encoder, write_pitch};
use super::usage::Usage;
use crate::frontend::features::Features;
use crate::learning::mlp::{Examples, softmax};

/// The pitch network sees each example this often, each time in another manner.
pub const SHOWINGS: usize = 16;
/// An utterance of so few syllables is a word said alone, as carefully as learners speak.
const LONGEST_WORD: usize = 4;
/// Such words are rare among sentences, and count this many times.
const WORD_WEIGHT: usize = 3;
/// How much a tone that is also right counts beside the expected one.
const OTHER_RIGHT_TONE: f32 = 0.2;

/// A training utterance.
pub struct Lesson<'a> {
    pub speaker: &'a str,
    pub fold: usize,
    pub features: &'a Features,
    pub syllables: Vec<Syllable>,
    /// For each syllable the right tones, counted from 0, with the expected one first. Empty where unknown.
    pub tones: Vec<Vec<usize>>,
}

impl Lesson<'_> {
    fn labelled(&self) -> impl Iterator<Item = usize> {
        (0..self.tones.len()).filter(|&at| !self.tones[at].is_empty())
    }

    fn weight(&self) -> usize {
        if self.syllables.len() <= LONGEST_WORD { WORD_WEIGHT } else { 1 }
    }

    /// How many training examples it gives.
    pub fn examples(&self) -> usize {
        self.labelled().count() * self.weight()
    }
}

/// What both networks learn from.
pub struct Course<'a> {
    inventory: Inventory,
    lessons: &'a [&'a Lesson<'a>],
    passages: Vec<Vec<Contour>>,
    /// A lesson and a syllable in it.
    examples: Vec<(usize, usize)>,
    /// Each speaker's lessons that are single words.
    words: HashMap<&'a str, Vec<usize>>,
    pub usage: Usage,
    seed: u64,
}

impl<'a> Course<'a> {
    pub fn new(inventory: Inventory, lessons: &'a [&'a Lesson<'a>], seed: u64) -> Self {
        let (mut examples, mut words) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for (index, lesson) in lessons.iter().enumerate() {
            examples.extend(lesson.labelled().flat_map(|at| std::iter::repeat_n((index, at), lesson.weight())));
            if lesson.syllables.len() <= LONGEST_WORD {
                words.entry(lesson.speaker).or_default().push(index);
            }
        }
        let labelled =
            lessons.iter().flat_map(|it| it.labelled().map(|at| (&it.syllables[at].phones[..], it.tones[at][0])));
        let usage = Usage::count(inventory.tones, labelled);
        let passages = lessons.iter().map(|it| contours(&it.features.pitch, &it.syllables)).collect();
        Self { inventory, lessons, passages, examples, words, usage, seed }
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        let (lesson, at) = self.examples[example % self.examples.len()];
        let (syllable, right) = (&self.lessons[lesson].syllables[at], &self.lessons[lesson].tones[at]);
        let habit = self.usage.habit(&syllable.phones, Some(right[0]));
        outputs.iter_mut().zip(habit).for_each(|(output, habit)| *output += habit);
        softmax(outputs);
        let credit = |(rank, &tone): (usize, &usize)| outputs[tone] * if rank == 0 { 1.0 } else { OTHER_RIGHT_TONE };
        let credits: Vec<f32> = right.iter().enumerate().map(credit).collect();
        let total: f32 = credits.iter().sum();
        right.iter().zip(credits).for_each(|(&tone, credit)| outputs[tone] -= credit / total);
    }

    /// A syllable's passage as it was, or recast as learners speak: a few syllables alone, or words strung together.
    fn recast(&self, lesson: usize, at: usize, random: &mut Rng) -> (Vec<Contour>, usize) {
        let passage = &self.passages[lesson];
        let words = self.words.get(self.lessons[lesson].speaker).filter(|_| passage.len() <= LONGEST_WORD);
        if let Some(words) = words.filter(|_| random.f32() < 0.5) {
            let (count, pause) = (random.usize(2..7), random.f32() * LONG_PAUSE);
            let (place, mut joined, mut moved) = (random.usize(..count), Vec::<Contour>::new(), 0);
            for index in 0..count {
                let first = joined.len();
                joined.extend(&self.passages[if index == place { lesson } else { words[random.usize(..words.len())] }]);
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

pub struct PitchExamples<'a>(pub &'a Course<'a>);

impl Examples for PitchExamples<'_> {
    fn count(&self) -> usize {
        self.0.examples.len() * SHOWINGS
    }

    fn inputs(&self) -> usize {
        self.0.inventory.pitch_inputs()
    }

    fn outputs(&self) -> usize {
        self.0.inventory.tones
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        let course = self.0;
        let (lesson, at) = course.examples[example % course.examples.len()];
        let mut random = Rng::with_seed(course.seed.rotate_left(32) ^ example as u64);
        let (passage, moved) = course.recast(lesson, at, &mut random);
        let manner = Manner { range: 0.65 + 0.6 * random.f32(), slowness: 0.8 + 0.6 * random.f32() };
        write_pitch(&passage, moved, manner, &course.lessons[lesson].syllables[at], input);
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        self.0.gradient(example, outputs);
    }
}

pub struct EncoderExamples<'a>(pub &'a Course<'a>);

impl Examples for EncoderExamples<'_> {
    fn count(&self) -> usize {
        self.0.examples.len()
    }

    fn inputs(&self) -> usize {
        ENCODER_PARTS * self.0.lessons[0].features.main.width()
    }

    fn outputs(&self) -> usize {
        self.0.inventory.tones
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        let (lesson, at) = self.0.examples[example];
        let lesson = self.0.lessons[lesson];
        write_encoder(&lesson.features.main, &lesson.syllables[at], input);
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        self.0.gradient(example, outputs);
    }
}
