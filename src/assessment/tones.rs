//! The tones of an utterance, as a learner is told of them.

use std::collections::HashSet;

use itertools::Itertools;

use super::{AssessedTone, Verdict};
use crate::acoustics::notes::{Note, NoteKind};
use crate::acoustics::scores::{ScoredPhone, UtteranceScores};
use crate::acoustics::tones::{self, HeardTone, ToneVerdict};
use crate::detectors::certainty::DOUBTFUL;
use crate::phonology::{Pack, RightTones, Tone, Unit};

/// One flattened tone is a slip, and says nothing of the recording.
const MIN_FLATTENED_TONES: usize = 2;

/// What is known of an [`AssessedTone`] besides.
#[derive(Debug, Clone)]
pub struct ToneFacts {
    pub right: Vec<Tone>,
    /// `None` unless the syllable was said and needs the pitch to move.
    pub is_flattened: Option<bool>,
    /// A fault of the recording hides it.
    pub is_obscured: bool,
}

/// Each tone with its evidence and advice. The verdicts are settled later, with the learner's other tones in view.
pub fn assess_tones(pack: &Pack, prompt: &[Unit], scores: &UtteranceScores) -> (Vec<AssessedTone>, Vec<ToneFacts>) {
    let mut phones: Vec<&[ScoredPhone]> = vec![&[]; prompt.len() + 1];
    scores.phones.chunk_by(|a, b| a.unit == b.unit).for_each(|own| phones[own[0].unit] = own);
    let repeated: HashSet<usize> = scores.repeats.iter().map(|&(unit, _)| unit).collect();
    let unsaid = vec![f32::NAN; pack.tones.len()];
    let (mut assessed, mut facts) = (Vec::new(), Vec::new());
    for (unit, written) in prompt.iter().enumerate() {
        // The time before a repeated unit is no pause: an earlier attempt filled it.
        let next = if repeated.contains(&(unit + 1)) { &[] } else { phones[unit + 1] };
        let right = right_tones(written, phones[unit], next);
        let said = scores.tones.get(unit).and_then(Option::as_ref);
        let log_posteriors = said.map_or(&unsaid, |it| &it.log_posteriors);
        let Some(verdict) = tones::judge(pack, &right.tones, log_posteriors) else { continue };
        assessed.push(AssessedTone {
            unit,
            tone: right.tones[0],
            heard: said.map_or(verdict.heard, |said| named(said, &right, &verdict)),
            score: verdict.score.into(),
            verdict: Verdict::Correct,
            doubtful: false,
            log_odds: verdict.log_odds,
            advice: said.and_then(|it| tones::advise(pack, &written.text, &right, it.movement.as_ref())),
        });
        let must_move = !right.tones.iter().filter_map(|&tone| pack.tone(tone)).any(tones::is_level);
        facts.push(ToneFacts {
            right: right.tones,
            is_flattened: said.filter(|_| must_move).map(|it| it.is_flat),
            // Noise can hide a tone, but cannot make a tracked pitch flat.
            is_obscured: scores.is_unit_obscured(unit) && !said.is_some_and(|it| it.is_flat),
        });
    }
    (assessed, facts)
}

fn right_tones(unit: &Unit, own: &[ScoredPhone], next: &[ScoredPhone]) -> RightTones {
    let end = own.iter().rev().find_map(|phone| phone.times).map(|(_, end)| end);
    let pause = next.iter().find_map(|phone| phone.times).zip(end).map(|((start, _), end)| start - end);
    unit.right_tones(&own.iter().map(|phone| phone.phone).collect_vec(), pause)
}

/// The syllable's habit may help to name its tone, but not against the evidence.
fn named(said: &HeardTone, right: &RightTones, verdict: &ToneVerdict) -> Tone {
    if verdict.log_odds > DOUBTFUL && right.tones.contains(&said.likeliest) { verdict.heard } else { said.likeliest }
}

pub fn flat_pitch(tones: &[ToneFacts]) -> Option<Note> {
    let are_flattened = tones.iter().filter_map(|it| it.is_flattened).collect_vec();
    let flattened = are_flattened.iter().filter(|&&it| it).count();
    (flattened >= MIN_FLATTENED_TONES && 2 * flattened >= are_flattened.len()).then(|| Note {
        kind: NoteKind::FlatPitch,
        text: "Your pitch hardly moved. Tones need the whole range of your voice: make them larger than feels natural."
            .into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detectors::certainty::SURE;
    use crate::phonology::Lexicon;

    /// `said` is in pinyin, with `pause` seconds after each syllable.
    fn assess(prompt: &str, said: &str, pause: f32, is_flat: bool) -> (Vec<AssessedTone>, Vec<Note>) {
        let pack = Pack::load("mandarin").unwrap();
        let mut scores = UtteranceScores::default();
        for (unit, syllable) in pack.read_heard(said).unwrap().into_iter().enumerate() {
            let start = unit as f32 * (0.3 + pause);
            let times = Some((start, start + 0.3));
            let scored = |&phone| ScoredPhone { times, ..ScoredPhone::unplaced(unit, phone) };
            scores.phones.extend(syllable.phones.iter().map(scored));
            let likeliest = syllable.tones[0];
            let log_posteriors = (1..=5).map(|tone| if tone == likeliest { 0.0 } else { -9.0 }).collect();
            scores.tones.push(Some(HeardTone { log_posteriors, likeliest, movement: None, is_flat }));
        }
        let (tones, facts) =
            assess_tones(&pack, &pack.read_prompt(prompt, &Lexicon::default()).unwrap().units, &scores);
        (tones, Vec::from_iter(flat_pitch(&facts)))
    }

    /// The expected tone of a syllable, and whether it was surely wrong.
    fn judged(prompt: &str, said: &str, pause: f32, unit: usize) -> (Tone, bool) {
        let tone = &assess(prompt, said, pause, false).0[unit];
        (tone.tone, tone.log_odds > SURE)
    }

    #[test]
    fn tones_are_calibrated_to_the_shared_scale() {
        assert_eq!(tones::SURE_LOG_ODDS, SURE);
    }

    #[test]
    fn sandhi_does_not_cross_a_pause() {
        assert_eq!(judged("mǎ nǐ", "ma3 ni3", 0.0, 0), (2, true));
        assert_eq!(judged("mǎ nǐ", "ma3 ni3", 0.9, 0), (3, false));
        assert_eq!(judged("mǎ nǐ", "ma2 ni3", 0.9, 0), (3, true));
        assert_eq!(judged("一个", "yi1 ge4", 0.9, 0), (1, false));
        // A speaker who hesitates may have changed the tone already.
        assert_eq!(judged("mǎ nǐ", "ma2 ni3", 0.3, 0), (3, false));
        assert_eq!(judged("你好", "ni2 hao3", 0.9, 0), (3, false));
    }

    #[test]
    fn a_reading_keeps_its_own_tones() {
        assert_eq!(judged("他姓曾", "ta1 xing4 zeng4", 0.0, 2), (1, true));
        assert_eq!(judged("他姓曾", "ta1 xing4 zeng2", 0.0, 2), (1, true));
        assert_eq!(judged("他姓曾", "ta1 xing4 zeng1", 0.0, 2), (1, false));
        assert_eq!(judged("单", "dan4", 0.0, 0), (1, true));
        assert_eq!(judged("单", "shan4", 0.0, 0), (4, false));
    }

    #[test]
    fn advice_explains_sandhi_only_where_it_applied() {
        let advice = |prompt, said, pause| assess(prompt, said, pause, false).0.remove(0).advice.unwrap();
        assert!(advice("你好", "ni3 hao3", 0.0).contains("Before another third tone, 你 rises."));
        assert!(advice("不要", "bu4 yao4", 0.0).contains("Before a fourth tone, 不 rises."));
        assert!(advice("一天", "yi2 tian1", 0.0).contains("一 falls."));
        assert!(!advice("你好", "ni1 hao3", 0.9).contains("Before"));
    }

    #[test]
    fn a_syllable_that_was_not_said_gets_no_advice() {
        let tones = assess("他们", "ta1", 0.0, false).0;
        assert_eq!((tones[1].score, &tones[1].advice), (1.0, &None));
    }

    #[test]
    fn flat_pitch_is_noted_only_where_it_should_have_moved() {
        let notes = |prompt| assess(prompt, "ma1 ma1 ma1", 0.0, true).1.len();
        assert_eq!(["ma2 ma1 ma4", "ma1 ma1 ma5", "ma1 ma4 ma1"].map(notes), [1, 0, 0]);
        assert!(assess("ma2 ma1 ma4", "ma2 ma1 ma4", 0.0, false).1.is_empty());
    }
}
