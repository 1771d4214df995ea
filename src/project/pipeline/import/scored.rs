//! The segment table of a source that brings its own scores or posteriors.

use polars::prelude::{IntoColumn, UInt64Chunked};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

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
    let mut segments = match evidence {
        ScoreSource::Recordings => return Ok(None),
        ScoreSource::Scores(scores) => {
            build::segments(pack, &utterances, measurements(pack, scores, utterances.len()))?
        }
        ScoreSource::Posteriors(posteriors) => {
            measured::from_posteriors(pack, &utterances, |index| Ok(posteriors.of(index)?), posteriors.frame_seconds)?
        }
    };
    let stamps = stamps(&segments)?;
    let statuses: Vec<_> = segments.text(Column::Status)?.iter().collect();
    let fingerprint = storage::fingerprint(&(xxh3_64(bytemuck::cast_slice(&stamps)), segments.priors(), statuses));
    segments.set_column(UInt64Chunked::from_vec(Column::Stamp.into(), stamps).into_column())?;
    Ok(Some((segments, fingerprint)))
}

/// Without sound, a row is stamped with its utterance's name, its times and its scores.
fn stamps(segments: &Segments) -> Result<Vec<u64>> {
    let names = segments.text(Column::Utterance)?.iter();
    let mut stamps: Vec<u64> = names.map(|name| xxh3_64(name.unwrap_or_default().as_bytes())).collect();
    for name in [Column::Start, Column::End].map(Column::name).into_iter().chain(segments.score_names()) {
        let column = xxh3_64(name.as_bytes());
        for (stamp, value) in stamps.iter_mut().zip(segments.frame().column(name)?.f32()?.iter()) {
            *stamp = xxh3_64_with_seed(&value.unwrap_or(f32::NAN).to_le_bytes(), *stamp ^ column);
        }
    }
    Ok(stamps)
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
