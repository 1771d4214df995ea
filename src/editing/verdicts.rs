//! The verdicts of the decision rule and of each detector, on the rows of today's table.

use std::collections::HashMap;
use std::sync::Arc;

use super::table::SegmentTable;
use crate::corpus::Label;
use crate::detectors::certainty::{Certainty, SURE};
use crate::detectors::{ComparedDetector, Decision, DecisionRule, Predictions, Trained};
use crate::error::Fault;
use crate::project::matching::{Keys, Matching};
use crate::project::pipeline::train;
use crate::project::{ComparedStore, Project, Step, files};
use crate::segments::schema::{Column, Status};
use crate::segments::{Rows, Segments};
use crate::{Error, Result};

/// Each detector's score for every row, by its name. A row that it has not judged has NaN.
pub(super) type ScoresByDetector = HashMap<String, Arc<Vec<f32>>>;

/// What the decision rule, or one detector alone, says of every row.
#[derive(Debug, Clone)]
pub struct Verdicts {
    /// [`DecisionRule::NAME`], or the detector's name.
    pub name: String,
    pub rule: DecisionRule,
    /// For each detector of `rule`.
    scores: Vec<Arc<Vec<f32>>>,
    statuses: Arc<[Status]>,
    /// By row, where the rule weighs habits and so cannot judge one row by itself.
    pooled: Option<Arc<[Option<Decision>]>>,
    /// Its scores came with `report --compare`.
    pub is_compared: bool,
    /// Without one, it has scores and gives no verdict.
    pub has_threshold: bool,
}

impl Verdicts {
    /// Those of each detector that has scores, then those of the rule.
    pub(super) fn all(
        thresholds: &[(String, f32)],
        rule: Option<DecisionRule>,
        scores: &ScoresByDetector,
        rows: &Rows,
        statuses: Arc<[Status]>,
    ) -> Vec<Self> {
        let alone = thresholds.iter().map(|(name, threshold)| (name.clone(), DecisionRule::of(name, *threshold)));
        let with_scores = |(name, rule): (String, DecisionRule)| {
            let own = rule.names().map(|detector| scores.get(detector).cloned()).collect::<Option<_>>()?;
            let decide = || rule.decide_all(rows, &statuses, |name| Some(scores.get(name)?.as_slice())).into();
            let pooled = rule.weighs_habits().then(decide);
            Some(Self {
                name,
                rule,
                scores: own,
                statuses: statuses.clone(),
                pooled,
                is_compared: false,
                has_threshold: true,
            })
        };
        alone.chain(rule.map(|rule| (DecisionRule::NAME.to_owned(), rule))).filter_map(with_scores).collect()
    }

    fn compared(ComparedDetector { name, scores, threshold, .. }: ComparedDetector) -> Self {
        Self {
            rule: DecisionRule::of(&name, threshold.unwrap_or(f32::MAX)),
            name,
            // A recording that is not the prompt would get the score 1, which means nothing on another scale.
            statuses: vec![Status::Accepted; scores.len()].into(),
            scores: vec![scores.into()],
            pooled: None,
            is_compared: true,
            has_threshold: threshold.is_some(),
        }
    }

    fn decide(&self, row: usize, status: Status) -> Option<Decision> {
        match self.scores.as_slice() {
            [only] => self.rule.decide(status, |_| Some(only[row])),
            all => self.rule.decide(status, |name| Some(all[self.rule.names().position(|it| it == name)?][row])),
        }
    }

    pub fn decision(&self, row: usize) -> Option<Decision> {
        self.pooled.as_ref().map_or_else(|| self.decide(row, self.statuses[row]), |pooled| pooled[row])
    }

    /// As the report measures it: a single detector gets no help from the check that the recording is the prompt.
    pub fn measured(&self, row: usize) -> Option<Decision> {
        match self.statuses[row] {
            Status::Rejected if self.name != DecisionRule::NAME => self.decide(row, Status::Accepted),
            _ => self.decision(row),
        }
    }

    pub fn score(&self, row: usize) -> Option<f32> {
        Some(self.decision(row)?.score)
    }

    pub fn verdict(&self, row: usize) -> Option<Label> {
        Some(label_of(self.decision(row).filter(|_| self.has_threshold)?.is_wrong()))
    }

    /// A rule with one threshold has no doubts.
    pub fn is_doubt(&self, decision: Decision) -> bool {
        self.rule.weighs_habits() && decision.certainty() == Certainty::Doubtful
    }

    /// The main detector's own scores.
    pub(super) fn main_scores(&self) -> &[f32] {
        &self.scores[0]
    }

    /// How far the scores would have to move to change the verdict.
    pub(super) fn margin(&self, row: usize) -> Option<f32> {
        let decision = self.decision(row).filter(|_| self.has_threshold && self.statuses[row] != Status::Rejected)?;
        if self.pooled.is_some() {
            // Between the two lines, a phone is about as likely wrong as right.
            return Some((decision.score - Decision::of(SURE / 2.0).score).abs());
        }
        let excesses = self.rule.detectors.iter().zip(&self.scores).map(|((_, threshold), it)| it[row] - threshold);
        excesses.reduce(f32::max).map(f32::abs)
    }
}

pub(super) fn label_of(is_wrong: bool) -> Label {
    if is_wrong { Label::Incorrect } else { Label::Correct }
}

/// What `articula train` last wrote, from the same acoustic model as the project's scores.
pub struct Detectors {
    pub trained: Trained,
    /// Held out by speaker for training speakers.
    pub verdicts: Vec<Verdicts>,
}

/// [`Detectors`] as read from disk, before the segments are at hand.
pub(super) struct StoredDetectors {
    trained: Trained,
    predictions: Predictions,
    compared: ComparedStore,
}

/// Stored detectors with their scores in the order of today's rows.
pub(super) struct MatchedDetectors {
    trained: Trained,
    scores: ScoresByDetector,
    compared: ComparedStore,
}

fn stale(cause: &str) -> Error {
    Error::Stale(Fault::new(cause).fix("press T to train them again"))
}

impl StoredDetectors {
    pub fn read(project: &Project) -> Result<Option<Self>> {
        if !project.path(files::PREDICTIONS).exists() || !project.path(files::DETECTORS).exists() {
            return Ok(None);
        }
        if project.stamp(Step::Train).is_none() {
            return Err(stale("the training of the detectors has not finished"));
        }
        let trained = train::trained(project)?;
        trained.check_pack(project.pack())?;
        Ok(Some(Self { trained, predictions: train::predictions(project)?, compared: ComparedStore::read(project)? }))
    }

    /// A stamp includes the acoustic model, so one that matches shows that the detectors fit the scores.
    pub fn match_to(self, project: &Project, segments: &Segments) -> Result<MatchedDetectors> {
        let table = Segments::new(self.predictions.frame().clone(), Default::default());
        let matching = match self.predictions.stamps() {
            Some(_) => Some(Matching::new(&Keys::of(&table)?, &Keys::of(segments)?)),
            None => match_format_1(project, &table, segments)?,
        };
        let Some(matching) = matching.filter(|matching| !matching.is_empty()) else {
            return Err(stale("the detectors were trained on other scores than the project has now"));
        };
        let mut scores = ScoresByDetector::new();
        for detector in self.predictions.detectors() {
            let column = self.predictions.scores(detector).map(|stored| matching.gather(stored, f32::NAN));
            scores.extend(column.map(|column| (detector.to_owned(), column.into())));
        }
        Ok(MatchedDetectors { trained: self.trained, scores, compared: self.compared })
    }
}

/// Predictions of format 1 have the stamps of the scores that lie beside them, until the project is scored again.
fn match_format_1(project: &Project, predictions: &Segments, segments: &Segments) -> Result<Option<Matching>> {
    let is_key = |name: &str| [Column::Utterance, Column::Stamp].map(Column::name).contains(&name);
    let beside = Segments::read_columns(&project.path(files::SEGMENTS), is_key)?;
    if beside.provenance.import.is_some() {
        return Ok(None);
    }
    Ok(Some(Matching::new(&Keys::of(predictions)?.stamped_as(&Keys::of(&beside)?), &Keys::of(segments)?)))
}

impl MatchedDetectors {
    /// Judges the utterances that were scored since the training: new ones, and those with a new prompt or boundary.
    pub fn judge_new_rows(&mut self, project: &Project, table: &SegmentTable, segments: &Segments) -> Result<()> {
        let Some(main) = self.trained.rule().names().next().and_then(|name| self.scores.get(name)) else {
            return Ok(());
        };
        let is_new = |row: usize| main[row].is_nan() && table.rows.status[row] != Status::Unscored;
        let utterances = table.rows.utterances.iter().filter(|&rows| rows.clone().any(is_new));
        let rows: Vec<u32> = utterances.cloned().flatten().map(|row| row as u32).collect();
        if rows.is_empty() {
            return Ok(());
        }
        let fresh = self.trained.score(project.pack(), &segments.take(&rows)?)?;
        for (detector, column) in &mut self.scores {
            let column = Arc::make_mut(column);
            for (&row, &score) in rows.iter().zip(fresh.scores(detector).unwrap_or_default()) {
                column[row as usize] = score;
            }
        }
        Ok(())
    }

    pub fn with_verdicts(self, table: &SegmentTable) -> Detectors {
        let Self { trained, scores, compared } = self;
        let statuses = table.rows.status.as_slice().into();
        let mut verdicts = Verdicts::all(&thresholds(&trained), Some(trained.rule()), &scores, &table.rows, statuses);
        verdicts
            .extend(compared.detectors(table.utterances(), &table.rows, &trained).into_iter().map(Verdicts::compared));
        verdicts.sort_by_key(|verdicts| verdicts.name == DecisionRule::NAME);
        Detectors { trained, verdicts }
    }
}

pub(super) fn thresholds(trained: &Trained) -> Vec<(String, f32)> {
    trained.models.iter().map(|model| (model.name.to_owned(), model.threshold)).collect()
}
