//! What was heard, as rows of the segment frame.

use half::f16;
use polars::prelude::{IntoColumn, NewChunkedArray, StringChunked};
use rayon::prelude::*;

use super::build::{self, Measurements};
use super::schema::Pooling;
use super::{Priors, Segments};
use crate::Result;
use crate::acoustics::aligner::Aligner;
use crate::acoustics::frame_scores::FrameScores;
use crate::acoustics::measure::{CUES, PhoneScores};
use crate::acoustics::model::{AcousticModel, ScoredPhone, UtteranceScores};
use crate::acoustics::take::positional_units;
use crate::corpus::{Split, Utterance};
use crate::learning::rows::from_values;
use crate::phonology::Pack;
use crate::segments::schema::{Column, Score, Status};

pub fn segments(
    pack: &Pack,
    model: Option<&AcousticModel>,
    utterances: &[(&Utterance, Split)],
    scored: &[UtteranceScores],
    stamps: Vec<u64>,
) -> Result<Segments> {
    let rows: Vec<(&UtteranceScores, &ScoredPhone)> = scored
        .iter()
        .flat_map(|utterance_scores| utterance_scores.phones.iter().map(move |phone| (utterance_scores, phone)))
        .collect();
    // Half precision is finer than the scores mean anything, and halves the file.
    let column = |value: &dyn Fn(&UtteranceScores, &ScoredPhone, &PhoneScores) -> Option<f32>| -> Vec<f32> {
        let values =
            rows.iter().map(|(utterance_scores, phone)| value(utterance_scores, phone, phone.scores.as_ref()?));
        values.map(|value| value.map_or(f32::NAN, |value| f16::from_f32(value).to_f32())).collect()
    };
    let mut scores = Vec::new();
    for (way, pooling) in Pooling::ALL.into_iter().enumerate() {
        for (index, attribute) in pack.attributes.iter().enumerate() {
            scores.push((
                Score::Attribute(pooling, &attribute.name).name(),
                column(&|_, _, it| Some(it.attributes[way][index])),
            ));
        }
    }
    let variants = model.iter().flat_map(|model| &model.classes.variants);
    let classes = pack.phones.iter().map(|phone| Score::Phone(&phone.name).name());
    let classes: Vec<String> =
        classes.chain(variants.map(|&phone| Score::Variant(&pack.phone(phone).name).name())).collect();
    for (index, name) in classes.iter().enumerate() {
        scores.push((name.clone(), column(&|_, _, it| Some(it.phones[index]))));
    }
    for (index, name) in CUES.into_iter().enumerate() {
        scores.push((Score::Cue(name).name(), column(&|_, _, it| Some(it.cues[index]))));
    }
    if model.is_some_and(|model| model.verifier.is_some()) {
        scores.push((Score::Cue("match").name(), column(&|utterance_scores, _, _| utterance_scores.match_logit)));
    }
    if model.is_some_and(|model| model.general.grader.is_some()) {
        scores.push((Score::Cue("grade").name(), column(&|_, phone, _| phone.grade)));
    }
    for (index, tone) in pack.tones.iter().enumerate().filter(|_| model.is_some_and(|it| it.tones.is_some())) {
        let heard = |(utterance_scores, phone): &(&UtteranceScores, &ScoredPhone)| {
            Some(utterance_scores.tones.get(phone.unit)?.as_ref()?[index])
        };
        let rounded = rows.iter().map(|row| f16::from_f32(heard(row).unwrap_or(f32::NAN)).to_f32());
        scores.push((Score::Tone(tone.number).name(), rounded.collect()));
    }
    if let Some(model) = model.filter(|model| !model.mergers.is_empty()) {
        let merged = utterances.iter().zip(scored).flat_map(|((utterance, _), utterance_scores)| {
            let mergers: Vec<_> = model.mergers.iter().filter(|merger| merger.speaker == utterance.speaker).collect();
            utterance_scores
                .phones
                .iter()
                .map(move |heard| f32::from(mergers.iter().any(|it| it.phones.contains(&heard.phone))))
        });
        scores.push((Score::Merged.name(), merged.collect()));
    }
    let measured = Measurements {
        times: rows.iter().map(|(_, phone)| phone.times).collect(),
        rejections: scored
            .iter()
            .map(|utterance_scores| utterance_scores.rejection.as_ref())
            .map(|it| (Status::of(it), it.map(ToString::to_string)))
            .collect(),
        stamps,
        scores,
        priors: model.map_or_else(Priors::new, |it| classes.into_iter().zip(it.classes.log_priors(pack)).collect()),
    };
    let mut segments = build::segments(pack, utterances, measured)?;
    set_phones(&mut segments, rows.iter().map(|(_, heard)| pack.phone(heard.phone).name.as_str()))?;
    Ok(segments)
}

/// Puts the readings that scoring chose in place of the prompt's first ones.
pub fn set_phones<'a>(segments: &mut Segments, names: impl Iterator<Item = &'a str>) -> Result<()> {
    segments.set_column(StringChunked::from_iter_values(Column::Phone.into(), names).into_column())
}

pub fn rejected_utterances(segments: &Segments) -> Result<usize> {
    let reasons = segments.text(Column::Rejection)?;
    Ok(segments.utterance_rows()?.iter().filter(|(_, rows)| reasons.get(rows.start).is_some()).count())
}

/// Aligns and scores with another acoustic model's output.
///
/// `posteriors` gives, for the utterance of an index, a row per frame and a column per phone of the pack.
/// What a row lacks of 1 is silence.
pub fn from_posteriors(
    pack: &Pack,
    utterances: &[(&Utterance, Split)],
    posteriors: impl Fn(usize) -> Result<Vec<f32>> + Sync,
    frame_seconds: f64,
) -> Result<Segments> {
    let aligner = Aligner::new(pack);
    let hear = |(index, (utterance, _)): (usize, &(&Utterance, Split))| {
        let (values, phones) = (posteriors(index)?, pack.phones.len());
        let scores = FrameScores::from_phone_posteriors(pack, from_values(phones, values), frame_seconds);
        Ok(UtteranceScores::of_frames(pack, &aligner, utterance, &positional_units(utterance), &scores).0)
    };
    let scored: Vec<UtteranceScores> = utterances.par_iter().enumerate().map(hear).collect::<Result<_>>()?;
    segments(pack, None, utterances, &scored, vec![0; utterances.len()])
}
