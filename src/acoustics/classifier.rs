//! The frame classifiers: one for the phones' states, and with cepstral features one per attribute category.

use itertools::Itertools;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::frame_scores::{FrameScores, attribute_posteriors, logarithm};
use super::states::{SILENCE, States};
use super::training::{FrameTarget, TrainingUtterance};
use crate::Result;
use crate::frontend::Threads;
use crate::frontend::features::{FRAME_SECONDS, Features};
use crate::learning::gemm::chunk_ranges;
use crate::learning::mlp::{Dataset, Mlp, MlpConfig, cross_entropy_gradient, softmax};
use crate::learning::rows::{RowSlices, from_rows};
use crate::phonology::{Pack, PhoneId};
use crate::progress::Progress;

// The numbers in this file were set by hand.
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
const MAX_EPOCHS: usize = 12;
/// So many frames are classified at a time, which keeps their inputs in a core's own cache.
const BLOCK_FRAMES: usize = 120;

/// What all of a model's classifiers have in common.
#[derive(Clone, Serialize, Deserialize)]
pub struct Classes {
    /// The phones whose mispronounced tokens have a class of their own, after the states.
    pub variants: Vec<PhoneId>,
    /// Each class's share of the training frames.
    priors: Vec<f32>,
    /// Each category of attributes has a classifier of its own, as in Li's front end.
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
    utterance: u32,
    frame: u32,
    class: u16,
}

struct FrameDataset<'a> {
    utterances: &'a [TrainingUtterance<'a>],
    frames: Vec<LabelledFrame>,
    classes: usize,
}

impl Dataset for FrameDataset<'_> {
    fn count(&self) -> usize {
        self.frames.len()
    }

    fn inputs(&self) -> usize {
        self.utterances[0].features.main.width()
    }

    fn outputs(&self) -> usize {
        self.classes
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        let LabelledFrame { utterance, frame, .. } = self.frames[example];
        self.utterances[utterance as usize].features.main.write(frame as usize, input);
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        cross_entropy_gradient(outputs, self.frames[example].class.into());
    }
}

impl Classes {
    /// The classes, and every frame that is an example of one. Augmented copies follow the `recorded` utterances.
    pub fn of(
        pack: &Pack,
        utterances: &[TrainingUtterance],
        recorded: usize,
        per_category: bool,
    ) -> (Self, Vec<LabelledFrame>) {
        let states = States::new(pack);
        let variants = variant_phones(pack, &utterances[..recorded]);
        let mut frames = Vec::new();
        for (index, utterance) in utterances.iter().enumerate() {
            for (frame, class) in frame_classes(&states, &variants, utterance).into_iter().enumerate() {
                if let Some(class) = class.filter(|&class| class != SILENCE || (frame + index) % SILENCE_STRIDE == 0) {
                    frames.push(LabelledFrame { utterance: index as u32, frame: frame as u32, class: class as u16 });
                }
            }
        }
        let priors = priors(&frames, states.count() + variants.len());
        (Self { variants, priors, per_category }, frames)
    }

    /// Adds up the states of each phone; the variants follow.
    fn by_phone(&self, pack: &Pack, states: &States, classes: &[f32], out: &mut [f32]) {
        let (phones, variants) = out.split_at_mut(pack.phones.len());
        for (phone, own) in states.phones().enumerate() {
            phones[phone] = 0.0;
            for posterior in &classes[own] {
                phones[phone] += posterior;
            }
        }
        variants.copy_from_slice(&classes[states.count()..]);
    }

    /// The log prior of each phone, then of each variant.
    pub fn log_priors(&self, pack: &Pack) -> Vec<f32> {
        let mut priors = vec![0.0; pack.phones.len() + self.variants.len()];
        self.by_phone(pack, &States::new(pack), &self.priors, &mut priors);
        priors.into_iter().map(f32::ln).collect()
    }

    fn config(&self, frames: usize) -> MlpConfig {
        let usual = if self.per_category { ON_CEPSTRA } else { ON_ENCODER };
        MlpConfig { epochs: usual.epochs.max(MIN_FRAMES_SEEN / frames.max(1)).min(MAX_EPOCHS), ..usual }
    }

    /// What training on this many frames adds to the progress.
    pub fn work(&self, pack: &Pack, frames: usize) -> usize {
        let categories = if self.per_category { pack.categories.len() } else { 0 };
        frames * (self.config(frames).epochs + categories * PER_CATEGORY.epochs)
    }
}

/// The phones that were mispronounced often enough for a class of their own, in ascending order.
fn variant_phones(pack: &Pack, utterances: &[TrainingUtterance]) -> Vec<PhoneId> {
    let mut mispronounced = vec![0; pack.phones.len()];
    for (aligned, target) in utterances.iter().flat_map(TrainingUtterance::phones) {
        mispronounced[aligned.phone.index()] += usize::from(target == FrameTarget::Mispronounced);
    }
    pack.phone_ids().filter(|phone| mispronounced[phone.index()] >= MIN_VARIANT_TOKENS).collect()
}

/// Each frame's class, or `None` where it teaches nothing.
fn frame_classes(states: &States, variants: &[PhoneId], utterance: &TrainingUtterance) -> Vec<Option<usize>> {
    let mut classes = utterance.alignment.states.clone();
    for (aligned, target) in utterance.phones() {
        let class = match target {
            FrameTarget::Good => continue,
            FrameTarget::Mispronounced => variants.binary_search(&aligned.phone).ok().map(|at| states.count() + at),
            FrameTarget::Unusable => None,
        };
        classes[aligned.frames.clone()].fill(class);
    }
    classes
}

fn priors(frames: &[LabelledFrame], classes: usize) -> Vec<f32> {
    let mut counts = vec![1.0 + frames.len() as f32 * MIN_PRIOR; classes];
    frames.iter().for_each(|frame| counts[usize::from(frame.class)] += 1.0);
    let total: f32 = counts.iter().sum();
    counts.iter().map(|count| count / total).collect()
}

impl LabelledFrame {
    pub fn utterance(self) -> usize {
        self.utterance as usize
    }
}

impl FrameClassifier {
    pub fn train(
        pack: &Pack,
        classes: &Classes,
        utterances: &[TrainingUtterance],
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
            let examples = FrameDataset {
                utterances,
                frames: plain.map(relabel).collect(),
                classes: category.attributes.len() + 1,
            };
            categories.push(Mlp::train(&examples, PER_CATEGORY, seed, progress)?);
        }
        let config = classes.config(frames.len());
        let states =
            Mlp::train(&FrameDataset { utterances, frames, classes: classes.priors.len() }, config, seed, progress)?;
        Ok(Self { states, categories })
    }

    /// There is at least one frame. The threads do not change the result.
    pub fn scores(&self, pack: &Pack, classes: &Classes, features: &Features, threads: Threads) -> FrameScores {
        let (main, blocks) = (features.main.in_memory(), chunk_ranges(features.frames(), BLOCK_FRAMES).collect_vec());
        let mut scored = vec![<[Array2<f32>; 3]>::default(); blocks.len()];
        threads.each(&mut scored, |(index, scores)| {
            let frames = &blocks[index];
            let inputs = from_rows(frames.len(), main.width(), |at, row| main.write(frames.start + at, row));
            *scores = self.classify(pack, classes, inputs).map(logarithm);
        });
        let [states, phones, attributes] = [0, 1, 2].map(|kind| {
            let values = scored.iter().map(|scores| scores[kind].values()).collect_vec().concat();
            Array2::from_shape_vec((features.frames(), scored[0][kind].ncols()), values)
                .expect("the blocks are as wide")
        });
        let (loudness, has_voice) = (features.loudness.clone(), features.has_voice);
        FrameScores { states, phones, attributes, loudness, has_voice, frame_seconds: FRAME_SECONDS }
    }

    /// The likelihoods of the states, the posteriors of the phones, and those of the attributes.
    fn classify(&self, pack: &Pack, classes: &Classes, inputs: Array2<f32>) -> [Array2<f32>; 3] {
        let layout = States::new(pack);
        let mut phones = Array2::zeros((inputs.nrows(), pack.phones.len() + classes.variants.len()));
        let mut states = Array2::zeros((inputs.nrows(), layout.count()));
        let attributes = (!self.categories.is_empty()).then(|| self.attributes(pack, &inputs));
        let mut posteriors = self.states.apply(inputs);
        for (frame, row) in posteriors.row_slices_mut().enumerate() {
            softmax(row);
            // Phones compete among themselves, as in the papers; a variant is measured on their scale.
            let plain: f32 = row[..layout.count()].iter().sum();
            row.iter_mut().for_each(|posterior| *posterior /= plain);
            classes.by_phone(pack, &layout, row, phones.row_slice_mut(frame));
            let likelihoods = row.iter().zip(&classes.priors).map(|(posterior, prior)| posterior / prior);
            states.row_slice_mut(frame).iter_mut().zip(likelihoods).for_each(|(state, likelihood)| *state = likelihood);
        }
        let attributes = attributes.unwrap_or_else(|| attribute_posteriors(pack, &phones));
        [states, phones, attributes]
    }

    fn attributes(&self, pack: &Pack, inputs: &Array2<f32>) -> Array2<f32> {
        let mut attributes = Array2::zeros((inputs.nrows(), pack.attributes.len()));
        for (category, network) in pack.categories.iter().zip(&self.categories) {
            for (outputs, all) in network.apply(inputs.clone()).row_slices_mut().zip(attributes.row_slices_mut()) {
                softmax(outputs);
                for (attribute, posterior) in category.attributes.iter().zip(outputs) {
                    all[attribute.index()] = *posterior;
                }
            }
        }
        attributes
    }
}
