//! The tones of an utterance, as a learner is told of them.

use super::{AssessedTone, Verdict};
use crate::acoustics::notes::Note;
use crate::acoustics::scores::UtteranceScores;
use crate::acoustics::tones::{self, ToneVerdict};
use crate::phonology::{Pack, Unit};

/// Each tone with its evidence and advice. The verdicts are settled later, with the learner's other tones in view.
pub fn assess_tones(pack: &Pack, prompt: &[Unit], scores: &UtteranceScores) -> (Vec<AssessedTone>, Vec<Note>) {
    let unsaid = vec![f32::NAN; pack.tones.len()];
    let assess = |(unit, written): (usize, &Unit)| {
        let log_posteriors = scores.tones.get(unit).and_then(Option::as_ref).map_or(&unsaid, |it| &it.log_posteriors);
        let ToneVerdict { heard, score, advice, .. } = tones::judge(pack, &written.tones, log_posteriors)?;
        let log_odds = (score / (1.0 - score)).ln().clamp(-20.0, 20.0);
        let (tone, score) = (written.tones[0], score.into());
        Some(AssessedTone { unit, tone, heard, score, verdict: Verdict::Correct, doubtful: false, log_odds, advice })
    };
    (prompt.iter().enumerate().filter_map(assess).collect(), Vec::new())
}
