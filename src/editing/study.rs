//! A project as it stood at one moment. A copy costs nothing, so background work takes its own.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::judgement::Stored;
use super::{Detectors, Judgement, Sheet};
use crate::Result;
use crate::assessment::verdict_model;
use crate::corpus::{Corpus, Label, Recording, Utterance};
use crate::phonology::Pack;
use crate::project::pipeline::train;
use crate::project::{History, Project, Step};
use crate::segments::schema::Column;
use crate::segments::{Segments, schema};

/// A correct example comes from the surest so many of its phone.
const EXAMPLES: usize = 25;

#[derive(Clone)]
pub struct ProjectView {
    pub project: Project,
    pub sheet: Arc<Sheet>,
    pub detectors: Option<Arc<Detectors>>,
    /// Why stored detectors cannot be used. Labelling goes on without them.
    pub detectors_fault: Option<String>,
    /// Every column, with the source's labels. Like the recordings, it comes only with [`Self::whole`].
    pub scores: Option<Arc<Segments>>,
    /// Edits whose phone or utterance the source no longer has. Counted with [`Self::whole`].
    pub resting_edits: usize,
    sources: Option<Arc<Sources>>,
    stamps: [Option<u64>; 2],
}

struct Sources {
    corpus: Corpus,
    /// For each of the sheet's utterances, its index in the corpus.
    indices: Vec<Option<usize>>,
}

fn stamps(project: &Project) -> [Option<u64>; 2] {
    [Step::Score, Step::Train].map(|step| project.stamp(step))
}

impl ProjectView {
    /// What a first screen needs: labels and verdicts, without acoustic scores or recordings.
    pub fn outline(project: &Project, history: &History) -> Result<Self> {
        let wanted = |name: &str| !schema::is_score(name) && !(name == Column::Stamp.name());
        Ok(Self::read(project, history, wanted)?.0)
    }

    pub fn whole(project: &Project, history: &History) -> Result<Self> {
        let (study, corpus) = beside(|| Self::read(project, history, |_| true), || project.imported());
        let ((mut study, segments), mut corpus) = (study?, corpus?);
        for utterance in corpus.utterances.iter_mut().filter(|it| history.prompt(&it.id).is_some()) {
            *utterance = project.reshaped(history, utterance);
        }
        let by_name: HashMap<_, _> =
            corpus.utterances.iter().enumerate().map(|(index, it)| (it.id.as_str(), index)).collect();
        let utterances = study.sheet.rows.utterances.iter();
        let indices = utterances.map(|rows| by_name.get(study.sheet.utterance(rows.start)).copied()).collect();
        study.sources = Some(Arc::new(Sources { corpus, indices }));
        for name in history.utterances() {
            let reading = study.sheet.rows_named(name).map(|rows| study.sheet.reading(rows.start)).transpose()?;
            study.resting_edits += history.resting(name, reading.as_ref());
        }
        study.judge_reshaped(history, &segments)?;
        study.scores = Some(Arc::new(segments));
        Ok(study)
    }

    fn read(project: &Project, history: &History, wanted: impl Fn(&str) -> bool) -> Result<(Self, Segments)> {
        let stamps = stamps(project);
        let read_sheet = || -> Result<_> {
            let segments = project.reshaped_segments(history, wanted)?;
            let described = segments.frame().select(
                segments.frame().get_column_names().into_iter().filter(|name| !schema::is_score(name)).cloned(),
            )?;
            Ok((Sheet::new(project, Segments::new(described, Default::default()), history)?, segments))
        };
        let (sheet, stored) = beside(read_sheet, || Stored::read(project));
        let (sheet, segments) = sheet?;
        let (detectors, detectors_fault) = match stored.and_then(|it| it.map(|it| it.join(&sheet)).transpose()) {
            Ok(detectors) => (detectors.map(Arc::new), None),
            Err(cause) => (None, Some(cause.to_string())),
        };
        let study = Self {
            project: project.clone(),
            sheet: Arc::new(sheet),
            detectors,
            detectors_fault,
            scores: None,
            resting_edits: 0,
            sources: None,
            stamps,
        };
        Ok((study, segments))
    }

    /// Until the detectors are trained again, their stored scores for an edited utterance are out of date.
    fn judge_reshaped(&mut self, history: &History, segments: &Segments) -> Result<()> {
        let shapes = self.project.shapes(history);
        let rows: Vec<u32> =
            shapes.keys().filter_map(|name| self.sheet.rows_named(name)).flatten().map(|row| row as u32).collect();
        let Some(detectors) = self.detectors.as_mut().and_then(Arc::get_mut) else { return Ok(()) };
        if rows.is_empty() || train::is_current(&self.project)? {
            return Ok(());
        }
        // Detectors that no longer fit the scores are as out of date for every other row.
        let Ok(fresh) = detectors.trained.score(self.project.pack(), &segments.take(&rows)?) else { return Ok(()) };
        for judgement in &mut detectors.judgements {
            for (&row, &score) in rows.iter().zip(fresh.scores(&judgement.name).unwrap_or_default()) {
                judgement.scores[row as usize] = score;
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
        &self.pack().phone(self.sheet.rows.phone[row]).name
    }

    pub fn judgements(&self) -> &[Judgement] {
        self.detectors.as_ref().map_or(&[], |detectors| &detectors.judgements)
    }

    pub fn judgement(&self, detector: &str) -> Option<&Judgement> {
        self.judgements().iter().find(|judgement| judgement.name == detector)
    }

    /// That of the detector which `assess` goes by.
    pub fn best_judgement(&self) -> Option<&Judgement> {
        self.judgement(verdict_model(&self.detectors.as_ref()?.trained).ok()?.name)
    }

    /// The row's utterance, with the prompt that the rows were made from.
    pub(super) fn source(&self, row: usize) -> Option<&Utterance> {
        let sources = self.sources.as_ref()?;
        Some(&sources.corpus.utterances[sources.indices[self.sheet.utterance_number(row)]?])
    }

    pub fn recording(&self, row: usize) -> Option<&Recording> {
        self.source(row)?.recording.as_ref()
    }

    /// Whether only some of the utterances have sound.
    pub fn is_partly_silent(&self) -> bool {
        !self.sheet.rows.utterances.iter().map(|rows| self.recording(rows.start).is_some()).all_equal()
    }

    /// Well-said tokens of the row's phone that can be heard, best first: by the experts' grade, then by being
    /// in the same word, then by the detector's score.
    pub fn examples(&self, row: usize) -> Vec<usize> {
        let judgement = self.best_judgement();
        let (sheet, rows) = (&self.sheet, &self.sheet.rows);
        let is_right = |other: usize| {
            let verdict = judgement.and_then(|judgement| judgement.verdict(other));
            rows.label[other].or(verdict) == Some(Label::Correct) && verdict != Some(Label::Incorrect)
        };
        let is_audible = |other| self.recording(other).is_some() && sheet.span(other).is_some();
        let same_phone = (0..sheet.len()).filter(|&other| other != row && rows.phone[other] == rows.phone[row]);
        let rank = |&other: &usize| {
            let score = judgement.map_or(0.0, |judgement| judgement.scores[other]);
            (rows.grade[other] < 2.0, sheet.word(other) != sheet.word(row), score.to_bits(), other)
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
