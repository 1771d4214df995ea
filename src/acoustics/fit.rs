//! Fits an acoustic model to training speakers.

use std::collections::BTreeMap;

use fastrand::Rng;
use rayon::prelude::*;

use super::aligner::Aligner;
use super::classifier::{Classes, FrameClassifier, LabelledFrame};
use super::grader::{self, Graded, Grader, SegmentFeatures};
use super::model::{AcousticModel, FoldModel};
use super::states::States;
use super::take::{Token, TrainingUtterance, true_units};
use super::tones::ToneModel;
use super::verification::{Verifier, trials};
use super::{augment, flat_start, mergers};
use crate::corpus::Utterance;
use crate::error::Fault;
use crate::frontend::features::{FeatureExtractor, Features, PlainFeatures};
use crate::phonology::Pack;
use crate::progress::Progress;
use crate::{Error, Result};

const FOLDS: usize = 3;
/// Utterances that the verifier learns from.
const VERIFIER_UTTERANCES: usize = 2000;

/// A training utterance with its features.
pub type Material<'a> = (&'a Utterance, Features, PlainFeatures);

/// Returns the takes with the model, so that their features need not be computed again.
pub fn fit<'a>(
    pack: &Pack,
    extractor: &FeatureExtractor,
    material: Vec<Material<'a>>,
    seed: u64,
    progress: &dyn Progress,
) -> Result<(AcousticModel, Vec<TrainingUtterance<'a>>)> {
    let (states, front_end) = (States::new(pack), extractor.front_end());
    let folds = assign_folds(&material);
    let fold_count = folds.values().max().map_or(0, |last| last + 1);
    let mut takes: Vec<TrainingUtterance> = material.into_iter().filter_map(|it| take(&states, &folds, it)).collect();
    if takes.is_empty() {
        return Err(Error::InsufficientData(Fault::new("no training recording is long enough for its prompt")));
    }
    flat_start::refine(&states, &mut takes, front_end.capabilities().alignment_width, progress)?;
    // Labels already say which tokens are wrong. With next to none, speakers are only presumed to be right.
    let tokens = takes.iter().flat_map(|take| &take.tokens);
    let is_labelled = 200 * tokens.clone().filter(|&&token| token == Token::Mispronounced).count() > tokens.count();
    let mergers = if is_labelled || fold_count < FOLDS {
        Vec::new()
    } else {
        mergers::filter(pack, &mut takes, fold_count, seed, progress)?
    };

    let recorded = takes.len();
    let copies = copies(pack, extractor, &takes, seed, progress)?;
    takes.extend(copies);
    let (classes, frames) = Classes::of(pack, &takes, recorded, !front_end.capabilities().is_pretrained);
    let mut held_out = fold_models(pack, &classes, &takes, &takes[..recorded], &frames, seed, progress)?;
    let general = held_out.remove(0);
    takes.truncate(recorded);
    let tones = ToneModel::fit(pack, front_end, &takes, seed, progress)?;
    let phones = pack.phones.iter().map(|phone| phone.name.clone()).collect();
    let front_end = front_end.clone();
    let mut model = AcousticModel {
        stamp: 0,
        phones,
        front_end,
        classes,
        general,
        held_out,
        folds,
        verifier: None,
        mergers,
        tones,
    };
    model.verifier = verifier(pack, &model, &takes, seed, progress)?;
    Ok((model, takes))
}

/// The speaker with the most speech goes to the fold with the least, so that folds come out even.
fn assign_folds(material: &[Material]) -> BTreeMap<String, usize> {
    let mut frames: BTreeMap<&str, usize> = BTreeMap::new();
    material.iter().for_each(|(it, features, _)| *frames.entry(&it.speaker).or_default() += features.frames());
    let mut speakers: Vec<_> = frames.into_iter().collect();
    speakers.sort_by_key(|&(_, frames)| std::cmp::Reverse(frames));
    let mut sizes = [0; FOLDS];
    let place = |(speaker, frames): (&str, usize)| {
        let fold = (0..FOLDS).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
        sizes[fold] += frames + 1;
        (speaker.to_owned(), fold)
    };
    speakers.into_iter().map(place).collect()
}

fn take<'a>(states: &States, folds: &BTreeMap<String, usize>, material: Material<'a>) -> Option<TrainingUtterance<'a>> {
    let (utterance, features, plain) = material;
    let units = true_units(utterance);
    let needed: usize = units.iter().flat_map(|unit| &unit.phones).map(|&phone| states.of(phone).len()).sum();
    if needed == 0 || needed > features.frames() {
        return None;
    }
    let alignment = flat_start::even_split(states, &units, &features.loudness);
    let tokens = utterance.annotations.iter().map(Token::of).collect();
    Some(TrainingUtterance { utterance, units, features, plain, fold: folds[&utterance.speaker], alignment, tokens })
}

fn copies<'a>(
    pack: &Pack,
    extractor: &FeatureExtractor,
    takes: &[TrainingUtterance<'a>],
    seed: u64,
    progress: &dyn Progress,
) -> Result<Vec<TrainingUtterance<'a>>> {
    if !extractor.front_end().capabilities().reads_log_mel {
        return Ok(Vec::new());
    }
    progress.start("Varying the voices", takes.len() as u64);
    let copy = |(index, take)| {
        let mut random = Rng::with_seed(crate::storage::fingerprint(&(seed, index)));
        progress.advance(1).map(|()| augment::copy(pack, extractor, take, &mut random)).transpose()
    };
    takes.par_iter().enumerate().filter_map(copy).collect()
}

/// The listener for new speakers, then one without each fold. Grades are learned from the `recorded` takes alone.
fn fold_models(
    pack: &Pack,
    classes: &Classes,
    takes: &[TrainingUtterance],
    recorded: &[TrainingUtterance],
    frames: &[LabelledFrame],
    seed: u64,
    progress: &dyn Progress,
) -> Result<Vec<FoldModel>> {
    let folds = takes.iter().map(|take| take.fold + 1).max().unwrap_or(0);
    let grades = |take: &TrainingUtterance| take.utterance.annotations.iter().map(|it| it.grade).collect::<Vec<_>>();
    let has_grades = recorded.iter().flat_map(grades).flatten().count() >= grader::MIN_GRADES;
    let describe = |take: &TrainingUtterance| {
        SegmentFeatures::new(&take.features.main.matrix(take.features.frames()), &take.alignment.phones)
    };
    let described: Vec<SegmentFeatures> = recorded.par_iter().filter(|_| has_grades).map(describe).collect();

    let left_out = std::iter::once(None).chain((0..folds).filter(|_| folds > 1).map(Some));
    let lessons: Vec<(Vec<LabelledFrame>, Vec<Graded>)> = left_out
        .map(|fold| {
            let seen = |take: &TrainingUtterance| Some(take.fold) != fold;
            let graded = takes.iter().zip(&described).filter(|(take, _)| seen(take)).flat_map(|(take, described)| {
                grades(take).into_iter().enumerate().filter_map(move |(at, grade)| Some((described, at, grade?)))
            });
            (frames.iter().copied().filter(|frame| seen(&takes[frame.take()])).collect(), graded.collect())
        })
        .collect();
    let work =
        lessons.iter().map(|(frames, graded)| classes.work(pack, frames.len()) + graded.len() * grader::NETWORK.epochs);
    progress.start("Training the frame classifiers", work.sum::<usize>() as u64);
    let train = |(frames, graded): (Vec<LabelledFrame>, Vec<Graded>)| {
        let (classifier, grader) = rayon::join(
            || FrameClassifier::train(pack, classes, takes, frames, seed, progress),
            || (!graded.is_empty()).then(|| Grader::train(&graded, pack.phones.len(), seed, progress)).transpose(),
        );
        Ok(FoldModel { classifier: classifier?, grader: grader? })
    };
    lessons.into_par_iter().with_max_len(1).map(train).collect()
}

fn verifier(
    pack: &Pack,
    model: &AcousticModel,
    takes: &[TrainingUtterance],
    seed: u64,
    progress: &dyn Progress,
) -> Result<Option<Verifier>> {
    let sample: Vec<&TrainingUtterance> = takes.iter().step_by(takes.len().div_ceil(VERIFIER_UTTERANCES)).collect();
    progress.start("Learning to tell other sentences", sample.len() as u64);
    let aligner = Aligner::new(pack);
    let try_prompts = |(index, take): (usize, &&TrainingUtterance)| {
        let mut random = Rng::with_seed(seed ^ crate::storage::fingerprint(&index));
        let fold_model = model.held_out.get(take.fold).unwrap_or(&model.general);
        let inputs = take.features.main.matrix(take.features.frames());
        let scores = fold_model.classifier.scores(pack, &model.classes, &take.features, &inputs);
        let mut others: Vec<&TrainingUtterance> = (0..8).map(|_| &takes[random.usize(..takes.len())]).collect();
        others.retain(|other| other.utterance.prompt.text != take.utterance.prompt.text && other.units != take.units);
        // Any one, and the hardest: the closest in length.
        let closest = others.iter().min_by_key(|other| other.tokens.len().abs_diff(take.tokens.len()));
        let others: Vec<_> = others.first().into_iter().chain(closest).map(|other| other.units.as_slice()).collect();
        progress.advance(1)?;
        Ok(trials(pack, &aligner, &scores, &take.units, &others, &mut random))
    };
    let all: Vec<Vec<_>> = sample.par_iter().enumerate().map(try_prompts).collect::<Result<_>>()?;
    Verifier::train(&all.into_iter().flatten().collect::<Vec<_>>(), seed)
}
