//! What was heard in a scored segment, and what to say about it.

use super::{Advisor, AssessedPhone, Feedback, Insertion, Verdict, advising_forest};
use crate::acoustics::scores::{self, ScoredPhone};
use crate::detectors::{Forest, ScoreColumns, Trained};
use crate::phonology::{Pack, PhoneId};
use crate::segments::Segments;
use crate::segments::schema::Score;

/// Stands for the heard phone where there was none.
const NOTHING: &str = "sil";
/// A flagged phone that still leads every rival by this much was said unclearly, not replaced.
const CLEAR_LEAD: f32 = 3.0;

pub struct Judge<'a> {
    pack: &'a Pack,
    columns: ScoreColumns<'a>,
    advisor: Advisor<'a>,
    forest: Option<&'a Forest>,
    omitted: Option<&'a [f32]>,
}

impl<'a> Judge<'a> {
    pub fn new(pack: &'a Pack, trained: &'a Trained, segments: &'a Segments) -> Self {
        Self {
            pack,
            columns: ScoreColumns::new(pack, segments),
            advisor: Advisor::new(pack, segments),
            forest: advising_forest(trained),
            omitted: segments.find_score(Score::Cue("omitted")),
        }
    }

    /// The phone that the row sounds like; `None` where it was left out.
    pub fn heard(&self, row: usize, target: PhoneId, is_wrong: bool) -> Option<PhoneId> {
        if self.columns.is_silent(row) || (is_wrong && self.omitted.is_some_and(|omitted| omitted[row] > 0.0)) {
            return None;
        }
        let lead = |rival| self.columns.target_likelihood(target, row) - self.columns.likelihood(rival, row);
        let rival = self.advisor.rival(row, target).filter(|&it| lead(it) < if is_wrong { CLEAR_LEAD } else { 0.0 });
        Some(rival.unwrap_or(target))
    }

    /// Ranked advice from the path through the target's tree, given that the row is wrong.
    pub fn advice(&self, row: usize, target: PhoneId) -> Vec<Feedback> {
        match self.heard(row, target, true) {
            Some(heard) => self.advisor.advise(row, target, Some(heard).filter(|&it| it != target), self.forest),
            None => Vec::new(),
        }
    }

    pub(super) fn phone(
        &self,
        row: usize,
        of: &ScoredPhone,
        times: (f32, f32),
        score: f32,
        is_wrong: bool,
    ) -> AssessedPhone {
        let heard = self.heard(row, of.phone, is_wrong);
        AssessedPhone {
            unit: of.unit,
            phone: self.pack.phone(of.phone).spelled.clone(),
            start: times.0.into(),
            end: times.1.into(),
            score: score.into(),
            verdict: Verdict::of(is_wrong),
            doubtful: false,
            log_odds: if is_wrong { 3.0 } else { -3.0 },
            heard: heard.map_or(NOTHING, |heard| &self.pack.phone(heard).spelled).to_owned(),
            feedback: if is_wrong { self.advice(row, of.phone) } else { Vec::new() },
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
