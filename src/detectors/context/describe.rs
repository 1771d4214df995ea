//! A phone, its neighbours, its word and its utterance as one row of numbers.

use std::ops::Range;

use itertools::Itertools;
use ndarray::Array2;
use polars::prelude::UInt32Chunked;

use crate::detectors::Input;
use crate::detectors::calibration::squash;
use crate::learning::rows::{RowSlices, from_values};
use crate::learning::statistics::{highest, mean_row};
use crate::phonology::PhoneId;
use crate::segments::schema::Pooling;
use crate::segments::schema::{Column, Score};

/// What is told of every phone in sight, most telling first.
const SUMMARY: usize = 9;
/// How much of that is told of the next phones, and of those beyond.
const NEIGHBOURS: [(isize, usize); 4] = [(-2, 4), (-1, 7), (1, 7), (2, 4)];
const EXTREMES: usize = 4;
/// Stands for the log score of a phone that has no sound.
const WORST: f32 = 16.0;

const CUES: [&str; 10] =
    ["grade", "nearby", "duration", "pause", "peak", "fit", "level", "silence", "omitted", "match"];

pub struct Describer<'a> {
    input: &'a Input<'a>,
    rivals: &'a [Vec<PhoneId>],
    /// By phone: every phone that is an error for it.
    others: Vec<Vec<PhoneId>>,
    cues: [Option<&'a [f32]>; CUES.len()],
    units: Option<&'a UInt32Chunked>,
}

fn or(value: f32, missing: f32) -> f32 {
    if value.is_nan() { missing } else { value }
}

impl<'a> Describer<'a> {
    pub fn new(input: &'a Input<'a>, rivals: &'a [Vec<PhoneId>]) -> Self {
        Self {
            input,
            rivals,
            others: input.pack.phone_ids().map(|phone| input.columns.others(phone).collect()).collect(),
            cues: CUES.map(|cue| input.segments.find_score(Score::Cue(cue))),
            units: input.segments.frame().column(Column::Unit.name()).ok().and_then(|column| column.u32().ok()),
        }
    }

    /// The first [`SUMMARY`] numbers, then those that only the phone's own row gets.
    fn phone(&self, row: usize) -> Vec<f32> {
        let (columns, target) = (&self.input.columns, self.input.rows.phone[row]);
        let [grade, nearby, duration, pause, peak, fit, level, silence, omitted, matching] =
            self.cues.map(|column| column.map_or(0.0, |values| values[row]));
        let own = columns.target_likelihood(target, row);
        let lead = |likelihood: f32| or(likelihood - own, WORST).clamp(-WORST, WORST);
        let others = self.others[target.index()].iter().map(|&other| columns.likelihood(other, row));
        let (best, ahead) =
            others.fold((f32::NAN, 0.0_f32), |(best, ahead), it| (best.max(it), ahead + f32::from(it > own)));
        let rival = highest(self.rivals[target.index()].iter().map(|&rival| columns.likelihood(rival, row)));
        let variant = highest(self.input.pack.phone_ids().map(|phone| columns.variant_likelihood(phone, row)));
        let grade = or(grade, 0.0).clamp(0.0, 2.0);
        let mut values = vec![
            squash(or(-columns.goodness(target, row), WORST).min(WORST)),
            squash(lead(best)),
            squash(lead(or(columns.variant_likelihood(target, row), best))),
            ((2.01 - grade) / (grade + 0.01)).ln(),
            squash(or(nearby, -WORST)),
            (or(duration, 0.0).max(0.0) + 0.02).ln(),
            squash(10.0 * or(pause, 0.0)),
            squash(or(variant - best.max(own), 0.0)),
            squash(or(best.max(own), 0.0)),
            squash(lead(or(rival, best))),
            squash(or(peak, -WORST)),
            squash(or(fit, -WORST)),
            or(level, 0.0) / 10.0,
            squash(or(silence, 0.0)),
            or(omitted, 1.0),
            squash(or(matching, 0.0)),
            ahead.sqrt(),
        ];
        let attributes = &self.input.pack.phone(target).attributes;
        for pooling in Pooling::ALL {
            let scores = attributes.iter().map(|&it| or(columns.attribute(pooling, it, row), -WORST).max(-WORST));
            let mean = scores.clone().sum::<f32>() / attributes.len().max(1) as f32;
            values.extend([squash(scores.fold(0.0, f32::min)), squash(mean)]);
        }
        values
    }

    /// One row for each of an utterance's rows.
    pub fn describe(&self, rows: Range<usize>) -> Array2<f32> {
        let values: Vec<f32> = rows.clone().flat_map(|row| self.phone(row)).collect();
        let phones = from_values(values.len() / rows.len(), values);
        let unit = |at: usize| self.units.and_then(|units| units.get(rows.start + at));
        let all = 0..phones.nrows();
        let mean = mean_row(&phones, all.clone());
        let over_all =
            |value: &dyn Fn(&[f32]) -> f32| phones.row_slices().map(value).sum::<f32>() / phones.nrows() as f32;
        let mut utterance = mean[..SUMMARY].to_vec();
        utterance.extend((0..EXTREMES).map(|at| over_all(&|phone| (phone[at] - mean[at]).powi(2)).sqrt()));
        utterance.extend([0.0, squash(3.0)].map(|limit| over_all(&|phone| f32::from(phone[1] > limit))));
        utterance.push((phones.nrows() as f32).ln());

        let mut described = Vec::new();
        for (_, positions) in &all.clone().chunk_by(|&at| unit(at)) {
            let positions: Vec<usize> = positions.collect();
            let mut word = mean_row(&phones, positions.iter().copied())[..SUMMARY].to_vec();
            word.extend((0..EXTREMES).map(|at| highest(positions.iter().map(|&it| phones[[it, at]]))));
            word.push((positions.len() as f32).ln());
            for &at in &positions {
                described.extend(phones.row_slice(at));
                for (offset, told) in NEIGHBOURS {
                    let neighbour = at.checked_add_signed(offset).filter(|it| all.contains(it));
                    described.extend(&neighbour.map_or(&mean[..], |it| phones.row_slice(it))[..told]);
                    described.push(f32::from(neighbour.is_some_and(|it| unit(it) == unit(at))));
                }
                described.extend(word.iter().chain(&utterance));
                let target = self.input.rows.phone[rows.start + at];
                described.extend(self.input.pack.phone_ids().map(|phone| f32::from(phone == target)));
            }
        }
        from_values(described.len() / rows.len(), described)
    }
}
