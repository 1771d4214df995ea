//! A fitted acoustic model, and its scores for an utterance.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::align::supplied_frames;
use super::aligner::{Aligner, Alignments, InsertedPhone, inserted_phones};
use super::classifier::{Classes, FrameClassifier};
use super::frame_scores::FrameScores;
use super::grader::{Grader, SegmentFeatures};
use super::measure::{PhoneScores, phone_scores};
use super::mergers::Merger;
use super::tones::ToneModel;
use super::verification::{MatchFeatures, Rejection, Verifier, lacks_speech, partial};
use crate::corpus::Utterance;
use crate::frontend::FrontEndConfig;
use crate::frontend::features::Features;
use crate::learning::folds::{CrossFitted, SpeakerFolds};
use crate::phonology::{Pack, PhoneId, Unit};

#[derive(Clone, Serialize, Deserialize)]
pub struct AcousticModel {
    /// Fingerprint of all that it was fitted from.
    pub stamp: u64,
    /// The phones' names, in the order of its outputs.
    pub phones: Vec<String>,
    pub front_end: FrontEndConfig,
    pub classes: Classes,
    #[serde(flatten)]
    pub networks: CrossFitted<FoldModel>,
    pub folds: SpeakerFolds,
    pub verifier: Option<Verifier>,
    pub mergers: Vec<Merger>,
    pub tones: Option<ToneModel>,
}

/// The parts of a model that score their own training speakers too well.
#[derive(Clone, Serialize, Deserialize)]
pub struct FoldModel {
    pub classifier: FrameClassifier,
    pub grader: Option<Grader>,
}

#[derive(Default)]
pub struct UtteranceScores {
    /// There is one for each phone of the readings that fit best.
    pub phones: Vec<ScoredPhone>,
    pub insertions: Vec<Insertion>,
    pub rejection: Option<Rejection>,
    /// The logit of the probability that the sound is the prompt.
    pub match_logit: Option<f32>,
    /// For each unit that was said, the log posteriors of the pack's tones. Empty without a model of tones.
    pub tones: Vec<Option<Vec<f32>>>,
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
}

impl AcousticModel {
    pub fn suits(&self, pack: &Pack) -> bool {
        self.phones.iter().eq(pack.phones.iter().map(|phone| &phone.name))
    }

    /// The model for speakers it has not met, without what only its own corpus needs.
    pub fn for_new_speakers(self) -> Self {
        let tones = self.tones.map(ToneModel::for_new_speakers);
        Self {
            networks: self.networks.for_new_speakers(),
            folds: SpeakerFolds::default(),
            mergers: Vec::new(),
            tones,
            ..self
        }
    }

    pub fn predicts_grades(&self) -> bool {
        self.networks.general.grader.is_some()
    }

    /// `units` are the utterance's own, with the alternatives that may be chosen.
    pub fn score(
        &self,
        pack: &Pack,
        aligner: &Aligner,
        utterance: &Utterance,
        units: &[Unit],
        features: &Features,
    ) -> UtteranceScores {
        if features.frames() == 0 {
            return UtteranceScores::rejected(units, Rejection::Silence);
        }
        let fold = self.folds.of(&utterance.speaker);
        let networks = self.networks.for_fold(fold);
        let inputs = features.main.matrix(features.frames());
        let scores = networks.classifier.scores(pack, &self.classes, features, &inputs);
        let (mut result, alignments) = UtteranceScores::of_frames(pack, aligner, utterance, units, &scores);
        let Some(alignments) = alignments else { return result };
        if let Some(grader) = &networks.grader {
            let grades = grader.grades(&SegmentFeatures::new(&inputs, &alignments.scoring.phones));
            result.phones.iter_mut().zip(grades).for_each(|(phone, grade)| phone.grade = Some(grade));
        }
        if let Some(tones) = &self.tones {
            result.tones = tones.log_posteriors(pack, fold, features, &alignments.scoring.phones, units.len());
        }
        if let Some(verifier) = &self.verifier {
            let match_logit = verifier.match_logit(&MatchFeatures::new(aligner, &scores, units, &alignments));
            result.match_logit = Some(match_logit);
            if verifier.rejects(match_logit, &alignments) {
                result.rejection = Some(Rejection::OtherSentence);
            }
        }
        result
    }
}
