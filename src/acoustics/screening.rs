//! Finds training recordings that are not their prompt, as when two prompt files were swapped.
//!
//! The verifier cannot tell yet, since it is trained last. The flat start's Gaussians can: the right prompt fits far
//! better than its own phones in another order, and a wrong one does not.

use itertools::Itertools;
use rayon::prelude::*;

use super::flat_start::Gaussians;
use super::states::States;
use super::training::TrainingUtterance;
use super::verification::{MIN_PHONES, RelativeLikelihoods, decoys};
use crate::Result;
use crate::error::counted;
use crate::learning::statistics::{highest, quantile};
use crate::phonology::Unit;
use crate::progress::Progress;

/// A prompt is rejected below this share of the corpus's median gain. It was chosen on speechocean762's training
/// speakers, with 64 prompts swapped: it finds 58 of those, and takes 8 of the 2,431 others for swapped.
const MIN_SHARE_OF_MEDIAN_GAIN: f32 = 1.0 / 3.0;
/// With a lower median gain the flat start itself has failed, and can judge nothing. Set by hand: the two
/// training corpora give 0.4 to 0.8.
const MIN_MEDIAN_GAIN: f32 = 0.2;
const MAX_NAMED: usize = 5;

/// Rejects the utterances that fit their prompt neither by their cepstra nor with `feature_width` features beside them.
pub fn reject_mismatches(
    states: &States,
    utterances: &mut [TrainingUtterance],
    feature_width: usize,
    progress: &dyn Progress,
) -> Result<()> {
    let widths = [0, feature_width].into_iter().dedup();
    let models: Vec<Gaussians> = widths.map(|width| Gaussians::fit(states, utterances, width)).try_collect()?;
    let gains: Vec<Option<f32>> = utterances.par_iter().map(|it| best_gain(states, &models, it)).collect();
    let known = gains.iter().flatten().copied().collect_vec();
    let median = if known.is_empty() { 0.0 } else { quantile(&known, 0.5) };
    if median < MIN_MEDIAN_GAIN {
        return Ok(());
    }
    let mut rejected = Vec::new();
    for (training, gain) in utterances.iter_mut().zip(gains) {
        if gain.is_some_and(|gain| gain < MIN_SHARE_OF_MEDIAN_GAIN * median) {
            training.reject();
            rejected.push(training.record.id.as_str());
        }
    }
    if !rejected.is_empty() {
        progress.note(&note(rejected));
    }
    Ok(())
}

/// The share of a decoy's cost that the prompt saves, under the model that favours it most. It is 1 for a perfect fit
/// and near 0 for another sentence. `None` where the prompt is too short to tell.
fn best_gain(states: &States, models: &[Gaussians], utterance: &TrainingUtterance) -> Option<f32> {
    let phones = |units: &[Unit]| units.iter().flat_map(|unit| unit.phones.clone()).collect_vec();
    let prompt = phones(&utterance.units);
    // Reversing the words of a one-word prompt gives no decoy.
    let decoys = decoys(&utterance.units).into_iter().filter(|decoy| phones(decoy) != prompt).collect_vec();
    if prompt.len() < MIN_PHONES || decoys.is_empty() {
        return None;
    }
    let gain = |model: &Gaussians| {
        let likelihoods = RelativeLikelihoods::new(states, model.likelihoods(utterance));
        1.0 - likelihoods.forced(&utterance.units) / likelihoods.chance(&decoys)
    };
    Some(highest(models.iter().map(gain))).filter(|gain| gain.is_finite())
}

fn note(mut names: Vec<&str>) -> String {
    names.sort_unstable();
    let more = if names.len() > MAX_NAMED { format!(" and {} more", names.len() - MAX_NAMED) } else { String::new() };
    format!(
        "The prompt does not fit the sound in {}, from which nothing is learned as correct: {}{more}.",
        counted(names.len(), "training recording"),
        names.iter().take(MAX_NAMED).join(", "),
    )
}
