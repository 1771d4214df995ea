//! A project as it stood at one moment. A copy costs nothing, so background work takes its own.

use std::sync::Arc;
use std::time::SystemTime;

use itertools::Itertools;

use super::table::SegmentTable;
use super::verdicts::{Detectors, StoredDetectors, Verdicts};
use crate::corpus::{BEST_GRADE, Corpus, Label, Recording, Split};
use crate::detectors::DecisionRule;
use crate::error::Fault;
use crate::phonology::{Pack, PhoneId};
use crate::project::{EditedCorpus, Journal, Project, ScoreStore, Step, files};
use crate::segments::Segments;
use crate::segments::schema::Status;
use crate::threads::beside;
use crate::{Error, Result};

/// A correct example comes from the surest so many of its phone.
const MAX_EXAMPLES: usize = 25;
/// The steps that a view shows, each with the file that it writes.
const OUTPUTS: [(Step, &str); 3] =
    [(Step::Import, files::CORPUS), (Step::Score, files::SEGMENTS), (Step::Train, files::PREDICTIONS)];

/// A step's stamp and the time of its output, which also moves when a recording that was away is scored.
/// A step that is under way has none.
type Version = Option<(u64, Option<SystemTime>)>;

#[derive(Clone)]
pub struct ProjectView {
    pub project: Project,
    pub table: Arc<SegmentTable>,
    pub detectors: Option<Arc<Detectors>>,
    /// Why stored detectors cannot be used. Labelling goes on without them.
    detectors_fault: Option<String>,
    /// Every column, with the labels as they were when it was read. A first screen does without.
    pub scores: Option<Arc<Segments>>,
    /// See [`Self::predicted_phone`]. It comes with the scores.
    pub(super) predicted: Arc<[Option<Option<PhoneId>>]>,
    /// Work that is not in the project's results, and how to bring it in. They come with the scores.
    pub notices: Vec<String>,
    /// Whether edited utterances await their new scores.
    pub(super) awaits_rescore: bool,
    /// How many of the journal's entries it shows.
    pub(super) applied: usize,
    /// Of [`OUTPUTS`], when it was read.
    versions: [Version; 3],
    /// Of [`OUTPUTS`], when [`Self::notice_newer_steps`] last looked.
    noticed: [Version; 3],
}

fn versions(project: &Project) -> [Version; 3] {
    let modified = |file| project.path(file).metadata().and_then(|it| it.modified()).ok();
    OUTPUTS.map(|(step, file)| Some((project.stamp(step)?, modified(file))))
}

impl ProjectView {
    /// What a first screen needs: labels and verdicts, without acoustic scores.
    pub(super) fn without_scores(project: &Project) -> Result<(Self, Journal)> {
        Self::read(project, None, false)
    }

    pub fn load(project: &Project) -> Result<Self> {
        Ok(Self::read(project, None, true)?.0)
    }

    /// A job that [loads](Self::load) the project again. It shares this view's corpus unless there was a new import, or new
    /// scores, which may choose other wordings.
    pub fn reloader(&self) -> impl FnOnce() -> Result<Self> + Send + use<> {
        let (project, known) = (self.project.clone(), self.versions);
        let corpus = self.table.corpus().imported().clone();
        move || match versions(&project)[0] == known[0] {
            true => Ok(Self::read(&project, Some((corpus, known)), true)?.0),
            // An import may also bring another language pack.
            false => Self::load(&Project::open(project.root())?),
        }
    }

    fn read(
        project: &Project,
        known: Option<(Arc<Corpus>, [Version; 3])>,
        has_scores: bool,
    ) -> Result<(Self, Journal)> {
        let versions = versions(project);
        let known = known.filter(|(_, known)| known[..2] == versions[..2]);
        let (imported, (journal, store, stored)) = beside(
            || known.map_or_else(|| project.shared_imported(), |(corpus, _)| Ok(corpus)),
            || (project.journal(), ScoreStore::read(project, &|_| has_scores), StoredDetectors::read(project)),
        );
        let (journal, store) = (journal?, store?);
        let corpus = EditedCorpus::new(project, imported?, &journal);
        if store.is_empty() {
            let fault = Fault::new("the project has not been scored").in_file(project.root());
            return Err(Error::Stale(fault.fix("run `articula score` on it")));
        }
        let awaits_rescore = !store.awaiting_rescore(&corpus).is_empty();
        let mut notices = Vec::new();
        if has_scores {
            notices.extend(corpus.unplaced_notice(&journal));
            notices.extend(store.unscored_notice(&corpus));
            notices.extend(project.folder_notices(&journal)?);
        }
        let segments = store.join(&corpus)?;
        let (table, matched) = beside(
            || SegmentTable::new(corpus, &segments),
            || stored?.map(|stored| stored.match_to(project, &segments)).transpose(),
        );
        let table = table?;
        let detectors_fault = matched.as_ref().err().map(Error::to_string);
        let mut matched = matched.unwrap_or_default();
        if has_scores {
            notices.extend(detectors_fault.clone());
            if let Some(Err(cause)) = matched.as_mut().map(|it| it.judge_new_rows(project, &table, &segments)) {
                notices.push(format!("Utterances that were scored since the training have no verdict: {cause}"));
            }
        }
        let view = Self {
            project: project.clone(),
            detectors: matched.map(|matched| matched.with_verdicts(&table).into()),
            table: table.into(),
            detectors_fault,
            scores: has_scores.then(|| segments.into()),
            predicted: Arc::default(),
            notices,
            awaits_rescore,
            applied: journal.len(),
            versions,
            noticed: versions,
        };
        Ok((Self { predicted: view.predict().into(), ..view }, journal))
    }

    /// Whether `import`, `score` or `train` has finished anew since this was read or last asked.
    pub fn notice_newer_steps(&mut self) -> bool {
        let (now, before) = (versions(&self.project), self.noticed);
        self.noticed = std::array::from_fn(|step| now[step].or(before[step]));
        self.noticed != before
    }

    pub fn pack(&self) -> &Pack {
        self.project.pack()
    }

    pub fn phone_name(&self, row: usize) -> &str {
        &self.pack().phone(self.table.rows.phone[row]).name
    }

    /// Those of each detector, then those of the rule.
    pub fn all_verdicts(&self) -> &[Verdicts] {
        self.detectors.as_ref().map_or(&[], |detectors| &detectors.verdicts)
    }

    pub fn verdicts(&self, name: &str) -> Option<&Verdicts> {
        self.all_verdicts().iter().find(|verdicts| verdicts.name == name)
    }

    /// The verdicts that `assess`, the exports and the report give.
    pub fn rule_verdicts(&self) -> Option<&Verdicts> {
        self.verdicts(DecisionRule::NAME)
    }

    pub fn why_no_detectors(&self) -> Error {
        Error::unavailable(self.detectors_fault.as_deref().unwrap_or("There are no detectors yet. T trains them."))
    }

    /// `None` for a row that has scores.
    pub fn why_unscored(&self, row: usize) -> Option<&str> {
        let reason = self.table.rejection(row).unwrap_or("`articula score` has not scored this sound and prompt yet");
        (self.table.rows.status[row] == Status::Unscored).then_some(reason)
    }

    pub fn why_no_verdict(&self, row: usize) -> Error {
        match self.why_unscored(row) {
            Some(reason) => Error::unavailable(format!("No verdict: {reason}")),
            None if self.detectors.is_none() => self.why_no_detectors(),
            None if self.scores.is_none() => Error::unavailable("Reading the scores…"),
            None => Error::unavailable("This segment has no verdict yet. T trains the detectors."),
        }
    }

    pub fn recording(&self, row: usize) -> Option<&Recording> {
        self.table.utterance(row).recording.as_ref()
    }

    /// Whether only some of the utterances have sound.
    pub fn is_partly_silent(&self) -> bool {
        !self.table.rows.utterances.iter().map(|rows| self.recording(rows.start).is_some()).all_equal()
    }

    /// The rows of a split that are labelled incorrect, of one phone or of all.
    pub fn errors(&self, split: Split, phone: Option<PhoneId>) -> Vec<u32> {
        let rows = &self.table.rows;
        self.table.rows_where(|row| {
            rows.split[row] == split && rows.is_error(row) == Some(true) && phone.is_none_or(|it| it == rows.phone[row])
        })
    }

    /// Well-said tokens of the row's phone that can be heard, best first: by the experts' grade, then by being
    /// in the same word, then by the verdict's score.
    pub fn examples(&self, row: usize) -> Vec<usize> {
        let (table, rows, rule) = (&self.table, &self.table.rows, self.rule_verdicts());
        let is_right = |other: usize| {
            let verdict = rule.and_then(|rule| rule.verdict(other));
            rows.label[other].or(verdict) == Some(Label::Correct) && verdict != Some(Label::Incorrect)
        };
        let is_audible = |other| self.recording(other).is_some() && table.span(other).is_some();
        let same_phone = (0..table.len()).filter(|&other| other != row && rows.phone[other] == rows.phone[row]);
        let rank = |other: usize| {
            let score = rule.and_then(|rule| rule.score(other)).unwrap_or(1.0);
            (rows.grade[other] < BEST_GRADE, table.word(other) != table.word(row), score.to_bits(), other)
        };
        let ranks = same_phone.filter(|&other| is_right(other) && is_audible(other)).map(rank);
        ranks.k_smallest(MAX_EXAMPLES).map(|(.., other)| other).collect()
    }
}
