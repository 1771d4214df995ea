//! A phone, its neighbours, its word and its utterance as one row of numbers. Stored networks depend on their order.

use std::ops::Range;

use itertools::Itertools;
use ndarray::Array2;
use polars::prelude::UInt32Chunked;
use strum::{EnumCount, VariantArray};

use crate::acoustics::listener::MARGIN_CUE;
use crate::acoustics::measure::{Cue, GRADE_CUE, MATCH_CUE};
use crate::corpus::BEST_GRADE;
use crate::detectors::Input;
use crate::detectors::calibration::signed_log;
use crate::learning::rows::{RowSlices, from_values};
use crate::learning::statistics::{highest, mean_row};
use crate::phonology::PhoneId;
use crate::segments::schema::{Column, Pooling, Score};

// The numbers in this file were set by hand.
/// Words and utterances are described by the means of this many of their phones' first inputs.
const SUMMARISED_INPUTS: usize = 9;
/// Of these first inputs, a word also gives the maxima and an utterance the standard deviations.
const SPREAD_INPUTS: usize = 4;
/// Each neighbour's offset, and how many of its first inputs are read.
const NEIGHBOURS: [(isize, usize); 4] = [(-2, 4), (-1, 7), (1, 7), (2, 4)];
/// An utterance gives the share of its phones that lose to another phone by more than each of these margins.
const LOSING_MARGINS: [f32; 2] = [0.0, 3.0];
/// This bounds a log score, and stands for that of a phone that has no sound.
const MAX_LOG_SCORE: f32 = 16.0;
/// These keep the logarithms of a grade at either end, and of no duration, finite.
const GRADE_OFFSET: f32 = 0.01;
const DURATION_OFFSET: f32 = 0.02;

/// What the networks know of one phone. Likelihoods and margins are logarithms.
struct PhoneFeatures {
    negative_gop: f32,
    /// By how much the best other phone, the target's variant and the best usual confusion beat the target.
    other_margin: f32,
    variant_margin: f32,
    confusion_margin: f32,
    /// By how much the best variant of any phone beats the best phone.
    any_variant_margin: f32,
    best_likelihood: f32,
    phones_ahead: f32,
    grade: f32,
    nearby: f32,
    duration: f32,
    pause: f32,
    peak: f32,
    fit: f32,
    level: f32,
    silence: f32,
    omitted: f32,
    match_logit: f32,
    attributes: [AttributeSummary; Pooling::ALL.len()],
}

/// The scores of the target's attributes under one pooling.
struct AttributeSummary {
    lowest: f32,
    mean: f32,
}

impl PhoneFeatures {
    /// The features on even scales, the most telling first.
    fn inputs(&self) -> impl Iterator<Item = f32> {
        let inputs = [
            signed_log(self.negative_gop),
            signed_log(self.other_margin),
            signed_log(self.variant_margin),
            ((BEST_GRADE + GRADE_OFFSET - self.grade) / (self.grade + GRADE_OFFSET)).ln(),
            signed_log(self.nearby),
            (self.duration + DURATION_OFFSET).ln(),
            signed_log(10.0 * self.pause),
            signed_log(self.any_variant_margin),
            signed_log(self.best_likelihood),
            signed_log(self.confusion_margin),
            signed_log(self.peak),
            signed_log(self.fit),
            self.level / 10.0,
            signed_log(self.silence),
            self.omitted,
            signed_log(self.match_logit),
            self.phones_ahead.sqrt(),
        ];
        inputs.into_iter().chain(self.attributes.iter().flat_map(|it| [signed_log(it.lowest), signed_log(it.mean)]))
    }
}

/// Imported scores have no cues, and a model without a grader or a verifier lacks one. Such an input is constant, and
/// the networks learn nothing from it. `Trained::score` sees to it that scoring has the columns that training had.
enum CueColumn<'a> {
    Measured(&'a [f32]),
    NeverMeasured,
}

impl<'a> CueColumn<'a> {
    fn new(input: &Input<'a>, name: &str) -> Self {
        input.segments.find_score(Score::Cue(name)).map_or(Self::NeverMeasured, Self::Measured)
    }

    fn value(&self, row: usize, without_sound: f32) -> f32 {
        match self {
            Self::Measured(values) => or(values[row], without_sound),
            Self::NeverMeasured => 0.0,
        }
    }
}

fn or(value: f32, missing: f32) -> f32 {
    if value.is_nan() { missing } else { value }
}

pub struct Describer<'a> {
    input: &'a Input<'a>,
    /// Each phone's usual confusions.
    rivals: &'a [Vec<PhoneId>],
    /// For each phone, every phone that is an error for it.
    others: Vec<Vec<PhoneId>>,
    cues: [CueColumn<'a>; Cue::COUNT],
    grades: CueColumn<'a>,
    match_logits: CueColumn<'a>,
    listener_margins: Option<&'a [f32]>,
    units: Option<&'a UInt32Chunked>,
}

impl<'a> Describer<'a> {
    pub fn new(input: &'a Input<'a>, rivals: &'a [Vec<PhoneId>]) -> Self {
        Self {
            input,
            rivals,
            others: input.pack.phone_ids().map(|phone| input.columns.others(phone).collect()).collect(),
            cues: std::array::from_fn(|index| CueColumn::new(input, Cue::VARIANTS[index].name())),
            grades: CueColumn::new(input, GRADE_CUE),
            match_logits: CueColumn::new(input, MATCH_CUE),
            listener_margins: input.segments.find_score(Score::Cue(MARGIN_CUE)),
            units: input.segments.u32(Column::Unit).ok(),
        }
    }

    /// A row of inputs for each of an utterance's rows.
    pub fn describe(&self, rows: Range<usize>) -> Array2<f32> {
        let features = rows.clone().map(|row| self.phone(row)).collect_vec();
        let values = features.iter().flat_map(PhoneFeatures::inputs).collect_vec();
        let phones = from_values(values.len() / rows.len(), values);
        let mean = mean_row(&phones, 0..rows.len());
        let utterance = utterance_inputs(&features, &phones, &mean);
        let mean_of = |values: &[f32]| values.iter().sum::<f32>() / values.len() as f32;
        let listener = self.listener_inputs(&rows).map(|margins| (margins.clone(), mean_of(&margins)));

        let mut inputs = Vec::new();
        for word in self.words(&rows) {
            let word_inputs = word_inputs(&phones, word.clone());
            for position in word.clone() {
                inputs.extend(phones.row_slice(position));
                for (offset, count) in NEIGHBOURS {
                    let neighbour = position.checked_add_signed(offset).filter(|&it| it < rows.len());
                    inputs.extend(&neighbour.map_or(&mean[..], |it| phones.row_slice(it))[..count]);
                    inputs.push(f32::from(neighbour.is_some_and(|it| word.contains(&it))));
                }
                inputs.extend(word_inputs.iter().chain(&utterance));
                if let Some((margins, utterance_mean)) = &listener {
                    inputs.extend([margins[position], mean_of(&margins[word.clone()]), *utterance_mean]);
                }
                let target = self.input.rows.phone[rows.start + position];
                inputs.extend(self.input.pack.phone_ids().map(|phone| f32::from(phone == target)));
            }
        }
        from_values(inputs.len() / rows.len(), inputs)
    }

    /// Networks that were trained without the listener have no inputs for it.
    fn listener_inputs(&self, rows: &Range<usize>) -> Option<Vec<f32>> {
        Some(self.listener_margins?[rows.clone()].iter().map(|&margin| signed_log(or(margin, MAX_LOG_SCORE))).collect())
    }

    /// The positions of each word or syllable in an utterance.
    fn words(&self, rows: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let lengths = rows.clone().map(|row| self.units.and_then(|units| units.get(row))).dedup_with_count();
        let mut end = 0;
        lengths.map(move |(length, _)| {
            end += length;
            end - length..end
        })
    }

    fn phone(&self, row: usize) -> PhoneFeatures {
        let (columns, target) = (&self.input.columns, self.input.rows.phone[row]);
        let own = columns.target_likelihood(target, row);
        let others = self.others[target.index()].iter().map(|&other| columns.likelihood(other, row)).collect_vec();
        let best_other = highest(others.iter().copied());
        let best_confusion = highest(self.rivals[target.index()].iter().map(|&rival| columns.likelihood(rival, row)));
        let best_variant = highest(self.input.pack.phone_ids().map(|phone| columns.variant_likelihood(phone, row)));
        let margin = |likelihood: f32| or(likelihood - own, MAX_LOG_SCORE).clamp(-MAX_LOG_SCORE, MAX_LOG_SCORE);
        let cue = |cue: Cue, without_sound| self.cues[cue as usize].value(row, without_sound);
        PhoneFeatures {
            negative_gop: or(-columns.goodness(target, row), MAX_LOG_SCORE).min(MAX_LOG_SCORE),
            other_margin: margin(best_other),
            variant_margin: margin(or(columns.variant_likelihood(target, row), best_other)),
            confusion_margin: margin(or(best_confusion, best_other)),
            any_variant_margin: or(best_variant - best_other.max(own), 0.0),
            best_likelihood: or(best_other.max(own), 0.0),
            phones_ahead: others.iter().filter(|&&other| other > own).count() as f32,
            grade: self.grades.value(row, 0.0).clamp(0.0, BEST_GRADE),
            nearby: cue(Cue::Nearby, -MAX_LOG_SCORE),
            duration: cue(Cue::Duration, 0.0).max(0.0),
            pause: cue(Cue::Pause, 0.0),
            peak: cue(Cue::Peak, -MAX_LOG_SCORE),
            fit: cue(Cue::Fit, -MAX_LOG_SCORE),
            level: cue(Cue::Level, 0.0),
            silence: cue(Cue::Silence, 0.0),
            omitted: cue(Cue::Omitted, 1.0),
            match_logit: self.match_logits.value(row, 0.0),
            attributes: Pooling::ALL.map(|pooling| self.attributes(pooling, target, row)),
        }
    }

    fn attributes(&self, pooling: Pooling, target: PhoneId, row: usize) -> AttributeSummary {
        let attributes = &self.input.pack.phone(target).attributes;
        // `max` also replaces NaN.
        let scores = attributes.iter().map(|&it| self.input.columns.attribute(pooling, it, row).max(-MAX_LOG_SCORE));
        AttributeSummary {
            lowest: scores.clone().fold(0.0, f32::min),
            mean: scores.sum::<f32>() / attributes.len().max(1) as f32,
        }
    }
}

fn word_inputs(phones: &Array2<f32>, word: Range<usize>) -> Vec<f32> {
    let mut inputs = mean_row(phones, word.clone())[..SUMMARISED_INPUTS].to_vec();
    inputs.extend((0..SPREAD_INPUTS).map(|input| highest(word.clone().map(|position| phones[[position, input]]))));
    inputs.push((word.len() as f32).ln());
    inputs
}

fn utterance_inputs(features: &[PhoneFeatures], phones: &Array2<f32>, mean: &[f32]) -> Vec<f32> {
    let count = features.len() as f32;
    let mut inputs = mean[..SUMMARISED_INPUTS].to_vec();
    for (values, mean) in phones.columns().into_iter().zip(mean).take(SPREAD_INPUTS) {
        inputs.push((values.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / count).sqrt());
    }
    for margin in LOSING_MARGINS {
        inputs.push(features.iter().filter(|phone| phone.other_margin > margin).count() as f32 / count);
    }
    inputs.push(count.ln());
    inputs
}
