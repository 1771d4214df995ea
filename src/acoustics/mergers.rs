//! Finds training speakers who merge confusable phones, so that the model does not learn their merger as right.
//!
//! The judge reads the plain spectrum: an encoder hears the word that was meant, and would clear everyone.

use std::collections::BTreeMap;

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::take::{Token, TrainingUtterance};
use crate::Result;
use crate::frontend::features::part_of;
use crate::learning::mlp::{ClassificationSet, Mlp, MlpConfig};
use crate::learning::rows::{RowSlices, from_values};
use crate::learning::statistics::{mean_row, quantile};
use crate::phonology::{AttributeId, Pack, PhoneId};
use crate::progress::Progress;

const NETWORK: MlpConfig = MlpConfig {
    hidden: &[256],
    epochs: 6,
    batch_size: 256,
    learning_rate: 0.004,
    weight_decay: 0.05,
    input_dropout: 0.1,
    hidden_dropout: 0.1,
};
const PARTS: usize = 4;
/// Frames read after the phone, where a consonant's place shows in the vowel.
const FOLLOWING: usize = 2;
/// A speaker merges where the other side wins at least this share of the tokens, and this many standard deviations
/// more than is usual.
const MERGED_SHARE: f32 = 0.25;
const SIGMAS: f32 = 2.0;
const MIN_TOKENS: usize = 4;

/// A speaker whose `phones` were left out of training.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Merger {
    pub speaker: String,
    pub pattern: String,
    pub phones: Vec<PhoneId>,
}

/// One direction of a pattern, such as retroflexes said flat: each target with what is said for it.
struct Shift<'a> {
    pattern: &'a str,
    rivals: BTreeMap<PhoneId, Vec<PhoneId>>,
}

/// A speaker has few tokens of one phone, so a pattern's substitutions that lose the same attribute are judged together.
fn shifts(pack: &Pack) -> Vec<Shift<'_>> {
    let mut shifts: BTreeMap<(usize, Option<AttributeId>), Shift> = BTreeMap::new();
    for (index, pattern) in pack.patterns.iter().enumerate() {
        let lost = |target, heard| {
            pack.phone(target).attributes.iter().copied().filter(move |it| !pack.phone(heard).attributes.contains(it))
        };
        let times_lost = |attribute: &AttributeId| {
            pattern.substitutions.iter().filter(|it| lost(it.target, it.heard).any(|lost| lost == *attribute)).count()
        };
        for substitution in pattern.substitutions.iter().filter(|it| !pack.same_sound(it.target, it.heard)) {
            let key = (index, lost(substitution.target, substitution.heard).max_by_key(times_lost));
            let shift = shifts.entry(key).or_insert_with(|| Shift { pattern: &pattern.name, rivals: BTreeMap::new() });
            shift.rivals.entry(substitution.target).or_default().push(substitution.heard);
        }
    }
    shifts.into_values().collect()
}

/// The spectrum along each phone of a take, beside the take's mean, which tells the voice and the microphone.
fn describe(take: &TrainingUtterance) -> Vec<Vec<f32>> {
    let spectrum = take.plain.log_mel.matrix(take.features.frames());
    let voice = mean_row(&spectrum, take.alignment.phones.iter().flat_map(|aligned| aligned.frames.clone()));
    let phones = take.alignment.phones.iter().map(|aligned| {
        let frames = &aligned.frames;
        let after = frames.end..(frames.end + FOLLOWING).min(spectrum.nrows());
        let stretches = (0..PARTS).map(|part| part_of(frames, part, PARTS)).chain([after]);
        let mut input: Vec<f32> = stretches.flat_map(|stretch| mean_row(&spectrum, stretch)).collect();
        input.iter_mut().zip(voice.iter().cycle()).for_each(|(value, mean)| *value -= mean);
        input.extend(&voice);
        input.push((1.0 + frames.len() as f32).ln());
        input
    });
    phones.collect()
}

/// Marks the merged phones' tokens unusable, and lists the speakers.
pub fn filter(
    pack: &Pack,
    takes: &mut [TrainingUtterance],
    folds: usize,
    seed: u64,
    progress: &dyn Progress,
) -> Result<Vec<Merger>> {
    let described: Vec<Vec<Vec<f32>>> = takes.par_iter().map(describe).collect();
    let good: Vec<(usize, usize)> = (takes.iter().enumerate())
        .flat_map(|(take, it)| {
            (0..it.tokens.len()).filter(|&at| it.tokens[at] == Token::Good).map(move |at| (take, at))
        })
        .collect();
    let phone = |&(take, position): &(usize, usize)| takes[take].alignment.phones[position].phone;
    let inputs = |tokens: &[(usize, usize)]| {
        let values = tokens.iter().flat_map(|&(take, position)| &described[take][position]).copied().collect();
        from_values(described[0][0].len(), values)
    };
    progress.start("Looking for speakers who merge phones", (good.len() * (folds - 1) * NETWORK.epochs) as u64);
    let judge_fold = |fold: usize| {
        let (held_out, seen): (Vec<_>, Vec<_>) = good.iter().partition(|&&(take, _)| takes[take].fold == fold);
        let classes: Vec<usize> = seen.iter().map(|token| phone(token).index()).collect();
        let mut counts = vec![1.0_f32; pack.phones.len()];
        classes.iter().for_each(|&class| counts[class] += 1.0);
        let examples = ClassificationSet { inputs: inputs(&seen), classes, class_count: counts.len() };
        let mut scores = Mlp::train(&examples, NETWORK, seed + fold as u64, progress)?.apply(inputs(&held_out));
        for row in scores.row_slices_mut() {
            row.iter_mut().zip(&counts).for_each(|(score, count)| *score -= count.ln());
        }
        Ok((held_out, scores))
    };
    let judged: Vec<(Vec<(usize, usize)>, Array2<f32>)> =
        (0..folds).into_par_iter().map(judge_fold).collect::<Result<_>>()?;

    let mut mergers = Vec::new();
    for shift in shifts(pack) {
        let mut lost: BTreeMap<&str, Vec<bool>> = BTreeMap::new();
        for (token, scores) in judged.iter().flat_map(|(tokens, scores)| tokens.iter().zip(scores.row_slices())) {
            if let Some(rivals) = shift.rivals.get(&phone(token)) {
                let beaten = rivals.iter().any(|rival| scores[rival.index()] > scores[phone(token).index()]);
                lost.entry(&takes[token.0].utterance.speaker).or_default().push(beaten);
            }
        }
        lost.retain(|_, tokens| tokens.len() >= MIN_TOKENS);
        let share = |tokens: &Vec<bool>| tokens.iter().filter(|&&beaten| beaten).count() as f32 / tokens.len() as f32;
        let shares: Vec<f32> = lost.values().map(share).collect();
        if shares.is_empty() {
            continue;
        }
        // The judge errs too: a merger has to stand out from what chance gives the usual speaker.
        let usual = quantile(&shares, 0.5).max(0.03);
        let merges = |tokens: &Vec<bool>| {
            let spread = (usual * (1.0 - usual) / tokens.len() as f32).sqrt();
            share(tokens) >= MERGED_SHARE.max(usual + SIGMAS * spread)
        };
        mergers.extend(lost.iter().filter(|(_, tokens)| merges(tokens)).map(|(speaker, _)| Merger {
            speaker: speaker.to_string(),
            pattern: shift.pattern.to_owned(),
            phones: shift.rivals.keys().copied().collect(),
        }));
    }
    for take in takes {
        let merged: Vec<_> = mergers.iter().filter(|merger| merger.speaker == take.utterance.speaker).collect();
        for (token, aligned) in take.tokens.iter_mut().zip(&take.alignment.phones) {
            if *token == Token::Good && merged.iter().any(|merger| merger.phones.contains(&aligned.phone)) {
                *token = Token::Unusable;
            }
        }
    }
    Ok(mergers)
}
