//! What an acoustic model made of one utterance.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::align::{AlignedPhone, supplied_frames};
use super::aligner::{Aligner, Alignments};
use super::delivery::Delivery;
use super::frame_scores::FrameScores;
use super::insertions::{InsertedPhone, inserted_phones};
use super::listener::Opinion;
use super::measure::{PhoneScores, phone_scores};
use super::miscues::Extra;
use super::notes::{Note, NoteKind};
use super::stress::HeardStress;
use super::tones::HeardTone;
use super::verification::{Rejection, Verifier, lacks_speech, partial};
use crate::audio::{Measures, Span};
use crate::corpus::Utterance;
use crate::frontend::features::Features;
use crate::learning::statistics::quantile;
use crate::phonology::{Pack, PhoneId, Unit};

// These numbers were set by hand.
/// Extra speech is worth a note where this many frames come within `MAX_EXTRA_DEPTH` decibels of the reading's loud
/// ones. Breaths, clicks and far voices do not.
const MIN_EXTRA_FRAMES: usize = 5;
const MAX_EXTRA_DEPTH: f32 = 18.0;
const LOUD_QUANTILE: f32 = 0.9;
/// The reading's own stretch begins and ends this far from its phones, where no other speech is nearer.
const READING_MARGIN_SECONDS: f32 = 0.6;

/// An aligned utterance, as the models of tones, stress and delivery read it.
pub struct Spoken<'a> {
    pub pack: &'a Pack,
    pub units: &'a [Unit],
    pub features: &'a Features,
    pub phones: &'a [AlignedPhone],
    /// A training speaker has a fold.
    pub fold: Option<usize>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct UtteranceScores {
    /// Where the sound chose among a prompt's wordings, the index of each. All else is of the prompt in those words.
    pub wording: Option<Vec<usize>>,
    /// There is one for each phone of the readings that fit best.
    pub phones: Vec<ScoredPhone>,
    pub insertions: Vec<Insertion>,
    pub rejection: Option<Rejection>,
    /// The logit of the probability that the sound is the prompt.
    pub match_logit: Option<f32>,
    /// By unit; `None` where it was not said. Empty without a model of tones.
    pub tones: Vec<Option<HeardTone>>,
    /// By unit; `None` where there is none to judge. Empty without a model of stress.
    pub stress: Vec<Option<HeardStress>>,
    pub delivery: Delivery,
    pub notes: Vec<Note>,
    /// The units that were said more than once, each with the times of an earlier attempt.
    pub repeats: Vec<(usize, (f32, f32))>,
    /// The times of other readings and other speech.
    pub extra_speech: Vec<(f32, f32)>,
    /// The positions of the phones that a fault of the recording leaves unjudgeable, in order, each with the fault.
    pub obscured: Vec<(usize, NoteKind)>,
}

#[derive(Serialize, Deserialize)]
pub struct ScoredPhone {
    pub unit: usize,
    pub phone: PhoneId,
    /// The start and end in seconds. A phone that was left out has none, and no scores.
    pub times: Option<(f32, f32)>,
    pub scores: Option<PhoneScores>,
    pub grade: Option<f32>,
    pub opinion: Option<Opinion>,
    pub measures: Measures,
}

impl ScoredPhone {
    pub fn unplaced(unit: usize, phone: PhoneId) -> Self {
        Self { unit, phone, times: None, scores: None, grade: None, opinion: None, measures: Measures::default() }
    }
}

/// A sound that was added to a word.
#[derive(Serialize, Deserialize)]
pub struct Insertion {
    pub units_before: usize,
    pub heard: PhoneId,
    pub times: (f32, f32),
}

impl UtteranceScores {
    /// For an utterance in which no phone can be placed.
    pub fn rejected(units: &[Unit], rejection: Rejection) -> Self {
        let phones = units
            .iter()
            .enumerate()
            .flat_map(|(unit, it)| it.phones.iter().map(move |&phone| ScoredPhone::unplaced(unit, phone)));
        Self { phones: phones.collect(), rejection: Some(rejection), ..Self::default() }
    }

    /// Aligns and scores from any model's frame scores. The first frame is `start` seconds into the recording.
    pub fn of_frames(
        pack: &Pack,
        aligner: &Aligner,
        utterance: &Utterance,
        units: &[Unit],
        scores: &FrameScores,
        start: f64,
    ) -> (Self, Option<Alignments>) {
        let supplied = supplied_frames(utterance, start, scores.frames(), scores.frame_seconds);
        // Where a person has marked phones, there is something to score.
        let no_speech = lacks_speech(scores).filter(|_| scores.frames() == 0 || supplied.iter().all(Option::is_none));
        if let Some(rejection) = no_speech {
            return (Self::rejected(units, rejection), None);
        }
        let Some(alignments) = aligner.align(scores, units, &supplied) else {
            return (Self::rejected(units, Rejection::OtherSentence), None);
        };
        // Whole milliseconds are what the files that hold times can keep.
        let seconds =
            |frame: usize| (((start + frame as f64 * scores.frame_seconds) * 1e3 + 1e-6).floor() / 1e3).max(0.0) as f32;
        let times = |frames: &Range<usize>| (seconds(frames.start), seconds(frames.end));
        let mut result = Self {
            rejection: partial(&alignments.scoring),
            repeats: alignments.miscues.repeats.iter().map(|(unit, frames)| (*unit, times(frames))).collect(),
            extra_speech: audible_extra(scores, &alignments).iter().map(times).collect(),
            ..Self::default()
        };
        for (position, measured) in phone_scores(pack, scores, &alignments).into_iter().enumerate() {
            let aligned = &alignments.scoring.phones[position];
            let supplied = utterance.annotations.get(position).and_then(|annotation| annotation.span);
            let times = match supplied {
                Some(span) => Some((span.start as f32, span.end as f32)),
                None => measured.is_some().then(|| times(&aligned.frames)),
            };
            result.phones.push(ScoredPhone {
                times,
                scores: measured,
                ..ScoredPhone::unplaced(aligned.unit, aligned.phone)
            });
        }
        for InsertedPhone { units_before, phone, frames } in inserted_phones(pack, scores, &alignments.lenient) {
            result.insertions.push(Insertion { units_before, heard: phone, times: times(&frames) });
        }
        (result, Some(alignments))
    }

    /// Rejects speech that is not the prompt.
    pub fn verify(
        &mut self,
        verifier: &Verifier,
        aligner: &Aligner,
        scores: &FrameScores,
        units: &[Unit],
        alignments: &Alignments,
    ) {
        let match_logit = verifier.match_logit(&aligner.states, scores, units, alignments);
        self.match_logit = Some(match_logit);
        if verifier.rejects(match_logit, alignments) {
            self.rejection = Some(Rejection::OtherSentence);
            self.repeats.clear();
            self.extra_speech.clear();
        }
    }

    /// Whether a fault of the recording leaves the phone at this position unjudgeable.
    pub fn is_obscured(&self, position: usize) -> bool {
        self.obscured.binary_search_by_key(&position, |it| it.0).is_ok()
    }

    /// The same for a unit's tone and stress, which outlast a narrow band, clipping and noise on a consonant.
    pub fn is_unit_obscured(&self, unit: usize) -> bool {
        let own = self.phones.partition_point(|it| it.unit < unit)..self.phones.partition_point(|it| it.unit <= unit);
        let is_lost = |position: usize| {
            let faults = self.obscured[self.obscured.partition_point(|it| it.0 < position)..].iter();
            faults.take_while(|it| it.0 == position).any(|it| matches!(it.1, NoteKind::Noise | NoteKind::CutShort))
        };
        !own.is_empty() && own.into_iter().all(is_lost)
    }

    /// The part of the recording that holds the judged reading, if speech before or after it was passed over.
    pub fn reading_alone(&self) -> Option<Span> {
        let mut said = self.phones.iter().filter_map(|phone| phone.times);
        let (start, end) = (said.clone().next()?.0, said.next_back()?.1);
        let passed_over = self.repeats.iter().map(|it| &it.1).chain(&self.extra_speech);
        let before = passed_over.clone().map(|it| it.1).filter(|&it| it <= start).reduce(f32::max);
        let after = passed_over.map(|it| it.0).filter(|&it| it >= end).reduce(f32::min);
        before.or(after).map(|_| Span {
            start: before.map_or(0.0, |it| it.max(start - READING_MARGIN_SECONDS).into()),
            end: after.map_or(f64::INFINITY, |it| it.min(end + READING_MARGIN_SECONDS).into()),
        })
    }

    /// Takes over what `whole` passed over outside `part`, the part of the recording that these scores are of.
    pub fn add_surroundings(&mut self, whole: Self, part: Span) {
        let is_outside = |times: &(f32, f32)| f64::from(times.1) <= part.start || f64::from(times.0) >= part.end;
        self.repeats.extend(whole.repeats.into_iter().filter(|it| is_outside(&it.1)));
        self.extra_speech.extend(whole.extra_speech.into_iter().filter(is_outside));
        self.extra_speech.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
}

/// The stretches of extra speech that a listener would notice.
fn audible_extra(scores: &FrameScores, alignments: &Alignments) -> Vec<Range<usize>> {
    let reading = alignments.scoring.phones.iter().flat_map(|aligned| aligned.frames.clone());
    let levels: Vec<f32> = reading.filter_map(|frame| scores.loudness.get(frame).copied()).collect();
    let line = if levels.is_empty() { f32::MIN } else { quantile(&levels, LOUD_QUANTILE) - MAX_EXTRA_DEPTH };
    let is_loud = |frame: &usize| scores.loudness.get(*frame).is_none_or(|&level| level >= line);
    let is_audible = |it: &&Extra| it.is_reading || it.frames.clone().filter(is_loud).count() >= MIN_EXTRA_FRAMES;
    alignments.miscues.extra.iter().filter(is_audible).map(|it| it.frames.clone()).collect()
}
