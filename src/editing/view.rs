//! A project as it stood at one moment. A copy costs nothing, so background work takes its own.

use std::sync::Arc;

use itertools::Itertools;

use super::verdicts::Stored;
use super::{Detectors, SegmentTable, Verdicts};
use crate::assessment::verdict_model;
use crate::corpus::{Label, Recording};
use crate::error::Fault;
use crate::phonology::Pack;
use crate::project::{EditedCorpus, History, Project, ScoreStore, Step};
use crate::segments::Segments;
use crate::{Error, Result};

/// A correct example comes from the surest so many of its phone.
const EXAMPLES: usize = 25;

#[derive(Clone)]
pub struct ProjectView {
    pub project: Project,
    pub table: Arc<SegmentTable>,
    pub detectors: Option<Arc<Detectors>>,
    /// Why stored detectors cannot be used. Labelling goes on without them.
    pub detectors_fault: Option<String>,
    /// Every column, with the labels as they were when it was read. It comes only with [`Self::whole`].
    pub scores: Option<Arc<Segments>>,
    /// Work that is not in the project's results, and how to bring it in. Found with [`Self::whole`].
    pub notices: Vec<String>,
    /// Whether edited utterances await their new scores.
    pub(super) awaits_rescore: bool,
    stamps: [Option<u64>; 2],
}

fn stamps(project: &Project) -> [Option<u64>; 2] {
    [Step::Score, Step::Train].map(|step| project.stamp(step))
}

impl ProjectView {
    /// What a first screen needs: labels and verdicts, without acoustic scores.
    pub fn outline(project: &Project, history: &History) -> Result<Self> {
        Ok(Self::read(project, history, false)?.0)
    }

    pub fn whole(project: &Project, history: &History) -> Result<Self> {
        let (mut view, segments) = Self::read(project, history, true)?;
        view.notices.splice(..0, view.table.corpus().unplaced_notice(history));
        view.notices.extend(project.folder_notices(history)?);
        view.judge_reshaped(&segments)?;
        view.scores = Some(Arc::new(segments));
        Ok(view)
    }

    fn read(project: &Project, history: &History, has_scores: bool) -> Result<(Self, Segments)> {
        let stamps = stamps(project);
        let (corpus, (scores, stored)) =
            beside(|| project.imported(), || (ScoreStore::read(project, &|_| has_scores), Stored::read(project)));
        let (corpus, scores) = (EditedCorpus::new(project, corpus?, history), scores?);
        if scores.is_empty() {
            let fault = Fault::new("the project has not been scored").in_file(project.root());
            return Err(Error::Stale(fault.fix("run `articula score` on it")));
        }
        let awaits_rescore = !scores.awaiting_rescore(&corpus).is_empty();
        let notices = Vec::from_iter(has_scores.then(|| scores.unscored_notice(&corpus)).flatten());
        let segments = scores.join(&corpus)?;
        let table = SegmentTable::new(corpus, &segments)?;
        let (detectors, detectors_fault) = match stored.and_then(|it| it.map(|it| it.join(&table)).transpose()) {
            Ok(detectors) => (detectors.map(Arc::new), None),
            Err(cause) => (None, Some(cause.to_string())),
        };
        let (project, table) = (project.clone(), Arc::new(table));
        Ok((
            Self { project, table, detectors, detectors_fault, scores: None, notices, awaits_rescore, stamps },
            segments,
        ))
    }

    /// Until the detectors are trained again, their stored scores for an edited utterance are out of date.
    fn judge_reshaped(&mut self, segments: &Segments) -> Result<()> {
        let corpus = self.table.corpus();
        let reshaped = corpus.edited().map(|(index, _)| index).filter(|&index| corpus.is_reshaped(index));
        let rows: Vec<u32> =
            reshaped.filter_map(|index| self.table.rows_of(index)).flatten().map(|row| row as u32).collect();
        let Some(detectors) = self.detectors.as_mut().and_then(Arc::get_mut) else { return Ok(()) };
        if rows.is_empty() || self.project.is_current(Step::Train)? {
            return Ok(());
        }
        // Detectors that no longer fit the scores are as out of date for every other row.
        let Ok(fresh) = detectors.trained.score(self.project.pack(), &segments.take(&rows)?) else { return Ok(()) };
        for verdicts in &mut detectors.all_verdicts {
            for (&row, &score) in rows.iter().zip(fresh.scores(&verdicts.name).unwrap_or_default()) {
                verdicts.scores[row as usize] = score;
            }
        }
        Ok(())
    }

    /// Whether `score` or `train` has finished anew since this was read or last asked.
    pub fn notice_newer_steps(&mut self) -> bool {
        let (now, before) = (stamps(&self.project), self.stamps);
        // A step that is under way has no stamp.
        self.stamps = [0, 1].map(|step| now[step].or(before[step]));
        self.stamps != before
    }

    pub fn pack(&self) -> &Pack {
        self.project.pack()
    }

    pub fn phone_name(&self, row: usize) -> &str {
        &self.pack().phone(self.table.rows.phone[row]).name
    }

    pub fn all_verdicts(&self) -> &[Verdicts] {
        self.detectors.as_ref().map_or(&[], |detectors| &detectors.all_verdicts)
    }

    pub fn verdicts(&self, detector: &str) -> Option<&Verdicts> {
        self.all_verdicts().iter().find(|verdicts| verdicts.name == detector)
    }

    /// That of the detector which `assess` goes by.
    pub fn rule_verdicts(&self) -> Option<&Verdicts> {
        self.verdicts(verdict_model(&self.detectors.as_ref()?.trained).ok()?.name)
    }

    pub fn recording(&self, row: usize) -> Option<&Recording> {
        self.table.shown(row).recording.as_ref()
    }

    /// Whether only some of the utterances have sound.
    pub fn is_partly_silent(&self) -> bool {
        !self.table.rows.utterances.iter().map(|rows| self.recording(rows.start).is_some()).all_equal()
    }

    /// Well-said tokens of the row's phone that can be heard, best first: by the experts' grade, then by being
    /// in the same word, then by the detector's score.
    pub fn examples(&self, row: usize) -> Vec<usize> {
        let verdicts = self.rule_verdicts();
        let (table, rows) = (&self.table, &self.table.rows);
        let is_right = |other: usize| {
            let verdict = verdicts.and_then(|verdicts| verdicts.verdict(other));
            rows.label[other].or(verdict) == Some(Label::Correct) && verdict != Some(Label::Incorrect)
        };
        let is_audible = |other| self.recording(other).is_some() && table.span(other).is_some();
        let same_phone = (0..table.len()).filter(|&other| other != row && rows.phone[other] == rows.phone[row]);
        let rank = |&other: &usize| {
            let score = verdicts.map_or(0.0, |verdicts| verdicts.scores[other]);
            (rows.grade[other] < 2.0, table.word(other) != table.word(row), score.to_bits(), other)
        };
        same_phone.filter(|&other| is_right(other) && is_audible(other)).k_smallest_by_key(EXAMPLES, rank).collect()
    }
}

/// Runs `second` on a thread of its own: both mostly wait for a file or use one core.
fn beside<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
