//! The ratings of a project's utterances, from their stored scores.

use std::ops::Range;

use rayon::prelude::*;

use super::reading::{Columns, Reading, Word};
use super::{Rated, Rater, rated};
use crate::Result;
use crate::assessment::StoredTones;
use crate::corpus::{Split, Utterance};
use crate::detectors::{Decision, DecisionRule, Predictions, Trained};
use crate::phonology::Pack;
use crate::segments::schema::Status;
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
        let (rule, tones) = (self.trained.rule(), StoredTones::new(self.pack, self.segments));
        let grading = self.predictions.detectors().find(|name| self.predictions.grades(name).is_some());
        let Some(detector) = grading.or(rule.names().next()) else { return Ok(None) };
        let columns = Columns::new(self.pack, self.segments, self.predictions, Some(detector))?;
        let example = |(&utterance, rows): (&_, &Range<usize>)| {
            let is_taught = self.rows.split[rows.start] == Split::Train;
            let ratings = Utterance::standing_ratings(utterance).filter(|_| is_taught)?;
            Some((self.reading(&columns, &rule, tones.as_ref(), utterance, rows.clone())?, ratings))
        };
        let examples: Vec<_> = utterances.par_iter().zip(&self.rows.utterances).filter_map(example).collect();
        Rater::fit(detector, &examples)
    }

    /// The ratings of some utterances, each given with its rows. `None` where nothing of the prompt was said.
    pub fn rate(&self, rater: Option<&Rater>, utterances: &[(&Utterance, Range<usize>)]) -> Result<Vec<Option<Rated>>> {
        let columns = Columns::new(self.pack, self.segments, self.predictions, rater.map(Rater::detector))?;
        let (rule, tones) = (self.trained.rule(), StoredTones::new(self.pack, self.segments));
        let rate = |(utterance, rows): &(&Utterance, Range<usize>)| {
            Some(rated(&self.reading(&columns, &rule, tones.as_ref(), utterance, rows.clone())?, rater))
        };
        Ok(utterances.par_iter().map(rate).collect())
    }

    fn reading(
        &self,
        columns: &Columns,
        rule: &DecisionRule,
        tones: Option<&StoredTones>,
        utterance: &Utterance,
        rows: Range<usize>,
    ) -> Option<Reading> {
        if matches!(self.rows.status[rows.start], Status::Rejected | Status::Unscored) {
            return None;
        }
        let prompt = &utterance.prompt;
        let add_tone = |word: &mut Word, row| {
            let score = tones.and_then(|tones| tones.judge(row, &prompt.units[word.unit])).map(|tone| tone.score);
            word.tone_log_odds = score.map(|score| (score / (1.0 - score)).ln());
        };
        let reading = columns.reading(prompt, rows, |row| self.phone_log_odds(rule, row), add_tone);
        (!reading.words.is_empty()).then_some(reading)
    }

    /// Of the token alone: a rating does not depend on the speaker's other recordings.
    fn phone_log_odds(&self, rule: &DecisionRule, row: usize) -> f32 {
        let decision = rule.decide(self.rows.status[row], |name| Some(self.predictions.scores(name)?[row]));
        decision.unwrap_or(Decision::UNSPOKEN).log_odds
    }
}
