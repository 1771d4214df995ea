//! A fitted acoustic model, and what it hears in an utterance.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::align::supplied_frames;
use super::aligner::{Aligner, Alignments, inserted_phones};
use super::classifier::{Classes, FrameClassifier};
use super::frame_scores::FrameScores;
use super::grader::{Grader, SegmentFeatures};
use super::measure::{PhoneScores, phone_scores};
use super::mergers::Merger;
use super::tones::ToneModel;
use super::verification::{MatchFeatures, Rejection, Verifier, lacks_speech, partial};
use crate::corpus::Utterance;
use crate::frontend::features::{Features, FrontEndConfig};
use crate::phonology::{Pack, PhoneId, Unit};

#[derive(Clone, Serialize, Deserialize)]
pub struct AcousticModel {
    /// Fingerprint of all that it was fitted from.
    pub stamp: u64,
    /// The phones' names, in the order of its outputs.
    pub phones: Vec<String>,
    pub front_end: FrontEndConfig,
    pub classes: Classes,
    /// Fitted on all training speakers.
    pub general: FoldModel,
    /// Each was fitted without one fold of the training speakers, and scores that fold.
    pub held_out: Vec<FoldModel>,
    /// By speaker.
    pub folds: BTreeMap<String, usize>,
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

/// What was heard in one utterance.
#[derive(Default)]
pub struct UtteranceScores {
    /// One for each phone of the readings that fit best.
    pub phones: Vec<ScoredPhone>,
    pub insertions: Vec<Insertion>,
    pub rejection: Option<Rejection>,
    /// The log odds that the sound is the prompt.
    pub match_logit: Option<f32>,
    /// For each unit that was said, the log posteriors of the pack's tones. Empty without a model of tones.
    pub tones: Vec<Option<Vec<f32>>>,
}

pub struct ScoredPhone {
    pub unit: usize,
    pub phone: PhoneId,
    /// Seconds. A phone that was left out has none, and no scores.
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
        let seconds = |frames: &std::ops::Range<usize>| {
            ((frames.start as f64 * scores.frame_seconds) as f32, (frames.end as f64 * scores.frame_seconds) as f32)
        };
        let measured = alignments.scoring.phones.iter().zip(phone_scores(pack, scores, &alignments)).enumerate();
        let phones = measured.map(|(position, (aligned, measured))| {
            let supplied = utterance.annotations.get(position).and_then(|annotation| annotation.span);
            let times = supplied.map(|span| (span.start as f32, span.end as f32));
            let times = times.or(measured.is_some().then(|| seconds(&aligned.frames)));
            ScoredPhone { unit: aligned.unit, phone: aligned.phone, times, scores: measured, grade: None }
        });
        let inserted = inserted_phones(pack, scores, &alignments.lenient);
        let insertions =
            inserted.map(|(units_before, heard, frames)| Insertion { units_before, heard, times: seconds(&frames) });
        let (phones, insertions) = (phones.collect(), insertions.collect());
        (Self { phones, insertions, rejection: partial(&alignments), ..Self::default() }, Some(alignments))
    }
}

impl AcousticModel {
    pub fn suits(&self, pack: &Pack) -> bool {
        self.phones.iter().eq(pack.phones.iter().map(|phone| &phone.name))
    }

    /// The model for speakers it has not met, without what only its own corpus needs.
    pub fn for_new_speakers(self) -> Self {
        let tones = self.tones.map(ToneModel::for_new_speakers);
        Self { held_out: Vec::new(), folds: BTreeMap::new(), mergers: Vec::new(), tones, ..self }
    }

    fn fold_model(&self, speaker: &str) -> &FoldModel {
        self.folds.get(speaker).and_then(|&fold| self.held_out.get(fold)).unwrap_or(&self.general)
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
        let fold_model = self.fold_model(&utterance.speaker);
        let inputs = features.main.matrix(features.frames());
        let scores = fold_model.classifier.scores(pack, &self.classes, features, &inputs);
        let (mut utterance_scores, alignments) = UtteranceScores::of_frames(pack, aligner, utterance, units, &scores);
        let Some(alignments) = alignments else { return utterance_scores };
        if let Some(grader) = &fold_model.grader {
            let grades = grader.grades(&SegmentFeatures::new(&inputs, &alignments.scoring.phones));
            utterance_scores.phones.iter_mut().zip(grades).for_each(|(phone, grade)| phone.grade = Some(grade));
        }
        if let Some(tones) = &self.tones {
            let fold = self.folds.get(&utterance.speaker).copied();
            utterance_scores.tones =
                tones.log_posteriors(pack, fold, features, &alignments.scoring.phones, units.len());
        }
        if let Some(verifier) = &self.verifier {
            let match_logit = verifier.match_logit(&MatchFeatures::new(aligner, &scores, units, &alignments));
            utterance_scores.match_logit = Some(match_logit);
            if verifier.rejects(match_logit, &alignments) {
                utterance_scores.rejection = Some(Rejection::OtherSentence);
            }
        }
        utterance_scores
    }
}
