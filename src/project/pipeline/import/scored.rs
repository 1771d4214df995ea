//! The segment table of a source that brings its own scores or posteriors.

use crate::corpus::{Corpus, ScoreName, ScoreSource, Scores, StatedStatus};
use crate::phonology::Pack;
use crate::segments::build::{self, Measurements};
use crate::segments::schema::{Column, Pooling, Score};
use crate::segments::{Segments, measured};
use crate::{Result, storage};

/// The segments and a fingerprint of their scores; `None` where they are to be scored from sound.
pub fn segments(pack: &Pack, corpus: &Corpus, evidence: ScoreSource) -> Result<Option<(Segments, u64)>> {
    let utterances: Vec<_> =
        corpus.utterances.iter().map(|utterance| (utterance, corpus.split_of(utterance))).collect();
    let segments = match evidence {
        ScoreSource::Recordings => return Ok(None),
        ScoreSource::Scores(scores) => {
            build::segments(pack, &utterances, measurements(pack, scores, utterances.len()))?
        }
        ScoreSource::Posteriors(posteriors) => {
            measured::from_posteriors(pack, &utterances, |index| Ok(posteriors.of(index)?), posteriors.frame_seconds)?
        }
    };
    let hash = |values: &[f32]| xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(values));
    let mut columns: Vec<_> = segments.score_names().map(|name| (name, segments.scores(name).map(hash))).collect();
    for name in [Column::Start, Column::End].map(Column::name) {
        let times: Vec<f32> = segments.frame().column(name)?.f32()?.iter().map(|time| time.unwrap_or(-1.0)).collect();
        columns.push((name, Some(hash(&times))));
    }
    let fingerprint =
        storage::fingerprint(&(columns, segments.priors(), segments.text(Column::Status)?.iter().collect::<Vec<_>>()));
    Ok(Some((segments, fingerprint)))
}

fn measurements(pack: &Pack, scores: Scores, utterances: usize) -> Measurements {
    let name = |name| match name {
        ScoreName::Attribute(id) => Score::Attribute(Pooling::Mean, &pack.attribute(id).name).name(),
        ScoreName::Phone(id) => Score::Phone(&pack.phone(id).name).name(),
        ScoreName::Other(name) => name,
    };
    let rejection = |stated: Option<StatedStatus>| {
        stated.and_then(|it| Some((it.status.parse().ok()?, it.reason))).unwrap_or_default()
    };
    // Only a Parquet file that articula wrote has priors.
    let own =
        scores.files.first().and_then(|file| Segments::read_columns(file, |name| name == Column::Position.name()).ok());
    Measurements {
        times: scores.times,
        rejections: scores.statuses.into_iter().map(rejection).collect(),
        stamps: vec![0; utterances],
        scores: scores.columns.into_iter().map(|(column, values)| (name(column), values)).collect(),
        priors: own.map(|segments| segments.priors().clone()).unwrap_or_default(),
    }
}
