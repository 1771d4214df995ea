//! Scores are written in parts as they come, so that a run resumes and shards need not know of each other.
//!
//! Rows are known by their stamp. Any file with an utterance's stamp has its scores, the last run's table included.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;

use crate::acoustics::model::UtteranceScores;
use crate::acoustics::take::positional_units;
use crate::acoustics::verification::Rejection;
use crate::corpus::{Corpus, Utterance};
use crate::error::AtPath;
use crate::error::Fault;
use crate::frontend::features::{FeatureExtractor, Features};
use crate::progress::Progress;
use crate::project::{Project, files};
use crate::segments::build::{self, Measurements};
use crate::segments::schema::Column;
use crate::segments::scorer::{Scorer, load};
use crate::segments::{Segments, measured};
use crate::{Error, Result, storage};

const FOLDER: &str = "parts";
const UTTERANCES_PER_PART: usize = 512;

/// What fitting leaves behind that saves scoring some work.
#[derive(Default)]
pub struct Leftovers {
    pub extractor: Option<FeatureExtractor>,
    /// By utterance.
    pub features: HashMap<String, Features>,
}

/// The part files, then the last run's table.
fn sources(project: &Project) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(project.path(FOLDER)).into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        entries.map(|it| it.path()).filter(|it| it.extension().is_some_and(|it| it == "parquet")).collect();
    paths.sort();
    paths.extend(Some(project.path(files::SEGMENTS)).filter(|path| path.exists()));
    paths
}

fn stamps_in(path: &std::path::Path) -> HashSet<u64> {
    // A file that cannot be read has nothing to offer, and its utterances are scored again.
    let read = || -> Result<_> {
        let segments = Segments::read_columns(path, |name| name == Column::Stamp.name())?;
        Ok(segments.u64(Column::Stamp)?.iter().flatten().collect())
    };
    read().unwrap_or_default()
}

/// The stamp of rows whose sound could not be read: they are merged, but tried again by the next run.
fn unread(stamp: u64) -> u64 {
    !stamp
}

/// Scores those of `utterances` that no file has, and returns their number.
pub fn score_missing(
    project: &Project,
    corpus: &Corpus,
    scorer: &Scorer,
    utterances: &[&Utterance],
    leftovers: Leftovers,
    progress: &dyn Progress,
) -> Result<usize> {
    let known: HashSet<u64> = sources(project).iter().flat_map(|path| stamps_in(path)).collect();
    let mut missing: Vec<&Utterance> = utterances
        .par_iter()
        .copied()
        .filter(|it| !it.annotations.is_empty() && !known.contains(&scorer.stamp(it)))
        .collect();
    if missing.is_empty() {
        return Ok(0);
    }
    let Leftovers { extractor, mut features } = leftovers;
    let extractor = extractor.map_or_else(|| scorer.extractor(progress), Ok)?;
    // Those with features go first, which frees their memory.
    missing.sort_by_key(|utterance| !features.contains_key(&utterance.id));
    let work = |utterance: &Utterance, cached: bool| utterance.annotations.len() as u64 * if cached { 1 } else { 5 };
    progress.start("Scoring", missing.iter().map(|it| work(it, features.contains_key(&it.id))).sum());
    for part in missing.chunks(UTTERANCES_PER_PART) {
        let jobs: Vec<_> = part.iter().map(|&utterance| (utterance, features.remove(&utterance.id))).collect();
        let score = |(utterance, cached): (&Utterance, Option<Features>)| {
            let (units, done) = (positional_units(utterance), work(utterance, cached.is_some()));
            let extract = || load(project.root(), utterance).map(|sound| extractor.features(&sound.samples));
            let hearing = match cached.map_or_else(extract, Ok) {
                Ok(features) => scorer.score(utterance, &units, &features),
                Err(rejection) => {
                    progress.note(&format!("{} was not scored: {rejection}", utterance.id));
                    UtteranceScores::rejected(&units, rejection)
                }
            };
            progress.advance(done).map(|()| hearing)
        };
        let hearings: Vec<UtteranceScores> = jobs.into_par_iter().with_max_len(1).map(score).collect::<Result<_>>()?;
        let stamp = |(utterance, hearing): (&&Utterance, &UtteranceScores)| match hearing.rejection {
            Some(Rejection::Unreadable(_)) => unread(scorer.stamp(utterance)),
            _ => scorer.stamp(utterance),
        };
        let stamps: Vec<u64> = part.iter().zip(&hearings).map(stamp).collect();
        let path = project.path(FOLDER).join(format!("{:016x}.parquet", storage::fingerprint(&stamps)));
        let described: Vec<_> = part.iter().map(|&utterance| (utterance, corpus.split_of(utterance))).collect();
        measured::segments(scorer.pack, Some(&scorer.model), &described, &hearings, stamps)?.write(&path)?;
    }
    Ok(missing.len())
}

/// The whole corpus's table: scores from whichever file has them, under the corpus's present labels.
pub fn merge(project: &Project, corpus: &Corpus, scorer: &Scorer) -> Result<Segments> {
    let sources: Vec<_> = sources(project).into_iter().map(|path| (stamps_in(&path), path)).collect();
    let known: HashSet<u64> = sources.iter().flat_map(|(stamps, _)| stamps).copied().collect();
    let stamps = corpus.utterances.par_iter().map(|utterance| scorer.stamp(utterance));
    let stamps: Vec<u64> = stamps.map(|stamp| if known.contains(&stamp) { stamp } else { unread(stamp) }).collect();
    // Utterances that share a recording and a prompt share a stamp.
    let mut wanted: HashMap<u64, Vec<(usize, usize)>> = HashMap::new();
    let mut total = 0;
    for (index, utterance) in corpus.utterances.iter().enumerate().filter(|(_, it)| !it.annotations.is_empty()) {
        wanted.entry(stamps[index]).or_default().push((index, total));
        total += utterance.annotations.len();
    }
    let layout = scorer.segments(&[], &[])?;
    let mut merged = Measurements {
        times: vec![None; total],
        rejections: vec![Default::default(); stamps.len()],
        stamps,
        scores: layout.score_names().map(|name| (name.to_owned(), vec![0.0; total])).collect(),
        priors: layout.priors().clone(),
    };
    let mut phones = vec![""; total];
    let names: HashSet<&str> = scorer.pack.phones.iter().map(|phone| phone.name.as_str()).collect();
    for (stamps, path) in &sources {
        if !stamps.iter().any(|stamp| wanted.contains_key(stamp)) {
            continue;
        }
        let source = Segments::read(path)?;
        let frame = source.frame();
        let (stamps, starts, ends) = (
            frame.column(Column::Stamp.name())?.u64()?,
            frame.column(Column::Start.name())?.f32()?,
            frame.column(Column::End.name())?.f32()?,
        );
        let (reasons, chosen) = (source.text(Column::Rejection)?, source.text(Column::Phone)?);
        let mut copies = Vec::new();
        for (_, rows) in source.utterance_rows()? {
            for (index, first) in stamps.get(rows.start).and_then(|stamp| wanted.remove(&stamp)).unwrap_or_default() {
                merged.rejections[index] = (
                    source.text(Column::Status)?.get(rows.start).and_then(|it| it.parse().ok()).unwrap_or_default(),
                    reasons.get(rows.start).map(str::to_owned),
                );
                for (to, from) in (first..).zip(rows.clone()) {
                    merged.times[to] = starts.get(from).zip(ends.get(from));
                    phones[to] = chosen.get(from).and_then(|name| names.get(name).copied()).unwrap_or_default();
                }
                copies.push((first, rows.clone()));
            }
        }
        for (name, values) in &mut merged.scores {
            let found = source
                .scores(name)
                .ok_or_else(|| Error::Setting(Fault::new(format!("{} lacks {name}", path.display()))))?;
            copies
                .iter()
                .for_each(|(first, rows)| values[*first..][..rows.len()].copy_from_slice(&found[rows.clone()]));
        }
    }
    if !wanted.is_empty() {
        return Err(Error::Setting(Fault::new(
            "scores went missing while they were merged; run `articula score` again",
        )));
    }
    let described: Vec<_> = corpus.utterances.iter().map(|utterance| (utterance, corpus.split_of(utterance))).collect();
    let mut segments = build::segments(scorer.pack, &described, merged)?;
    measured::set_phones(&mut segments, phones.into_iter())?;
    Ok(segments)
}

pub fn remove(project: &Project) -> Result<()> {
    let folder = project.path(FOLDER);
    if folder.exists() { std::fs::remove_dir_all(&folder).at(folder) } else { Ok(()) }
}
