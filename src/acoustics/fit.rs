//! Fits an acoustic model to training speakers.
//!
//! A flat start aligns the phones, and screening drops the recordings that are not their prompt. Well-said phones teach
//! their states, and badly said ones a variant, unless the speaker merges them. Each network is trained on all training
//! speakers and without each third of them, so that a training speaker is scored by one that never saw them.

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use super::align::supplied_span;
use super::aligner::Aligner;
use super::augment::augment;
use super::classifier::{Classes, FrameClassifier, LabelledFrame};
use super::delivery::DeliveryModel;
use super::grader::{self, GradedPhone, Grader, SegmentFeatures};
use super::listener::Sounds;
use super::model::{AcousticModel, FoldModel};
use super::states::States;
use super::stress::StressModel;
use super::tones::ToneModel;
use super::training::{FrameTarget, TrainingUtterance};
use super::units::true_units;
use super::verification::{Trial, Verifier, doubted_trial, trials};
use super::{flat_start, mergers, screening};
use crate::corpus::Utterance;
use crate::error::Fault;
use crate::frontend::Threads;
use crate::frontend::features::{FeatureExtractor, Features, SpectralFeatures, speech_in};
use crate::frontend::spill::Spill;
use crate::learning::folds::{CrossFitted, SpeakerFolds, left_out};
use crate::phonology::{Pack, Unit};
use crate::progress::Progress;
use crate::{Error, Result, storage};

// These numbers were set by hand.
const FOLDS: usize = 3;
/// A corpus counts as labelled where more than one token in this many is marked as mispronounced.
const MAX_TOKENS_PER_ERROR: usize = 200;
const MAX_VERIFIER_UTTERANCES: usize = 2000;
/// The wrong prompts that an utterance is tried against are chosen among this many.
const WRONG_PROMPT_DRAWS: usize = 8;

/// A training utterance with all that fitting reads of its sound.
pub struct UtteranceFeatures<'a> {
    utterance: &'a Utterance,
    pub features: Features,
    spectral: SpectralFeatures,
}

impl<'a> UtteranceFeatures<'a> {
    pub fn new(utterance: &'a Utterance, extractor: &FeatureExtractor, samples: &[f32], spill: &Arc<Spill>) -> Self {
        let speech = speech_in(samples, supplied_span(utterance));
        let mut features = extractor.extract_excerpt(&speech, Threads::One);
        features.main.offer_to(spill);
        Self { utterance, features, spectral: SpectralFeatures::new(&speech.samples) }
    }
}

/// Returns the utterances with the model, so that their features need not be computed again.
pub fn fit<'a>(
    pack: &Pack,
    extractor: &FeatureExtractor,
    extracted: Vec<UtteranceFeatures<'a>>,
    spill: &Arc<Spill>,
    seed: u64,
    progress: &dyn Progress,
) -> Result<(AcousticModel, Vec<TrainingUtterance<'a>>)> {
    let (states, capabilities) = (States::new(pack), extractor.front_end().capabilities());
    let frames_by_speaker = extracted.iter().map(|it| (it.utterance.speaker.as_str(), it.features.frames()));
    let folds = SpeakerFolds::balanced(frames_by_speaker, FOLDS);
    let mut utterances = extracted.into_iter().filter_map(|it| evenly_aligned(&states, &folds, it)).collect_vec();
    if utterances.is_empty() {
        return Err(Error::InsufficientData(Fault::new("no training recording is long enough for its prompt")));
    }
    flat_start::refine(&states, &mut utterances, capabilities.alignment_width, progress)?;
    screening::reject_mismatches(&states, &mut utterances, capabilities.alignment_width, progress)?;
    // Nothing else reads the cepstra.
    utterances.iter_mut().for_each(|utterance| utterance.spectral = SpectralFeatures::default());
    // With one fold, leaving it out would leave nothing to train on.
    let fold_count = if utterances.iter().map(|it| it.fold).all_equal() { 0 } else { folds.count() };

    // Labels already say which tokens are wrong. With next to none, speakers are only presumed to be right.
    let seeks_mergers = fold_count == FOLDS && !is_labelled(&utterances);
    let mergers = if seeks_mergers { mergers::find(pack, &utterances, FOLDS, seed, progress)? } else { Vec::new() };
    utterances.iter_mut().for_each(|utterance| mergers::exclude(&mergers, utterance));

    let recorded = utterances.len();
    if capabilities.reads_log_mel {
        utterances.extend(augmented_copies(pack, extractor, &utterances, spill, seed, progress)?);
    }
    let (classes, frames) = Classes::of(pack, &utterances, recorded, !capabilities.is_pretrained);
    let segments = grader_features(&utterances[..recorded]);
    let training_set = TrainingSet { pack, classes: &classes, utterances: &utterances, frames, segments };
    let networks = training_set.train(fold_count, seed, progress)?;
    utterances.truncate(recorded);

    let tones = ToneModel::fit(pack, &utterances, fold_count, capabilities.carries_tone, seed, progress)?;
    let stress = StressModel::fit(pack, &utterances, fold_count, seed, progress)?;
    let delivery = DeliveryModel::fit(&utterances, fold_count, progress)?;
    let verifier = train_verifier(pack, &classes, &networks, &utterances, seed, progress)?;
    spill.check()?;
    let model = AcousticModel {
        stamp: 0,
        phones: pack.phones.iter().map(|phone| phone.name.clone()).collect(),
        front_end: extractor.front_end().clone(),
        classes,
        networks,
        folds,
        verifier,
        mergers,
        tones,
        stress,
        delivery,
        has_listener: capabilities.is_pretrained && Sounds::of(pack).is_some(),
    };
    Ok((model, utterances))
}

/// `None` where the recording has fewer frames than its prompt has states.
fn evenly_aligned<'a>(
    states: &States,
    folds: &SpeakerFolds,
    extracted: UtteranceFeatures<'a>,
) -> Option<TrainingUtterance<'a>> {
    let UtteranceFeatures { utterance, features, spectral } = extracted;
    let units = true_units(utterance);
    let needed: usize = units.iter().flat_map(|unit| &unit.phones).map(|&phone| states.of(phone).len()).sum();
    if needed == 0 || needed > features.frames() {
        return None;
    }
    let alignment = flat_start::even_split(states, &units, &features.loudness);
    let targets = utterance.annotations.iter().map(FrameTarget::of).collect();
    Some(TrainingUtterance {
        record: utterance,
        units,
        features,
        spectral,
        fold: folds.of(&utterance.speaker)?,
        alignment,
        targets,
        is_rejected: false,
    })
}

fn is_labelled(utterances: &[TrainingUtterance]) -> bool {
    let targets = utterances.iter().flat_map(|utterance| &utterance.targets);
    MAX_TOKENS_PER_ERROR * targets.clone().filter(|&&target| target == FrameTarget::Mispronounced).count()
        > targets.count()
}

fn augmented_copies<'a>(
    pack: &Pack,
    extractor: &FeatureExtractor,
    utterances: &[TrainingUtterance<'a>],
    spill: &Arc<Spill>,
    seed: u64,
    progress: &dyn Progress,
) -> Result<Vec<TrainingUtterance<'a>>> {
    progress.start("Varying the voices", utterances.len() as u64);
    let copy = |(index, utterance)| {
        let mut random = Rng::with_seed(storage::fingerprint(&(seed, index)));
        let mut copy = augment(pack, extractor, utterance, &mut random);
        copy.iter_mut().for_each(|copy| copy.features.main.offer_to(spill));
        progress.advance(1).map(|()| copy).transpose()
    };
    utterances.par_iter().enumerate().filter_map(copy).collect()
}

/// What the grader reads of each utterance, or nothing where grades are too few for one.
fn grader_features(utterances: &[TrainingUtterance]) -> Vec<SegmentFeatures> {
    if utterances.iter().flat_map(TrainingUtterance::grades).count() < grader::MIN_GRADES {
        return Vec::new();
    }
    let features = |it: &TrainingUtterance| SegmentFeatures::new(&it.features.main.in_memory(), &it.alignment.phones);
    utterances.par_iter().map(features).collect()
}

/// What the frame classifiers and the graders learn from.
struct TrainingSet<'a> {
    pack: &'a Pack,
    classes: &'a Classes,
    /// The recorded utterances come first, then their copies.
    utterances: &'a [TrainingUtterance<'a>],
    frames: Vec<LabelledFrame>,
    /// Grades are learned from the recorded utterances alone.
    segments: Vec<SegmentFeatures>,
}

impl TrainingSet<'_> {
    fn train(self, folds: usize, seed: u64, progress: &dyn Progress) -> Result<CrossFitted<FoldModel>> {
        let work = |fold| {
            self.classes.work(self.pack, self.frames_without(fold).len())
                + Grader::work(self.grades_without(fold).len())
        };
        progress.start("Training the frame classifiers", left_out(folds).map(work).sum::<usize>() as u64);
        CrossFitted::fit(folds, |fold| {
            let (frames, graded) = (self.frames_without(fold), self.grades_without(fold));
            let (classifier, grader) = rayon::join(
                || FrameClassifier::train(self.pack, self.classes, self.utterances, frames, seed, progress),
                || (!graded.is_empty()).then(|| Grader::train(&graded, self.pack.phones.len(), seed, progress)),
            );
            Ok(FoldModel { classifier: classifier?, grader: grader.transpose()? })
        })
    }

    fn frames_without(&self, fold: Option<usize>) -> Vec<LabelledFrame> {
        self.frames.iter().copied().filter(|frame| Some(self.utterances[frame.utterance()].fold) != fold).collect()
    }

    fn grades_without(&self, fold: Option<usize>) -> Vec<GradedPhone<'_>> {
        let mut graded = Vec::new();
        for (utterance, features) in self.utterances.iter().zip(&self.segments) {
            if Some(utterance.fold) != fold {
                graded.extend(utterance.grades().map(|(position, grade)| GradedPhone { features, position, grade }));
            }
        }
        graded
    }
}

fn train_verifier(
    pack: &Pack,
    classes: &Classes,
    networks: &CrossFitted<FoldModel>,
    utterances: &[TrainingUtterance],
    seed: u64,
    progress: &dyn Progress,
) -> Result<Option<Verifier>> {
    let sample = utterances.iter().step_by(utterances.len().div_ceil(MAX_VERIFIER_UTTERANCES)).collect_vec();
    progress.start("Learning to tell other sentences", sample.len() as u64);
    let aligner = Aligner::new(pack);
    let trials_of = |(index, utterance): (usize, &&TrainingUtterance)| {
        let mut random = Rng::with_seed(seed ^ storage::fingerprint(&index));
        let classifier = &networks.for_fold(Some(utterance.fold)).classifier;
        let scores = classifier.scores(pack, classes, &utterance.features, Threads::One);
        let others = wrong_prompts(utterance, utterances, &mut random);
        progress.advance(1)?;
        if utterance.is_rejected {
            return Ok(Vec::from_iter(doubted_trial(&aligner, &scores, &utterance.units)));
        }
        Ok(trials(pack, &aligner, &scores, &utterance.units, &others, &mut random))
    };
    let trials: Vec<Vec<Trial>> = sample.par_iter().enumerate().map(trials_of).collect::<Result<_>>()?;
    Verifier::train(&trials.into_iter().flatten().collect_vec(), seed)
}

/// Two prompts of other utterances: any one, and the hardest, which is the closest in length.
fn wrong_prompts<'a>(own: &TrainingUtterance, all: &'a [TrainingUtterance], random: &mut Rng) -> Vec<&'a [Unit]> {
    let mut others = (0..WRONG_PROMPT_DRAWS).map(|_| &all[random.usize(..all.len())]).collect_vec();
    others.retain(|other| other.record.prompt.text != own.record.prompt.text && other.units != own.units);
    let closest = others.iter().min_by_key(|other| other.targets.len().abs_diff(own.targets.len()));
    others.first().into_iter().chain(closest).map(|other| other.units.as_slice()).collect()
}
