//! Whether a syllable had a right tone, and what to change if not.

use crate::phonology::{Pack, Tone, ToneShape};

/// A tone is wrong when the right ones together are less likely than this. It is chance among five tones, so the
/// likeliest is then a wrong one.
pub const MIN_RIGHT_POSTERIOR: f32 = 0.2;

#[derive(Debug, Clone, PartialEq)]
pub struct ToneVerdict {
    pub heard: Tone,
    /// The probability that none of the right tones was said.
    pub score: f32,
    pub is_wrong: bool,
    /// For a wrong tone: what to do with the pitch.
    pub advice: Option<String>,
}

/// `log_posteriors` follow the pack's tones, and are NaN for a syllable that was not said. `right` begins with the
/// expected tone. `None` for a unit without tones.
pub fn judge(pack: &Pack, right: &[Tone], log_posteriors: &[f32]) -> Option<ToneVerdict> {
    let expected = pack.tone(*right.first()?)?;
    let tones = || pack.tones.iter().zip(log_posteriors);
    // Ties go to the last tone, which in Mandarin is the neutral one: the nearest to no sound.
    let (heard, _) = tones().max_by(|a, b| a.1.total_cmp(b.1))?;
    let is_said = log_posteriors.iter().all(|it| !it.is_nan());
    let likely: f32 = tones().filter(|(tone, _)| right.contains(&tone.number)).map(|(_, it)| it.exp()).sum();
    let score = if is_said { (1.0 - likely).clamp(0.0, 1.0) } else { 1.0 };
    let is_wrong = !is_said || (likely < MIN_RIGHT_POSTERIOR && !right.contains(&heard.number));
    let advice = is_wrong.then(|| match contrast(expected, heard).filter(|_| is_said) {
        Some(contrast) => format!("{contrast} {}", expected.advice),
        None => expected.advice.clone(),
    });
    Some(ToneVerdict { heard: heard.number, score, is_wrong, advice })
}

/// The plainest difference between two contours of levels from 1 to 5.
fn contrast(expected: &ToneShape, heard: &ToneShape) -> Option<&'static str> {
    // Only the first step counts, since a dipping tone rarely gets to rise again.
    let outline = |tone: &ToneShape| match tone.contour[..] {
        [start, next, ..] => Some((start, i16::from(next) - i16::from(start))),
        _ => None,
    };
    let Some((start, step)) = outline(heard) else { return Some("The syllable was too short and light.") };
    let (right_start, right_step) = outline(expected)?;
    Some(if step <= -2 && right_step >= 0 {
        "Your pitch fell."
    } else if step >= 2 && right_step <= 0 {
        "Your pitch rose."
    } else if step == 0 && right_step.abs() >= 2 {
        "Your pitch stayed level."
    } else if start > right_start {
        "Your pitch began too high."
    } else {
        "Your pitch stayed too low."
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(right: &[Tone], posteriors: [f32; 5]) -> ToneVerdict {
        judge(&Pack::load("mandarin").unwrap(), right, &posteriors.map(f32::ln)).unwrap()
    }

    #[test]
    fn any_right_tone_passes_and_doubt_favours_the_learner() {
        let rising = [0.02, 0.9, 0.04, 0.02, 0.02];
        let sandhi = judged(&[3, 2], rising);
        assert_eq!((sandhi.heard, sandhi.is_wrong, sandhi.advice), (2, false, None));
        assert!((sandhi.score - 0.06).abs() < 1e-6 && judged(&[3], rising).is_wrong);
        assert!(!judged(&[1], [0.25, 0.6, 0.05, 0.05, 0.05]).is_wrong);
        let unsaid = judged(&[5], [f32::NAN; 5]);
        assert!(unsaid.is_wrong && unsaid.score == 1.0);
    }

    #[test]
    fn advice_names_what_the_pitch_did() {
        let cases =
            [(1, 4, "fell"), (4, 2, "rose"), (2, 1, "level"), (3, 4, "too high"), (2, 3, "too low"), (4, 5, "light")];
        for (expected, heard, words) in cases {
            let advice = judged(&[expected], [1, 2, 3, 4, 5].map(|it| if it == heard { 0.96 } else { 0.01 })).advice;
            assert!(advice.unwrap().split('.').next().unwrap().ends_with(words), "{expected} heard as {heard}");
        }
    }
}
