//! Scores are written in parts as they come, so that a run resumes and shards need not know of each other.
//!
//! Rows are known by their stamp. Any file with an utterance's stamp has its scores, the last run's table included.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use crate::acoustics::scores::UtteranceScores;
use crate::acoustics::units::positional_units;
use crate::acoustics::verification::Rejection;
use crate::acoustics::wording::is_open;
use crate::corpus::{Corpus, Utterance};
use crate::error::{AtPath, Fault};
use crate::frontend::Threads;
use crate::frontend::features::Features;
use crate::progress::Progress;
use crate::project::scores::ScoreTables;
use crate::project::store::recordings::Recordings;
use crate::project::wordings::{self, as_said};
use crate::project::{Project, Step, files};
use crate::segments::scorer::{Encoders, Scorer, as_scored};
use crate::segments::{Provenance, Segments, Wordings, join};
use crate::{Error, Result, storage};

const UTTERANCES_PER_PART: usize = 512;
/// Extracting features takes about four times as long as the rest of scoring. It only paces the progress bar.
const EXTRACTION_COST: u64 = 4;

/// The features that fitting leaves behind, by utterance. They save scoring some work.
pub type FeatureCache = HashMap<String, Features>;

fn part_path(project: &Project, fingerprint: u64) -> PathBuf {
    project.path(files::PARTS).join(format!("{fingerprint:016x}.parquet"))
}

/// Only the files that are named as [`part_path`] names them: a user may keep others there.
fn part_files(project: &Project) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(project.path(files::PARTS)).into_iter().flatten().flatten();
    let fingerprint = |path: &Path| u64::from_str_radix(path.file_stem()?.to_str()?, 16).ok();
    let is_part = |path: &PathBuf| fingerprint(path).is_some_and(|it| *path == part_path(project, it));
    entries.map(|entry| entry.path()).filter(is_part).sorted().collect()
}

/// The part files, then the last run's table, each with its stamps and no scores.
fn stored(project: &Project) -> impl Iterator<Item = (PathBuf, ScoreTables)> {
    let paths = part_files(project).into_iter().chain([project.path(files::SEGMENTS)]);
    // A file that cannot be read has nothing to offer, and its utterances are scored again.
    paths.filter_map(|path| {
        let mut stamps = ScoreTables::default();
        stamps.push(ScoreTables::read(&path, &|_| false).ok()?).ok()?;
        Some((path, stamps))
    })
}

/// Scores those of `utterances` that no file has scores for, and returns their number.
pub fn score_missing(
    project: &Project,
    corpus: &Corpus,
    scorer: &Scorer,
    utterances: &[&Utterance],
    mut features: FeatureCache,
    progress: &dyn Progress,
) -> Result<usize> {
    let (mut known, mut wordings, model) = (HashSet::new(), Wordings::new(), scorer.model.stamp);
    for (_, file) in stored(project) {
        known.extend(file.scored());
        wordings.extend(file.wordings());
    }
    let is_known = |it: &Utterance| as_said(&wordings, model, it).is_some_and(|it| known.contains(&scorer.stamp(&it)));
    let is_missing = |it: &&Utterance| !it.annotations.is_empty() && !is_known(it);
    let mut missing: Vec<&Utterance> = utterances.par_iter().copied().filter(is_missing).collect();
    if missing.is_empty() {
        return Ok(0);
    }
    let worker = Worker { scorer, encoders: scorer.encoders(progress)?, recordings: project.recordings(), progress };
    // Those with features go first, which frees their memory.
    missing.sort_by_key(|utterance| !features.contains_key(&utterance.id));
    progress.start("Scoring", missing.iter().map(|it| work(it, features.contains_key(&it.id))).sum());
    for part in missing.chunks(UTTERANCES_PER_PART) {
        let jobs = part.iter().map(|&utterance| (utterance, features.remove(&utterance.id))).collect_vec();
        let scored = jobs.into_par_iter().with_max_len(1).map(|(utterance, cached)| worker.score(utterance, cached));
        let scored: Vec<UtteranceScores> = scored.collect::<Result<_>>()?;
        let said = part.iter().zip(&scored).map(|(it, scores)| as_scored(it, scores.wording.as_deref())).collect_vec();
        let described = said.iter().map(|utterance| (&**utterance, corpus.split_of(utterance))).collect_vec();
        let mut table = scorer.segments(&described, &scored)?;
        for (written, chosen) in part.iter().zip(scored).filter_map(|(it, scores)| Some((it, scores.wording?))) {
            table.provenance.wordings.insert(wordings::stamp(model, written), chosen);
        }
        let stamps = part.iter().map(|utterance| scorer.stamp(utterance)).collect_vec();
        table.write_stored(&part_path(project, storage::fingerprint(&stamps)))?;
    }
    Ok(missing.len())
}

fn work(utterance: &Utterance, has_features: bool) -> u64 {
    utterance.annotations.len() as u64 * if has_features { 1 } else { 1 + EXTRACTION_COST }
}

struct Worker<'a> {
    scorer: &'a Scorer,
    encoders: Encoders,
    recordings: Recordings<'a>,
    progress: &'a dyn Progress,
}

impl Worker<'_> {
    fn score(&self, utterance: &Utterance, cached: Option<Features>) -> Result<UtteranceScores> {
        let done = work(utterance, cached.is_some());
        let cached = cached.and_then(Features::recalled);
        let scores = match self.recordings.load(utterance) {
            Ok(sound) => {
                self.scorer.score_cached(utterance, positional_units, &sound, cached, &self.encoders, Threads::One)
            }
            Err(cause) => {
                self.progress.note(&format!("{} was not scored: {cause}", utterance.id));
                UtteranceScores::rejected(&utterance.prompt.units, Rejection::Unreadable(cause.to_string()))
            }
        };
        self.progress.advance(done).map(|()| scores)
    }
}

/// The corpus, as it was written, with the wordings and scores from whichever files have them.
pub fn merge(project: &Project, corpus: &Corpus, scorer: &Scorer) -> Result<Segments> {
    let (model, open) = (scorer.model.stamp, corpus.utterances.iter().filter(|it| is_open(it)));
    let open: HashSet<u64> = open.map(|written| wordings::stamp(model, written)).collect();
    let files = stored(project).take_while(|_| !open.is_empty());
    let wordings: Wordings = files.flat_map(|(_, file)| file.wordings()).filter(|it| open.contains(&it.0)).collect();
    // A recording that could not be read has chosen nothing.
    let said =
        corpus.utterances.iter().map(|it| as_said(&wordings, model, it).unwrap_or(Cow::Borrowed(it))).collect_vec();
    let stamps: Vec<u64> = said.par_iter().map(|utterance| scorer.stamp(utterance)).collect();
    let wanted: HashSet<u64> = stamps.iter().copied().collect();
    let mut scores = ScoreTables::default();
    // The empty table fixes the columns and their order, whichever files the rows come from.
    scores.push(scorer.segments(&[], &[])?)?;
    for (path, _) in stored(project).filter(|(_, stored)| stored.stamps().any(|stamp| wanted.contains(&stamp))) {
        scores.push(ScoreTables::read(&path, &|_| true)?)?;
    }
    let mut origins = Vec::new();
    for (_, stamp) in corpus.utterances.iter().zip(stamps).filter(|(it, _)| !it.annotations.is_empty()) {
        let lost =
            || Error::Stale(Fault::new("scores went missing while they were merged").fix("run the command again"));
        origins.extend(scores.get(stamp).ok_or_else(lost)?.rows.clone().map(Some));
    }
    let described = said.iter().map(|utterance| (&**utterance, corpus.split_of(utterance))).collect_vec();
    let mut segments = join::join(&scorer.pack, &described, scores.tables, origins)?;
    segments.provenance = Provenance { model: Some(model), import: project.stamp(Step::Import), wordings };
    Ok(segments)
}

/// Keeps the scores made from sound as a part, before imported ones take their place.
pub fn set_aside(project: &Project) -> Result<()> {
    let (table, folder) = (project.path(files::SEGMENTS), project.path(files::PARTS));
    let Some(provenance) = ScoreTables::read(&table, &|_| false).ok().map(|it| it.provenance) else { return Ok(()) };
    if provenance.model.is_some() {
        std::fs::create_dir_all(&folder).at(&folder)?;
        std::fs::rename(&table, part_path(project, storage::fingerprint(&provenance))).at(&table)?;
    }
    Ok(())
}

pub fn remove(project: &Project) -> Result<()> {
    part_files(project).into_iter().try_for_each(|path| std::fs::remove_file(&path).at(path))?;
    // This fails, as it should, where anything else is in the folder.
    let _ = std::fs::remove_dir(project.path(files::PARTS));
    Ok(())
}
