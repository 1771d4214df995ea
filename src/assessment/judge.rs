//! What was heard in a scored segment, and what to say about it.

use super::advisor::Confusables;
use super::opinions::Opinions;
use super::{Advisor, AssessedPhone, Feedback, Insertion, Verdict, advising_forest};
use crate::acoustics::listener::{MARGIN_CUE, RIVAL_CUE, TARGET_CUE};
use crate::acoustics::measure::Cue;
use crate::acoustics::scores::{self, ScoredPhone};
use crate::detectors::certainty::Certainty;
use crate::detectors::{Decision, Forest, Trained};
use crate::phonology::{Pack, PhoneId};
use crate::segments::Segments;
use crate::segments::schema::{Pooling, Score};

/// Stands for the heard phone where there was none.
pub const NOTHING: &str = "sil";
/// A flagged phone that still leads every rival by this much was said unclearly, not replaced.
const CLEAR_LEAD: f32 = 3.0;

pub struct Judge<'a> {
    pack: &'a Pack,
    advisor: Advisor<'a>,
    forest: Option<&'a Forest>,
    omitted: Option<&'a [f32]>,
    opinions: Option<Opinions<'a>>,
}

impl<'a> Judge<'a> {
    pub fn new(pack: &'a Pack, trained: &'a Trained, segments: &'a Segments) -> Self {
        Self::with(&Confusables::of(pack), pack, trained, segments)
    }

    /// As [`Self::new`], for a caller with many tables.
    pub(super) fn with(
        confusables: &Confusables,
        pack: &'a Pack,
        trained: &'a Trained,
        segments: &'a Segments,
    ) -> Self {
        Self {
            pack,
            advisor: Advisor::with(confusables, pack, segments),
            forest: advising_forest(trained),
            omitted: segments.find_score(Score::Cue(Cue::Omitted.name())),
            opinions: confusables.sounds.clone().and_then(|sounds| Opinions::new(pack, sounds, segments)),
        }
    }

    /// Whether [`Self::heard`] reads this score column.
    pub fn hears_by(column: &str) -> bool {
        match Score::parse(column) {
            Some(Score::Cue(name)) => [Cue::Omitted.name(), MARGIN_CUE, TARGET_CUE, RIVAL_CUE].contains(&name),
            score => matches!(score, Some(Score::Phone(_) | Score::Attribute(Pooling::Mean, _))),
        }
    }

    /// The phone that the row sounds like; `None` where it was left out.
    pub fn heard(&self, row: usize, target: PhoneId, is_wrong: bool) -> Option<PhoneId> {
        let least_lead = if is_wrong { -CLEAR_LEAD } else { 0.0 };
        let columns = &self.advisor.columns;
        if columns.is_silent(row) {
            return None;
        }
        if let Some(opinions) = &self.opinions {
            return if opinions.margin(row) > least_lead { opinions.phone_heard(row, target) } else { Some(target) };
        }
        if is_wrong && self.omitted.is_some_and(|omitted| omitted[row] > 0.0) {
            return None;
        }
        let lead = |rival| columns.likelihood(rival, row) - columns.target_likelihood(target, row);
        Some(self.advisor.rival(row, target).filter(|&rival| lead(rival) > least_lead).unwrap_or(target))
    }

    /// The `heard` of `assess`, and the `predicted` of exports, filters and confusion matrices. A phone that passes
    /// without doubt is itself.
    pub fn predicted(&self, row: usize, target: PhoneId, certainty: Certainty) -> Option<PhoneId> {
        if certainty == Certainty::Right { Some(target) } else { self.heard(row, target, true) }
    }

    /// [`Self::predicted`] by name.
    pub fn predicted_name(&self, row: usize, target: PhoneId, certainty: Certainty) -> &'a str {
        self.predicted(row, target, certainty).map_or(NOTHING, |heard| &self.pack.phone(heard).name)
    }

    /// Ranked advice, given that the row is wrong. It comes from the path through the target's tree, unless the
    /// listener knows better.
    pub fn advice(&self, row: usize, target: PhoneId) -> Vec<Feedback> {
        let Some(heard) = self.heard(row, target, true) else { return Vec::new() };
        let advice = self.advisor.advise(row, target, Some(heard).filter(|&it| it != target), self.forest);
        match &self.opinions {
            Some(opinions) => opinions.amend(row, heard, advice),
            None => advice,
        }
    }

    /// The phone as if it were wrong, since a habit or a teacher may make it so. Its verdict is settled later.
    pub(super) fn phone(&self, row: usize, of: &ScoredPhone, times: (f32, f32), decision: Decision) -> AssessedPhone {
        let heard = self.heard(row, of.phone, true);
        AssessedPhone {
            unit: of.unit,
            phone: self.pack.phone(of.phone).spelled.clone(),
            start: times.0.into(),
            end: times.1.into(),
            score: decision.score.into(),
            verdict: Verdict::Correct,
            doubtful: false,
            log_odds: decision.log_odds,
            heard: heard.map_or(NOTHING, |heard| &self.pack.phone(heard).spelled).to_owned(),
            feedback: self.advice(row, of.phone),
            omitted: heard.is_none(),
        }
    }

    pub(super) fn insertion(&self, inserted: &scores::Insertion) -> Insertion {
        Insertion {
            unit: inserted.units_before.saturating_sub(1),
            heard: self.pack.phone(inserted.heard).spelled.clone(),
            start: inserted.times.0.into(),
            end: inserted.times.1.into(),
        }
    }
}
