//! The evidence that a syllable had a wrong tone, and what to change.

use itertools::Itertools;

use super::Movement;
use crate::learning::calibration::probability;
use crate::phonology::{Pack, RightTones, Tone};

/// Before it is heard, a syllable is taken to have a right tone at these odds, whichever syllable it is. They were
/// chosen on training speakers, so that about 5% of their tones are doubtful.
const ODDS_OF_RIGHT: f32 = 2.0;
/// It is also the evidence against a syllable that was not said.
const MAX_LOG_ODDS: f32 = 20.0;

#[derive(Debug, Clone, PartialEq)]
pub struct ToneVerdict {
    /// The likeliest tone by the sound alone.
    pub heard: Tone,
    /// That none of the right tones was said, on the scale that all findings share.
    pub log_odds: f32,
    /// The same as a probability.
    pub score: f32,
}

/// `log_posteriors` follow the pack's tones, and are NaN for a syllable that was not said. `None` for a unit without
/// tones.
pub fn judge(pack: &Pack, right: &[Tone], log_posteriors: &[f32]) -> Option<ToneVerdict> {
    pack.tone(*right.first()?)?;
    // Ties go to the last tone, which in Mandarin is the neutral one: the nearest to no sound.
    let heard = pack.tones.get(log_posteriors.iter().position_max_by(|a, b| a.total_cmp(b))?)?.number;
    if log_posteriors.iter().any(|it| it.is_nan()) {
        return Some(ToneVerdict { heard, log_odds: MAX_LOG_ODDS, score: 1.0 });
    }
    let log_odds = log_odds(log_posteriors, |index| right.contains(&pack.tones[index].number));
    Some(ToneVerdict { heard, log_odds, score: probability(log_odds.into()) })
}

/// The posteriors take all tones as equally likely, so their ratio is one of likelihoods.
pub(super) fn log_odds(log_posteriors: &[f32], is_right: impl Fn(usize) -> bool) -> f32 {
    let (mut right, mut wrong) = (f32::MIN_POSITIVE, 0.0);
    for (index, log_posterior) in log_posteriors.iter().enumerate() {
        *(if is_right(index) { &mut right } else { &mut wrong }) += log_posterior.exp();
    }
    let rivals = log_posteriors.len().saturating_sub(1).max(1) as f32;
    (wrong / rivals / right / ODDS_OF_RIGHT).ln().clamp(-MAX_LOG_ODDS, MAX_LOG_ODDS)
}

/// What the pitch did in the unit `text`, why sandhi asks for another tone than is written, and how to say that tone.
pub fn advise(pack: &Pack, text: &str, right: &RightTones, movement: Option<&Movement>) -> Option<String> {
    let expected = pack.tone(*right.tones.first()?)?;
    let (contrast, sandhi) = (movement.and_then(|it| it.contrast(expected)), right.explain_sandhi(text));
    Some([contrast, sandhi.as_deref(), Some(&expected.advice)].into_iter().flatten().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(right: &[Tone], posteriors: [f32; 5]) -> ToneVerdict {
        judge(&Pack::load("mandarin").unwrap(), right, &posteriors.map(f32::ln)).unwrap()
    }

    #[test]
    fn any_right_tone_passes_and_no_evidence_is_no_finding() {
        let rising = [0.01, 0.96, 0.01, 0.01, 0.01];
        let sandhi = judged(&[3, 2], rising);
        assert!(sandhi.heard == 2 && sandhi.log_odds < -4.0, "{sandhi:?}");
        assert!((judged(&[3], rising).log_odds - (99.0_f32 / 8.0).ln()).abs() < 1e-4);
        assert!((judged(&[1], [0.2; 5]).score - 1.0 / 3.0).abs() < 1e-6);
        assert_eq!(judged(&[1, 2, 3, 4, 5], rising).log_odds, -MAX_LOG_ODDS);
        let unsaid = judged(&[5], [f32::NAN; 5]);
        assert_eq!((unsaid.score, unsaid.log_odds), (1.0, MAX_LOG_ODDS));
    }
}
