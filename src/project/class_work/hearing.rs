//! Which models judge a class, and the scores that they give each recording.
//!
//! The project's table has only readings of the prompt's own length, and no stress, slips or notes. So each recording
//! is scored once more, as `assess` does it, and those scores are kept. The table stands in where the sound has gone.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::{ClassDrafts, Homework};
use crate::acoustics::model::AcousticModel;
use crate::acoustics::scores::UtteranceScores;
use crate::acoustics::units::open_units;
use crate::acoustics::verification::Rejection;
use crate::acoustics::wording::is_open;
use crate::assessment::{Draft, Drafter, Models, Submission};
use crate::audio::Measure;
use crate::corpus::{Annotation, Utterance};
use crate::detectors::certainty::Strictness;
use crate::error::counted;
use crate::frontend::{FrontEndKind, Threads};
use crate::progress::Progress;
use crate::project::pipeline::lender::Lender;
use crate::project::pipeline::{score, train};
use crate::project::store::recordings::Recordings;
use crate::project::{EditedCorpus, Project, ScoreStore, files};
use crate::segments::Segments;
use crate::segments::schema::Score;
use crate::segments::scorer::{Encoders, Scorer};
use crate::{Result, storage};

/// The scores of so many learners' homework are in memory at once.
const BATCH: usize = 32;
const ENDING: &str = "scores";

/// The scores of one learner's homework, by [`stamp`].
type Kept = BTreeMap<u64, UtteranceScores>;

pub(super) struct Hearing<'a> {
    corpus: &'a EditedCorpus,
    recordings: Recordings<'a>,
    drafter: Drafter,
    /// `None` where the scores were imported.
    scorer: Option<Scorer>,
    encoders: Option<Encoders>,
    /// Whether the project's table has the scores that the drafter's detectors read.
    fits_table: bool,
    table: Option<Table>,
}

/// The project's segments, and the first row of each utterance.
struct Table(Segments, Vec<u32>);

/// One learner's homework on its way to drafts.
struct Job<'a> {
    indices: &'a [usize],
    file: PathBuf,
    kept: Kept,
    takes: Vec<Take>,
}

struct Take {
    /// Without labels.
    utterance: Utterance,
    stamp: u64,
    /// Why its sound cannot be had.
    fault: Option<String>,
}

fn file(project: &Project, owner: (&str, &str)) -> PathBuf {
    project.path(files::ASSESSED).join(format!("{:016x}.{ENDING}", storage::fingerprint(&owner)))
}

/// Deletes the scores of learners and assignments that the project no longer has.
pub(super) fn forget_others<'a>(project: &Project, owners: impl Iterator<Item = (&'a str, &'a str)>) {
    let needed: HashSet<PathBuf> = owners.map(|owner| file(project, owner)).collect();
    let paths = project.path(files::ASSESSED).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == ENDING) && !needed.contains(path)) {
        let _ = std::fs::remove_file(path);
    }
}

/// All that scoring reads of an utterance.
fn without_labels(utterance: &Utterance) -> Utterance {
    let timed = |it: &Annotation| Annotation {
        span: it.span,
        word_span: it.word_span,
        simulated: it.simulated,
        ..Annotation::default()
    };
    let annotations = utterance.annotations.iter().map(timed).collect();
    let mut bare = Utterance { annotations, heard_tones: Vec::new(), ..utterance.clone() };
    if !is_open(utterance) {
        bare.prompt.choices.clear();
    }
    bare
}

/// It leaves out the program's version, so that an upgrade changes no mark that has been given.
fn stamp(scorer: &Scorer, utterance: &Utterance) -> u64 {
    storage::fingerprint(&(scorer.stamp(utterance), open_units(utterance), &utterance.prompt.choices))
}

impl<'a> Hearing<'a> {
    /// Takes the lender's detectors. A project that has fitted its own model unasked gets the pretrained one, as
    /// `assess` would. Any other gets its own detectors, trained without the journal.
    pub fn new(corpus: &'a EditedCorpus, progress: &dyn Progress) -> Result<Self> {
        let project = corpus.project();
        let settings: score::Settings = project.settings(score::SETTINGS)?;
        let (scored_by, path) = (ScoreStore::read(project, &|_| false)?.model(), project.path(files::ACOUSTICS));
        let own = || -> Result<_> {
            let model = path.exists().then(|| storage::load::<AcousticModel>(&path)).transpose()?;
            Ok(model.filter(|model| Some(model.stamp) == scored_by).map(Arc::new))
        };
        let may_borrow = !settings.own_detectors;
        let is_unasked =
            settings.model_from.is_none() && settings.refits == 0 && settings.front_end == FrontEndKind::default();
        let pretrained = || Models::pretrained(project.pack()).ok();
        let (acoustics, (detectors, rater), fits_table) =
            if let Some(lender) = Lender::find(project, &settings, scored_by)?.filter(|_| may_borrow) {
                (own()?, (lender.detectors, lender.rater), true)
            } else if let Some(models) = (may_borrow && is_unasked && scored_by.is_some()).then(pretrained).flatten() {
                (Some(models.acoustics), (models.detectors, models.rater), false)
            } else {
                (own()?, train::unedited(corpus, progress)?, true)
            };
        Ok(Self {
            corpus,
            recordings: project.recordings(),
            drafter: Drafter::new(project.shared_pack(), detectors, rater, Strictness::Normal),
            scorer: acoustics.map(|model| Scorer::new(project.shared_pack(), model, settings.encoder.as_deref())),
            encoders: None,
            fits_table,
            table: None,
        })
    }

    /// `homework` has the utterances of each learner and assignment.
    pub fn draft(mut self, homework: &[Vec<usize>], progress: &dyn Progress) -> Result<ClassDrafts> {
        let (mut drafted, mut unheard) = (Vec::new(), 0);
        for batch in homework.chunks(BATCH) {
            let jobs: Vec<Job> = batch.par_iter().map(|indices| self.job(indices)).collect();
            let unknown = jobs.iter().flat_map(|job| job.takes.iter().filter(|it| !job.kept.contains_key(&it.stamp)));
            let (silent, audible): (Vec<_>, Vec<_>) =
                unknown.partition(|it| it.fault.is_some() || self.scorer.is_none());
            unheard += silent.len();
            let loading = self.scorer.as_ref().filter(|_| !audible.is_empty() && self.encoders.is_none());
            if let Some(scorer) = loading {
                self.encoders = Some(scorer.encoders(progress)?);
            }
            // A download takes over the progress bar.
            if loading.is_some() || drafted.is_empty() {
                progress.start("Assessing", homework[drafted.len()..].iter().map(|it| it.len() as u64).sum());
            }
            if !silent.is_empty() && self.fits_table && self.table.is_none() {
                self.table = Some(Table::read(self.corpus)?);
            }
            let done = jobs.into_par_iter().with_max_len(1).map(|job| self.finish(job, progress));
            drafted.extend(done.collect::<Result<Vec<_>>>()?);
        }
        if unheard > 0 {
            let outcome = match self.fits_table {
                true => "judged by the stored scores, which tell nothing of stress, repeats, added sounds or noise",
                false => "not assessed",
            };
            progress.note(&format!("Without sound, and so {outcome}: {}.", counted(unheard, "utterance")));
        }
        Ok(ClassDrafts { drafter: self.drafter, homework: drafted })
    }

    fn job<'b>(&self, indices: &'b [usize]) -> Job<'b> {
        let first = self.corpus.source(indices[0]);
        let file = file(self.corpus.project(), (&first.speaker, first.assignment()));
        let take = |&index: &usize| {
            let utterance = without_labels(self.corpus.utterance(index));
            let stamp = self.scorer.as_ref().map_or(0, |scorer| stamp(scorer, &utterance));
            Take { fault: self.recordings.check(&utterance).err().map(|cause| cause.to_string()), stamp, utterance }
        };
        // A file that cannot be read has nothing to offer.
        Job { indices, kept: storage::load(&file).unwrap_or_default(), file, takes: indices.iter().map(take).collect() }
    }

    fn finish(&self, Job { indices, file, mut kept, mut takes }: Job, progress: &dyn Progress) -> Result<Homework> {
        let hear = |take: &mut Take| {
            let scores = (take.fault.is_none() && !kept.contains_key(&take.stamp)).then(|| self.hear(take)).flatten();
            progress.advance(1).map(|()| scores.map(|scores| (take.stamp, scores)))
        };
        let heard: Vec<_> = takes.par_iter_mut().with_max_len(1).map(hear).collect::<Result<_>>()?;
        if heard.iter().any(Option::is_some) {
            kept.retain(|stamp, _| takes.iter().any(|take| take.stamp == *stamp));
            kept.extend(heard.into_iter().flatten());
            // It only saves work, and the project may be read-only.
            let _ = storage::save(&file, &kept);
        }
        let drafts = takes.par_iter().zip(indices).map(|(take, &index)| self.draft_of(take, index, &kept));
        let blank = |take: &Take| {
            let mut blank = Submission::new(Default::default(), &take.utterance);
            blank.recording.iter_mut().for_each(|it| it.path = self.corpus.project().path(&it.path));
            blank
        };
        let (drafts, blanks) = (drafts.collect::<Result<_>>()?, takes.iter().map(blank).collect());
        Ok(Homework { indices: indices.to_vec(), drafts, blanks })
    }

    fn hear(&self, take: &mut Take) -> Option<UtteranceScores> {
        let (scorer, encoders) = self.scorer.as_ref().zip(self.encoders.as_ref())?;
        let sound = self.recordings.load(&take.utterance).map_err(|cause| take.fault = Some(cause.to_string())).ok()?;
        Some(scorer.score_sound(&take.utterance, open_units, &sound, encoders, Threads::One))
    }

    fn draft_of(&self, Take { utterance, stamp, fault }: &Take, index: usize, kept: &Kept) -> Result<Draft> {
        match (&self.scorer, kept.get(stamp), &self.table) {
            (Some(scorer), Some(scores), _) => self.drafter.draft(scorer, utterance, scores),
            (Some(scorer), None, None) => {
                let unreadable = Rejection::Unreadable(fault.clone().unwrap_or_default());
                self.drafter.draft(scorer, utterance, &UtteranceScores::rejected(&utterance.prompt.units, unreadable))
            }
            (.., table) => {
                let Table(segments, starts) = table.as_ref().expect("without a scorer, the table is read");
                self.drafter.draft_stored(utterance, &segments.take(&(starts[index]..starts[index + 1]).collect_vec())?)
            }
        }
    }
}

impl Table {
    fn read(corpus: &EditedCorpus) -> Result<Self> {
        let segments = ScoreStore::read(corpus.project(), &|_| true)?.join(corpus)?;
        // They depend on the speaker's other assignments.
        let normalised = Measure::ALL.map(|measure| Score::Normalised(measure).name());
        let segments = Segments::new(segments.frame().drop_many(normalised), segments.priors().clone());
        let mut starts = vec![0];
        for (utterance, _) in corpus.utterances() {
            starts.push(starts[starts.len() - 1] + utterance.annotations.len() as u32);
        }
        Ok(Self(segments, starts))
    }
}
