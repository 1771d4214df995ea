//! Makes the frame from utterances and their scores.

use std::iter::repeat_n;

use polars::prelude::{Column as PolarsColumn, *};
use strum::VariantArray;

use super::{Priors, Segments};
use crate::Result;
use crate::corpus::{Annotation, ErrorKind, Label, Simulated, Split, Utterance};
use crate::phonology::Pack;
use crate::segments::schema::{Column, Status};
use crate::threads::beside;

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

pub fn segments(pack: &Pack, utterances: &[(&Utterance, Split)], measured: Measurements) -> Result<Segments> {
    let mut described = describe(pack, utterances)?.into_columns();
    let sources = || (0..utterances.len()).flat_map(|it| repeat_n(it, utterances[it].0.annotations.len()));
    let rejections = || sources().map(|source| measured.rejections.get(source));
    let columns = [
        numbers::<Float32Type>(Column::Start, measured.times.iter().map(|times| times.map(|(start, _)| start))),
        numbers::<Float32Type>(Column::End, measured.times.iter().map(|times| times.map(|(_, end)| end))),
        text(Column::Status, rejections().map(|it| Some(it.map_or(Status::Accepted, |it| it.0).name()))),
        text(Column::Rejection, rejections().map(|it| it?.1.as_deref())),
        numbers::<UInt64Type>(Column::Stamp, sources().map(|source| Some(measured.stamps[source]))),
    ];
    // A frame hashes all its names again for each column that is added, so it gets them at once.
    for column in columns {
        match described.iter_mut().find(|it| it.name() == column.name()) {
            Some(supplied) => *supplied = column,
            None => described.push(column),
        }
    }
    let scores = measured.scores.into_iter();
    described.extend(scores.map(|(name, values)| Float32Chunked::from_vec(name.into(), values).into_column()));
    Ok(Segments::new(DataFrame::new(described[0].len(), described)?, measured.priors))
}

/// What is known of each phone without listening: the prompt, the labels, and the times that people supplied.
pub(super) fn describe(pack: &Pack, utterances: &[(&Utterance, Split)]) -> Result<DataFrame> {
    let (annotations, prompts) = (|| describe_annotations(pack, utterances), || describe_prompts(pack, utterances));
    // Starting a thread takes longer than one utterance does.
    let (annotations, prompts) =
        if utterances.len() > 1 { beside(annotations, prompts) } else { (annotations(), prompts()) };
    let mut columns = [prompts?, annotations?].concat();
    columns.sort_by_key(|column| Column::VARIANTS.iter().position(|it| it.name() == column.name().as_str()));
    Ok(DataFrame::new(columns[0].len(), columns)?)
}

/// A column is made with one value for each utterance or unit, and then spread over their rows.
fn describe_prompts(pack: &Pack, utterances: &[(&Utterance, Split)]) -> Result<Vec<PolarsColumn>> {
    let sources = || utterances.iter().map(|&(utterance, _)| utterance);
    let (mut utterance_of, mut unit_of, mut positions, mut phones) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut unit_numbers, mut words, mut tones, mut heard_tones) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, utterance) in (0..).zip(sources()) {
        for (position, (unit, phone)) in (0..).zip(utterance.prompt.phones()) {
            utterance_of.push(index);
            unit_of.push((words.len() + unit) as u32);
            positions.push(position);
            phones.push(phone.index() as u32);
        }
        for (number, unit) in utterance.prompt.units.iter().enumerate() {
            unit_numbers.push(number as u32);
            words.push(unit.text.as_str());
            tones.push(unit.tones.first().copied());
            heard_tones.push(utterance.heard_tones.get(number).copied().flatten());
        }
    }
    Ok(vec![
        text(Column::Utterance, sources().map(|it| Some(it.id.as_str()))).take_slice(&utterance_of)?,
        text(Column::Speaker, sources().map(|it| Some(it.speaker.as_str()))).take_slice(&utterance_of)?,
        text(Column::Split, utterances.iter().map(|(_, split)| Some(split.name()))).take_slice(&utterance_of)?,
        UInt32Chunked::from_vec(Column::Position.into(), positions).into_column(),
        UInt32Chunked::from_vec(Column::Unit.into(), unit_numbers).into_column().take_slice(&unit_of)?,
        text(Column::Word, words.into_iter().map(Some)).take_slice(&unit_of)?,
        text(Column::Phone, pack.phones.iter().map(|phone| Some(phone.name.as_str()))).take_slice(&phones)?,
        numbers::<UInt8Type>(Column::Tone, tones.into_iter()).take_slice(&unit_of)?,
        numbers::<UInt8Type>(Column::HeardTone, heard_tones.into_iter()).take_slice(&unit_of)?,
    ])
}

/// Annotations are large, so a pass over them is dear. One pass takes the small values and finds the empty columns.
fn describe_annotations(pack: &Pack, utterances: &[(&Utterance, Split)]) -> Result<Vec<PolarsColumn>> {
    let annotations = || utterances.iter().flat_map(|(utterance, _)| &utterance.annotations);
    let (mut labels, mut source_labels, mut heard, mut simulated) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut errors, mut has_insertions) = (Vec::new(), false);
    let (mut has_notes, mut has_grades, mut has_marks, mut has_spans) = (false, false, false, false);
    for annotation in annotations() {
        labels.push(annotation.label.map(|label| label as u16));
        source_labels.push(annotation.source_label().map(|label| label as u16));
        heard.push(annotation.heard.map(|phone| phone.0));
        simulated.push(annotation.simulated.map(|kind| kind as u16));
        errors.push(annotation.error_kind().map(|kind| kind as u16));
        has_insertions |= annotation.inserted_before.is_some() || annotation.inserted_after.is_some();
        has_notes |= annotation.note.is_some();
        has_grades |= annotation.grade.is_some();
        has_marks |= annotation.marks.is_some();
        has_spans |= annotation.span.is_some();
    }
    let texts = |name: Column, has_any: bool, value: fn(&Annotation) -> Option<&str>| match has_any {
        true => text(name, annotations().map(value)),
        false => StringChunked::full_null(name.into(), labels.len()).into_column(),
    };
    let floats = |name: Column, has_any: bool, value: fn(&Annotation) -> Option<f32>| match has_any {
        true => numbers::<Float32Type>(name, annotations().map(value)),
        false => Float32Chunked::full_null(name.into(), labels.len()).into_column(),
    };
    Ok(vec![
        coded(Column::Label, Label::VARIANTS.iter().map(|it| it.name()), &labels)?,
        coded(Column::SourceLabel, Label::VARIANTS.iter().map(|it| it.name()), &source_labels)?,
        coded(Column::Heard, pack.phones.iter().map(|phone| phone.name.as_str()), &heard)?,
        coded(Column::Simulated, Simulated::VARIANTS.iter().map(|it| it.name()), &simulated)?,
        coded(Column::Error, ErrorKind::VARIANTS.iter().map(|it| it.name()), &errors)?,
        texts(Column::InsertedBefore, has_insertions, |it| it.inserted_before.as_deref()),
        texts(Column::InsertedAfter, has_insertions, |it| it.inserted_after.as_deref()),
        texts(Column::Note, has_notes, |it| it.note.as_deref()),
        texts(Column::Marks, has_marks, |it| it.marks.as_deref()),
        floats(Column::Grade, has_grades, |it| it.grade),
        floats(Column::Start, has_spans, |it| Some(it.span?.start as f32)),
        floats(Column::End, has_spans, |it| Some(it.span?.end as f32)),
    ])
}

/// The words whose places in `words` are `codes`.
fn coded<'a>(name: Column, words: impl IntoIterator<Item = &'a str>, codes: &[Option<u16>]) -> Result<PolarsColumn> {
    if codes.iter().all(Option::is_none) {
        return Ok(StringChunked::full_null(name.into(), codes.len()).into_column());
    }
    let places: IdxCa = codes.iter().map(|code| code.map(u32::from)).collect();
    Ok(text(name, words.into_iter().map(Some)).take(&places)?)
}

fn text<'a>(name: Column, values: impl Iterator<Item = Option<&'a str>>) -> PolarsColumn {
    StringChunked::from_iter_options(name.into(), values).into_column()
}

fn numbers<T: PolarsNumericType>(name: Column, values: impl Iterator<Item = Option<T::Native>>) -> PolarsColumn {
    ChunkedArray::<T>::from_iter_options(name.into(), values).into_column()
}
