//! The ratings of a project's utterances, from their stored scores.

use std::ops::Range;

use rayon::prelude::*;

use super::reading::{Columns, Reading, Word};
use super::{Rated, Rater, rated};
use crate::Result;
use crate::acoustics::tones;
use crate::corpus::{Split, Utterance};
use crate::detectors::{DecisionRule, Predictions, Trained};
use crate::phonology::{Pack, Unit};
use crate::segments::schema::{Score, Status};
use crate::segments::{Rows, Segments};

/// A project's segments, with the detectors' scores of them.
#[derive(Clone, Copy)]
pub struct ScoredCorpus<'a> {
    pub pack: &'a Pack,
    pub segments: &'a Segments,
    pub rows: &'a Rows,
    pub trained: &'a Trained,
    pub predictions: &'a Predictions,
}

impl ScoredCorpus<'_> {
    /// Learns from the training speakers, whose scores come from models that did not see them. `utterances` are all
    /// that the segments hold, in order. `None` where too few are rated.
    pub fn fit_rater(&self, utterances: &[&Utterance]) -> Result<Option<Rater>> {
        let rule = self.trained.rule();
        let grading = self.predictions.detectors().find(|name| self.predictions.grades(name).is_some());
        let Some(detector) = grading.or(rule.names().next()) else { return Ok(None) };
        let columns = Columns::new(self.pack, self.segments, self.predictions, Some(detector))?;
        let example = |(&utterance, rows): (&_, &Range<usize>)| {
            let is_taught = self.rows.split[rows.start] == Split::Train;
            let ratings = Utterance::standing_ratings(utterance).filter(|_| is_taught)?;
            Some((self.reading(&columns, &rule, utterance, rows.clone())?, ratings))
        };
        let examples: Vec<_> = utterances.par_iter().zip(&self.rows.utterances).filter_map(example).collect();
        Rater::fit(detector, &examples)
    }

    /// The ratings of some utterances, each given with its rows. `None` where nothing of the prompt was said.
    pub fn rate(&self, rater: Option<&Rater>, utterances: &[(&Utterance, Range<usize>)]) -> Result<Vec<Option<Rated>>> {
        let columns = Columns::new(self.pack, self.segments, self.predictions, rater.map(Rater::detector))?;
        let rule = self.trained.rule();
        let rate = |(utterance, rows): &(&Utterance, Range<usize>)| {
            Some(rated(&self.reading(&columns, &rule, utterance, rows.clone())?, rater))
        };
        Ok(utterances.par_iter().map(rate).collect())
    }

    fn reading(
        &self,
        columns: &Columns,
        rule: &DecisionRule,
        utterance: &Utterance,
        rows: Range<usize>,
    ) -> Option<Reading> {
        if matches!(self.rows.status[rows.start], Status::Rejected | Status::Unscored) {
            return None;
        }
        let prompt = &utterance.prompt;
        let add_tone = |word: &mut Word, row| word.tone_log_odds = self.tone_log_odds(row, &prompt.units[word.unit]);
        let reading = columns.reading(prompt, rows, |row| self.phone_log_odds(rule, row), add_tone);
        (!reading.words.is_empty()).then_some(reading)
    }

    /// Of the token alone: a rating does not depend on the speaker's other recordings.
    fn phone_log_odds(&self, rule: &DecisionRule, row: usize) -> f32 {
        let decision = rule.decide(self.rows.status[row], |name| Some(self.predictions.scores(name)?[row]));
        if decision.is_none_or(|it| it.is_wrong) { 3.0 } else { -3.0 }
    }

    fn tone_log_odds(&self, row: usize, unit: &Unit) -> Option<f32> {
        let columns = self.pack.tones.iter().map(|tone| Some(self.segments.find_score(Score::Tone(tone.number))?[row]));
        let score = tones::judge(self.pack, &unit.tones, &columns.collect::<Option<Vec<_>>>()?)?.score;
        Some((score / (1.0 - score)).ln())
    }
}
