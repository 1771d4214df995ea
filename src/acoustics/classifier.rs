//! The frame classifiers: one for the phones' states, and with cepstral features one per attribute category.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::frame_scores::{FrameScores, attribute_posteriors, logarithm};
use super::states::{SILENCE, States};
use super::take::{Token, TrainingUtterance};
use crate::Result;
use crate::frontend::features::{FRAME_SECONDS, Features};
use crate::learning::mlp::{Dataset, Mlp, MlpConfig, cross_entropy_gradient, softmax};
use crate::learning::rows::RowSlices;
use crate::phonology::{Pack, PhoneId};
use crate::progress::Progress;

const ON_ENCODER: MlpConfig = MlpConfig {
    hidden: &[384],
    epochs: 2,
    batch_size: 512,
    learning_rate: 0.003,
    weight_decay: 0.1,
    input_dropout: 0.15,
    hidden_dropout: 0.0,
};
/// Cepstra need the depth that an encoder would have supplied.
const ON_CEPSTRA: MlpConfig = MlpConfig { hidden: &[512, 256], epochs: 5, input_dropout: 0.1, ..ON_ENCODER };
const PER_CATEGORY: MlpConfig = MlpConfig { hidden: &[128], epochs: 2, ..ON_CEPSTRA };
/// Silence is plentiful and easy: one frame in this many is kept.
const SILENCE_STRIDE: usize = 4;
/// A phone gets a model of its mispronounced tokens once there are this many.
const MIN_VARIANT_TOKENS: usize = 25;
/// A class with next to no frames must not become the likeliest by its tiny prior.
const MIN_PRIOR: f32 = 5e-4;
/// Small corpora are gone through more often, until a network has seen this many frames.
const MIN_FRAMES_SEEN: usize = 200_000;

/// What all of a model's classifiers have in common.
#[derive(Clone, Serialize, Deserialize)]
pub struct Classes {
    /// The phones whose mispronounced tokens have a class of their own, after the states.
    pub variants: Vec<PhoneId>,
    /// Each class's share of the training frames.
    priors: Vec<f32>,
    /// Li's front end: a classifier for each category of attributes.
    per_category: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FrameClassifier {
    states: Mlp,
    /// Each has the category's attributes as classes, then one for frames with none of them.
    categories: Vec<Mlp>,
}

#[derive(Clone, Copy)]
pub struct LabelledFrame {
    take: u32,
    frame: u32,
    class: u16,
}

struct Frames<'a> {
    takes: &'a [TrainingUtterance<'a>],
    frames: Vec<LabelledFrame>,
    classes: usize,
}

impl Dataset for Frames<'_> {
    fn count(&self) -> usize {
        self.frames.len()
    }

    fn inputs(&self) -> usize {
        self.takes[0].features.main.width()
    }

    fn outputs(&self) -> usize {
        self.classes
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        let LabelledFrame { take, frame, .. } = self.frames[example];
        self.takes[take as usize].features.main.write(frame as usize, input);
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        cross_entropy_gradient(outputs, self.frames[example].class.into());
    }
}

impl Classes {
    /// The classes, and every frame that is an example of one. The takes after the `recorded` ones are copies.
    pub fn of(
        pack: &Pack,
        takes: &[TrainingUtterance],
        recorded: usize,
        per_category: bool,
    ) -> (Self, Vec<LabelledFrame>) {
        let states = States::new(pack);
        let mut mispronounced = vec![0; pack.phones.len()];
        for (token, aligned) in takes[..recorded].iter().flat_map(|take| take.tokens.iter().zip(&take.alignment.phones))
        {
            mispronounced[aligned.phone.index()] += usize::from(*token == Token::Mispronounced);
        }
        let variants: Vec<_> = pack.phone_ids().filter(|it| mispronounced[it.index()] >= MIN_VARIANT_TOKENS).collect();
        let mut frames = Vec::new();
        for (index, take) in takes.iter().enumerate() {
            let mut classes = take.alignment.states.clone();
            for (token, aligned) in take.tokens.iter().zip(&take.alignment.phones).filter(|it| *it.0 != Token::Good) {
                let variant = variants.binary_search(&aligned.phone).ok().filter(|_| *token == Token::Mispronounced);
                classes[aligned.frames.clone()].fill(variant.map(|variant| states.count() + variant));
            }
            frames.extend(classes.into_iter().enumerate().filter_map(|(frame, class)| {
                let class = class.filter(|&class| class != SILENCE || (frame + index) % SILENCE_STRIDE == 0)?;
                Some(LabelledFrame { take: index as u32, frame: frame as u32, class: class as u16 })
            }));
        }
        let mut counts = vec![1.0 + frames.len() as f32 * MIN_PRIOR; states.count() + variants.len()];
        frames.iter().for_each(|frame| counts[usize::from(frame.class)] += 1.0);
        let total: f32 = counts.iter().sum();
        (Self { variants, priors: counts.iter().map(|count| count / total).collect(), per_category }, frames)
    }

    /// Adds up the states of each phone; the variants follow.
    fn by_phone(&self, pack: &Pack, states: &States, classes: &[f32], out: &mut [f32]) {
        let (phones, variants) = out.split_at_mut(pack.phones.len());
        pack.phone_ids().for_each(|phone| phones[phone.index()] = classes[states.of(phone)].iter().sum());
        variants.copy_from_slice(&classes[states.count()..]);
    }

    /// Of each phone, then of each variant.
    pub fn log_priors(&self, pack: &Pack) -> Vec<f32> {
        let mut priors = vec![0.0; pack.phones.len() + self.variants.len()];
        self.by_phone(pack, &States::new(pack), &self.priors, &mut priors);
        priors.into_iter().map(f32::ln).collect()
    }

    fn config(&self, frames: usize) -> MlpConfig {
        let usual = if self.per_category { ON_CEPSTRA } else { ON_ENCODER };
        MlpConfig { epochs: usual.epochs.max(MIN_FRAMES_SEEN / frames.max(1)).min(12), ..usual }
    }

    /// What training on this many frames adds to the progress.
    pub fn work(&self, pack: &Pack, frames: usize) -> usize {
        let categories = if self.per_category { pack.categories.len() } else { 0 };
        frames * (self.config(frames).epochs + categories * PER_CATEGORY.epochs)
    }
}

impl LabelledFrame {
    pub fn take(self) -> usize {
        self.take as usize
    }
}

impl FrameClassifier {
    pub fn train(
        pack: &Pack,
        classes: &Classes,
        takes: &[TrainingUtterance],
        frames: Vec<LabelledFrame>,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let layout = States::new(pack);
        let mut categories = Vec::new();
        for category in pack.categories.iter().filter(|_| classes.per_category) {
            let relabel = |frame: &LabelledFrame| {
                let own = layout.phone_of(frame.class.into()).map_or(&[][..], |phone| &pack.phone(phone).attributes);
                let class = category.attributes.iter().position(|attribute| own.contains(attribute));
                LabelledFrame { class: class.unwrap_or(category.attributes.len()) as u16, ..*frame }
            };
            let plain = frames.iter().filter(|frame| usize::from(frame.class) < layout.count());
            let examples =
                Frames { takes, frames: plain.map(relabel).collect(), classes: category.attributes.len() + 1 };
            categories.push(Mlp::train(&examples, PER_CATEGORY, seed, progress)?);
        }
        let config = classes.config(frames.len());
        let states = Mlp::train(&Frames { takes, frames, classes: classes.priors.len() }, config, seed, progress)?;
        Ok(Self { states, categories })
    }

    pub fn scores(&self, pack: &Pack, classes: &Classes, features: &Features, inputs: &Array2<f32>) -> FrameScores {
        let layout = States::new(pack);
        let mut posteriors = self.states.apply(inputs.clone());
        let mut phones = Array2::zeros((inputs.nrows(), pack.phones.len() + classes.variants.len()));
        let mut states = Array2::zeros((inputs.nrows(), layout.count()));
        for (frame, row) in posteriors.row_slices_mut().enumerate() {
            softmax(row);
            // Phones compete among themselves, as in the papers; a variant is measured on their scale.
            let plain: f32 = row[..layout.count()].iter().sum();
            row.iter_mut().for_each(|posterior| *posterior /= plain);
            classes.by_phone(pack, &layout, row, phones.row_slice_mut(frame));
            let likelihoods = row.iter().zip(&classes.priors).map(|(posterior, prior)| posterior / prior);
            states.row_slice_mut(frame).iter_mut().zip(likelihoods).for_each(|(state, likelihood)| *state = likelihood);
        }
        let attributes = if self.categories.is_empty() {
            attribute_posteriors(pack, &phones)
        } else {
            self.attributes(pack, inputs)
        };
        FrameScores {
            states: logarithm(states),
            phones: logarithm(phones),
            attributes: logarithm(attributes),
            loudness: features.loudness.clone(),
            has_voice: features.has_voice,
            frame_seconds: FRAME_SECONDS,
        }
    }

    fn attributes(&self, pack: &Pack, inputs: &Array2<f32>) -> Array2<f32> {
        let mut attributes = Array2::zeros((inputs.nrows(), pack.attributes.len()));
        for (category, network) in pack.categories.iter().zip(&self.categories) {
            for (outputs, all) in network.apply(inputs.clone()).row_slices_mut().zip(attributes.row_slices_mut()) {
                softmax(outputs);
                category
                    .attributes
                    .iter()
                    .zip(outputs)
                    .for_each(|(attribute, output)| all[attribute.index()] = *output);
            }
        }
        attributes
    }
}
