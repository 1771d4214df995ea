//! A fitted acoustic model, and its scores for an utterance.

use serde::{Deserialize, Serialize};

use super::aligner::Aligner;
use super::classifier::{Classes, FrameClassifier};
use super::delivery::DeliveryModel;
use super::frame_scores::FrameScores;
use super::grader::{Grader, SegmentFeatures};
use super::mergers::Merger;
use super::scores::{Spoken, UtteranceScores};
use super::stress::StressModel;
use super::tones::ToneModel;
use super::verification::{Rejection, Verifier};
use crate::corpus::Utterance;
use crate::frontend::features::Features;
use crate::frontend::{FrontEndConfig, Threads};
use crate::learning::folds::{CrossFitted, SpeakerFolds};
use crate::phonology::{Pack, Unit};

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
    #[serde(default)]
    pub stress: Option<StressModel>,
    #[serde(default)]
    pub delivery: Option<DeliveryModel>,
    /// The listener gives its opinion too. Detectors that were trained without it do not read it.
    #[serde(default)]
    pub has_listener: bool,
}

/// The parts of a model that score their own training speakers too well.
#[derive(Clone, Serialize, Deserialize)]
pub struct FoldModel {
    pub classifier: FrameClassifier,
    pub grader: Option<Grader>,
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
            stress: self.stress.map(StressModel::for_new_speakers),
            delivery: self.delivery.map(DeliveryModel::for_new_speakers),
            ..self
        }
    }

    pub fn predicts_grades(&self) -> bool {
        self.networks.general.grader.is_some()
    }

    /// What the classifiers make of the frames, whatever the prompt. `None` where there are none.
    pub fn classify(&self, pack: &Pack, speaker: &str, features: &Features, threads: Threads) -> Option<FrameScores> {
        let classifier = &self.networks.for_fold(self.folds.of(speaker)).classifier;
        (features.frames() > 0).then(|| classifier.scores(pack, &self.classes, features, threads))
    }

    /// `scores` are from [`Self::classify`]. `units` are the utterance's own, with the alternatives that may be
    /// chosen.
    pub fn score(
        &self,
        pack: &Pack,
        aligner: &Aligner,
        utterance: &Utterance,
        units: &[Unit],
        features: &Features,
        scores: Option<&FrameScores>,
    ) -> UtteranceScores {
        let Some(scores) = scores else { return UtteranceScores::rejected(units, Rejection::Silence) };
        let fold = self.folds.of(&utterance.speaker);
        let networks = self.networks.for_fold(fold);
        let (mut result, alignments) =
            UtteranceScores::of_frames(pack, aligner, utterance, units, scores, features.start);
        let Some(alignments) = alignments else { return result };
        if let Some(grader) = &networks.grader {
            let grades = grader.grades(&SegmentFeatures::new(&features.main, &alignments.scoring.phones));
            result.phones.iter_mut().zip(grades).for_each(|(phone, grade)| phone.grade = Some(grade));
        }
        let spoken = Spoken { pack, units, features, phones: &alignments.scoring.phones, fold };
        result.tones = self.tones.as_ref().map(|model| model.hear(&spoken)).unwrap_or_default();
        result.stress = self.stress.as_ref().map(|model| model.hear(&spoken)).unwrap_or_default();
        result.delivery = self.delivery.as_ref().map(|model| model.hear(&spoken)).unwrap_or_default();
        if let Some(verifier) = &self.verifier {
            result.verify(verifier, aligner, scores, units, &alignments);
        }
        result
    }
}
