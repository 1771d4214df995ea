//! Turns the evidence in learners' recordings into verdicts.

use itertools::Itertools;

use super::{AssessedPhone, Assessment, UnitStatus, Verdict};
use crate::detectors::certainty::{Certainty, Strictness};
use crate::detectors::{Decision, habit};
use crate::phonology::{PhoneId, Tone};
use crate::segments::schema::Status;

/// An assessment whose verdicts are still open.
pub struct Draft {
    pub assessment: Assessment,
    /// For each phone, which one of the pack it is, and whether a fault of the recording hides it.
    pub phones: Vec<(PhoneId, bool)>,
    /// The latter for each tone.
    pub obscured_tones: Vec<bool>,
}

/// A phone or a tone of a draft.
struct Token<'a, Sound> {
    speaker: &'a str,
    sound: Sound,
    log_odds: f32,
    is_obscured: bool,
}

impl Draft {
    fn token<Sound>(&self, sound: Sound, unit: usize, log_odds: f32, is_obscured: bool) -> Token<'_, Sound> {
        let Assessment { speaker, reason, units, .. } = &self.assessment;
        let is_read = matches!(Status::of(reason.as_ref()), Status::Accepted | Status::Partial);
        let is_spoken = is_read && units[unit].status != UnitStatus::Skipped;
        let log_odds = if is_spoken { log_odds } else { Decision::UNSPOKEN.log_odds };
        Token { speaker, sound, log_odds, is_obscured: is_obscured && is_read }
    }

    fn phones(&self) -> impl Iterator<Item = Token<'_, PhoneId>> {
        let phones = self.assessment.phones.iter().zip(&self.phones);
        phones.map(|(it, &(phone, is_obscured))| self.token(phone, it.unit, it.log_odds, is_obscured))
    }

    fn tones(&self) -> impl Iterator<Item = Token<'_, Tone>> {
        let tones = self.assessment.tones.iter().zip(&self.obscured_tones);
        tones.map(|(it, &is_obscured)| self.token(it.tone, it.unit, it.log_odds, is_obscured))
    }
}

/// Each token's log odds in the light of its speaker's habits, and how sure that makes the finding.
fn weigh<Sound: std::hash::Hash + Eq + Copy + Send>(
    tokens: Vec<Token<Sound>>,
    weighs_habits: bool,
    strictness: Strictness,
) -> Vec<(f32, Certainty)> {
    let mut log_odds = tokens.iter().map(|token| token.log_odds).collect_vec();
    let key = |at: usize| (weighs_habits && !tokens[at].is_obscured).then(|| (tokens[at].speaker, tokens[at].sound));
    habit::pool(&mut log_odds, key);
    let weighed = |(token, log_odds): (&Token<Sound>, f32)| {
        let at_most = if token.is_obscured { Certainty::Doubtful } else { Certainty::Sure };
        (log_odds, strictness.certainty(log_odds).min(at_most))
    };
    tokens.iter().zip(log_odds).map(weighed).collect()
}

/// The drafts hold all recordings of their speakers. Phones are pooled only under a rule that `weighs_habits`.
pub fn settle(drafts: Vec<Draft>, weighs_habits: bool, strictness: Strictness) -> Vec<Assessment> {
    let phones = weigh(drafts.iter().flat_map(Draft::phones).collect(), weighs_habits, strictness);
    let tones = weigh(drafts.iter().flat_map(Draft::tones).collect(), true, strictness);
    let mut assessments = drafts.into_iter().map(|draft| draft.assessment).collect_vec();
    for (phone, (log_odds, certainty)) in assessments.iter_mut().flat_map(|it| &mut it.phones).zip(phones) {
        if weighs_habits {
            phone.score = Decision::of(log_odds).score.into();
        }
        settle_phone(phone, certainty);
    }
    for (tone, (log_odds, certainty)) in assessments.iter_mut().flat_map(|it| &mut it.tones).zip(tones) {
        tone.score = Decision::of(log_odds).score.into();
        (tone.verdict, tone.doubtful) = verdict(certainty);
        tone.advice.take_if(|_| certainty == Certainty::Right);
    }
    assessments
}

fn verdict(certainty: Certainty) -> (Verdict, bool) {
    (Verdict::of(certainty == Certainty::Sure), certainty == Certainty::Doubtful)
}

fn settle_phone(phone: &mut AssessedPhone, certainty: Certainty) {
    (phone.verdict, phone.doubtful) = verdict(certainty);
    if certainty == Certainty::Right {
        phone.heard.clone_from(&phone.phone);
        phone.feedback.clear();
        phone.omitted = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assessment::{AssessedTone, AssessedUnit};

    /// One syllable whose tone has these log odds.
    fn draft(speaker: &str, log_odds: f32, status: UnitStatus, is_obscured: bool) -> Draft {
        let (verdict, advice) = (Verdict::Correct, Some("Rise.".to_owned()));
        let tones =
            vec![AssessedTone { unit: 0, tone: 2, heard: 1, score: 0.5, verdict, doubtful: false, log_odds, advice }];
        let units = vec![AssessedUnit { status, ..AssessedUnit::default() }];
        let assessment = Assessment { speaker: speaker.into(), units, tones, ..Assessment::default() };
        Draft { assessment, phones: Vec::new(), obscured_tones: vec![is_obscured] }
    }

    /// `x` is incorrect, `?` doubtful and `.` right.
    fn marks(drafts: impl IntoIterator<Item = Draft>, strictness: Strictness) -> String {
        let mark = |it: Assessment| match (it.tones[0].verdict, it.tones[0].doubtful) {
            (Verdict::Incorrect, _) => 'x',
            (_, true) => '?',
            _ => '.',
        };
        settle(drafts.into_iter().collect(), true, strictness).into_iter().map(mark).collect()
    }

    #[test]
    fn a_habit_belongs_to_one_learner() {
        let slips =
            ["ann", "ann", "bo", "ann", "ann", "ann", "ann"].map(|name| draft(name, 0.6, UnitStatus::Spoken, false));
        assert_eq!(marks(slips, Strictness::Normal), "xx?xxxx");
    }

    #[test]
    fn skipped_and_obscured_tokens_make_no_habit_and_the_obscured_are_never_blamed() {
        let drafts = || {
            let others = (0..5).flat_map(|_| [(UnitStatus::Skipped, false), (UnitStatus::Spoken, true)]);
            [draft("ann", 0.6, UnitStatus::Spoken, false)]
                .into_iter()
                .chain(others.map(|it| draft("ann", 9.0, it.0, it.1)))
        };
        assert_eq!(marks(drafts(), Strictness::Normal), "?x?x?x?x?x?");
        assert_eq!(marks(drafts(), Strictness::Strict), "xx?x?x?x?x?");
    }
}
