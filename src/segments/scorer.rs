//! An acoustic model at work on recordings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Segments, measured};
use crate::acoustics::aligner::Aligner;
use crate::acoustics::model::{AcousticModel, UtteranceScores};
use crate::acoustics::take::positional_units;
use crate::acoustics::verification::Rejection;
use crate::audio::sound::{self, Sound};
use crate::corpus::{Split, Utterance};
use crate::frontend::features::{FeatureExtractor, Features};
use crate::limits::{MAX_UTTERANCE_PHONES, MAX_UTTERANCE_SECONDS};
use crate::phonology::{Pack, Unit};
use crate::progress::Progress;
use crate::{Result, storage};

pub struct Scorer<'a> {
    pub pack: &'a Pack,
    pub model: Arc<AcousticModel>,
    aligner: Aligner,
    encoder: Option<PathBuf>,
}

/// An utterance's sound, or why it cannot be scored. A relative path starts at `root`.
pub fn load(root: &Path, utterance: &Utterance) -> Result<Sound, Rejection> {
    let unreadable = |cause: &dyn std::fmt::Display| Rejection::Unreadable(cause.to_string());
    let recording = utterance.recording.as_ref().ok_or_else(|| unreadable(&"the utterance has no recording"))?;
    if utterance.annotations.len() > MAX_UTTERANCE_PHONES {
        return Err(unreadable(&format!("a prompt may have {MAX_UTTERANCE_PHONES} phones at most")));
    }
    let sound = sound::load(&root.join(&recording.path), recording.span).map_err(|cause| unreadable(&cause))?;
    if sound.seconds() > MAX_UTTERANCE_SECONDS {
        return Err(unreadable(&format!(
            "an utterance may last {MAX_UTTERANCE_SECONDS} s at most; mark the sentences in a TextGrid"
        )));
    }
    Ok(sound)
}

impl<'a> Scorer<'a> {
    pub fn new(pack: &'a Pack, model: impl Into<Arc<AcousticModel>>, encoder: Option<&Path>) -> Self {
        Self { pack, model: model.into(), aligner: Aligner::new(pack), encoder: encoder.map(Path::to_owned) }
    }

    /// Loads the encoder, which may mean a download.
    pub fn extractor(&self, progress: &dyn Progress) -> Result<FeatureExtractor> {
        FeatureExtractor::new(self.pack, &self.model.front_end, self.encoder.as_deref(), progress)
    }

    pub fn score(&self, utterance: &Utterance, units: &[Unit], features: &Features) -> UtteranceScores {
        self.model.score(self.pack, &self.aligner, utterance, units, features)
    }

    /// Changes with everything that an utterance's scores depend on. Labels are not among those things.
    pub fn stamp(&self, utterance: &Utterance) -> u64 {
        let sound = utterance.recording.as_ref().map(|recording| (recording.fingerprint, recording.span));
        let spans: Vec<_> = utterance.annotations.iter().map(|it| (it.span, it.word_span)).collect();
        storage::fingerprint(&(self.model.stamp, &utterance.speaker, sound, positional_units(utterance), spans))
    }

    /// The rows of utterances, each with its scores.
    pub fn segments(&self, utterances: &[(&Utterance, Split)], scored: &[UtteranceScores]) -> Result<Segments> {
        let stamps = utterances.iter().map(|(utterance, _)| self.stamp(utterance)).collect();
        measured::segments(self.pack, Some(&self.model), utterances, scored, stamps)
    }
}
