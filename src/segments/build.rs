//! Makes the frame from utterances and their scores.

use polars::prelude::*;

use super::{Priors, Segments, schema};
use crate::Result;
use crate::corpus::{Annotation, Split, Utterance};
use crate::phonology::{Pack, PhoneId};

/// What was measured on a run of utterances, one value per prompt phone in each array.
#[derive(Debug, Clone, Default)]
pub struct Measurements {
    /// Start and end in seconds; `None` where the phone has no place in the sound.
    pub times: Vec<Option<(f32, f32)>>,
    /// One per utterance.
    pub rejections: Vec<Option<String>>,
    /// One per utterance.
    pub stamps: Vec<u64>,
    /// Named by [`schema`].
    pub scores: Vec<(String, Vec<f32>)>,
    pub priors: Priors,
}

struct Row<'a> {
    /// Index of the utterance.
    source: usize,
    position: u32,
    unit: u32,
    phone: PhoneId,
    annotation: &'a Annotation,
}

pub fn segments(pack: &Pack, utterances: &[(&Utterance, Split)], measured: Measurements) -> Result<Segments> {
    let rows: Vec<Row> = (utterances.iter().enumerate())
        .flat_map(|(source, (utterance, _))| {
            let phones = utterance.prompt.phones().zip(&utterance.annotations).zip(0..);
            phones.map(move |(((unit, phone), annotation), position)| Row {
                source,
                position,
                unit: unit as u32,
                phone,
                annotation,
            })
        })
        .collect();
    let utterance = |row: &Row| utterances[row.source].0;
    let unit = |row: &Row| &utterance(row).prompt.units[row.unit as usize];
    let name = |phone| pack.phone(phone).name.as_str();
    let label = text(schema::LABEL, rows.iter().map(|row| row.annotation.label.map(|label| label.name())));
    let mut columns = vec![
        text(schema::UTTERANCE, rows.iter().map(|row| Some(utterance(row).id.as_str()))),
        text(schema::SPEAKER, rows.iter().map(|row| Some(utterance(row).speaker.as_str()))),
        text(schema::SPLIT, rows.iter().map(|row| Some(utterances[row.source].1.name()))),
        numbers::<UInt32Type>(schema::POSITION, rows.iter().map(|row| Some(row.position))),
        numbers::<UInt32Type>(schema::UNIT, rows.iter().map(|row| Some(row.unit))),
        text(schema::WORD, rows.iter().map(|row| Some(unit(row).text.as_str()))),
        text(schema::PHONE, rows.iter().map(|row| Some(name(row.phone)))),
        numbers::<UInt8Type>(schema::TONE, rows.iter().map(|row| unit(row).tones.first().copied())),
        label.clone(),
        label.with_name(schema::SOURCE_LABEL.into()),
        text(schema::HEARD, rows.iter().map(|row| row.annotation.heard.map(name))),
        numbers::<UInt8Type>(
            schema::HEARD_TONE,
            rows.iter().map(|row| *utterance(row).heard_tones.get(row.unit as usize)?),
        ),
        numbers::<Float32Type>(schema::GRADE, rows.iter().map(|row| row.annotation.grade)),
        text(schema::MARKS, rows.iter().map(|row| row.annotation.marks.as_deref())),
        text(schema::SIMULATED, rows.iter().map(|row| row.annotation.simulated.map(|kind| kind.name()))),
        numbers::<Float32Type>(schema::START, measured.times.iter().map(|times| times.map(|(start, _)| start))),
        numbers::<Float32Type>(schema::END, measured.times.iter().map(|times| times.map(|(_, end)| end))),
        text(schema::REJECTION, rows.iter().map(|row| measured.rejections[row.source].as_deref())),
        numbers::<UInt64Type>(schema::STAMP, rows.iter().map(|row| Some(measured.stamps[row.source]))),
    ];
    let scores = measured.scores.into_iter();
    columns.extend(scores.map(|(name, values)| Float32Chunked::from_vec(name.into(), values).into_column()));
    Ok(Segments::new(DataFrame::new(rows.len(), columns)?, measured.priors))
}

fn text<'a>(name: &str, values: impl Iterator<Item = Option<&'a str>>) -> Column {
    StringChunked::from_iter_options(name.into(), values).into_column()
}

fn numbers<T: PolarsNumericType>(name: &str, values: impl Iterator<Item = Option<T::Native>>) -> Column {
    ChunkedArray::<T>::from_iter_options(name.into(), values).into_column()
}
