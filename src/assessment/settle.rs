//! Turns the evidence in learners' recordings into verdicts.

use itertools::Itertools;

use super::corrections::{Subject, labelled_log_odds};
use super::{AssessedPhone, Assessment, Draft, UnitStatus, Verdict};
use crate::corpus::Label;
use crate::detectors::certainty::{Certainty, Strictness};
use crate::detectors::{Decision, habit};
use crate::phonology::{PhoneId, Tone};
use crate::segments::schema::Status;

/// A phone or a tone of a draft.
struct Token<'a, Sound> {
    /// The learner, the assignment and the sound.
    habit: (&'a str, &'a str, Sound),
    log_odds: f32,
    is_obscured: bool,
    label: Option<Label>,
}

impl Draft {
    fn token<Sound>(&self, subject: Subject, sound: Sound, log_odds: f32, is_obscured: bool) -> Token<'_, Sound> {
        let Assessment { speaker, assignment, reason, units, .. } = &self.assessment;
        let is_read = matches!(Status::of(reason.as_ref()), Status::Accepted | Status::Partial);
        let is_spoken = is_read && units[subject.unit(&self.assessment)].status != UnitStatus::Skipped;
        Token {
            habit: (speaker, assignment, sound),
            log_odds: if is_spoken { log_odds } else { Decision::UNSPOKEN.log_odds },
            is_obscured: is_obscured && is_read,
            label: self.labels.get(&subject).copied(),
        }
    }

    fn phone_tokens(&self) -> impl Iterator<Item = Token<'_, PhoneId>> {
        let phones = self.assessment.phones.iter().zip(&self.phones).enumerate();
        phones.map(|(at, (it, facts))| self.token(Subject::Phone(at), facts.phone, it.log_odds, facts.is_obscured))
    }

    fn tone_tokens(&self) -> impl Iterator<Item = Token<'_, Tone>> {
        let tones = self.assessment.tones.iter().zip(&self.tones);
        tones.map(|(it, facts)| self.token(Subject::Tone(it.unit), it.tone, it.log_odds, facts.is_obscured))
    }
}

/// Each token's log odds in the light of its speaker's habits, and how sure that makes the finding.
fn weigh<Sound: std::hash::Hash + Eq + Copy + Send>(
    tokens: &[Token<Sound>],
    weighs_habits: bool,
    strictness: Strictness,
) -> Vec<(f32, Certainty)> {
    // A dismissed token speaks against a habit. A confirmed one counts as it did, or each would raise new findings.
    let evidence = |it: &Token<Sound>| labelled_log_odds(it.log_odds, it.label.filter(|&it| it == Label::Correct));
    let mut log_odds = tokens.iter().map(evidence).collect_vec();
    habit::pool(&mut log_odds, |at| (weighs_habits && !tokens[at].is_obscured).then_some(tokens[at].habit));
    let weighed = |(token, log_odds): (&Token<Sound>, f32)| {
        let log_odds = labelled_log_odds(log_odds, token.label);
        let certainty = match token.label {
            Some(Label::Incorrect) => Certainty::Sure,
            None if !token.is_obscured => strictness.certainty(log_odds),
            _ => strictness.certainty(log_odds).min(Certainty::Doubtful),
        };
        (log_odds, certainty)
    };
    tokens.iter().zip(log_odds).map(weighed).collect()
}

/// The drafts hold all that their learners handed in for their assignments. Phones are pooled only under a rule that
/// `weighs_habits`.
pub(super) fn settle(drafts: Vec<Draft>, weighs_habits: bool, strictness: Strictness) -> Vec<Assessment> {
    let phones = weigh(&drafts.iter().flat_map(Draft::phone_tokens).collect_vec(), weighs_habits, strictness);
    let tones = weigh(&drafts.iter().flat_map(Draft::tone_tokens).collect_vec(), true, strictness);
    let mut assessments = drafts.into_iter().map(Draft::rated_as_labelled).collect_vec();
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
    use crate::assessment::tones::ToneFacts;
    use crate::assessment::{AssessedTone, AssessedUnit};

    /// One syllable whose tone has these log odds.
    fn draft(speaker: &str, log_odds: f32, status: UnitStatus, is_obscured: bool) -> Draft {
        let (verdict, advice) = (Verdict::Correct, Some("Rise.".to_owned()));
        let tones =
            vec![AssessedTone { unit: 0, tone: 2, heard: 1, score: 0.5, verdict, doubtful: false, log_odds, advice }];
        let units = vec![AssessedUnit { status, ..AssessedUnit::default() }];
        let assessment = Assessment { speaker: speaker.into(), units, tones, ..Assessment::default() };
        let tones = vec![ToneFacts { right: vec![2], is_flattened: None, is_obscured }];
        Draft { assessment, tones, ..Draft::default() }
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
    fn a_habit_belongs_to_one_assignment() {
        let slips = ["w1", "w1", "w2", "w1", "w1", "w1", "w1"].map(|week| {
            let mut draft = draft("ann", 0.6, UnitStatus::Spoken, false);
            draft.assessment.assignment = week.into();
            draft
        });
        assert_eq!(marks(slips, Strictness::Normal), "xx?xxxx");
    }

    #[test]
    fn a_label_decides_its_token_and_only_a_dismissal_moves_the_others() {
        let labelled = |slips: usize, label: Label, times: usize| {
            let mut drafts = vec![draft("ann", 0.6, UnitStatus::Spoken, false); slips];
            drafts[..times].iter_mut().for_each(|draft| _ = draft.labels.insert(Subject::Tone(0), label));
            marks(drafts, Strictness::Normal)
        };
        assert_eq!(labelled(6, Label::Correct, 4), "....??");
        assert_eq!(labelled(6, Label::Unsure, 4), "????xx");
        assert_eq!(labelled(2, Label::Incorrect, 1), "x?");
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
