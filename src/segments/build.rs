//! Makes the frame from utterances and their scores.

use std::iter::repeat_n;

use polars::prelude::*;

use super::{Priors, Segments};
use crate::Result;
use crate::corpus::{Annotation, Label, Split, Utterance};
use crate::phonology::{Pack, PhoneId};
use crate::segments::schema::{Column, Status};

/// What was measured on a run of utterances, one value per prompt phone in each array.
#[derive(Debug, Clone, Default)]
pub struct Measurements {
    /// Start and end in seconds; `None` where the phone has no place in the sound.
    pub times: Vec<Option<(f32, f32)>>,
    /// One per utterance, or none where all were accepted.
    pub rejections: Vec<(Status, Option<String>)>,
    /// One per utterance.
    pub stamps: Vec<u64>,
    /// Named by [`super::schema::Score`].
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
    let mut frame = describe(pack, utterances)?;
    let sources = || (0..utterances.len()).flat_map(|it| repeat_n(it, utterances[it].0.annotations.len()));
    let rejections = || sources().map(|source| measured.rejections.get(source));
    let columns = [
        numbers::<Float32Type>(Column::Start, measured.times.iter().map(|times| times.map(|(start, _)| start))),
        numbers::<Float32Type>(Column::End, measured.times.iter().map(|times| times.map(|(_, end)| end))),
        text(Column::Status, rejections().map(|it| Some(it.map_or(Status::Accepted, |it| it.0).name()))),
        text(Column::Rejection, rejections().map(|it| it?.1.as_deref())),
        numbers::<UInt64Type>(Column::Stamp, sources().map(|source| Some(measured.stamps[source]))),
    ];
    let scores = measured.scores.into_iter();
    let scores = scores.map(|(name, values)| Float32Chunked::from_vec(name.into(), values).into_column());
    for column in columns.into_iter().chain(scores) {
        frame.with_column(column)?;
    }
    Ok(Segments::new(frame, measured.priors))
}

/// What is known of each phone without listening: the prompt, the labels, and the times that people supplied.
pub(super) fn describe(pack: &Pack, utterances: &[(&Utterance, Split)]) -> Result<DataFrame> {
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
    let columns = vec![
        text(Column::Utterance, rows.iter().map(|row| Some(utterance(row).id.as_str()))),
        text(Column::Speaker, rows.iter().map(|row| Some(utterance(row).speaker.as_str()))),
        text(Column::Split, rows.iter().map(|row| Some(utterances[row.source].1.name()))),
        numbers::<UInt32Type>(Column::Position, rows.iter().map(|row| Some(row.position))),
        numbers::<UInt32Type>(Column::Unit, rows.iter().map(|row| Some(row.unit))),
        text(Column::Word, rows.iter().map(|row| Some(unit(row).text.as_str()))),
        text(Column::Phone, rows.iter().map(|row| Some(name(row.phone)))),
        numbers::<UInt8Type>(Column::Tone, rows.iter().map(|row| unit(row).tones.first().copied())),
        text(Column::Label, rows.iter().map(|row| row.annotation.label.map(Label::name))),
        text(Column::SourceLabel, rows.iter().map(|row| row.annotation.source_label().map(Label::name))),
        text(Column::Heard, rows.iter().map(|row| row.annotation.heard.map(name))),
        numbers::<UInt8Type>(
            Column::HeardTone,
            rows.iter().map(|row| *utterance(row).heard_tones.get(row.unit as usize)?),
        ),
        text(Column::Note, rows.iter().map(|row| row.annotation.note.as_deref())),
        numbers::<Float32Type>(Column::Grade, rows.iter().map(|row| row.annotation.grade)),
        text(Column::Marks, rows.iter().map(|row| row.annotation.marks.as_deref())),
        text(Column::Simulated, rows.iter().map(|row| row.annotation.simulated.map(|kind| kind.name()))),
        numbers::<Float32Type>(Column::Start, rows.iter().map(|row| Some(row.annotation.span?.start as f32))),
        numbers::<Float32Type>(Column::End, rows.iter().map(|row| Some(row.annotation.span?.end as f32))),
    ];
    Ok(DataFrame::new(rows.len(), columns)?)
}

fn text<'a>(name: Column, values: impl Iterator<Item = Option<&'a str>>) -> polars::prelude::Column {
    StringChunked::from_iter_options(name.into(), values).into_column()
}

fn numbers<T: PolarsNumericType>(
    name: Column,
    values: impl Iterator<Item = Option<T::Native>>,
) -> polars::prelude::Column {
    ChunkedArray::<T>::from_iter_options(name.into(), values).into_column()
}
