//! How the two networks' logits become one posterior, and how that is set on held-out speakers.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::classifier::SyllableLogits;
use super::verdict::log_odds;
use crate::learning::mlp::softmax;

/// The log odds from which a finding is sure. A test holds it to the scale that all findings share.
pub const SURE_LOG_ODDS: f32 = 2.2;
/// Calibration leaves at most this share of the held-out training syllables sure to be wrong. It was set by hand.
const MAX_FLAG_RATE: f32 = 0.013;
/// Calibration tries inverse temperatures from 1.5 down, in fiftieths.
const CALIBRATION_STEPS: u8 = 75;
const STEPS_PER_UNIT: f32 = 50.0;

// The numbers below were chosen on training speakers, as recorded and as Praat resynthesised them.
/// The encoder also hears length and voice quality, which a learner may have right while the pitch is wrong. So it
/// never outweighs the pitch.
const ENCODER_SHARES: [f32; 4] = [0.0, 0.15, 0.3, 0.45];
/// The encoder's network has met few voices that say a syllable alone.
const MAX_LONE_ENCODER_SHARE: f32 = 0.3;
/// The logits of a syllable with this many voiced frames are multiplied by `USUAL_WEIGHT`.
const USUAL_FRAMES: f32 = 6.0;
const USUAL_WEIGHT: f32 = 1.1;
/// The weight grows with the voiced frames, and has half of its limit at this many.
const HALF_WEIGHT_FRAMES: f32 = 4.0;
/// With less voice than this a tone cannot be told, and no logit lies further below the best than `UNSURE_SPREAD`.
const MIN_VOICED_FRAMES: f32 = 2.5;
const UNSURE_SPREAD: f32 = 2.8;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Fusion {
    /// It multiplies the logits, so that one fixed threshold suits every model.
    #[serde(rename = "sharpness")]
    pub inverse_temperature: f32,
    #[serde(default = "highest_share")]
    pub encoder_share: f32,
}

fn highest_share() -> f32 {
    ENCODER_SHARES[ENCODER_SHARES.len() - 1]
}

/// A syllable as a classifier that did not see its speaker scored it.
pub struct HeldOutSyllable<'a> {
    pub logits: SyllableLogits,
    pub right_tones: &'a [usize],
}

impl Fusion {
    /// A model that no other speaker has tested gets about half of what calibration gives on `mandarin-native`.
    pub fn uncalibrated() -> Self {
        Self { inverse_temperature: 0.6, encoder_share: highest_share() }
    }

    /// The share that names most tones, at the highest inverse temperature that keeps to [`MAX_FLAG_RATE`].
    pub fn calibrate(syllables: &[HeldOutSyllable]) -> Option<Self> {
        let named_right = |&encoder_share: &f32| {
            let fusion = Self { inverse_temperature: 1.0, encoder_share };
            let likeliest = |it: &HeldOutSyllable| it.logits.likeliest(&fusion.posteriors(&it.logits));
            syllables.iter().filter(|it| it.right_tones.contains(&likeliest(it))).count()
        };
        let encoder_share = ENCODER_SHARES.into_iter().max_by_key(named_right).filter(|_| !syllables.is_empty())?;
        let at_step = |step: u8| Self { inverse_temperature: f32::from(step) / STEPS_PER_UNIT, encoder_share };
        let keeps_to_rate = |&step: &u8| {
            let flagged = syllables.iter().filter(|it| at_step(step).is_sure(it)).count();
            flagged as f32 <= MAX_FLAG_RATE * syllables.len() as f32
        };
        // A model that cannot tell the tones ends near 0, and flags nothing.
        Some(at_step((1..=CALIBRATION_STEPS).collect_vec().partition_point(keeps_to_rate) as u8))
    }

    fn is_sure(self, syllable: &HeldOutSyllable) -> bool {
        let log_posteriors = self.posteriors(&syllable.logits).into_iter().map(f32::ln).collect_vec();
        log_odds(&log_posteriors, |tone| syllable.right_tones.contains(&tone)) > SURE_LOG_ODDS
    }

    /// By the sound alone: no tone is likelier beforehand than another.
    pub fn posteriors(self, syllable: &SyllableLogits) -> Vec<f32> {
        let growth = |frames: f32| (frames + 1.0) / (frames + 1.0 + HALF_WEIGHT_FRAMES);
        let (mut share, mut frames) = (self.encoder_share, syllable.voiced_frames);
        if syllable.is_alone {
            // However long it is, one syllable does not show the speaker's range.
            (share, frames) = (share.min(MAX_LONE_ENCODER_SHARE), frames.min(USUAL_FRAMES));
        }
        let weight = self.inverse_temperature * USUAL_WEIGHT * growth(frames) / growth(USUAL_FRAMES);
        let encoder = syllable.encoder.as_ref().unwrap_or(&syllable.pitch);
        let fused = syllable.pitch.iter().zip(encoder).map(|(pitch, encoder)| pitch + share * (encoder - pitch));
        let mut logits = fused.map(|logit| weight * logit).collect_vec();
        if frames < MIN_VOICED_FRAMES {
            let floor = logits.iter().copied().fold(f32::MIN, f32::max) - UNSURE_SPREAD;
            logits.iter_mut().for_each(|logit| *logit = logit.max(floor));
        }
        softmax(&mut logits);
        logits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn syllable(pitch: [f32; 5], encoder: [f32; 5], voiced_frames: f32) -> HeldOutSyllable<'static> {
        let (pitch, encoder, habit) = (pitch.to_vec(), Some(encoder.to_vec()), vec![0.0; 5]);
        let logits = SyllableLogits { pitch, encoder, habit, voiced_frames, is_alone: false };
        HeldOutSyllable { logits, right_tones: &[0] }
    }

    #[test]
    fn evidence_grows_with_the_voice_and_a_scrap_of_it_is_never_sure() {
        let fusion = Fusion { inverse_temperature: 1.0, encoder_share: 0.3 };
        let (wrong, plainly_wrong) = ([0.0, 4.0, 0.0, 0.0, 0.0], [0.0, 50.0, 50.0, 50.0, 50.0]);
        assert_eq!([4.0, 15.0].map(|frames| fusion.is_sure(&syllable(wrong, wrong, frames))), [false, true]);
        assert!(!fusion.is_sure(&syllable(plainly_wrong, plainly_wrong, 2.0)));
    }

    #[test]
    fn calibration_drops_a_misleading_source_and_keeps_to_the_rate() {
        let leads = (0..1000u16).map(|at| f32::from(at) / 20.0 - 5.0);
        let syllables =
            leads.map(|it| syllable([it, 0.0, 0.0, 0.0, 0.0], [0.0, 9.0, 0.0, 0.0, 0.0], 6.0)).collect_vec();
        let fusion = Fusion::calibrate(&syllables).unwrap();
        let flagged = syllables.iter().filter(|it| fusion.is_sure(it)).count();
        assert!(fusion.encoder_share == 0.0 && (10..=13).contains(&flagged), "{fusion:?} flags {flagged}");
    }
}
