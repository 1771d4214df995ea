//! What an acoustic model made of one utterance.

use std::ops::Range;

use super::align::{AlignedPhone, supplied_frames};
use super::aligner::{Aligner, Alignments, InsertedPhone, inserted_phones};
use super::delivery::Delivery;
use super::frame_scores::FrameScores;
use super::measure::{PhoneScores, phone_scores};
use super::notes::Note;
use super::stress::HeardStress;
use super::tones::HeardTone;
use super::verification::{MatchFeatures, Rejection, Verifier, lacks_speech, partial};
use crate::corpus::Utterance;
use crate::frontend::features::Features;
use crate::phonology::{Pack, PhoneId, Unit};

/// An aligned utterance, as the models of tones, stress and delivery read it.
pub struct Spoken<'a> {
    pub pack: &'a Pack,
    pub units: &'a [Unit],
    pub features: &'a Features,
    pub phones: &'a [AlignedPhone],
    /// A training speaker has a fold.
    pub fold: Option<usize>,
}

#[derive(Default)]
pub struct UtteranceScores {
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
}

pub struct ScoredPhone {
    pub unit: usize,
    pub phone: PhoneId,
    /// The start and end in seconds. A phone that was left out has none, and no scores.
    pub times: Option<(f32, f32)>,
    pub scores: Option<PhoneScores>,
    pub grade: Option<f32>,
}

/// Speech that the prompt does not ask for.
pub struct Insertion {
    pub units_before: usize,
    pub heard: PhoneId,
    pub times: (f32, f32),
}

impl UtteranceScores {
    /// For an utterance in which no phone can be placed.
    pub fn rejected(units: &[Unit], rejection: Rejection) -> Self {
        let phones = units.iter().enumerate().flat_map(|(unit, it)| {
            it.phones.iter().map(move |&phone| ScoredPhone { unit, phone, times: None, scores: None, grade: None })
        });
        Self { phones: phones.collect(), rejection: Some(rejection), ..Self::default() }
    }

    /// Aligns and scores from any model's frame scores.
    pub fn of_frames(
        pack: &Pack,
        aligner: &Aligner,
        utterance: &Utterance,
        units: &[Unit],
        scores: &FrameScores,
    ) -> (Self, Option<Alignments>) {
        let supplied = supplied_frames(utterance, scores.frames(), scores.frame_seconds);
        // Where a person has marked phones, there is something to score.
        let no_speech = lacks_speech(scores).filter(|_| scores.frames() == 0 || supplied.iter().all(Option::is_none));
        if let Some(rejection) = no_speech {
            return (Self::rejected(units, rejection), None);
        }
        let Some(alignments) = aligner.align(scores, units, &supplied) else {
            return (Self::rejected(units, Rejection::OtherSentence), None);
        };
        let times = |frames: &Range<usize>| (scores.seconds(frames.start), scores.seconds(frames.end));
        let mut result = Self { rejection: partial(&alignments), ..Self::default() };
        for (position, measured) in phone_scores(pack, scores, &alignments).into_iter().enumerate() {
            let aligned = &alignments.scoring.phones[position];
            let supplied = utterance.annotations.get(position).and_then(|annotation| annotation.span);
            let times = match supplied {
                Some(span) => Some((span.start as f32, span.end as f32)),
                None => measured.is_some().then(|| times(&aligned.frames)),
            };
            result.phones.push(ScoredPhone {
                unit: aligned.unit,
                phone: aligned.phone,
                times,
                scores: measured,
                grade: None,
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
        let match_logit = verifier.match_logit(&MatchFeatures::new(aligner, scores, units, alignments));
        self.match_logit = Some(match_logit);
        if verifier.rejects(match_logit, alignments) {
            self.rejection = Some(Rejection::OtherSentence);
        }
    }
}
